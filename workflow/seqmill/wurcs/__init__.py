"""Glycans in WURCS 2.0: the notation, the graph, and what each token knows of it."""
