"""From entries with named fields, such as a table's rows, to batches of records."""

import datetime
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.data.records import Records
from seqmill.sources.base import Batch, ReadState

# A file that was tokenized before has these, and they would be stale beside the new ones.
COMPUTED = frozenset(
    {
        *("tokens", "token_ids", "input_ids", "attention_mask", "length", "offsets"),
        *("labels", "base_labels", "row_in_record", "truncated", "distance_matrix"),
        *("residue_ids", "unique_res_ids", "branch_depths", "linkage_types", "residue_distances"),
    }
)
ENTRY_OVERHEAD = 100  # bytes that an entry counts for in a batch, besides its text


@dataclass
class Entry:
    """One record as a source read it. `place` locates it in its file for messages."""

    place: str
    name: str
    sequence: Any
    metadata: dict[str, Any] = field(default_factory=dict)
    label: str | None = None
    key: str | None = None  # see `Records.pickle_keys`
    trained_on: bool = True
    fault: str | None = None


def batches(entries: Iterable[Entry], state: ReadState) -> Iterator[Batch]:
    """Gather entries into batches of records, of about `state.batch_size` bytes each."""
    gathered: list[tuple[Entry, bytes, str]] = []
    size = 0
    for entry in entries:
        sequence = _sequence_bytes(entry, state.options["alphabet"])
        metadata = _strict_json(entry.metadata)
        gathered.append((entry, sequence, metadata))
        size += len(sequence) + len(metadata) + ENTRY_OVERHEAD
        if size >= state.batch_size:
            yield _build_batch(gathered)
            gathered, size = [], 0
    if gathered:
        yield _build_batch(gathered)


def as_text(value: Any) -> str:
    """Return a cell's value as the text that was typed: 7.0 gives `"7"`, and NaN or None `""`.

    Spreadsheets and data frames keep 7 as 7.0, and an empty cell as NaN.
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def strip_sequence(text: str, alphabet: str) -> str:
    """Remove the white space, and a protein's final `*`, that are no part of a sequence.

    A glycan loses only the white space around it, and text is left as it is.
    """
    if alphabet in ("text", "glycan"):
        return text if alphabet == "text" else text.strip()
    return "".join(text.split()).removesuffix("*" if alphabet == "protein" else "")


def _sequence_bytes(entry: Entry, alphabet: str) -> bytes:
    """Return an entry's trimmed sequence in UTF-8. If it is no text, set `entry.fault` instead."""
    value = entry.sequence
    if isinstance(value, list | tuple | dict | set):
        entry.fault = entry.fault or f"the sequence must be text, but is a {type(value).__name__}."
        return b""
    try:
        text = value.decode() if isinstance(value, bytes) else as_text(value)
        return strip_sequence(text, alphabet).encode()
    except UnicodeError as error:
        entry.fault = entry.fault or f"position {error.args[2] + 1:,} is not valid Unicode."
        return b""


def _strict_json(metadata: dict[str, Any]) -> str:
    """Serialize metadata as valid JSON, which has neither NaN nor infinity.

    NaN, which data frames use for a missing value, becomes null, and infinity a string.
    """
    text = json.dumps(metadata, default=_as_json)
    if "NaN" not in text and "Infinity" not in text:
        return text
    return json.dumps(json.loads(text, parse_constant=lambda name: None if name == "NaN" else name))


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return as_text(value)


def _build_batch(gathered: list[tuple[Entry, bytes, str]]) -> Batch:
    entries, sequences, metadata = zip(*gathered, strict=True)

    def column(values: Iterable[str | None]) -> Ragged:
        return Ragged.of_bytes([(value or "").encode(errors="replace") for value in values])

    records = Records.whole(
        column(entry.name for entry in entries),
        Ragged.of_bytes(sequences),
        metadata=column(metadata),
        label_text=None if entries[0].label is None else column(e.label for e in entries),
        pickle_keys=None if entries[0].key is None else column(e.key for e in entries),
    )
    trained_on = np.array([entry.trained_on for entry in entries])
    return Batch(
        replace(records, core=records.core * trained_on[:, None]),
        lambda index: entries[index].place,
        faults={index: entry.fault for index, entry in enumerate(entries) if entry.fault},
    )
