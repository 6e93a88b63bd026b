"""Writers of the file formats that training programs read.

Each format's module has `write(index_path, path, settings)`, which writes the token shards that
the index lists to `path`.
"""
