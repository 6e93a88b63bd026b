"""The `iupac` type: a token for each residue, linkage and bracket of IUPAC-condensed glycans."""

from array import array
from functools import cached_property

import numpy as np

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.config.keys.tokenizers import IupacKeys
from seqmill.glycans import linkage_types
from seqmill.glycans.iupac import UNIT_PATTERN, UNITS
from seqmill.store.records import Records
from seqmill.store.tokens import Tokens
from seqmill.store.word_counts import WordCounts
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.glycan_model import GlycanModel
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.pretokenize.normalizing import training_text
from seqmill.tokenizers.pretokenize.words import count_cut_words, cut_by_pattern
from seqmill.tokenizers.spec import Spec
from seqmill.tokenizers.specials import BERT_SPECIALS, Specials
from seqmill.tokenizers.training.corpus import Corpus

BRACKETS = ["[", "]", "{", "}"]


def count(records: Records, keys: IupacKeys) -> WordCounts:
    """Count the units of the records' glycans, each as a word."""
    return count_cut_words(training_text(records, None), lambda text: cut_by_pattern(text, UNITS))


def train(keys: IupacKeys, corpus: Corpus) -> TrainedTokenizer:
    """Give each unit that is frequent enough a token, in sorted order."""
    words = corpus.words()
    units = words.text.select(words.counts >= keys.min_frequency).to_strings()
    if not units:
        raise SeqmillError(f"{corpus.name}: there is nothing to train on.")
    return _build(
        [*BRACKETS, *sorted(set(units) - {*BRACKETS})], Specials.of_keys(keys, BERT_SPECIALS)
    )


def _build(units: list[str], specials: Specials) -> TrainedTokenizer:
    model = specs.lookup_model([*specials.tokens, *units], specials.unknown or "[UNK]")
    spec = specs.assemble(
        model,
        specials.tokens,
        pre_tokenizer=specs.split_pre_tokenizer(UNIT_PATTERN),
        decoder={"type": "Fuse"},
        template=specials.template,
    )
    tables = {"token_to_id": model["vocab"], "linkage_types": linkage_types.IDS}
    files = {"bpe_vocabulary.json": tables}
    return TrainedTokenizer("iupac", "glycan", spec, specials.stated_roles, files)


def recognise(spec: Spec) -> TrainedTokenizer | None:
    if spec["pre_tokenizer"] != specs.split_pre_tokenizer(UNIT_PATTERN):
        return None
    specials, ids = Specials.of_spec(spec), spec["model"]["vocab"]
    trained = _build(sorted(ids, key=ids.get)[len(specials.tokens) :], specials)
    return trained if trained.spec == spec else None


def load(spec: Spec) -> Model:
    return IupacUnits(spec)


class IupacUnits(GlycanModel):
    """Looks each unit up. One that training did not see is the unknown token."""

    @cached_property
    def spellings(self) -> None:
        return None

    def encode(self, sequence: Ragged) -> Tokens:
        ids = self.spec["model"]["vocab"]
        unknown = ids[self.spec["model"]["unk_token"]]
        found, lengths, counts = array("I"), array("q"), array("q")
        for units in map(UNITS.findall, sequence.to_strings()):
            found.extend([ids.get(unit, unknown) for unit in units])
            lengths.extend(map(len, units))
            counts.append(len(units))
        ends = np.cumsum(lengths) - np.repeat(sequence.bounds[:-1], counts)
        tokens = Ragged(np.asarray(found, self.id_type), bounds_of(np.asarray(counts)))
        return self.tokens_with_offsets(tokens, np.column_stack((ends - lengths, ends)))

    def decode(self, ids: Array) -> str:
        return self.names.take(self.without_specials(ids)).values.tobytes().decode()
