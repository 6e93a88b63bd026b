"""Tokenizer types. Each module has two functions:

`train(settings, corpus)` gives a `Trained`, which holds the content of `tokenizer.json`.

`load(spec)` turns that content into a `Model`, which encodes batches.

A type that learns from word counts also has `count(records)`, which runs once for each shard.
"""
