"""One dataclass for each step's jobs: what a job is told, reads, writes and needs.

`plan` makes them from a config. The module of the step's name in `seqmill.steps` does the work.
"""
