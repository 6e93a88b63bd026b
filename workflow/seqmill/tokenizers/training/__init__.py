"""What the tokenizer types share to learn from a corpus."""
