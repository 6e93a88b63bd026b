"""Choosing and hiding the tokens that a masked language model is to predict."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqmill.base.arrays import IGNORE, Array
from seqmill.base.errors import SeqmillError
from seqmill.batches.draws import Draws, Purpose
from seqmill.rows.opened_split import OpenedSplit
from seqmill.store.fields import FIELDS

# The shares of the chosen tokens that are masked and replaced, as in BERT. The rest stay.
MASK_SHARE, RANDOM_SHARE = 0.8, 0.1
_PER_TOKEN = ("residue_ids", "unique_res_ids", "branch_depths", "linkage_types")
GLYCAN_FEATURES = (*_PER_TOKEN, "residue_distances", "distance_matrix")
GLYCAN_OWNERS = _PER_TOKEN[:2]  # which `hide_features` needs


@dataclass(frozen=True)
class Masking:
    """Hides `share` of the ordinary tokens, in spans of `span` tokens.

    A base lies in k overlapping k-mers, so a span of k hides it from the whole row. For any other
    tokenizer, `span` is 1.
    """

    share: float
    span: int
    mask_id: int
    is_ordinary: Array  # by id
    ordinary_ids: Array

    @classmethod
    def of_split(cls, split: OpenedSplit, share: float) -> "Masking":
        if "mask" not in split.index["roles"]:
            raise SeqmillError(
                f"{split}: `masked` needs a mask token, and the tokenizer has none. Give its "
                '`special_tokens` the role `mask`, as in `mask: "[MASK]"`, and run again. For a '
                "model that predicts the next token, use `causal=True`."
            )
        vocabulary, ordinary = split.vocabulary, split.ordinary_tokens
        span = 1 + int((vocabulary.widths - vocabulary.steps).max())
        return cls(
            float(share), span, split.index["roles"]["mask"], ordinary, np.flatnonzero(ordinary)
        )

    def apply(self, ids: Array, lengths: Array, draws: Draws) -> Array:
        """Hide tokens of padded rows in place. Give the labels: the chosen ids, and else -100.

        A row is tiled with spans from a random start, and each is chosen with the same chance. A
        span is masked, replaced or kept as a whole, since a token that stayed would show the base
        that the others hide.
        """
        count, width = ids.shape
        shifts = draws.below(self.span, Purpose.TILING)
        lots = draws.series(Purpose.CHOICE, width // self.span + 2)
        if self.span > 1:
            lots = np.take_along_axis(lots, (np.arange(width) + shifts[:, None]) // self.span, 1)
        lots = lots[:, :width]
        rows, places = np.divmod(
            np.flatnonzero(lots <= np.uint16(math.ceil(self.share * 2**16) - 1)), width
        )
        is_kept = self.is_ordinary.take(ids.take(rows * width + places)) & (
            places < lengths.take(rows)
        )
        rows, places = rows[is_kept], places[is_kept]

        # With nothing to predict, a batch of short rows would have a loss of NaN.
        if len(bare := np.flatnonzero(np.bincount(rows, minlength=count) == 0)):
            fits = self.is_ordinary[ids[bare]] & (np.arange(width) < lengths[bare, None])
            best = lots[bare].min(axis=1, where=fits, initial=2**16 - 1, keepdims=True)
            more_rows, more_places = np.nonzero(fits & (lots[bare] == best))
            rows, places = np.r_[rows, bare[more_rows]], np.r_[places, more_places]

        labels = np.full(ids.shape, IGNORE)
        chosen = ids.take(flat := rows * width + places)
        labels.put(flat, chosen)
        fates = draws[rows].shares(Purpose.FATE, (places + shifts[rows]) // self.span)
        chosen[fates < MASK_SHARE] = self.mask_id
        swapped = np.flatnonzero((fates >= MASK_SHARE) & (fates < MASK_SHARE + RANDOM_SHARE))
        picks = draws[rows[swapped]].below(
            len(self.ordinary_ids), Purpose.REPLACEMENT, places[swapped]
        )
        chosen[swapped] = self.ordinary_ids[picks]
        ids.put(flat, chosen)
        return labels


def hide_features(batch: dict[str, Any], residues: Array, types: Array) -> None:
    """Blank in a masked batch of glycans the features of each residue that has a chosen token.

    A residue's other tokens would tell its type and linkage. A linkage also tells the anomer of its
    residue's type. `residues` and `types` are the two `GLYCAN_OWNERS`.
    """
    is_chosen = batch["labels"] != IGNORE

    def owners_of(chosen: Array, owners: Array, count: int) -> Array:
        marked = np.zeros((len(owners), max(count, owners.max() + 1) + 1), bool)
        marked[np.nonzero(chosen)[0], owners[chosen]] = True
        marked[:, -1] = False  # which -1 indexes
        return marked

    size = batch["residue_distances"].shape[1] if "residue_distances" in batch else 0
    hidden = owners_of(is_chosen, residues, size)
    tokens = is_chosen | np.take_along_axis(hidden, residues, 1)
    of_hidden_type = np.take_along_axis(owners_of(is_chosen & (residues < 0), types, 0), types, 1)
    for key in filter(batch.__contains__, GLYCAN_FEATURES):
        blank = hidden[:, :size] if key == "residue_distances" else tokens
        if key == "linkage_types":
            blank = blank | of_hidden_type
        elif FIELDS[key].per == "pair":
            blank = blank[:, :, None] | blank[:, None, :]
        batch[key][blank] = FIELDS[key].filler
