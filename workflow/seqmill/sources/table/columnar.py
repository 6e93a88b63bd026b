"""Reading many plain rows of a CSV or TSV file at once, with Arrow.

A block of lines is *plain* if reading it row by row would skip, mend or refuse nothing. Any other
block is left to that reader, so results and messages are the same either way.
"""

import json
import re
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TableKeys
from seqmill.labels.cells import NUMBER
from seqmill.sources.base import Batch
from seqmill.sources.entries import Converter
from seqmill.sources.table.cells import special_columns
from seqmill.sources.table.layout import Layout
from seqmill.store.fields import STALE_COLUMNS
from seqmill.store.records import Records

Strings = Any  # an Arrow array
_PRINTABLE = bytes(range(ord("!"), ord("~") + 1))
_LETTERS = bytes(filter(lambda byte: chr(byte).isalpha(), _PRINTABLE))
_PLAIN_IN_JSON = b" " + _PRINTABLE.translate(None, b'"\\')


class _NotPlain(Exception):
    pass


class PlainRows:
    """Makes a batch of records from each plain block of a file's lines."""

    def __init__(
        self, infile: InputFile, options: TableKeys, converter: Converter, several_files: bool
    ) -> None:
        self._infile, self._options, self._converter = infile, options, converter
        self._several_files = several_files

    def take(self, text: str, first_line: int, layout: Layout) -> Batch | None:
        """Give the batch of these whole lines, or None if they are not plain."""
        try:
            return self._batch(self._columns(text, first_line, layout), first_line, layout)
        except (_NotPlain, pa.ArrowInvalid, SeqmillError):
            return None

    def _columns(self, text: str, first_line: int, layout: Layout) -> dict[str, Strings]:
        """Cut the lines into columns, by name."""
        _require(BYTE_ORDER_MARK not in text and "\0" not in text)
        data, width = text.encode(), len(layout.names)
        is_quoted = self._options.quoted is not False and '"' in text
        if is_quoted:
            self._check_quotes(data, first_line, layout)
        numbers = list(map(str, range(width)))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=numbers, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                quote_char='"' if is_quoted else False,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(numbers, pa.string()), check_utf8=False
            ),
        )
        _require(len(table) == text.count("\n") + (text[-1] != "\n"))
        columns = [column.combine_chunks() for column in table.columns]
        if layout.trimming and not is_quoted and " " in text:
            columns = [pc.ascii_ltrim(column, " ") for column in columns]
        _require("#" not in text or not pc.any(pc.starts_with(columns[0], "#")).as_py())
        if (name := self._options.sequence_name).encode() in data.lower() or not name.isascii():
            header = rf"(?i)^\W*{re.escape(name)}\W*$"
            _require(not any(_matches(column, header).any() for column in columns))
        for column in columns[layout.width :]:
            _require(not len(_as_ragged(column).values))
        return {name: column for name, column in zip(layout.names, columns, strict=True) if name}

    def _check_quotes(self, data: bytes, first_line: int, layout: Layout) -> None:
        """Require that quote marks only enclose whole cells of one line."""
        lines = pc.split_pattern(pa.array([data.removesuffix(b"\n")]), b"\n").flatten()
        mark = re.escape(layout.separator).replace("\\\t", "\t")
        cell = f'(?:"(?:[^"]|"")*"|[^" {mark}][^"{mark}]*|)'
        _require(_matches(lines, f"^{cell}(?:{mark}{cell})*$").all())
        if self._options.quoted is None:
            needless = np.flatnonzero(
                _matches(lines, f'^(?:{cell}{mark})*"[^"{mark}]+"(?:{mark}|$)')
            )
            _require(
                layout.quotes.accepts_needless(first_line + int(needless[0]))
                if len(needless)
                else True
            )

    def _batch(self, columns: dict[str, Strings], first_line: int, layout: Layout) -> Batch:
        sequence_name, id_name, label_name = special = special_columns(self._options)
        sequence, count = self._sequences(columns[sequence_name]), len(columns[sequence_name])
        fields = {k: v for k, v in columns.items() if k not in special and k not in STALE_COLUMNS}
        if has_ids := id_name in columns:
            names = columns[id_name]
            _require(_matches(names, r"(?s)^[!-~](.*[!-~])?$").all())
            if self._several_files:
                fields["source_file" if "file" in fields else "file"] = pa.repeat(
                    self._infile.name, count
                )
        else:
            lines = pc.cast(pa.array(np.arange(first_line, first_line + count)), pa.string())
            _require(self._infile.name.isprintable())
            names = pc.binary_join_element_wise(f"{self._infile.name}:", lines, "")

        def place(index: int) -> str:
            name = f" ({names[index].as_py()[:60]!r})" if has_ids else ""
            return f"row {first_line + index:,}{name}"

        splitting = self._converter.split_column
        deciding = {name: columns[name] for name in self._options.split.columns.values()}
        labels = self._labels(columns.get(label_name, pa.repeat("", count)), layout)
        return Batch(
            Records.whole(
                _as_ragged(names), sequence, metadata=_as_json(fields, count), label_text=labels
            ),
            place,
            splits=_by_distinct_row(
                {k: deciding[k] for k in splitting.split_fields}, splitting.split_of
            )
            if splitting.decides_splits
            else None,
            label_type=self._converter.labels.label_type,
            groups=_by_distinct_row(
                {splitting.group_name: deciding[splitting.group_name]}, splitting.group_of
            )
            if splitting.group_name
            else None,
            metadata_without=partial(_as_json, fields, count),
        )

    def _sequences(self, cells: Strings) -> Ragged:
        alphabet = self._options.alphabet
        if alphabet == "protein" and pc.any(pc.ends_with(cells, "*")).as_py():
            cells = pc.replace_substring_regex(cells, r"\*$", "")
        sequence = _as_ragged(cells)
        if alphabet == "text":
            _require(_matches(cells, r"[\pL\pN\pP\pS]").all())
        else:
            allowed = _PRINTABLE if alphabet == "glycan" else _LETTERS
            _require(
                sequence.lengths.all() and not sequence.values.tobytes().translate(None, allowed)
            )
        return sequence

    def _labels(self, cells: Strings, layout: Layout) -> Ragged:
        """Give the cells' stored forms. Each distinct cell is checked once, in the file's order."""
        options, distinct = self._options, cells.dictionary_encode()
        if layout.has_decimal_commas:
            _require(not _matches(distinct.dictionary, r",|\d\.\d{3}\W*$").any())
        stay = np.zeros(len(distinct.dictionary), bool)
        if options.label_type != "multi" and not (options.label_names or options.label_ignore):
            stay = _matches(distinct.dictionary, f"^(?:{NUMBER.pattern})$")
        others = distinct.dictionary.filter(~stay).to_pylist()
        stored = pa.array(
            [self._converter.labels.stored(cell, b"") for cell in others], pa.string()
        )
        return _as_ragged(
            pc.replace_with_mask(distinct.dictionary, ~stay, stored).take(distinct.indices)
        )


