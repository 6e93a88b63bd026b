"""One module for each rule. Its `run` takes the rule's settings, then its files by name."""
