"""The `pickle` source: a dict of dicts, such as `sequences.pkl`."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from seqmill.base.errors import SeqmillError, comma_list, warn
from seqmill.base.user_files import safe_pickle
from seqmill.base.user_files.decoding import open_binary
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import PickleKeys
from seqmill.labels.matching import yaml_list
from seqmill.sources import entries, streams
from seqmill.sources.base import LARGEST_BATCH, Batch, ReadState, as_text
from seqmill.sources.entries import Entry
from seqmill.store.fields import STALE_COLUMNS

# Keys that can be nothing but a sequence. `ALK` and `GATA` are names of genes.
_SURE_SEQUENCE = {
    "dna": re.compile("[ACGTUNacgtun]{8,}"),
    "protein": re.compile(r"[A-Z]{15,}\*?"),
    "glycan": re.compile("WURCS=.*"),
}


def read(infile: InputFile, state: ReadState[PickleKeys]) -> Iterator[Batch]:
    content = safe_pickle.load(_whole(infile), infile.path)
    if not isinstance(content, dict):
        raise SeqmillError(
            f"{infile.path}: the pickle must hold a dict of dicts, as in "
            f"{{key: {{'wurcs': ...}}}}, but it holds a {type(content).__name__.lstrip('_')}."
        )

    field = state.options.sequence_field
    _require_field(infile, content, state)

    def read_entries(state: ReadState[PickleKeys]) -> Iterator[Entry]:
        for number, (key, value) in enumerate(content.items(), 1):
            entry = _entry(number, key, value, state)
            if state.several_files:
                entries.name_the_file(entry.metadata, infile)
            yield entry

    before = state.counts["keys_as_sequences"]
    yield from entries.batches(
        read_entries(state), lambda: read_entries(state.uncounted()), infile, state
    )
    if lacking := state.counts["keys_as_sequences"] - before:
        warn(
            f"{infile.path}: {lacking:,} of {len(content):,} entries have no field '{field}'. "
            "Their keys are sequences, so those are tokenized, but left out of training."
        )


def _require_field(
    infile: InputFile, content: dict[Any, Any], state: ReadState[PickleKeys]
) -> None:
    """Stop if no entry has the field of sequences, unless the keys are plainly the sequences."""
    field, found = state.options.sequence_field, dict[str, None]()
    for value in content.values():
        if isinstance(value, dict):
            found |= dict.fromkeys(as_text(name).strip().lower() for name in value)
        if not field or field in found or not (value is None or isinstance(value, dict)):
            return
    left_to_the_parser = state.options.alphabet == "glycan" and not found
    if not (left_to_the_parser or all(_is_a_sequence(key, state) for key in content)):
        raise SeqmillError(f"{infile.path}: no entry has the field '{field}'. {_advice(found)}")


def _is_a_sequence(key: Any, state: ReadState[PickleKeys]) -> bool:
    pattern = _SURE_SEQUENCE.get(state.options.alphabet)
    return bool(pattern and isinstance(key, str) and pattern.fullmatch(key.strip()))


def _advice(fields: Iterable[str]) -> str:
    names = [name[:40] for name in fields]
    other = (
        f"There are: {comma_list(names, 30)}. Name the right one, as in "
        f"`sequence_field: {yaml_list([max(names, key=lambda name: 'seq' in name)])[1:-1]}`. "
        if names
        else ""
    )
    return f"{other}If the keys are the sequences, set `sequence_field: ''`."


def _whole(infile: InputFile) -> io.BytesIO:
    """Read a pickle's decompressed bytes into memory.

    They are counted first, so that a pickle past the limit is refused without being held.
    """
    size = infile.size
    if size <= safe_pickle.LARGEST:
        size = 0
        for block in streams.blocks(infile, LARGEST_BATCH, None):
            if (size := size + len(block)) > safe_pickle.LARGEST:
                break
    if size > safe_pickle.LARGEST:
        raise SeqmillError(
            f"{infile.path}: a pickle is read whole, so the limit is {safe_pickle.LARGEST >> 30} "
            "GiB. Save it as several files, or as a table, which has no limit."
        )
    with open_binary(infile.path) as (content, _):
        return io.BytesIO(content.read())


def _entry(number: int, key: Any, value: Any, state: ReadState[PickleKeys]) -> Entry:
    field = state.options.sequence_field
    entry = Entry(f"entry {number:,}", "", None, key="")
    try:
        key = safe_pickle.to_builtins(key)
        entry.name, entry.key = (key, "") if isinstance(key, str) else (str(key), repr(key))
        entry.place += f" ({entry.name[:60]!r})"
        if not isinstance(value, dict):
            value = {} if value is None else {field or "value": value}
        values = _named(
            safe_pickle.to_builtins({n: v for n, v in value.items() if n not in STALE_COLUMNS})
        )
    except SeqmillError as error:
        entry.fault = str(error)
        return entry
    found = [name for name in values if name.strip().lower() == field]
    if not field:
        entry.sequence = key
    elif found:
        entry.sequence = values.pop(found[0])
    else:
        entry.sequence, entry.trained_on = key, False
        if state.options.alphabet == "glycan" or _is_a_sequence(key, state):  # WURCS is parsed
            entry.place += f", whose key is read since it has no `{field}`"
            state.counts["keys_as_sequences"] += 1
        else:
            entry.fault = (
                f"it has no field '{field}', only: {comma_list(values, 30) or 'its key'}. To leave "
                "such entries out, set `on_error: skip`."
            )
    entry.metadata = values
    entry.split_fields = {name.strip().lower(): value for name, value in values.items()}
    return entry


def _named(value: Any) -> Any:
    """Convert every dict key within a value to text, as JSON needs."""
    if isinstance(value, dict):
        return {as_text(key): _named(item) for key, item in value.items()}
    return list(map(_named, value)) if isinstance(value, list | tuple) else value