def _require(condition: object) -> None:
    if not condition:
        raise _NotPlain


def _matches(cells: Strings, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def _as_ragged(cells: Strings) -> Ragged:
    _, offsets, data = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset).astype(np.int64)
    return Ragged(np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0])


def _by_distinct_row(columns: dict[str, Strings], decide: Any) -> list[str]:
    """Call `decide` once for each distinct set of cells, and give its result for every row."""
    distinct = pc.binary_join_element_wise(*columns.values(), "\0").dictionary_encode()
    rows = (
        dict(zip(columns, text.split("\0"), strict=True))
        for text in distinct.dictionary.to_pylist()
    )
    decided: list[str] = np.array(list(map(decide, rows)), object)[distinct.indices].tolist()
    return decided


def _as_json(fields: dict[str, Strings], count: int, without: Collection[str] = ()) -> Ragged:
    """Give each row's fields as `json.dumps` writes them."""
    parts: list[Any] = []
    for name, cells in fields.items():
        if name in without:
            continue
        if _as_ragged(cells).values.tobytes().translate(None, _PLAIN_IN_JSON):
            is_odd = _matches(cells, r"[^ !#-\[\]-~]")
            escaped = [json.dumps(cell)[1:-1] for cell in cells.filter(is_odd).to_pylist()]
            cells = pc.replace_with_mask(cells, is_odd, pa.array(escaped, pa.string()))
        parts += [('", ' if parts else "{") + f'{json.dumps(name)}: "', cells]
    return _as_ragged(
        pc.binary_join_element_wise(*parts, '"}', "") if parts else pa.repeat("{}", count)
    )
