"""The bases that rows draw, by `crop` and `reverse_complement`, with all that lies on them."""

from functools import cached_property
from math import lcm

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged, bounds_of
from seqmill.batches.draws import Draws, Purpose
from seqmill.batches.options import Options
from seqmill.rows.scattered import Scattered
from seqmill.rows.selection import parts
from seqmill.store.records import BASE, LABELS, blocks_within, coordinates_within, spans_of
from seqmill.store.row_facts import RowFacts

_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


class DrawnBases:
    """A stretch of each row's record, on one strand. Its values come from 5' to 3' on that strand.

    `span` and `core` are (start, end) in the record as it is stored, with and without the flanks.
    """

    def __init__(
        self, stored: Scattered, facts: RowFacts, span: Array, core: Array, is_turned: Array
    ) -> None:
        self.stored, self.facts = stored, facts
        self._span, self._core, self._is_turned = span, core, is_turned
        self._read: dict[tuple[str, bool], Array] = {}

    @classmethod
    def draw(
        cls, stored: Scattered, facts: RowFacts, options: Options, frame: int, draws: Draws
    ) -> "DrawnBases":
        """Choose each row's crop and strand. A crop moves by whole bins, and by `frame` bases."""
        span = core = np.column_stack((stored.rows.start, stored.rows.end))
        if "core_span" in stored.shard:
            core = np.clip(stored.integers("core_span").T, span[:, :1], span[:, 1:])
        if options.crop:
            step = lcm(facts.tracks.bin or 1, frame)
            slack = np.maximum(core[:, 1] - core[:, 0] - options.crop, 0)
            steps = draws.below(slack // step + 1, Purpose.CROP)
            skipped = step * np.where(draws.are_free, steps, slack // 2 // step)
            moves = np.column_stack((skipped, skipped - slack))
            span, core = span + moves, core + moves
        is_turned = draws.are_free & (draws.shares(Purpose.STRAND) < options.reverse_complement)
        return cls(stored, facts, span, core, is_turned)

    @property
    def is_changed(self) -> Array:
        """Marks the rows that are not as they are stored."""
        is_cropped = np.diff(self._span).ravel() < self.stored.lengths("base")
        changed: Array = self._is_turned | is_cropped
        return changed

    def select(self, wanted: Array) -> "DrawnBases":
        columns = (column[wanted] for column in (self._span, self._core, self._is_turned))
        return DrawnBases(self.stored.select(wanted), self.facts, *columns)

    def shortened(self, rows: Array, lengths: Array) -> "DrawnBases":
        """Keep only the first so many bases of some rows."""
        span, (start, end) = self._span.copy(), self._span[rows].T
        kept = np.where(self._is_turned[rows], (end - lengths, end), (start, start + lengths))
        span[rows] = kept.T
        core = np.clip(self._core, span[:, :1], span[:, 1:])
        return DrawnBases(self.stored, self.facts, span, core, self._is_turned)

    @cached_property
    def letters(self) -> Ragged:
        stored = self.stored
        if "sequence" in stored.shard:
            forward = stored.bases("sequence", self._span)
        else:
            forward = stored.spell_within(self._span)
        letters = Ragged(forward, bounds_of(np.diff(self._span).ravel()))
        text = forward.data
        for start, stop in letters.spans[self._is_turned].tolist():
            text[start:stop] = text[start:stop].tobytes().translate(_COMPLEMENT)[::-1]
        return letters

    def track(self, name: str, only_core: bool = False) -> Ragged:
        """Give an array with one value per base. A turned row has those of the track's pair."""
        spans = self._core if only_core else self._span
        pair = BASE + self.facts.tracks.pairs.get(track := name.removeprefix(BASE), track)
        for key in {name, pair if self._is_turned.any() else name}:
            if (key, only_core) not in self._read:
                self._read[key, only_core] = self.stored.bases(key, spans)
        own, lengths = self._read[name, only_core], np.diff(spans).ravel()
        if name == LABELS and not only_core:  # a crop's flanks may have been core
            runs = np.diff(np.column_stack((spans[:, 0], self._core, spans[:, 1])))
            own[np.tile([True, False, True], len(runs)).repeat(runs.ravel())] = IGNORE
        other = own if pair == name else self._read.get((pair, only_core), own)
        return self._oriented(own, other, lengths)

    def targets(self, names: list[str]) -> Ragged:
        """Give the (bases or bins, tracks) of each core, with 0 for no value."""
        stored, size, pairs = self.stored, self.facts.tracks.bin, self.facts.tracks.pairs
        column_of = {name: column for column, name in enumerate(names)}
        swapped = [column_of[pairs.get(name, name)] for name in names]
        if size is None:
            tracks = [stored.bases(BASE + name, self._core) for name in names]
            ragged = Ragged(
                np.empty((len(tracks[0]), len(names)), np.float32),
                bounds_of(np.diff(self._core).ravel()),
            )
            for track in tracks:
                track[np.isnan(track)] = 0
            turned = [slice(*span) for span in ragged.spans[self._is_turned].tolist()]
            for column, track, pair in zip(ragged.values.T, tracks, swapped, strict=True):
                column[:] = track
                for row in turned:
                    column[row] = tracks[pair][row][::-1]
            return ragged
        origin = stored.integers("core_span")[0] if "core_span" in stored.shard else 0
        bins = -((origin - self._core.T) // size) + stored.integers("targets_bounds")
        own = stored.slices("targets", *bins)
        other = own.take(swapped, axis=1) if pairs and self._is_turned.any() else own
        return self._oriented(own, other, bins[1] - bins[0])

    def place(self, only_core: bool = False) -> tuple[Array, Ragged | None]:
        """Give the rows' coordinates on their chromosomes, and the blocks of spliced ones."""
        whole, spans = self.stored.coordinates.T, self._core if only_core else self._span
        placed, blocks = coordinates_within(whole, spans), None
        if "blocks" in self.stored.shard:
            pieces = list(
                map(blocks_within, parts(self.stored.items("blocks")), whole[:, 2], spans)
            )
            blocks = Ragged.of_lengths(np.concatenate(pieces), map(len, pieces))
            has_any = blocks.lengths > 0
            placed[has_any, :2] = spans_of(blocks.select(has_any))
        placed[self._is_turned, 2] *= -1
        return placed, blocks

    def _oriented(self, own: Array, other: Array, lengths: Array) -> Ragged:
        """Give the turned rows their part of `other`, backwards, and the rest theirs of `own`."""
        ragged = Ragged(own.copy() if self._is_turned.any() else own, bounds_of(lengths))
        for start, stop in ragged.spans[self._is_turned].tolist():
            ragged.values[start:stop] = other[start:stop][::-1]
        return ragged
