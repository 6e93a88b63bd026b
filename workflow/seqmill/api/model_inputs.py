"""Turning rows into the batch that a `transformers` model trains on."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from seqmill.api.batches import collate
from seqmill.api.masking import Masking
from seqmill.api.model_labels import ModelLabels, missing_labels
from seqmill.api.row_origin import Origin, origin_of
from seqmill.base.arrays import IGNORE
from seqmill.base.errors import SeqmillError
from seqmill.rows.opened_split import OpenedSplit
from seqmill.store.fields import padding_id

HELD_OUT_SEED = 0
READ_KEYS = ("input_ids", "position_ids", "label", "labels")  # all that a collator needs of a row

AnyRow = Mapping[str, Any]


class Collator:
    """Turns rows of any split of one output into a model's inputs and `labels`.

    It settles what the model is to predict when it is made, and raises if `split` cannot serve
    that. `only_labelled` says that rows with missing labels will be left out of its batches.
    """

    def __init__(
        self,
        split: OpenedSplit,
        only_labelled: bool,
        *,
        causal: bool,
        masked: float | None,
        keep_missing: bool,
    ) -> None:
        _require_compatible(causal, masked, keep_missing)
        self._split = split
        self._masking = None if masked is None else Masking.of_split(split, masked)
        self._labels, self._causal = None, causal
        if not causal and masked is None:
            self._labels = _labels_to_predict(split, only_labelled, keep_missing)
            self._causal = self._labels is None and _is_causal_by_default(split)

    def __call__(self, rows: Sequence[AnyRow]) -> dict[str, Any]:
        """Give a batch as tensors.

        Rows of `train` are masked anew each time, with a seed from PyTorch's generator. Other rows
        always get the same mask.
        """
        import torch  # late, since seqmill does not depend on it

        seeds = [HELD_OUT_SEED] * len(rows)
        if self._masking and any(in_train := [self._origin(r).split.is_train for r in rows]):
            drawn = int(torch.randint(2**62, ()))
            seeds = [drawn if is_train else HELD_OUT_SEED for is_train in in_train]
        batch = self.arrays(rows, seeds)
        return {
            k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in batch.items()
        }

    def arrays(self, rows: Sequence[AnyRow], seeds: Sequence[int]) -> dict[str, Any]:
        """Give a batch as NumPy arrays. A row's mask follows from its seed and its position."""
        inputs = [{k: row[k] for k in ("input_ids", "position_ids") if k in row} for row in rows]
        if self._masking:
            for row, seed in zip(inputs, seeds, strict=True):
                draws = np.random.default_rng([self._origin(row).position, seed % 2**64])
                ids = np.asarray(row["input_ids"], np.int64)
                row["input_ids"], row["labels"] = self._masking.apply(ids, draws)
        batch = collate(inputs, padding_id(self._split.index["roles"]))
        lengths = np.array([len(row["input_ids"]) for row in rows])
        is_token = np.arange(lengths.max()) < lengths[:, None]

        # `transformers` tells packed records apart by their positions only with neither a mask nor
        # a cache. Padding has position 0, so no record attends to it.
        is_packed = "position_ids" in batch
        if not is_packed:
            batch["attention_mask"] = is_token.astype(np.int64)
        elif not self._masking:  # an encoder has no cache
            batch["use_cache"] = False

        if self._labels:
            key = self._labels.key
            if any(self._may_have_label(row, key) for row in rows):
                batch["labels"] = self._labels.stack([_with_key(row, key) for row in rows])
        elif self._causal:
            predicted = batch["position_ids"] > 0 if is_packed else is_token
            batch["labels"] = np.where(predicted, batch["input_ids"], IGNORE)
        return batch

    def _origin(self, row: AnyRow) -> Origin:
        """Give a row's split and position.

        A row that was copied or made elsewhere counts as part of this split, with a checksum of its
        ids as its position.
        """
        return origin_of(row) or Origin(
            self._split, zlib.crc32(np.asarray(row["input_ids"], np.int64).tobytes())
        )

    def _may_have_label(self, row: AnyRow, key: str) -> bool:
        """Tell whether a row's split has labels. Rows of other splits are only to be predicted."""
        if origin := origin_of(row):
            return origin.split.labels.key is not None
        return key in row and self._split.labels.key is not None


def _with_key(row: AnyRow, key: str) -> AnyRow:
    """Read a row again if it has lost `key`: `Trainer` drops `labels` if the model takes none."""
    if key not in row and (origin := origin_of(row)):
        return origin.split.read(origin.position)
    return row


def _require_compatible(causal: bool, masked: float | None, keep_missing: bool) -> None:
    if causal not in (True, False):
        raise SeqmillError(
            f"`causal` is True or False, not {causal!r}. To mask, use `masked=0.15`."
        )
    if causal and masked is not None:
        raise SeqmillError(
            "`masked` and `causal` do not go together: a model predicts either hidden tokens or "
            "the next one."
        )
    if keep_missing and (causal or masked is not None):
        raise SeqmillError(
            "`keep_missing` is for the rows' labels, which `masked` and `causal` replace."
        )


def _labels_to_predict(
    split: OpenedSplit, only_labelled: bool, keep_missing: bool
) -> ModelLabels | None:
    """Give the kind of the rows' labels, or None if they have none."""
    labels = ModelLabels.of_split(split, keep_missing)
    lacking = len(split.labels.incomplete_rows) if split.labels.key else 0
    if labels and lacking and not (labels.allows_missing or only_labelled):
        raise missing_labels(str(split), lacking, len(split))
    return labels


def _is_causal_by_default(split: OpenedSplit) -> bool:
    """Tell whether rows with no labels are for a causal model. Raises if they may be for BERT.

    Rows whose labels are all missing, as a test set's are, are for neither: a model predicts them.
    """
    if split.labels.has_label_key:
        return False
    if "mask" in split.index["roles"]:
        raise SeqmillError(
            f"{split}: the rows have no labels, so say what the model is to predict. For a masked "
            "language model, such as BERT or ESM, use `rows.collator(masked=0.15)`. For the next "
            "token, as in GPT or Llama, use `rows.collator(causal=True)`."
        )
    return True
