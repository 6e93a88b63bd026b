"""One module for each rule. Its `run` takes the rule's settings, then its files by name."""

import gc

# Steps make many objects and few cycles, and each full collection walks all of numba.
gc.set_threshold(200_000)
