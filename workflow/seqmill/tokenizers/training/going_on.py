"""Going on from another BPE: keeping its ids and its merges, and learning more or keeping fewer."""

from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.bpe.encode import Encoder
from seqmill.bpe.train import Goal
from seqmill.config.keys.tokenizers import GrowingKeys
from seqmill.store.alphabets import ALPHABETS
from seqmill.tokenizers import byte_names
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.foreign import Unsupported
from seqmill.tokenizers.foreign.letters import LetterEncoder
from seqmill.tokenizers.foreign.merges import unsupported_key
from seqmill.tokenizers.model import byte_table
from seqmill.tokenizers.spec import Merge, Spec, is_byte_level, merges_of, steps_of
from seqmill.tokenizers.training.bpe_common import RECORD_FILE, learn_goal, warn_if_short
from seqmill.tokenizers.training.corpus import Corpus, TrainingText
from seqmill.tokenizers.training.word_text import Words


def require_growable(base: TrainedTokenizer, type_name: str, where: str) -> None:
    """Raise, with the reason, if a tokenizer of this type cannot go on from `base`."""

    def refuse(reason: str) -> NoReturn:
        raise SeqmillError(f"{where}: training cannot go on from this tokenizer, since {reason}.")

    spec, model = base.spec, base.spec["model"]
    if base.type not in (type_name, "pretrained"):
        refuse(f"it is of the type {base.type}, and not {type_name}")
    if model["type"] != "BPE":
        refuse(f"its model is {model['type']}, and not BPE")
    if key := unsupported_key(spec):
        refuse(f"its model sets `{key}`")
    if model.get("ignore_merges") or not _are_in_order(merges_of(spec)):
        refuse("its merges only rank its tokens, and are not the steps of a training")
    on_bytes = is_byte_level(spec)
    if on_bytes != (type_name == "byte_bpe"):
        refuse(
            "it is a BPE of bytes: use `type: byte_bpe`" if on_bytes else "it is no BPE of bytes"
        )
    if on_bytes and any(s["type"] not in ("NFC", "NFKC") for s in steps_of(spec["normalizer"])):
        refuse("its normalizer is not NFC or NFKC")
    if not on_bytes and base.type == "pretrained":
        try:
            LetterEncoder(base.load()).require_merging("ACDEFGHIKLMPQRSTVWY")
        except Unsupported as reason:
            refuse(str(reason))


def _are_in_order(merges: list[Merge]) -> bool:
    """Tell whether each merge makes another token, from tokens that no later merge makes."""
    rank = {left + right: number for number, (left, right) in enumerate(merges)}
    uses = (rank.get(half, -1) < number for number, pair in enumerate(merges) for half in pair)
    return len(rank) == len(merges) and all(uses)


def go_on(keys: GrowingKeys, corpus: Corpus, base: TrainedTokenizer) -> TrainedTokenizer:
    """Give `base` with more merges, learned from the corpus, or with only its first ones."""
    require_growable(base, keys.type, corpus.name)
    if base.type == "bpe" and base.alphabet != corpus.alphabet:
        raise SeqmillError(
            f"{corpus.name}: it is for {corpus.alphabet}, and `from` is for {base.alphabet}."
        )
    size, merges = len(base.load().tokens), merges_of(base.spec)
    wanted = keys.merges_wanted(size)
    if wanted < 0 and (base.type == "pretrained" or -wanted > len(merges)):
        raise SeqmillError(
            f"{corpus.name}: `vocab_size` is {keys.vocab_size:,}, but `from` has {size:,} tokens"
            + (", which all stay." if base.type == "pretrained" else " and too few merges to cut.")
            + " Raise it, or give `num_merges` for that many more."
        )
    kept, record = merges[: len(merges) + min(wanted, 0)], base.extra_files.get(RECORD_FILE)
    new: list[Merge] = []
    if keys.learns and (wanted > 0 or not record):
        new, record = _learn(keys, corpus, base, kept, max(wanted, 0))
    elif record:
        record = record | {"replaced": record["replaced"][: len(kept)]}
    warn_if_short(keys, corpus, len(new), wanted, size)
    size -= len(merges) - len(kept)
    return replace(
        base,
        alphabet=corpus.alphabet,
        spec=_with_merges(base.spec, size, kept, new),
        extra_files={RECORD_FILE: record} if record else {},
        first_new_id=size,
    )


def _learn(
    keys: GrowingKeys, corpus: Corpus, base: TrainedTokenizer, kept: list[Merge], wanted: int
) -> tuple[list[Merge], dict[str, Any]]:
    """Give the new merges, and how many pairs each merge, kept or new, replaces in the corpus."""
    ids, made = base.spec["model"]["vocab"], list(map("".join, kept))
    text: TrainingText | Words
    if keys.counts_words:
        text = Words(corpus.word_shards())
        name_of = {byte: byte_names.ALPHABET[n] for byte, n in enumerate(byte_names.SYMBOL_OF)}
    else:
        text, letters = corpus.text(keys.sampling), ALPHABETS[corpus.alphabet]
        name_of = {ord(letter): letter for letter in letters.letters if letter != letters.unknown}
    halves = {half for pair in kept for half in pair}
    alphabet = sorted((halves.union(name_of.values()) & ids.keys()) - {*made}, key=ids.get)
    number_of = {token: number for number, token in enumerate(alphabet + made)}
    symbol_of = byte_table({chr(b): number_of[name] for b, name in name_of.items() if name in ids})
    earlier = np.array([number_of[half] for pair in kept for half in pair], np.int64).reshape(-1, 2)

    # A merge must not spell a token that has an id already.
    byte_of = {name: byte for byte, name in name_of.items() if name in ids}
    known = {*ids, *(token["content"] for token in base.spec["added_tokens"])}
    spelled = [bytes(map(byte_of.__getitem__, t)) for t in known if byte_of.keys() >= set(t)]
    taken = _not_reached(Ragged.of_bytes(spelled), earlier, symbol_of, len(alphabet))
    limits = keys.min_frequency, keys.max_token_length
    goal = Goal(len(alphabet), len(kept) + wanted, *limits, taken, earlier)
    merges, record = learn_goal(goal, corpus, text, alphabet, symbol_of)
    return merges[len(kept) :], record


def _not_reached(tokens: Ragged, pairs: Array, symbol_of: Array, letters: int) -> list[list[int]]:
    """Give the symbols of the tokens that the merges so far leave in several parts."""
    encoder = Encoder(pairs, np.maximum(symbol_of, 0), alphabet_size=letters, first_id=0)
    in_parts = np.flatnonzero(encoder.encode(tokens).lengths > 1)
    return sorted(symbol_of[tokens[token]].tolist() for token in in_parts.tolist())


def _with_merges(spec: Spec, size: int, kept: list[Merge], new: list[Merge]) -> Spec:
    """Give the file with its ids below `size`, and the next id for each new merge."""
    # `tokenizers` would number an added token that the model lacks after the new ones.
    ids = spec["model"]["vocab"] | {token["content"]: token["id"] for token in spec["added_tokens"]}
    ids = {token: number for token, number in ids.items() if number < size}
    ids |= {left + right: size + number for number, (left, right) in enumerate(new)}
    return spec | {"model": spec["model"] | {"vocab": ids, "merges": [*map(list, kept + new)]}}
