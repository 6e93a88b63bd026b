"""Glycans in WURCS 2.0: parsing the notation, building the graph, and per-token features."""
