"""Reading the tokenizers that people already have, as `transformers` would read them."""
