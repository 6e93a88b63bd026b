"""Writers of trainers' formats. Each module has `write(index_path, path, settings)`, which
streams the token shards that the index lists into `path`.
"""
