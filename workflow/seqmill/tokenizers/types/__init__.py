"""One module for each tokenizer type. `tokenizers/interface.py` says what it must have."""
