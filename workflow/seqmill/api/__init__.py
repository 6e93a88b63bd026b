"""What users call from Python or the command line to read results and to tokenize."""
