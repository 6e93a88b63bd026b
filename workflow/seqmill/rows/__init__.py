"""From token shards to rows, with NumPy and h5py alone.

`fields.py` is the table of a row's keys. A `Selection` is any rows of one shard, and `recipes.py`
builds one field for all of them at once, as a column. `build.py` cuts columns into rows, for
`rows[i]` and batches, and an export may take the columns as they are.
"""
