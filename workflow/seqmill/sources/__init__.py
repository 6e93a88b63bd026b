"""Readers of input formats. Each module has two functions:

`plan(files, options, shard_size)` divides the files into parts, one for each extraction job.
A part is a list of `InputFile`.

`read(stretch, reading)` yields the stretch's records as `Batch`es, with letters as they are
in the file. Cleaning, selecting, splitting and sharding are shared: see `seqmill.extraction`.
"""
