"""Joining the tokens of each pair of sequences into one row, as `tokenizers` does."""

import zlib
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of, downcast
from seqmill.base.errors import RecordError, SeqmillError
from seqmill.config.keys.output import RowKeys
from seqmill.store.array_file import ragged_arrays
from seqmill.store.records import Records
from seqmill.store.token_shards import RowTable
from seqmill.store.tokens import Tokens
from seqmill.tokenizers.model import Model

BEFORE, FIRST, BETWEEN, SECOND, AFTER = range(5)


@dataclass(frozen=True)
class PairTemplate:
    """The special ids around and between two sequences, and the type ids of the five parts."""

    ids: list[list[int]]
    types: list[list[int]]  # for a sequence, its one type

    @classmethod
    def of_model(cls, model: Model, with_specials: bool) -> "PairTemplate":
        """Learn the template from what `tokenizers` makes of a pair."""
        ordinary = model.without_specials(np.arange(len(model.tokens)))
        for token in ordinary[::-1].tolist():
            encoding = model.reference_pair(model.decode(np.array([token])), with_specials)
            sides = encoding.sequence_ids
            if 0 in sides and 1 in sides:
                break
        else:
            raise SeqmillError(
                "the tokenizer has no token from which to learn its pairs' template."
            )
        if sides.index(1) < sides.index(0):
            raise SeqmillError("the tokenizer's template puts a pair's second sequence first.")
        template, part = cls([[] for _ in range(5)], [[] for _ in range(5)]), BEFORE
        triples = zip(sides, encoding.ids, encoding.type_ids, strict=True)
        for side, run in groupby(triples, lambda triple: triple[0]):
            _, ids, types = map(list, zip(*run, strict=True))
            part = part if side is None else FIRST + 2 * side
            template.ids[part] += ids if side is None else []
            template.types[part] += types if side is None else types[:1]
            part += side is not None
        return template


@dataclass(frozen=True)
class Pairs:
    """One record and one row for each pair. A record has its first sequence, and both's tokens."""

    records: Records
    tokens: Tokens  # with the special ones between the two
    rows: RowTable
    template: tuple[list[int], list[int]]
    arrays: dict[str, Array]
    header: dict[str, object]


def join_pairs(records: Records, tokens: Tokens, model: Model, keys: RowKeys) -> Pairs:
    """Join records 0 and 1, 2 and 3, and so on. Raises if a pair is too long and may not be cut."""
    template = PairTemplate.of_model(model, keys.add_special_tokens)
    added, lengths = sum(map(len, template.ids)), tokens.ids.lengths.reshape(-1, 2)
    kept = lengths if keys.max_length is None else _longest_first(lengths, keys.max_length - added)
    is_cut = (lengths - kept).sum(axis=1) > 0
    if is_cut.any() and keys.overflow != "truncate":
        raise RecordError(
            2 * int(is_cut.argmax()),
            f"with its partner it has {lengths[is_cut.argmax()].sum() + added:,} tokens, more than "
            "`max_length`, and a pair is one row. Set `overflow: truncate`, or raise `max_length`.",
        )
    spans = np.column_stack((np.zeros(kept.size, np.int64), kept.ravel()))
    ids = tokens.ids.within(spans)
    offsets = Ragged(_offsets(tokens), tokens.ids.bounds).within(spans).values
    ends = np.where(kept.ravel() > 0, np.append(offsets[:, 1], 0)[ids.bounds[1:] - 1], 0)
    types = np.tile([*template.types[FIRST], *template.types[SECOND]], len(kept)).repeat(
        kept.ravel()
    )
    between = np.repeat(ids.bounds[1::2], len(template.ids[BETWEEN]))

    def joined(values: Array, middle: list[int]) -> Array:
        return np.insert(values, between, np.tile(middle, len(kept)), axis=0)

    bounds = bounds_of(kept.sum(axis=1) + len(template.ids[BETWEEN]))
    first, stop, zeros = bounds[:-1], bounds[1:], np.zeros(len(kept), np.int64)
    rows = RowTable(np.arange(len(kept)), zeros, first, stop, first, stop, zeros, ends[::2], is_cut)
    is_first = np.arange(len(records)) % 2 == 0
    seconds = records.sequence.select(~is_first).within(np.column_stack((zeros, ends[1::2])))
    # Each pair's length and checksum before it was cut, since cutting may make two equal.
    wholes = np.column_stack((lengths.sum(axis=1) + len(template.ids[BETWEEN]), zeros))
    for pair in np.flatnonzero(is_cut).tolist():
        wholes[pair, 1] = zlib.crc32(
            b" ".join(records.sequence.part(2 * pair, 2 * pair + 2).to_bytes())
        )
    return Pairs(
        records.select(is_first),
        replace(
            tokens,
            ids=Ragged(joined(ids.values, template.ids[BETWEEN]), bounds),
            offsets=np.insert(offsets, between, 0, axis=0),
        ),
        rows.select(lengths.min(axis=1) > 0),
        (template.ids[BEFORE], template.ids[AFTER]),
        {"token_type_ids": downcast(joined(types, template.types[BETWEEN])), "whole_pairs": wholes}
        | ragged_arrays("second_sequence", seconds),
        {"template_types": [template.types[BEFORE], template.types[AFTER]]},
    )


def _longest_first(lengths: Array, capacity: int) -> Array:
    """Give how many tokens each sequence keeps. Where both are cut, the longer gets an odd one."""
    if capacity < 2:
        raise SeqmillError("`max_length` leaves no room for a token of each sequence of a pair.")
    shorter = np.minimum(lengths.min(axis=1), capacity // 2)
    longer = np.minimum(lengths.max(axis=1), capacity - shorter)
    first_is_longer = lengths[:, :1] > lengths[:, 1:]
    return np.where(
        first_is_longer, np.column_stack((longer, shorter)), np.column_stack((shorter, longer))
    )


def _offsets(tokens: Tokens) -> Array:
    if tokens.offsets is not None:
        return tokens.offsets.astype(np.int64)
    starts = bounds_of(tokens.steps[tokens.ids.values])
    starts = starts[:-1] - np.repeat(starts[tokens.ids.bounds[:-1]], tokens.ids.lengths)
    return np.column_stack((starts, starts + tokens.widths[tokens.ids.values]))
