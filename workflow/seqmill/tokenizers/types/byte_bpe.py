"""The `byte_bpe` type: GPT-2's scheme, with all 256 bytes, so that it spells any text."""

import re
from collections import Counter
from functools import cached_property

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.bpe.encode import Encoder
from seqmill.config.keys.tokenizers import ByteBpeKeys
from seqmill.store.records import Records
from seqmill.store.tokens import Tokens
from seqmill.store.word_counts import WordCounts
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.byte_names import ALPHABET, SYMBOL_OF, spelled
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.foreign.any_file import AnyFile
from seqmill.tokenizers.foreign.library import require_short
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.pretokenize import patterns
from seqmill.tokenizers.pretokenize.normalizing import library_parts, normalizer_for, training_text
from seqmill.tokenizers.pretokenize.words import Cut, count_cut_words, expand, index_words
from seqmill.tokenizers.spec import Merge, Spec
from seqmill.tokenizers.specials import TEXT_SPECIALS, Specials
from seqmill.tokenizers.training import bpe_common
from seqmill.tokenizers.training.corpus import Corpus
from seqmill.tokenizers.training.word_text import Words

_BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": True,
}


def count(records: Records, keys: ByteBpeKeys) -> WordCounts:
    """Count the records' words, as the tokenizer's `pattern` cuts them."""
    return count_as_in(_spec([], [], keys.pattern, normalizer_for(keys)), records)


def count_as_in(spec: Spec, records: Records) -> WordCounts:
    """Count the records' words, as the `tokenizer.json` of a byte-level BPE cuts them."""
    text, cutting = training_text(records, spec["normalizer"]), spec["pre_tokenizer"]
    if added := [
        token["content"].encode() for token in spec["added_tokens"] if not token["special"]
    ]:
        split_at = re.compile(b"|".join(map(re.escape, sorted(added, key=len, reverse=True)))).split
        text = Ragged.of_bytes([part for whole in text.to_bytes() for part in split_at(whole)])
    steps = specs.steps_of(cutting)
    if (cut := patterns.cut_for(steps)) and not steps[-1]["add_prefix_space"]:
        return count_cut_words(text, cut)
    require_short(text)
    try:
        split = library_parts(pre_tokenizer=cutting).pre_tokenizer.pre_tokenize_str
    except Exception as error:  # `tokenizers` has no class of its own
        raise SeqmillError(f"`pattern` is no regular expression of `tokenizers`: {error}") from None
    counts = Counter(word for document in text.to_strings() for word, _ in split(document))
    return WordCounts(spelled([*counts]), np.fromiter(counts.values(), np.int64))


def train(keys: ByteBpeKeys, corpus: Corpus) -> TrainedTokenizer:
    text, specials = (
        Words(corpus.word_shards()),
        Specials.of_keys(keys, TEXT_SPECIALS),
    )
    merges, record = bpe_common.learn(
        keys, corpus, text, specials=specials.tokens, alphabet=ALPHABET, symbol_of=SYMBOL_OF
    )
    spec = _spec(merges, specials.tokens, keys.pattern, normalizer_for(keys))
    return TrainedTokenizer("byte_bpe", "text", spec, specials.stated_roles, record)


def _pre_tokenizer(pattern: str) -> Spec:
    if pattern == "gpt2":
        return _BYTE_LEVEL
    split = specs.split_pre_tokenizer(patterns.CL100K if pattern == "gpt4" else pattern)
    return {"type": "Sequence", "pretokenizers": [split, _BYTE_LEVEL | {"use_regex": False}]}


def _spec(merges: list[Merge], specials: list[str], pattern: str, normalizer: Spec | None) -> Spec:
    return specs.assemble(
        specs.bpe_model([*specials, *ALPHABET], merges, None),
        specials,
        normalizer=normalizer,
        pre_tokenizer=_pre_tokenizer(pattern),
        decoder=_BYTE_LEVEL,
    )


def recognise(spec: Spec) -> TrainedTokenizer | None:
    steps, normalizer = specs.steps_of(spec.get("pre_tokenizer")), spec.get("normalizer")
    if not steps or normalizer not in (None, {"type": "NFC"}, {"type": "NFKC"}):
        return None
    pattern = steps[0].get("pattern", {}).get("Regex", "gpt2")
    rebuilt = _spec(specs.merges_of(spec), Specials.of_spec(spec).tokens, pattern, normalizer)
    return TrainedTokenizer("byte_bpe", "text", spec) if spec == rebuilt else None


def load(spec: Spec) -> Model:
    cut = patterns.cut_for(specs.steps_of(spec["pre_tokenizer"]))
    return ByteBpe(spec, cut) if cut and not spec["normalizer"] else AnyFile(spec)


class ByteBpe(Model):
    """Encodes text by cutting it into words, then merging bytes within each word."""

    def __init__(self, spec: Spec, cut: Cut) -> None:
        super().__init__(spec)
        self._cut = cut

    @cached_property
    def spellings(self) -> Ragged:
        first = len(self.specials)
        return Ragged.join([Ragged.of_strings(self.tokens[:first]), spelled(self.tokens[first:])])

    @cached_property
    def _encoder(self) -> Encoder:
        return bpe_common.encoder(self, SYMBOL_OF)

    def encode(self, sequence: Ragged) -> Tokens:
        words, numbers = index_words(sequence, self._cut)
        return self.contiguous_tokens(expand(self._encoder.encode(words), numbers))
