"""Glycans in WURCS 2.0 or IUPAC-condensed: parsing, building the graph, and per-token features."""
