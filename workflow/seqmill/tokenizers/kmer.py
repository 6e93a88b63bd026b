"""The `kmer` type: DNABERT's overlapping k-mers, or Nucleotide Transformer v2's adjacent ones."""

from functools import cached_property
from itertools import product

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.kernels import kernel
from seqmill.config.registry import Settings
from seqmill.data.alphabets import DNA
from seqmill.data.tokens import Tokens
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.corpus import Corpus
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import BERT_TEMPLATE, Model
from seqmill.tokenizers.spec import Spec

# Both vocabularies count in this order, so a k-mer's id is a number in base 4.
DIGITS = "ATCG"
N_DIGIT = 4
LONGEST_KMER = 8
DIGIT_OF = np.array([(DIGITS + "N").find(chr(byte)) % 5 for byte in range(256)], np.uint8)

OVERLAPPING_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
ADJACENT_SPECIALS = ["<unk>", "<pad>", "<mask>", "<cls>", "<eos>", "<bos>"]


def train(settings: Settings, corpus: Corpus | None = None) -> TrainedTokenizer:
    """Build the vocabulary of all 4**k k-mers. It is fixed, so the corpus is not read."""
    k = settings["k"]
    kmers = ["".join(letters) for letters in product(DIGITS, repeat=k)]
    normalizer = specs.letter_normalizer(DNA)
    if settings["overlapping"]:
        spec = specs.assemble(
            specs.lookup_model([*OVERLAPPING_SPECIALS, *kmers], "[UNK]"),
            OVERLAPPING_SPECIALS,
            normalizer=normalizer,
            pre_tokenizer={"type": "WhitespaceSplit"},
            template=BERT_TEMPLATE,
        )
        return TrainedTokenizer("kmer", "dna", spec)
    # With k = 1 the k-mers are the single letters.
    tokens = list(dict.fromkeys([*ADJACENT_SPECIALS, *kmers, *DIGITS, "N"]))
    spec = specs.assemble(
        specs.lookup_model(tokens, "<unk>"),
        ADJACENT_SPECIALS,
        normalizer=normalizer,
        pre_tokenizer=specs.split_pre_tokenizer(f"[ACGT]{{{k}}}|[ACGTN]"),
        decoder={"type": "Fuse"},
        template=(["<cls>"], []),
    )
    return TrainedTokenizer("kmer", "dna", spec)


def recognise(spec: Spec) -> TrainedTokenizer | None:
    vocabulary = spec["model"]["vocab"]
    k = max((k for k in range(1, LONGEST_KMER + 1) if "A" * k in vocabulary), default=1)
    trained = train({"k": k, "overlapping": "N" not in vocabulary})
    return trained if trained.spec == spec else None


def load(spec: Spec) -> Model:
    return AdjacentKmers(spec) if "N" in spec["model"]["vocab"] else OverlappingKmers(spec)


class OverlappingKmers(Model):
    """Encodes a k-mer at every position: with k = 3, `ACGTA` gives `ACG CGT GTA`."""

    overlapping = True

    @cached_property
    def spellings(self) -> None:
        return None

    @property
    def k(self) -> int:
        return len(self.tokens[-1])

    def encode(self, sequence: Ragged) -> Tokens:
        bounds = bounds_of(np.maximum(sequence.lengths - self.k + 1, 0))
        ids = np.empty(bounds[-1], self.id_type)
        first_id, unknown = len(self.specials), self.roles["unk"]
        _encode_overlapping(
            sequence.values, sequence.bounds, DIGIT_OF, self.k, first_id, unknown, ids
        )
        steps = np.ones(len(self.tokens), np.int64)
        return Tokens(Ragged(ids, bounds), steps, steps * self.k)

    def decode(self, ids: Array) -> str:
        """Rebuild the sequence by overlaying the k-mers. A letter only in unknown ones is N."""
        ids = ids[(ids >= len(self.specials)) | (ids == self.roles["unk"])]
        known = np.flatnonzero(ids != self.roles["unk"])
        letters = np.full(len(ids) and len(ids) + self.k - 1, ord("N"), np.uint8)
        letters[known[:, None] + np.arange(self.k)] = self.names.take(ids[known]).values.reshape(
            -1, self.k
        )
        return letters.tobytes().decode()

    def reference_input(self, text: str) -> str:
        k = self.k
        return " ".join(text[start : start + k] for start in range(len(text) - k + 1))


class AdjacentKmers(Model):
    """Encodes k-mers end to end: with k = 3, `ACGTA` gives `ACG T A`."""

    def encode(self, sequence: Ragged) -> Tokens:
        first_id = len(self.specials)
        k = len(self.tokens[first_id])
        first_letter_id = self.spec["model"]["vocab"][DIGITS[0]]
        # Only the pages that get written take memory.
        ids = np.empty(len(sequence.values), self.id_type)
        bounds = _encode_adjacent(
            sequence.values, sequence.bounds, DIGIT_OF, k, first_id, first_letter_id, ids
        )
        return self.contiguous_tokens(Ragged(ids[: bounds[-1]], bounds))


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
