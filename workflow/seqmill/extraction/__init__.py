"""From a source's batches to record shards: the part that all sources share."""
