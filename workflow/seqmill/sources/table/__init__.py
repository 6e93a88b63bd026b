"""The `table` format: CSV, TSV, JSON Lines, Parquet and xlsx."""
