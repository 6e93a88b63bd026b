"""Encoding records through the `tokenizers` library, one at a time."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import tokenizers

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import RecordError
from seqmill.tokenizers.foreign.dropped_letters import DroppedLetters, may_drop, refusal
from seqmill.tokenizers.model import Model

LONGEST_RECORD = 5_000_000  # bytes; `tokenizers` takes up to 250 bytes of memory for each

Encoded = tuple[Ragged, Array]  # ids, and offsets in bytes


def require_short(sequence: Ragged, among: Array | bool = True) -> None:
    """Raise if a record, of those that `among` marks, is too long for `tokenizers`."""
    lengths = sequence.lengths * among
    if lengths.max(initial=0) > LONGEST_RECORD:
        raise RecordError(
            int(lengths.argmax()),
            f"it has {lengths.max():,} symbols, and this tokenizer takes at most "
            f"{LONGEST_RECORD:,}. Cut the dataset's records with `window` or, for text, with "
            "`document`.",
        )


class LibraryEncoder:
    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def tokenizer(self) -> Any:
        library = tokenizers.Tokenizer.from_str(json.dumps(self._model.spec))
        library.encode_special_tokens = True  # in a corpus they are plain text
        return library

    @cached_property
    def dropped_letters(self) -> DroppedLetters | None:
        return DroppedLetters(self._model.spec) if may_drop(self._model.spec) else None

    def encode_some(
        self, sequence: Ragged, wanted: Array, encode_rest: Callable[[Ragged], Encoded]
    ) -> Encoded:
        """Encode the `wanted` records here and the others with `encode_rest`, in their order."""
        if not wanted.any():
            return encode_rest(sequence)
        by_library = self.encode(sequence, wanted)
        if wanted.all():
            return by_library
        parts = (by_library, encode_rest(sequence.select(~wanted)))
        lengths = np.empty(len(sequence), np.int64)
        lengths[wanted], lengths[~wanted] = (ids.lengths for ids, _ in parts)
        is_wanted = np.repeat(wanted, lengths)
        ids = np.empty(len(is_wanted), self._model.id_type)
        offsets = np.empty((len(ids), 2), np.int32)
        for mask, (some_ids, some_offsets) in zip((is_wanted, ~is_wanted), parts, strict=True):
            ids[mask], offsets[mask] = some_ids.values, some_offsets
        return Ragged.of_lengths(ids, lengths), offsets

    def encode(self, sequence: Ragged, wanted: Array) -> Encoded:
        require_short(sequence, wanted)
        id_type = self._model.id_type
        ids, offsets = [np.empty(0, id_type)], [np.empty((0, 2), np.int32)]
        for index in np.flatnonzero(wanted).tolist():
            text = sequence[index].tobytes().decode()
            try:
                encoding = self.tokenizer.encode(text, add_special_tokens=False)
            except Exception as error:  # `tokenizers` has no class of its own
                raise RecordError(index, f"the tokenizer cannot encode it: {error}") from error
            ids.append(np.array(encoding.ids, id_type))
            spans: Array | None = np.array(encoding.offsets, np.int64).reshape(-1, 2)
            if (dropped := self.dropped_letters) and spans is not None:
                if not self._model.drop_unknown_letters and (letter := dropped.first_in(text)):
                    raise RecordError(index, refusal(letter))
                spans = dropped.offsets(text, encoding.tokens, spans)
            if spans is None:
                cause = "the tokenizer drops letters that it lacks, and loses their place."
                raise RecordError(index, cause)
            if not text.isascii():  # from characters to bytes
                spans = np.flatnonzero(np.append(sequence[index] & 0xC0 != 0x80, True))[spans]
            offsets.append(spans.astype(np.int32))
        return Ragged.of_lengths(np.concatenate(ids), map(len, ids[1:])), np.concatenate(offsets)
