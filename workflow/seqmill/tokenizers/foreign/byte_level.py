"""Byte-level BPE, as GPT-2, RoBERTa, SmolLM2, GPT-4, Llama 3 and Qwen have it."""

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.kernels import kernel
from seqmill.store.word_index import WordIndex
from seqmill.tokenizers import byte_names
from seqmill.tokenizers.foreign import Unsupported
from seqmill.tokenizers.foreign.merges import Merges
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.pretokenize.normalizing import changed_records
from seqmill.tokenizers.pretokenize.patterns import cut_for
from seqmill.tokenizers.pretokenize.words import expand, index_words, records_with
from seqmill.tokenizers.spec import steps_of

BLANK = ord(" ")


class ByteLevelEncoder:
    def __init__(self, model: Model) -> None:
        spec = self._spec = model.spec
        steps = steps_of(spec["pre_tokenizer"])
        if not (cut := cut_for(steps)):
            raise Unsupported("its pre-tokenizer has another pattern")
        if any(step["type"] not in ("NFC", "NFKC") for step in steps_of(spec["normalizer"])):
            raise Unsupported("its normalizer is not NFC or NFKC")
        self._cut, self._adds_space = cut, steps[-1]["add_prefix_space"]
        trimming = [step for step in steps_of(spec["post_processor"]) if step.get("trim_offsets")]
        self._trims, self._keeps_first_space = bool(trimming), False
        if trimming:
            self._keeps_first_space = trimming[0]["add_prefix_space"]
            if len(trimming) > 1 or self._adds_space > self._keeps_first_space:
                raise Unsupported("its post-processor trims a space that the text does not have")

        ids = spec["model"]["vocab"]
        id_of = np.array([ids.get(name, -1) for name in byte_names.ALPHABET])[byte_names.SYMBOL_OF]
        self._lacks = id_of < 0
        if self._lacks[BLANK]:
            raise Unsupported("its vocabulary has no space")
        self._merges = Merges(spec, np.where(self._lacks, id_of[BLANK], id_of), model.id_type)
        self._spellings = byte_names.spelled([name if name in ids else "" for name in model.tokens])

    @property
    def spells_exactly(self) -> bool:
        """Whether the tokens' bytes spell any text as it is, and no offset is trimmed."""
        added = any(not token["special"] for token in self._spec["added_tokens"])
        changes = added or self._spec["normalizer"] or self._adds_space or self._lacks.any()
        return not (changes or self._trims)

    def refused(self, sequence: Ragged) -> Array:
        refused = changed_records(self._spec["normalizer"], sequence)
        return refused | records_with(sequence, self._lacks) if self._lacks.any() else refused

    def ids(self, sequence: Ragged) -> Ragged:
        if self._adds_space:
            lacking = _lacks_a_space(sequence)
            text = np.insert(sequence.values, sequence.bounds[:-1][lacking], BLANK)
            sequence = Ragged(text, bounds_of(sequence.lengths + lacking))
        words, numbers = index_words(sequence, self._cut)
        ids = self._merges.encode(words)
        if self._spec["model"].get("ignore_merges"):
            ids = self._whole_where_known(words, ids)
        return expand(ids, numbers)

    def offsets(self, sequence: Ragged, ids: Ragged) -> Array:
        offsets = np.empty((len(ids.values), 2), np.int32)
        added = _lacks_a_space(sequence) & self._adds_space
        sizes = _token_sizes(self._spellings.values, self._spellings.bounds, self._trims)
        text, tokens = (sequence.values, sequence.bounds), (ids.values, ids.bounds)
        _fill_offsets(*text, *tokens, sizes, added, self._keeps_first_space, offsets)
        return offsets

    def _whole_where_known(self, words: Ragged, ids: Ragged) -> Ragged:
        """Apply `ignore_merges`: a word that is in the vocabulary gets its single id."""
        both, size = Ragged.join([self._spellings, words]), len(self._spellings)
        numbers = WordIndex(both.values).of(both.bounds[:-1], both.bounds[1:])
        id_of = np.full(len(both), -1)
        id_of[numbers[:size]] = np.arange(size)
        known = id_of[numbers[size:]]
        singles = Ragged(np.arange(size, dtype=ids.values.dtype), np.arange(size + 1))
        chosen = np.where(known >= 0, known, size + np.arange(len(words)))
        return Ragged.join([singles, ids]).take(chosen)


def _lacks_a_space(sequence: Ragged) -> Array:
    lacking: Array = sequence.lengths > 0
    lacking[lacking] = sequence.values[sequence.bounds[:-1][lacking]] != BLANK
    return lacking


@kernel
def _token_sizes(spellings: Array, bounds: Array, trims: bool) -> Array:
    """Give each id's length in bytes, and the blanks to trim at its start and at its end."""
    sizes = np.zeros((len(bounds) - 1, 3), np.int32)
    for token in range(len(sizes)):
        spelling, leading, trailing = spellings[bounds[token] : bounds[token + 1]], 0, 0
        while trims and leading < len(spelling) and spelling[leading] == BLANK:
            leading += 1
        while trims and trailing < len(spelling) and spelling[-1 - trailing] == BLANK:
            trailing += 1
        sizes[token, 0], sizes[token, 1], sizes[token, 2] = len(spelling), leading, trailing
    return sizes


@kernel
def _fill_offsets(
    text: Array,
    bounds: Array,
    ids: Array,
    id_bounds: Array,
    sizes: Array,
    has_added_space: Array,
    keeps_first_space: bool,
    offsets: Array,
) -> None:
    """Write each token's offsets. It spans the whole of each character that it has a byte of."""
    for record in range(len(bounds) - 1):
        utf8 = text[bounds[record] : bounds[record + 1]]
        position = 0 - has_added_space[record]  # that space counts as part of the first character
        next_start = 0
        for token in range(id_bounds[record], id_bounds[record + 1]):
            number, start = ids[np.uint64(token)], next_start
            position += sizes[number, 0]
            next_start, end = position, max(position, 1)
            if end < len(utf8) and utf8[np.uint64(end)] & 0xC0 == 0x80:
                while end < len(utf8) and utf8[end] & 0xC0 == 0x80:
                    end += 1
                while utf8[next_start] & 0xC0 == 0x80:
                    next_start -= 1
            leading, trailing = sizes[number, 1], sizes[number, 2]
            if start == 0 and keeps_first_space and leading == 1:
                leading = 0
            start = min(start + leading, end)
            end = max(end - trailing, start) if position or not trailing else 0
            offsets[np.uint64(token), 0], offsets[np.uint64(token), 1] = start, end
