"""Deciding which of a file's records are kept, and in which split."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.extraction.alphabet_check import count_changes, normalize_batch, unknown_shares
from seqmill.glycans.notations import IUPAC, WURCS, example_key
from seqmill.labels.facts import note_columns, note_labels
from seqmill.sources.base import Batch, ReadState, Windows
from seqmill.splits.groups.keys import ACROSS
from seqmill.splits.held_out_marks import MarkTally
from seqmill.splits.splitter import Splitter
from seqmill.store.records import Records


class RecordFilter:
    """Cleans records, drops the unwanted ones and assigns the rest to splits.

    It serves one `InputFile`, whose batches it must get in order.
    """

    def __init__(
        self,
        infile: InputFile,
        state: ReadState[DatasetKeys],
        splitter: Splitter,
        marks: MarkTally | None = None,
    ) -> None:
        self.whole_records: Counter[str] = Counter()  # by split, before any cutting into windows
        # For each record of a split that both a field and `fractions` fill, whether a field did.
        both = set(state.options.split.drawn).intersection(state.options.stated_splits)
        self.is_named: dict[str, list[bool]] = {split: [] for split in sorted(both)}
        self._infile = infile
        self._state = state
        self._splitter = splitter
        self._marks = marks
        self._letters = state.options.letters
        self._last_window = (-1, 0)  # the last one kept: its record's number, and its end

    def clean(self, raw: Batch) -> tuple[Batch, Array]:
        """Give the batch with its letters normalized, and a mask of the records to keep."""
        batch = normalize_batch(raw, self._state.options)
        return batch, self._keep_mask(batch)

    def apply(self, raw: Batch) -> Iterator[tuple[str, Records]]:
        """Yield (split, its kept records) for one batch, and add to the job's counts."""
        batch, kept = self.clean(raw)
        records, whole = batch.records, kept
        if batch.windows:
            records, whole = self._with_cores(records, batch.windows, kept)
        if self._letters:
            # Overlapping windows hold each letter of their record once in their cores.
            spans = records.core_spans if batch.windows else records.sequence.spans
            spans = spans[kept & ~_reversed_copies(batch)]
            self._state.counts += count_changes(
                raw.records.sequence.values, records.sequence.values, spans, self._letters
            )
        if records.label_text is not None:
            self._note_labels(batch, records.label_text, kept)
        if self._state.options.alphabet == "glycan":
            self._note_notations(batch, kept)
        masks, groups = self._splitter.assign(batch)
        if groups is not None:
            records = replace(records, split_group=groups)
        named = self._splitter.named(batch, masks)
        if self._marks is not None and records.metadata is not None:
            watched = (
                batch.metadata_without(self._marks.varied)
                if batch.metadata_without
                else records.metadata
            )
            self._marks.add(watched.select(kept), ~named[kept])
        elif self._marks is not None and kept.any():
            self._marks.records[frozenset(), True] += int(kept.sum())
        self._count("pairs_across_splits", (masks.pop(ACROSS, np.zeros_like(kept)) & kept)[::2])
        for split, mask in masks.items():
            if (mask & kept).any():
                if split in self.is_named:
                    self.is_named[split] += named[mask & kept].tolist()
                self.whole_records[split] += int((mask & whole).sum()) // (1 + batch.are_pairs)
                yield split, records.select(mask & kept)

    def _note_labels(self, batch: Batch, cells: Ragged, kept: Array) -> None:
        sequence, numbers = batch.records.sequence, np.flatnonzero(kept)
        letters = sequence.lengths
        if not self._letters and batch.label_type is None and len(cells.values):
            continuing = np.flatnonzero(sequence.values & 0xC0 == 0x80)  # UTF-8's later bytes
            letters = letters - np.diff(np.searchsorted(continuing, sequence.bounds))

        def place(index: int) -> str:
            return f"{self._infile.name}, {batch.place(int(numbers[index]))}"

        protein = self._state.options.alphabet == "protein"
        cells, letters = cells.select(kept), letters[kept]
        if len(columns := self._state.options.label_columns) > 1:
            note_columns(self._state.facts, columns, batch.label_type, cells, place)
        else:
            note_labels(self._state.facts, batch.label_type, cells, letters, protein, place)

    def _note_notations(self, batch: Batch, kept: Array) -> None:
        sequence = batch.records.sequence
        openings = (
            sequence.values.take(sequence.bounds[:-1, None] + np.arange(5), mode="clip")
            if kept.any()
            else np.zeros((len(kept), 5))
        )
        is_wurcs = (openings == list(WURCS.encode())).all(axis=1)
        for notation, found in ((WURCS, is_wurcs & kept), (IUPAC, ~is_wurcs & kept)):
            if found.any():
                place = f"{self._infile.name}, {batch.place(int(found.argmax()))}"
                self._state.facts.setdefault(example_key(notation), place)

    def _keep_mask(self, batch: Batch) -> Array:
        """Mark the records to keep: those not excluded, faulty, empty or over `max_unknown`."""
        kept = self._splitter.wanted(batch)
        self._count("excluded_records", ~kept)
        for index in sorted(batch.faults):
            if kept[index] and not (batch.are_pairs and index % 2 and index - 1 in batch.faults):
                self._state.reject(self._infile, batch.place(index), batch.faults[index])
                kept[index] = False
        kept = _whole_runs(kept, batch)
        sequence = batch.records.sequence
        empty = sequence.lengths == 0
        self._count("empty_records", kept & empty)
        kept &= ~empty
        most_unknown = self._state.options.max_unknown
        if self._letters and most_unknown is not None:
            over = unknown_shares(sequence, self._letters) > most_unknown
            over = ~_whole_runs(~over, batch)
            self._count("records_over_max_unknown", kept & over)
            kept &= ~over
        return kept

    def _count(self, name: str, mask: Array) -> None:
        self._state.counts[name] += int(mask.sum())

    def _with_cores(self, records: Records, windows: Windows, kept: Array) -> tuple[Records, Array]:
        """Set each window's core to the part that the kept window before it has not covered.

        Also returns a mask of the first kept window of each longer record.
        """
        core, firsts = records.core.copy(), np.zeros_like(kept)
        forward = kept & (np.arange(len(kept)) % 2 == 0) if windows.both_strands else kept
        lengths = records.sequence.lengths
        if forward.any():
            numbers, starts = windows.numbers[forward], windows.starts[forward]
            ends = starts + lengths[forward] - 2 * windows.flank
            last_number, last_end = self._last_window
            firsts[forward] = numbers != np.r_[last_number, numbers[:-1]]
            repeated = np.maximum(np.r_[last_end, ends[:-1]] - starts, 0)
            core[forward, 0] = windows.flank + np.where(firsts[forward], 0, repeated)
            core[forward, 1] = lengths[forward] - windows.flank
            self._last_window = (int(numbers[-1]), int(ends[-1]))
        if windows.both_strands:
            core[1::2] = lengths[::2, None] - core[::2, ::-1]
        return replace(records, core=core), firsts


def _reversed_copies(batch: Batch) -> Array:
    """Mark the records that `strands: both` has added."""
    both = batch.windows is not None and batch.windows.both_strands
    copies: Array = (np.arange(len(batch.records)) % 2 == 1) & both
    return copies


def _whole_runs(kept: Array, batch: Batch) -> Array:
    """Keep records that belong together, such as a `ref` and its `alt`, only if all are kept."""
    size = batch.windows.together if batch.windows else 1 + batch.are_pairs
    return np.repeat(kept.reshape(-1, size).all(axis=1), size)
