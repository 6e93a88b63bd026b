"""Tokenizer types. Each module has these functions:

`train(settings, corpus)` gives a `TrainedTokenizer`, which holds the content of `tokenizer.json`.

`load(spec)` turns that content into a `Model`, which encodes batches.

`recognise(spec)` gives a `TrainedTokenizer` if this type wrote that content, else None.

A type that learns from word counts also has `count(records, settings)`, run for each shard.
"""
