"""Training a tokenizer on Python strings, as the workflow does on shards."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.memory_limit import usable_memory
from seqmill.config.keys.tokenizers import GrowingKeys, PretrainedKeys
from seqmill.config.load import load_tokenizer
from seqmill.glycans import notations
from seqmill.store.alphabets import normalize_sequence
from seqmill.store.records import Records
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.training.any_type import count_words, train
from seqmill.tokenizers.training.corpus import Corpus, TrainingText

BATCH = 1 << 24  # bytes
PROTEIN_SHARE = 0.25  # of letters other than a nucleotide's; about 0.7 in real proteins


def train_in_memory(
    texts: Iterable[str], type_name: str, given: dict[str, Any], base: TrainedTokenizer | None
) -> TrainedTokenizer:
    """Train a tokenizer on strings. `given` has a tokenizer's config keys, and maybe `alphabet`."""
    given = dict(given)
    alphabet = given.pop("alphabet", None)
    if base:
        given["from"], texts = "the given tokenizer", list(texts)
        alphabet = alphabet or (base.alphabet if base.type == "bpe" == type_name else None)
    if alphabet is None and type_name == "bpe":
        texts = list(texts)
        alphabet = _dna_or_protein(texts)
    keys = load_tokenizer({"type": type_name, **given}, alphabet)
    if base and isinstance(keys, GrowingKeys) and not texts:
        keys.learns = keys.merges_wanted(len(base.load().tokens)) > 0
    where = f"the {type_name} tokenizer"
    batches = _batches(texts, str(keys.alphabet), keys.type)
    with tempfile.TemporaryDirectory() as downloads:
        corpus = Corpus(
            where,
            str(keys.alphabet),
            lambda sample: TrainingText.of_sequences(list(batches), sample),
            lambda: [
                partial(copy, count_words(_unnamed_records(b), keys, base, where)) for b in batches
            ],
            os.cpu_count() or 1,
            usable_memory(None),
            Path(downloads, "scratch"),
        )
        if isinstance(keys, PretrainedKeys) and keys.model:
            from seqmill.tokenizers.pretrained.hub import fetch  # late, as it brings an HTTP client

            fetch(keys.model, keys.revision, Path(downloads))
            keys.path = downloads
        return train(keys, corpus, base)


def validated_bytes(text: str, alphabet: str, kept_residues: str = "") -> bytes:
    """Return a text as the bytes that extraction would store, or raise if it would be refused."""
    stored = normalize_sequence(text, alphabet, kept_residues)
    if alphabet == "glycan" and stored:
        notations.check(stored.decode())
    return stored


def _dna_or_protein(texts: list[str]) -> str:
    """Guess the alphabet from the share of letters other than ACGTUN in the texts' openings."""
    opening = "".join(str(text)[:1000] for text in texts[:1000]).upper()
    others = len(opening) - sum(map(opening.count, "ACGTUN"))
    return "protein" if others > PROTEIN_SHARE * len(opening) else "dna"


def _batches(texts: Iterable[str], alphabet: str, type_name: str) -> Iterator[Ragged]:
    gathered: list[bytes] = []
    size, examples = 0, dict[str, str]()
    for number, text in enumerate(texts):
        try:
            gathered.append(validated_bytes(text, alphabet))
        except SeqmillError as error:
            raise SeqmillError(f"texts[{number}]: {error}") from None
        if alphabet == "glycan" and gathered[-1]:
            examples.setdefault(
                notations.example_key(notations.notation_of(text.strip())), f"texts[{number}]"
            )
            notations.require_one_notation("the corpus", examples, type_name)
        size += len(text) + 64
        if size >= BATCH:
            yield Ragged.of_bytes(gathered)
            gathered, size = [], 0
    yield Ragged.of_bytes(gathered)


def _unnamed_records(sequence: Ragged) -> Records:
    return Records.whole(Ragged(sequence.values[:0], np.zeros_like(sequence.bounds)), sequence)
