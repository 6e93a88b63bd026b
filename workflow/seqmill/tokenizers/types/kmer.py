"""The `kmer` type: DNABERT's overlapping k-mers, or Nucleotide Transformer v2's adjacent ones."""

from collections.abc import Container
from functools import cached_property
from itertools import product

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.kernels import kernel
from seqmill.config.keys.tokenizers import KmerKeys
from seqmill.store.alphabets import DNA
from seqmill.store.tokens import Tokens
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Spec
from seqmill.tokenizers.training.corpus import Corpus

# Both vocabularies count in this order, so a k-mer's id is a number in base 4.
DIGITS = "ATCG"
N_DIGIT = 4
LONGEST_KMER = 8
DIGIT_OF = np.array([(DIGITS + "N").find(chr(byte)) % 5 for byte in range(256)], np.uint8)

OVERLAPPING_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ADJACENT_SPECIALS = ["<unk>", "<pad>", "<mask>", "<cls>", "<eos>", "<bos>"]
BY_SPACES = {"type": "WhitespaceSplit"}


def train(keys: KmerKeys, corpus: Corpus | None = None) -> TrainedTokenizer:
    """Build the vocabulary of all 4**k k-mers. It is fixed, so the corpus is not read."""
    k = keys.k
    kmers = all_kmers(k)
    normalizer = specs.letter_normalizer(DNA)
    if keys.overlapping:
        spec = specs.assemble(
            specs.lookup_model([*OVERLAPPING_SPECIALS, *kmers], "[UNK]"),
            OVERLAPPING_SPECIALS,
            normalizer=normalizer,
            pre_tokenizer=specs.by_character() if k == 1 else BY_SPACES,
            template=(["[CLS]"], ["[SEP]"]),
        )
        return TrainedTokenizer("kmer", "dna", spec)
    # With k = 1 the k-mers are the single letters.
    tokens = list(dict.fromkeys([*ADJACENT_SPECIALS, *kmers, *DIGITS, "N"]))
    spec = specs.assemble(
        specs.lookup_model(tokens, "<unk>"),
        ADJACENT_SPECIALS,
        normalizer=normalizer,
        pre_tokenizer=side_by_side(k),
        decoder={"type": "Fuse"},
        template=(["<cls>"], []),
    )
    return TrainedTokenizer("kmer", "dna", spec)


def all_kmers(k: int) -> list[str]:
    return ["".join(letters) for letters in product(DIGITS, repeat=k)]


def side_by_side(k: int) -> Spec:
    """Build a pre-tokenizer that cuts adjacent k-mers, and single letters where none fits."""
    return specs.split_pre_tokenizer(f"[ACGT]{{{k}}}|[ACGTN]")


def length_in(vocabulary: Container[str]) -> int:
    """Give the k of a vocabulary of k-mers."""
    return max((k for k in range(1, LONGEST_KMER + 1) if "A" * k in vocabulary), default=1)


def recognise(spec: Spec) -> TrainedTokenizer | None:
    vocabulary = spec["model"]["vocab"]
    trained = train(
        KmerKeys(type="kmer", k=length_in(vocabulary), overlapping="N" not in vocabulary)
    )
    # With k = 1, 0.1.0 wrote a file that wants spaces too.
    spaced = trained.spec | {"pre_tokenizer": BY_SPACES}
    return trained if spec == trained.spec or ("N" not in vocabulary and spec == spaced) else None


def load(spec: Spec) -> Model:
    return AdjacentKmers(spec) if "N" in spec["model"]["vocab"] else OverlappingKmers(spec)


class _Kmers(Model):
    """The base of both k-mer models.

    The kernels number k-mers consecutively. A table maps those numbers to ids where a model's file
    has another order.
    """

    short_text = 12

    @cached_property
    def k(self) -> int:
        return length_in(self.spec["model"]["vocab"])

    def _in_kernel_order(self, tokens: list[str]) -> tuple[int, Array | None]:
        """Give (first id, None) if the tokens' ids are consecutive, else (0, their ids)."""
        ids = np.array([self.spec["model"]["vocab"][token] for token in tokens], self.id_type)
        return (int(ids[0]), None) if (np.diff(ids.astype(np.int64)) == 1).all() else (0, ids)


