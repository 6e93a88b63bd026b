"""Encoding DNA and protein with BPE, as GENA-LM and DNABERT-2 do, or with one token per letter.

It takes the records that have only capital letters, as extraction leaves them.
"""

import re
from string import ascii_uppercase

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.kernels import kernel
from seqmill.tokenizers.foreign import Unsupported
from seqmill.tokenizers.foreign.merges import Merges
from seqmill.tokenizers.model import Model, byte_table
from seqmill.tokenizers.pretokenize.words import records_with
from seqmill.tokenizers.spec import EACH_CHARACTER, Spec, steps_of

N, GAP = ord("N"), ord("-")
_AT_SPACES_AND_SIGNS = ("Whitespace", "WhitespaceSplit", "BertPreTokenizer")


class LetterEncoder:
    def __init__(self, model: Model) -> None:
        spec, ids = model.spec, model.spec["model"]["vocab"]
        self._shortest_gap = _shortest_gap(steps_of(spec["normalizer"]))
        steps = [
            s for s in steps_of(spec["pre_tokenizer"]) if s["type"] not in _AT_SPACES_AND_SIGNS
        ]
        unknown = ids.get(spec["model"].get("unk_token"))
        lone = [*ascii_uppercase, "-"]
        if unknown is None or spec["model"].get("fuse_unk"):
            lone = [letter for letter in lone if letter in ids]
        id_of = byte_table({letter: ids.get(letter, unknown) for letter in lone})
        self._is_refused = id_of < 0
        if self._is_refused.all() or (self._shortest_gap and self._is_refused[GAP]):
            raise Unsupported("its vocabulary lacks capital letters")
        self._is_refused[GAP] = True
        self._id_of = np.where(id_of < 0, id_of.max(), id_of).astype(model.id_type)
        self._widths = np.array([*map(len, model.tokens)], np.int32)
        self._widths[self._id_of] = 1
        self._merges, self._steps = None, steps
        if steps != [EACH_CHARACTER]:
            if spec["model"]["type"] != "BPE" or spec["model"].get("ignore_merges"):
                raise Unsupported("its model looks up whole words")
            self._merges = Merges(spec, self._id_of.astype(np.int64), model.id_type)
            apart = [ord(letter) for letter in ("-", *map(_isolated_letter, steps))]
            unmerged = [self._id_of[byte] for byte in apart if id_of[byte] >= 0]
            if np.isin(self._merges.table[:, :2], unmerged).any():
                raise Unsupported("it merges a letter that its pre-tokenizer sets apart")
        elif spec["model"].get("end_of_word_suffix"):
            raise Unsupported("its model sets `end_of_word_suffix`")

    def require_merging(self, letters: str) -> None:
        """Raise `Unsupported` unless a new merge could join any two of these letters."""
        if not self._merges or set(map(_isolated_letter, self._steps)) & set(letters):
            raise Unsupported("its pre-tokenizer sets letters apart")

    def refused(self, sequence: Ragged) -> Array:
        return records_with(sequence, self._is_refused)

    def ids(self, sequence: Ragged) -> Ragged:
        if self._shortest_gap:
            sequence = Ragged(*_with_gaps(sequence.values, sequence.bounds, self._shortest_gap))
        if self._merges:
            return self._merges.encode(sequence)
        return Ragged(self._id_of[sequence.values], sequence.bounds)

    def offsets(self, sequence: Ragged, ids: Ragged) -> Array:
        offsets = np.empty((len(ids.values), 2), np.int32)
        gap = int(self._id_of[GAP]) if self._shortest_gap else -1
        text, tokens = (sequence.values, sequence.bounds), (ids.values, ids.bounds)
        _fill_offsets(*text, *tokens, self._widths, gap, self._shortest_gap, offsets)
        return offsets


def _shortest_gap(normalizers: list[Spec]) -> int:
    """Give the shortest run of N that the normalizer replaces with `-`, or 0 if there is none.

    Raises `Unsupported` if the normalizer may change capital letters in any other way.
    """
    shortest = 0
    for step in normalizers:
        match step:
            case {"type": "Strip" | "NFC" | "NFKC"} | {
                "type": "BertNormalizer",
                "lowercase": False,
            }:
                pass
            case {"type": "Replace", "pattern": {"Regex": pattern}, "content": "-"} if (
                not shortest and (found := re.fullmatch(r"N\{([1-9]\d{0,8}),\}", pattern))
            ):
                shortest = int(found[1])
            case _:
                raise Unsupported(f"its normalizer has {step['type']}")
    return shortest


def _isolated_letter(step: Spec) -> str:
    match step:
        case {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}:
            if re.fullmatch("[-A-Z]", letter := str(*pattern.values())):
                return letter
    raise Unsupported(f"its pre-tokenizer has {step['type']}")


@kernel
def _with_gaps(text: Array, bounds: Array, shortest: int) -> tuple[Array, Array]:
    """Replace each run of at least `shortest` N by one GAP."""
    result, new_bounds, size = np.empty(len(text), np.uint8), np.zeros(len(bounds), np.int64), 0
    for record in range(len(bounds) - 1):
        run = 0
        for letter in text[bounds[record] : bounds[record + 1]]:
            run = run + 1 if letter == N else 0
            if run < shortest:
                result[np.uint64(size)] = letter
                size += 1
            elif run == shortest:
                size -= shortest - 2
                result[size - 1] = GAP
        new_bounds[record + 1] = size
    return result[:size], new_bounds


@kernel
def _fill_offsets(
    text: Array,
    bounds: Array,
    ids: Array,
    id_bounds: Array,
    widths: Array,
    gap: int,
    shortest_gap: int,
    offsets: Array,
) -> None:
    """Write each token's offsets. The token for a run of N spans only the run's last N."""
    for record in range(len(bounds) - 1):
        letters, position = text[bounds[record] : bounds[record + 1]], 0
        for token in range(id_bounds[record], id_bounds[record + 1]):
            number = ids[np.uint64(token)]
            if number == gap:  # or an unknown letter, which may have the same id
                run = 0
                while position + run < len(letters) and letters[position + run] == N:
                    run += 1
                position += run - 1 if run >= shortest_gap else 0
            offsets[np.uint64(token), 0] = position
            position += widths[number]
            offsets[np.uint64(token), 1] = position
