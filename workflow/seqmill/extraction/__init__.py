"""Turns a source's batches into record shards. These steps are the same for every source."""