class OverlappingKmers(_Kmers):
    """Encodes a k-mer at every position: with k = 3, `ACGTA` gives `ACG CGT GTA`."""

    overlapping = True

    @cached_property
    def spellings(self) -> None:
        return None

    @cached_property
    def _order(self) -> tuple[int, Array | None]:
        return self._in_kernel_order(all_kmers(self.k))

    def encode(self, sequence: Ragged) -> Tokens:
        bounds = bounds_of(np.maximum(sequence.lengths - self.k + 1, 0))
        ids = np.empty(bounds[-1], self.id_type)
        (first_id, table), unknown = self._order, self.roles["unk"]
        if table is not None:
            table, unknown = np.append(table, self.id_type.type(unknown)), len(table)
        _encode_overlapping(
            sequence.values, sequence.bounds, DIGIT_OF, self.k, first_id, unknown, ids
        )
        steps = np.ones(len(self.tokens), np.int64)
        return Tokens(Ragged(ids if table is None else table[ids], bounds), steps, steps * self.k)

    def decode(self, ids: Array) -> str:
        """Rebuild the sequence by overlaying the k-mers. A letter only in unknown ones is N."""
        ids = ids[~np.isin(ids, [*self.specials.values()]) | (ids == self.roles["unk"])]
        known = np.flatnonzero(ids != self.roles["unk"])
        letters = np.full(len(ids) and len(ids) + self.k - 1, ord("N"), np.uint8)
        letters[known[:, None] + np.arange(self.k)] = self.names.take(ids[known]).values.reshape(
            -1, self.k
        )
        return letters.tobytes().decode()

    def reference_input(self, text: str) -> str:
        k = self.k
        return " ".join(text[start : start + k] for start in range(len(text) - k + 1))


class AdjacentKmers(_Kmers):
    """Encodes k-mers end to end: with k = 3, `ACGTA` gives `ACG T A`."""

    @cached_property
    def _order(self) -> tuple[int, Array | None]:
        return self._in_kernel_order([*dict.fromkeys([*all_kmers(self.k), *DIGITS, "N"])])

    def encode(self, sequence: Ragged) -> Tokens:
        k, (first_id, table) = self.k, self._order
        first_letter_id = first_id + (4**k if k > 1 else 0)
        # Only the pages that get written take memory.
        ids = np.empty(len(sequence.values), self.id_type)
        bounds = _encode_adjacent(
            sequence.values, sequence.bounds, DIGIT_OF, k, first_id, first_letter_id, ids
        )
        ids = ids[: bounds[-1]]
        return self.contiguous_tokens(Ragged(ids if table is None else table[ids], bounds))


@kernel
def _encode_overlapping(
    text: Array, bounds: Array, digit_of: Array, k: int, first_id: int, unknown: int, ids: Array
) -> None:
    """Write the id of the k-mer at every position into `ids`, or `unknown` if it holds an N."""
    mask = np.uint32((1 << 2 * k) - 1)
    written = 0
    for record in range(len(bounds) - 1):
        letters = text[bounds[record] : bounds[record + 1]]
        # The last 16 letters, two bits each, and likewise a 1 for each N among them.
        digits = ns = np.uint32(0)
        for position in range(len(letters)):
            digit = digit_of[letters[position]]
            digits = np.uint32(4 * digits + (digit & 3))
            ns = np.uint32(4 * ns + (digit >> 2))
            if position >= k - 1:
                ids[np.uint64(written)] = unknown if ns & mask else first_id + (digits & mask)
                written += 1


@kernel
def _encode_adjacent(
    text: Array,
    bounds: Array,
    digit_of: Array,
    k: int,
    first_id: int,
    first_letter_id: int,
    ids: Array,
) -> Array:
    """Write ids into `ids`: a k-mer's where k letters without an N follow, else one letter's.

    Returns the bounds of each record's ids.
    """
    id_bounds = np.zeros(len(bounds), np.int64)
    written = 0
    for record in range(len(bounds) - 1):
        position, end = bounds[record], bounds[record + 1]
        while position < end:
            number = 0
            digits_seen = N_DIGIT if position + k > end else 0
            for letter in text[position : min(position + k, end)]:
                number = number << 2 | digit_of[letter] & 3
                digits_seen |= digit_of[letter]
            if digits_seen & N_DIGIT:
                ids[written] = first_letter_id + digit_of[text[position]]
                position += 1
            else:
                ids[written] = first_id + number
                position += k
            written += 1
        id_bounds[record + 1] = written
    return id_bounds
