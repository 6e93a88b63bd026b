"""Turning rows into the batch that a model trains on."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged
from seqmill.base.errors import RecordError, SeqmillError
from seqmill.batches.draws import Draws
from seqmill.batches.masking import GLYCAN_FEATURES, GLYCAN_OWNERS, Masking, hide_features
from seqmill.batches.model_labels import ModelLabels, missing_labels
from seqmill.batches.options import Options
from seqmill.batches.padding import lengths_of, require_rows, stack, within_lengths
from seqmill.batches.reading import (
    CORE_LABELS,
    CORE_SOFT_MASK,
    LETTERS,
    OF_THE_RECORD,
    ColumnReader,
    Pieces,
)
from seqmill.batches.requirements import require_served
from seqmill.batches.row_origin import AnyRow, UnreadRows, origin_of
from seqmill.rows.opened_split import OpenedSplit
from seqmill.store.alphabets import ALPHABETS
from seqmill.store.fields import padding_id

if TYPE_CHECKING:
    from seqmill.batches.encoder import Encoder

Batch = dict[str, Any]
_IF_STORED = {"position_ids", "token_type_ids"}


class BatchRows:
    """Where a batch's rows lie, and the rows themselves if they have been read already.

    A row that was copied or made elsewhere has no split, and a checksum of its ids as its position.
    """

    def __init__(self, rows: Sequence[AnyRow]) -> None:
        require_rows(rows)
        self.given: Sequence[AnyRow] = ()
        self.by_split: dict[OpenedSplit | None, Array] = {}
        self.are_whole = True
        if isinstance(rows, UnreadRows) and rows.is_unread:
            self.positions, self.by_split[rows.split] = rows.positions, np.arange(len(rows))
            return
        self.given, self.positions = list(rows), np.empty(len(rows), np.int64)
        slots = defaultdict(list)
        for slot, row in enumerate(self.given):
            ids, origin = row["input_ids"], origin_of(row)
            slots[origin.split if origin else None].append(slot)
            self.are_whole &= bool(origin and origin.length == len(ids))
            self.positions[slot] = (
                origin.position if origin else zlib.crc32(np.asarray(ids, np.int64).tobytes())
            )
        self.by_split = {split: np.array(own) for split, own in slots.items()}


class Collator:
    """Turns rows of any split of one output into a model's inputs and what it is to predict.

    It settles that when it is made, and raises if `split` cannot serve the options.
    `only_labelled` says that rows with missing labels will be left out of its batches.
    """

    def __init__(self, split: OpenedSplit, only_labelled: bool, options: Options) -> None:
        self._split, self._options = split, options
        self._labels, self._causal, self._targets = None, options.causal, options.targets
        if not options.predicts_tokens:
            self._labels = _labels_to_predict(split, only_labelled, options.keep_missing)
            self._targets |= "targets" in split.fields
            has_aim = self._labels or self._targets or options.one_hot
            self._causal = not has_aim and _is_causal_by_default(split)
        require_served(split, options, self._labels is not None)
        self._masking = Masking.of_split(split, options.masked) if options.masked else None
        encodes = options.redraws and not options.one_hot
        self._reader = ColumnReader(options, _checked_encoder(split, options) if encodes else None)
        self._are_ragged = (options.one_hot or self._targets) and _are_ragged(split, options.crop)
        if encodes:  # loads the kernels, which workers then share
            self.arrays(UnreadRows(split, np.arange(min(len(split), 8))), 0, with_labels=False)

    def __call__(self, rows: Sequence[AnyRow]) -> Batch:
        """Give a batch as tensors.

        Rows of `train` draw anew each time, with a seed from PyTorch's generator. Other rows always
        get the same mask, their own strand and the middle crop.
        """
        import torch  # late, since seqmill does not depend on it

        found = BatchRows(rows)
        in_train = np.zeros(len(rows), bool)
        for split, slots in found.by_split.items():
            in_train[slots] = (self._split if split is None else split).is_train
        draws_anew = (self._masking or self._options.redraws) and in_train.any()
        seed = int(torch.randint(2**62, ())) if draws_anew else 0
        batch = self._batch(found, Draws.of_rows(found.positions, seed, in_train), True)
        return {
            k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in batch.items()
        }

    def arrays(self, rows: Sequence[AnyRow], seed: int | None, with_labels: bool = True) -> Batch:
        """Give a batch as NumPy arrays. With no seed, rows draw as those of a held-out split."""
        found, are_free = BatchRows(rows), np.full(len(rows), seed is not None)
        return self._batch(found, Draws.of_rows(found.positions, seed or 0, are_free), with_labels)

    def _batch(self, rows: BatchRows, draws: Draws, with_labels: bool) -> Batch:
        options, count = self._options, len(rows.positions)
        pieces = self._pieces(rows, draws)
        if options.one_hot:
            batch = self._one_hot_inputs(pieces, count)
        else:
            batch = self._token_inputs(pieces, count, draws)
        if self._labels and with_labels and self._may_have_labels(rows):
            name = self._label_column
            length = lengths_of(pieces[LETTERS if options.one_hot else "input_ids"], count).max()
            batch["labels"] = self._labels.stack(pieces[name], count, length)
        if self._targets and pieces["targets"]:
            batch["targets"] = stack(pieces["targets"], count, 0, np.float32)
            batch |= self._mask_if_ragged("target_mask", lengths_of(pieces["targets"], count))
        if (weight := options.soft_mask_weight) is not None:
            lower = pieces[CORE_SOFT_MASK if options.one_hot else "soft_mask"]
            weights = 1 - np.float32(1 - weight) * np.nan_to_num(stack(lower, count, 0, np.float32))
            batch["loss_weight"] = weights * within_lengths(lengths_of(lower, count))
        for key in options.keys:
            if key not in batch and pieces[key]:
                batch[key] = self._stacked(pieces, key, count)
        if self._hides_features:
            hide_features(batch, *(self._stacked(pieces, key, count) for key in GLYCAN_OWNERS))
        return batch

    def _token_inputs(self, pieces: Pieces, count: int, draws: Draws) -> Batch:
        ids = stack(pieces["input_ids"], count, padding_id(self._split.index["roles"]), np.int64)
        lengths = lengths_of(pieces["input_ids"], count)
        batch: Batch = {"input_ids": ids}
        # `transformers` tells packed records apart by their positions only with neither a mask nor
        # a cache. Padding has position 0, so no record attends to it.
        if pieces["position_ids"]:
            batch["position_ids"] = stack(pieces["position_ids"], count, 0, np.int64)
            batch |= {} if self._masking else {"use_cache": False}  # an encoder has no cache
        else:
            batch["attention_mask"] = within_lengths(lengths, np.int64)
        if pieces["token_type_ids"]:
            batch["token_type_ids"] = stack(pieces["token_type_ids"], count, 0, np.int64)
        if self._masking:
            batch["labels"] = self._masking.apply(ids, lengths, draws)
        elif self._causal:
            batch["labels"] = ids.copy()
            if pieces["position_ids"]:
                batch["labels"][batch["position_ids"] == 0] = IGNORE
            elif lengths.min() < lengths.max():
                batch["labels"][~within_lengths(lengths)] = IGNORE
        return batch

    def _one_hot_inputs(self, pieces: Pieces, count: int) -> Batch:
        letters, lengths = stack(pieces[LETTERS], count, 0), lengths_of(pieces[LETTERS], count)
        batch = {"one_hot": _one_hot_table(self._split.index["alphabet"]).take(letters, axis=0)}
        is_asked = "attention_mask" in self._options.keys
        return batch | self._mask_if_ragged("attention_mask", lengths, is_asked)

    def _mask_if_ragged(self, key: str, lengths: Array, is_asked: bool = False) -> Batch:
        is_needed = is_asked or self._are_ragged or lengths.min() < lengths.max()
        return {key: within_lengths(lengths, np.int64)} if is_needed else {}

    def _stacked(self, pieces: Pieces, key: str, count: int) -> Any:
        field = self._split.fields[key]
        return stack(pieces[key], count, field.filler, field.row_dtype)

    @property
    def _hides_features(self) -> bool:
        return bool(self._masking) and any(key in GLYCAN_FEATURES for key in self._options.keys)

    @property
    def _label_column(self) -> str:
        key = self._labels.key if self._labels else ""
        return CORE_LABELS if key == "labels" and self._options.one_hot else key

    def _pieces(self, rows: BatchRows, draws: Draws) -> Pieces:
        """Take each column from the rows given or, where they lack it, from the shards."""
        options, names = self._options, self._column_names()
        if options.on_bases and not rows.are_whole:
            raise SeqmillError(
                f"`{options.on_bases[0]}` reads each row's bases from its output, so it needs rows "
                "as `open_output` gave them. These have `input_ids` that were copied or cut."
            )
        pieces: Pieces = defaultdict(list)
        for name in names & OF_THE_RECORD if options.on_bases else names.copy():
            slots = [slot for slot, row in enumerate(rows.given) if name in row]
            if len(slots) == len(rows.positions):
                names.remove(name)
            else:  # only a row from elsewhere cannot be read again
                slots = sorted(set(slots).intersection(rows.by_split.get(None, ())))
            if slots:
                pieces[name].append((np.array(slots), [rows.given[slot][name] for slot in slots]))
        for split, own in rows.by_split.items():
            if split is not None and (wanted := names - (_IF_STORED - split.first_arrays)):
                for name, more in self._reader.read(
                    split, own, rows.positions[own], wanted, draws
                ).items():
                    pieces[name] += more
        return pieces

    def _column_names(self) -> set[str]:
        options = self._options
        names = {LETTERS} if options.one_hot else {"input_ids", *_IF_STORED}
        names |= set(options.keys) - ({"attention_mask", "labels"} if options.one_hot else set())
        names |= {self._label_column} if self._labels else set()
        names |= {"targets"} if self._targets else set()
        names |= set(GLYCAN_OWNERS) if self._hides_features else set()
        if options.soft_mask_weight is not None:
            names.add(CORE_SOFT_MASK if options.one_hot else "soft_mask")
        return names

    def _may_have_labels(self, rows: BatchRows) -> bool:
        """Tell whether any row's split has labels. Other rows are only to be predicted."""
        return any(
            split.labels.key
            if split is not None
            else self._split.labels.key and any(self._label_column in rows.given[s] for s in slots)
            for split, slots in rows.by_split.items()
        )


