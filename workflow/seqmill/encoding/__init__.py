"""From a batch of records to a token shard: rows, labels and their statistics."""
