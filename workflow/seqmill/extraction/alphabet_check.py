"""Checking a batch against its alphabet, and counting the letters that this changes."""

from collections import Counter
from dataclasses import replace

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.glycans import notations
from seqmill.glycans.errors import NotationError
from seqmill.sources.base import LARGEST_BATCH, Batch
from seqmill.store.alphabets import INVALID, Alphabet


def normalize_batch(batch: Batch, dataset: DatasetKeys) -> Batch:
    """Return the batch with its letters normalized, and a fault for each record that is invalid."""
    if letters := dataset.letters:
        return _with_standard_letters(batch, letters)
    return _with_parse_faults(batch) if dataset.alphabet == "glycan" else batch


def _with_parse_faults(batch: Batch) -> Batch:
    faults = dict(batch.faults)
    for index, text in enumerate(batch.records.sequence.to_strings()):
        try:
            if text:
                notations.check(text)
        except NotationError as error:
            faults.setdefault(index, str(error))
    return replace(batch, faults=faults)


def _with_standard_letters(batch: Batch, letters: Alphabet) -> Batch:
    raw = batch.records.sequence
    clean = np.empty_like(raw.values)
    faults = dict(batch.faults)
    for start in range(0, len(clean), LARGEST_BATCH):  # a record may be a whole chromosome
        text = raw.values[start : start + LARGEST_BATCH].tobytes().translate(letters.table)
        clean[start : start + len(text)] = np.frombuffer(text, np.uint8)
        found = text.find(INVALID)
        while found >= 0:
            record = int(np.searchsorted(raw.bounds, start + found, "right")) - 1
            position = start + found - int(raw.bounds[record])
            if batch.records.coordinates is not None:
                low, high, strand = batch.records.coordinates[record].tolist()
                position = low + position if strand > 0 else high - 1 - position
            faults.setdefault(
                record, letters.invalid_letter_message(int(raw.values[start + found]), position)
            )
            found = text.find(INVALID, int(raw.bounds[record + 1]) - start)
    records = replace(batch.records, sequence=Ragged(clean, raw.bounds))
    return replace(batch, records=records, faults=faults)


def unknown_shares(sequence: Ragged, letters: Alphabet) -> Array:
    """Return the fraction of each record that is the unknown letter, such as N."""
    unknown = ord(letters.unknown)
    counts = [np.count_nonzero(sequence[index] == unknown) for index in range(len(sequence))]
    shares: Array = np.array(counts) / np.maximum(sequence.lengths, 1)
    return shares


def count_changes(raw: Array, clean: Array, spans: Array, letters: Alphabet) -> Counter[str]:
    """Count the letters within `spans` that normalizing changed, by kind, such as `U_as_T`.

    `raw` and `clean` are the same bytes before and after it.
    """
    changes: Counter[str] = Counter()
    changed = np.zeros(256, np.int64)
    for start in range(0, len(raw), LARGEST_BATCH):  # a record may be a whole chromosome
        before, after = raw[start : start + LARGEST_BATCH], clean[start : start + LARGEST_BATCH]
        if np.array_equal(before, after):
            continue
        edges = np.r_[0, np.clip(spans.ravel() - start, 0, len(before)), len(before)]
        if np.diff(edges)[::2].any():  # some letters lie between the spans
            inside = np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))
            before, after = before[inside], after[inside]
        changes["lower_case"] += int(np.count_nonzero(before >= ord("a")))
        upper = before & np.uint8(0xDF)
        changed += np.bincount(upper[upper != after], minlength=256)
    for byte in np.flatnonzero(changed).tolist():
        changes[f"{chr(byte)}_as_{letters.aliases[chr(byte)]}"] += int(changed[byte])
    return +changes
