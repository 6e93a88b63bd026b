"""Applying Unicode normalization (NFC and NFKC) as `tokenizers` does."""

import json
from typing import Any

import numpy as np
import tokenizers

from seqmill.base.arrays import Array, Ragged
from seqmill.config.keys.tokenizers import TextBpeKeys
from seqmill.store.records import Records
from seqmill.tokenizers.pretokenize.words import records_with
from seqmill.tokenizers.spec import Spec, assemble, lookup_model, steps_of


def normalizer_for(keys: TextBpeKeys) -> Spec | None:
    """Give the step of `tokenizer.json` for a tokenizer's `normalize`."""
    return {"type": keys.normalize.upper()} if keys.normalize else None


def library_parts(**parts: Any) -> Any:
    """Give a `tokenizers.Tokenizer` with only these parts, such as a `normalizer`."""
    spec = assemble(lookup_model([], ""), []) | parts
    return tokenizers.Tokenizer.from_str(json.dumps(spec))


def changed_records(normalizer: Spec | None, sequence: Ragged) -> Array:
    """Mark the records that NFC or NFKC changes."""
    return np.isin(np.arange(len(sequence)), [*_changes(normalizer, sequence)])


def training_text(records: Records, normalizer: Spec | None) -> Ragged:
    """Give the records' cores, in NFC or NFKC if there is such a normalizer."""
    sequence = records.sequence
    if np.diff(records.core).sum() < len(sequence.values):  # some are left out of training
        sequence = sequence.within(records.core)
    if not (changes := _changes(normalizer, sequence)):
        return sequence
    return Ragged.of_bytes([changes.get(n, text) for n, text in enumerate(sequence.to_bytes())])


def _changes(normalizer: Spec | None, sequence: Ragged) -> dict[int, bytes]:
    if not (steps := steps_of(normalizer)):
        return {}
    # NFC leaves all text below U+0300 as it is, and NFKC all ASCII.
    first_byte = 0xCC if all(step["type"] == "NFC" for step in steps) else 0xC2
    normalize, changes = library_parts(normalizer=normalizer).normalizer.normalize_str, {}
    for index in np.flatnonzero(records_with(sequence, np.arange(256) >= first_byte)).tolist():
        text = sequence[index].tobytes().decode()
        if (normal := normalize(text)) != text:
            changes[index] = normal.encode()
    return changes
