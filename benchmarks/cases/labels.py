"""Extracting a table with a label for each letter, beside the same rows with one label each."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from measuring import Bench
from report import Row, Table
from runs import Run

NEEDS: list[str] = []
ROWS = 1_000_000
LETTERS = 100
BLOCK = 10_000
# By the name that the table shows: the file's suffix, and a cell from a row's classes.
FORMS: dict[str, tuple[str, Any]] = {
    "CSV, `CCHHE`": ("csv", lambda digits: digits.translate(str.maketrans("012", "CEH"))),
    "CSV, `0 0 2 2 1`": ("csv", " ".join),
    "JSON Lines, lists": ("jsonl", lambda digits: [*map(int, digits)]),
    "Parquet, lists": ("parquet", lambda digits: [*map(int, digits)]),
}


def run(bench: Bench) -> list[Table]:
    def extracted(suffix: str, cell: Any, rows: int, label_type: str | None) -> Any:
        name = f"labels-{len(list(bench.scratch.glob('labels-*')))}"
        path = _write(bench.scratch / f"{name}.{suffix}", cell, rows)
        tiny = _write(bench.scratch / f"{name}-tiny.{suffix}", cell, 10)
        dataset = {
            "format": "table",
            "alphabet": "dna",
            "path": str(path),
            "label_type": label_type,
        }
        measured = Run(bench, name, dataset, {"type": "kmer", "k": 3}, {}, tiny).steps("extract")
        path.unlink()
        return measured

    rows: list[Row] = []
    single: dict[str, Row] = {}
    for title, (suffix, cell) in FORMS.items():
        if suffix not in single:
            measured = extracted(suffix, lambda digits: int(digits[0]), ROWS, None)
            single[suffix] = Row(f"{title.partition(',')[0]}, one label", measured)
            rows.append(single[suffix])
        measured = extracted(suffix, cell, ROWS, "per_letter")
        rows.append(Row(title, measured, against=single[suffix]))
    title, (suffix, cell) = next(iter(FORMS.items()))
    more = extracted(suffix, cell, 3 * ROWS, "per_letter")
    rows.append(Row(f"{title}, three times the rows", more, against=rows[1]))
    note = f"Extraction of random rows of {LETTERS} bases, on one core and without start-up."
    return [Table(f"Labels for each letter, {ROWS:,} rows", note, rows)]


def _blocks(cell: Any, rows: int) -> Iterator[tuple[list[str], list[Any]]]:
    draws = np.random.default_rng(0)

    def texts(alphabet: bytes, count: int) -> list[str]:
        letters = draws.choice(np.frombuffer(alphabet, np.uint8), (count, LETTERS))
        return [row.tobytes().decode() for row in letters]

    for start in range(0, rows, BLOCK):
        count = min(BLOCK, rows - start)
        yield texts(b"ACGT", count), list(map(cell, texts(b"012", count)))


def _write(path: Path, cell: Any, rows: int) -> Path:
    if path.suffix == ".parquet":
        tables = [pa.table({"sequence": s, "label": c}) for s, c in _blocks(cell, rows)]
        pq.write_table(pa.concat_tables(tables), path, row_group_size=10 * BLOCK)
        return path
    with path.open("w") as file:
        file.write("sequence,label\n" if path.suffix == ".csv" else "")
        for sequences, cells in _blocks(cell, rows):
            for sequence, label in zip(sequences, cells, strict=True):
                row = {"sequence": sequence, "label": label}
                print(
                    f"{sequence},{label}" if path.suffix == ".csv" else json.dumps(row), file=file
                )
    return path
