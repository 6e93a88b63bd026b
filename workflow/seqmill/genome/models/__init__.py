"""The genes that an annotation describes."""
