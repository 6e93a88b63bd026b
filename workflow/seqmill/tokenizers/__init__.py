"""The tokenizer types, and what they share to train, cut text and read other models' files."""
