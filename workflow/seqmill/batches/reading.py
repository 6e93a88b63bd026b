"""Reading the columns that a batch needs, with its rows cropped and turned."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

from seqmill.base.arrays import Array
from seqmill.batches.drawn_bases import DrawnBases
from seqmill.batches.drawn_shard import as_selection
from seqmill.batches.draws import Draws
from seqmill.batches.options import Options
from seqmill.batches.padding import Piece
from seqmill.rows.build import cut_column
from seqmill.rows.opened_split import OpenedSplit, Part
from seqmill.rows.recipes import Builders, Column
from seqmill.rows.selection import Selection
from seqmill.store.records import LABELS, SOFT_MASK

if TYPE_CHECKING:
    from seqmill.batches.encoder import Encoder

# The keys that stay as they are when a row is cropped or turned.
OF_THE_RECORD = {"id", "row_in_record", "metadata", "dataset", "chrom", "chrom_length", "label"}
# Columns that are no keys of rows: a row's letters, and two tracks without its flanks.
LETTERS, CORE_LABELS, CORE_SOFT_MASK = "(letters)", "(core labels)", "(core soft mask)"
CODON = 3

Pieces = dict[str, list[Piece]]


class ColumnReader:
    """Reads some columns of rows of any split. A column that a row lacks has no piece for it."""

    def __init__(self, options: Options, encoder: "Encoder | None") -> None:
        self._options, self._encoder = options, encoder

    def read(
        self, split: OpenedSplit, slots: Array, positions: Array, names: set[str], draws: Draws
    ) -> Pieces:
        """Read the rows at `positions`, which have these `slots` in their batch."""
        pieces: Pieces = defaultdict(list)
        for part in split.parts(positions):
            own = slots[part.indexes]
            for rows, name, column in self._columns(split, part, names, draws[own]):
                pieces[name].append((own[rows], column))
        return pieces

    def _columns(
        self, split: OpenedSplit, part: Part, names: set[str], draws: Draws
    ) -> Iterator[tuple[Array | slice, str, Column]]:
        stored, builders, every = part.selection, part.builders, slice(None)
        if not (part.facts and (self._options.on_bases or "targets" in names)):
            yield from _built(every, stored, builders, names)
            return
        frame = CODON if split.index["tokenizer_type"] == "codon" else 1
        bases = DrawnBases.draw(stored, part.facts, self._options, frame, draws)
        yield from _built(every, stored, builders, names & OF_THE_RECORD)
        moving = {field.name for field in builders} & (names - OF_THE_RECORD - {"targets"})
        changed = bases.is_changed
        if moving and not changed.all():
            yield from _built(~changed, stored.select(~changed), builders, moving)
        if moving and changed.any():
            drawn = as_selection(bases.select(changed), moving, self._encoder)
            yield from _built(changed, drawn, builders, moving)
            if not part.facts.tracks.bin:  # what lost its tokens has no targets either
                bases = bases.shortened(np.flatnonzero(changed), drawn.rows.end)
        if LETTERS in names:
            yield every, LETTERS, bases.letters
        if "targets" in names and (tracks := split.index.get("track_names")):
            yield every, "targets", bases.targets(tracks)
        for name, track in ((CORE_LABELS, LABELS), (CORE_SOFT_MASK, SOFT_MASK)):
            if name in names and track in stored.shard:
                yield every, name, bases.track(track, only_core=True)


def _built(
    rows: Array | slice, selection: Selection, builders: Builders, names: Collection[str]
) -> Iterator[tuple[Array | slice, str, Column]]:
    for field, build in builders.items():
        if field.name in names:
            yield rows, field.name, cut_column(selection, field, build)
