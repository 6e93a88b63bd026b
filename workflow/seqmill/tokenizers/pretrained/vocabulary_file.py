"""Reading a `vocab.txt`, one token per line: BERT's, or ESM's and Nucleotide Transformer's."""

import re
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import read_text
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.pretrained.transformers_classes import (
    BERT,
    DISTILBERT,
    ESM,
    FAMILY_OF,
    PLAIN,
    Config,
)
from seqmill.tokenizers.pretrained.transformers_config import stated_roles
from seqmill.tokenizers.spec import Spec

# DNABERT's class is a copy of BERT's, and the plain one says nothing about a `vocab.txt`.
_TOLD_BY_TOKENS = (None, PLAIN, "DNATokenizer")


def read_vocabulary(path: Path, config: Config) -> tuple[Spec, Config]:
    """Build a spec from a `vocab.txt`. Also return the config, with its class filled in."""
    lines = read_text(path).rstrip().split("\n")
    ids = {line.strip(): number for number, line in enumerate(lines)}
    if config["tokenizer_class"] in _TOLD_BY_TOKENS:
        usual = ESM if {"<cls>", "<unk>"} <= ids.keys() else BERT
        config = config | {"tokenizer_class": usual.classes[0]}
    if (family := FAMILY_OF.get(config["tokenizer_class"])) not in (BERT, DISTILBERT, ESM):
        raise SeqmillError(
            f"{path}: seqmill reads a vocab.txt as BERT or ESM does, and this model's class, "
            f"{config['tokenizer_class']}, may give other ids. Give its tokenizer.json if it has "
            "one. If that class cuts text as BertTokenizer or EsmTokenizer does, give the "
            "tokenizer that name:\n"
            f"  tokenizer_class: {'EsmTokenizer' if '<cls>' in ids else 'BertTokenizer'}"
        )
    if family is ESM and ("AAA" in ids or "AAAAAA" in ids or "<eos>" not in ids):
        config = {"eos_token": None} | config  # Nucleotide Transformer ends a row with no token
    roles = stated_roles(family.supplied | config)
    edges = roles.get("cls"), roles.get("eos" if family is ESM else "sep")
    if lacking := [token for token in (roles.get("unk"), *edges) if token and token not in ids]:
        raise SeqmillError(
            f"{path}: a vocab.txt is read if it is like BERT's or ESM's, but this one lacks "
            f"{lacking[0]}. For another model, give its tokenizer.json."
        )
    before, after = ([token] if token else [] for token in edges)
    specials = {token for token in roles.values() if token in ids}
    model = {"type": "WordLevel", "vocab": ids, "unk_token": roles.get("unk")}
    build = _like_esm if family is ESM else _like_bert
    return build(model, specials, (before, after)), config


def _like_esm(model: Spec, specials: set[str], template: tuple[list[str], list[str]]) -> Spec:
    ids = model["vocab"]
    return specs.assemble(
        model,
        sorted({*specials, *filter(re.compile(r"<\w+>").fullmatch, ids)}, key=ids.__getitem__),
        pre_tokenizer=_longest_first([token for token in ids if token[:1] != "<"]),
        template=template,
    )


def _like_bert(model: Spec, specials: set[str], template: tuple[list[str], list[str]]) -> Spec:
    ids = model["vocab"]
    # Where the config is silent, a vocabulary with capitals must be meant to see them.
    is_cased = any(token != token.lower() for token in ids if not token.startswith("["))
    return specs.assemble(
        model
        | {"type": "WordPiece", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
        sorted(specials, key=ids.__getitem__),
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": not is_cased,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
        template=template,
    )


def _longest_first(tokens: list[str]) -> Spec:
    """Build a pre-tokenizer that takes the longest token at each place, as ESM's class does."""
    longer = sorted((token for token in tokens if len(token) > 1), key=len, reverse=True)
    if not longer:
        return specs.by_character()
    split = specs.split_pre_tokenizer("|".join([*map(re.escape, longer), "."]))
    return {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, split]}
