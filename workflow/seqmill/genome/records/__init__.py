"""Filling windows with their letters, labels and tracks."""
