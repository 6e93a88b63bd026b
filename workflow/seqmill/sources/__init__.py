"""Readers of input formats, with one module or folder for each. `base.Source` is their interface.

Checking letters, selecting, splitting and sharding are shared: see `seqmill.extraction`.
"""
