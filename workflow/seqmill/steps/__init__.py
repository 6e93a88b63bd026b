"""One module for each step. Its `run` takes a job of its class in `seqmill.jobs`."""

import gc

# Steps make many objects and few cycles, and each full collection walks all of numba.
gc.set_threshold(200_000)
