"""Readers of input formats, with one module or folder for each.

`read(infile, state)` yields an `InputFile`'s records as `Batch`es, with letters as they are in
the file. Checking letters, selecting, splitting and sharding are shared: see `seqmill.extraction`.

A format whose rows can be read in any order also has `divide(files, options, shard_size)`, which
cuts its files into parts, so that several jobs can share one file.
"""
