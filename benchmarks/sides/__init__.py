"""The code that is timed, one module for each tool and task.

`run(**job)` is timed, and may return a dict of details. `result(**job)`, if there is one, is
not: it reads back what `run` wrote, as byte strings to compare with seqmill's. A peer's module
runs in the peer's environment, where seqmill is not installed.
"""