@cache
def _one_hot_table(alphabet: str) -> Array:
    """Give each byte its row: a 1 for its letter, or none for the unknown letter and padding."""
    known = ALPHABETS[alphabet].letters.replace(ALPHABETS[alphabet].unknown, "")
    return np.array([[chr(byte) == letter for letter in known] for byte in range(256)], np.float32)


def _are_ragged(split: OpenedSplit, crop: int | None) -> bool:
    """Tell whether the cores of a split's rows differ in length, once they are cropped."""
    lengths = {min(n, crop or n) for facts in split.facts for n in facts.core_lengths}
    return len(lengths) > 1


def _checked_encoder(split: OpenedSplit, options: Options) -> "Encoder":
    """Load the split's tokenizer. Raises if it could not take a turned or a cropped row."""
    from seqmill.batches.encoder import Encoder  # late, as it brings numba

    encoder = Encoder.of_split(split)
    try:
        encoder.model.encode(Ragged.of_bytes([b"ACGT" * bool(options.reverse_complement)]))
    except RecordError as error:
        raise SeqmillError(f"{split}: its tokenizer cannot take a turned row: {error}") from error
    k = int(split.vocabulary.widths.max())
    if encoder.model.overlapping and (options.crop or k) < k:
        raise SeqmillError(f"{split}: `crop` is {options.crop}, and a token has {k} letters.")
    return encoder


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
            + " For its tracks, use `targets=True`."
            * bool(split.index.get("track_names"))
        )
    return True
