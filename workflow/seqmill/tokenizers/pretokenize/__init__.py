"""Normalizing text and cutting it into words, before BPE merges within each."""
