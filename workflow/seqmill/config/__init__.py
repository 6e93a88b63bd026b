"""Reading the config: its schema, its paths, and the checks between its sections."""
