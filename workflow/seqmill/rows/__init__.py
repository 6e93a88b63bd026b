"""From token shards to rows, with NumPy and h5py alone.

`store/fields.py` is the table of a row's keys. A `Selection` is any rows of one shard, or if
`Scattered` of several, and `recipes.py` builds one field for all of them at once, as a column.
`build.py` cuts columns into rows. Batches and exports take the columns as they are.
"""
