"""One module for each step of the workflow, and `job` and `fork_server`, which run them.

A step's `run` takes the job's settings, then the files that its rule names.
"""

import gc

# Steps make many objects and few cycles, and each full collection walks all of numba.
gc.set_threshold(200_000)
