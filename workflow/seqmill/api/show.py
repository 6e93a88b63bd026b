"""A row's tokens, labels and features, lined up for people to read."""

import json
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np

from seqmill.api.reader import Rows, preview, token_names
from seqmill.base.arrays import Array
from seqmill.base.errors import comma_list, count_of
from seqmill.batches.padding import is_track
from seqmill.batches.reading import OF_THE_RECORD
from seqmill.glycans import linkage_types
from seqmill.rows.build import Row
from seqmill.store.fields import FIELDS

LONGEST_CELL = 40  # characters
# Per-token fields that are shown in another form, or not at all.
WITHOUT_PLAIN_LINE = ("input_ids", "labels", "attention_mask", "offsets", "loss_weight")


def excerpt(row: Row, most: int) -> slice:
    """Choose at most `most` tokens to show: around a variant or the first label above 0, if any."""
    length = len(row["input_ids"])
    sites = (
        [row["variant_token"]] if "variant_token" in row else np.flatnonzero(token_classes(row) > 0)
    )
    start = max(min(int(sites[0]) - most // 2, length - most), 0) if len(sites) else 0
    return slice(start, min(start + most, length))


def token_classes(row: Row) -> Array:
    """Give each token's class: 0 in a row with no labels, and with `multi`, 1 if it has any."""
    labels: Array = row.get("labels", np.zeros(len(row["input_ids"]), np.int64))
    return labels.max(axis=1) if labels.ndim > 1 else labels


def place(row: Row) -> str:
    """Format a row's coordinates as a genome browser takes them: 1-based, with the end included."""
    name = escape_and_shorten(row["chrom"], 80)
    return f"{name}:{row['start'] + 1:,}-{row['end']:,} ({row['strand']})"


def token_lines(rows: Rows, row: Row, part: slice) -> dict[str, list[str]]:
    """Return the tokens in `part` as lines of text cells: token, id, and any label or features."""
    lines = {
        "token": [escape_and_shorten(name) for name in token_names(rows, row["input_ids"][part])],
        "id": list(map(str, row["input_ids"][part])),
    }
    if "labels" in row and row["labels"].ndim > 1:
        for name, column in zip(rows.label_names or [], row["labels"][part].T, strict=True):
            lines[f"label {escape_and_shorten(name)}"] = list(map(str, column))
    elif "labels" in row:
        classes = {n: name for n, name in enumerate(rows.label_names or []) if name != "none" or n}
        lines["label"] = [
            escape_and_shorten(classes.get(label, str(label))) for label in row["labels"][part]
        ]
    if "predicted" in row:
        names = token_names(rows, np.maximum(ids := row["predicted"][part], 0))
        lines["to predict"] = [
            escape_and_shorten(name) * int(n >= 0) for name, n in zip(names, ids, strict=True)
        ]
    if "loss_weight" in row:
        lines["weight"] = [f"{weight:.2g}" for weight in row["loss_weight"][part]]
    for key in (key for key in row if key not in WITHOUT_PLAIN_LINE):
        if is_track(row, key):
            lines[f"mean {key}"] = [f"{value:.3g}" for value in row[key][part]]
        elif key in FIELDS and FIELDS[key].per == "token":
            lines["position" if key == "position_ids" else key] = list(map(str, row[key][part]))
    if "linkage_types" in row:
        lines["linkage_types"] = [linkage_types.NAMES[n] for n in row["linkage_types"][part]]
    return lines


def record_label(rows: Rows, row: Row) -> str:
    """Format a record's label, with class names if known: `1 (promoter)`, or `GO:1; GO:2`."""
    label = row["label"]
    if isinstance(rows.label_names, dict):
        cells = zip(rows.label_names.items(), label.tolist(), strict=True)
        return "; ".join(
            f"{column} {names[int(value)] if names and value >= 0 else value}"
            for (column, names), value in cells
        )
    if rows.label_names and isinstance(label, int) and 0 <= label < len(rows.label_names):
        return f"{label} ({rows.label_names[label]})"
    if rows.label_names and np.shape(label) == (len(rows.label_names),) and set(label) <= {0, 1}:
        return "; ".join(rows.label_names[n] for n in np.flatnonzero(label)) or "(none)"
    return np.array2string(np.asarray(label), threshold=12, max_line_width=10**4)


def escape_and_shorten(text: str, most: int = LONGEST_CELL) -> str:
    """Escape unprintable characters, which a terminal would obey, and cut the text after `most`."""
    escaped = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[: most + 1])
    return escaped if len(text) <= most else f"{escaped[: most - 1]}…"


def drawn_row(rows: Rows, index: int, options: dict[str, Any]) -> Row:
    """Give row `index` as `rows.batch` draws it with these options, in the form of a preview."""
    row = preview(rows, index)
    moving = [key for key in ("start", "end", "strand", "blocks", "truncated") if key in row]
    batch = rows.batch([index], keys=moving, **options)
    drawn = {key: value[0] for key, value in batch.items() if key != "use_cache"}
    if options.get("masked") or options.get("causal"):
        drawn["predicted"] = drawn.pop("labels")
    elif "labels" not in row:  # then they are the record's
        drawn.pop("labels", None)
    kept = {key: row[key] for key in row.keys() & OF_THE_RECORD}
    return kept | drawn | {"length": len(drawn["input_ids"])}


def format_row(
    rows: Rows, index: int, most: int, width: int, options: dict[str, Any] | None = None
) -> str:
    """Format row `index` for a terminal `width` columns wide, with at most `most` of its tokens.

    With `options`, it is the row that a batch draws.
    """
    row = drawn_row(rows, index, options) if options else preview(rows, index)
    part, length = excerpt(row, most), row["length"]
    name = escape_and_shorten(row["id"], 80)
    title = f"Row {index:,}: {name}, part {row['row_in_record']}, {length:,} tokens"
    if row["truncated"]:
        title += ", truncated"
    if part.stop - part.start < length:
        title += f" ({part.start:,} to {part.stop - 1:,} shown)"
    lines = [title]
    if "dataset" in row:
        lines.append(f"dataset: {row['dataset']}")
    if "chrom" in row:
        lines.append(f"place: {place(row)}")
    if "blocks" in row:
        blocks = (f"{start + 1:,}-{end:,}" for start, end in row["blocks"].tolist())
        lines.append(f"blocks: {comma_list(blocks)}")
    if "variant_token" in row:
        lines.append(f"variant: on token {row['variant_token']:,}")
    if "targets" in row:
        means = zip(rows.track_names, row["targets"].mean(axis=0).tolist(), strict=True)
        shown = comma_list(f"{escape_and_shorten(name)} {mean:.3g}" for name, mean in means)
        lines.append(f"targets: {count_of(len(row['targets']), 'bin')}, with the means {shown}")
    if "label" in row:
        lines.append(f"label: {escape_and_shorten(record_label(rows, row), 200)}")
    if row["metadata"]:
        lines.append(
            f"metadata: {escape_and_shorten(json.dumps(row['metadata'], ensure_ascii=False), 200)}"
        )
    return "\n".join([*lines, "\n\n".join(_wrap_columns(token_lines(rows, row, part), width))])


def _wrap_columns(lines: dict[str, list[str]], width: int) -> Iterator[str]:
    """Align the lines with one column for each token, and yield blocks that fit in `width`."""
    heads = _pad_to_widest([f"  {name}" for name in lines])
    block = heads
    for column in map(_pad_to_widest, map(list, zip(*lines.values(), strict=True))):
        if block is not heads and _display_width(block[0] + column[0]) > width:
            yield "\n".join(line.rstrip() for line in block)
            block = heads
        block = [line + cell for line, cell in zip(block, column, strict=True)]
    yield "\n".join(line.rstrip() for line in block)


def _pad_to_widest(cells: list[str]) -> list[str]:
    """Pad each cell with spaces to two columns more than the widest takes."""
    widest = max(map(_display_width, cells))
    return [cell + " " * (widest - _display_width(cell) + 2) for cell in cells]


def _display_width(text: str) -> int:
    """Count the terminal columns that text takes: 2 for a wide character, 0 for a combining one."""
    return sum(
        (not unicodedata.combining(c)) + (unicodedata.east_asian_width(c) in "WF") for c in text
    )
