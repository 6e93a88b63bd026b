"""A `vocab.txt`, with a token a line: BERT's kind, or ESM's, as Nucleotide Transformer has."""

import re
from pathlib import Path

from seqmill.base.errors import SeqmillError, warn
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.importing.transformers_config import Config, special_token
from seqmill.tokenizers.spec import Spec

BERT_ROLES = {"unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "pad": "[PAD]", "mask": "[MASK]"}
ESM_ROLES = {"unk": "<unk>", "cls": "<cls>", "eos": "<eos>", "pad": "<pad>", "mask": "<mask>"}
_KNOWN_CLASSES = re.compile(
    r"(|Distil|Mobile|Conv|Squeeze)BertTokenizer(Fast)?|(Esm|DNA|Electra)Tokenizer(Fast)?"
)


def read_vocabulary(path: Path, config: Config) -> Spec:
    lines = path.read_text("utf-8-sig", errors="replace").rstrip().split("\n")
    ids = {line.strip(): number for number, line in enumerate(lines)}
    is_esm = "Esm" in str(config.get("tokenizer_class")) or {"<cls>", "<unk>"} <= ids.keys()
    roles = {
        role: special_token(config.get(f"{role}_token", usual))
        for role, usual in (ESM_ROLES if is_esm else BERT_ROLES).items()
    }
    if (
        is_esm
        and "eos_token" not in config
        and ("AAA" in ids or "AAAAAA" in ids or "<eos>" not in ids)
    ):
        roles["eos"] = None  # Nucleotide Transformer ends a row with no token
    last = roles["eos" if is_esm else "sep"]
    if lacking := [t for t in (roles["unk"], roles["cls"], last) if t and t not in ids]:
        raise SeqmillError(
            f"{path}: a vocab.txt is read if it is like BERT's or ESM's, but this one lacks "
            f"{lacking[0]}. For another model, give its tokenizer.json."
        )
    if (name := config.get("tokenizer_class")) and not _KNOWN_CLASSES.fullmatch(str(name)):
        warn(
            f"{path}: this is read as {'ESM' if is_esm else 'BERT'}'s vocabulary. The model's own "
            f"class, {name}, may cut text in another way: compare a few ids with its."
        )
    template = ([roles["cls"]] if roles["cls"] else [], [last] if last else [])
    specials = sorted(
        {token for token in roles.values() if token and token in ids}, key=ids.__getitem__
    )
    model = {"type": "WordLevel", "vocab": ids, "unk_token": roles["unk"]}
    if is_esm:
        return specs.assemble(
            model,
            sorted({*specials, *filter(re.compile(r"<\w+>").fullmatch, ids)}, key=ids.__getitem__),
            pre_tokenizer=_longest_first([token for token in ids if token[:1] != "<"]),
            decoder={"type": "Fuse"},
            template=template,
        )
    # Where the config is silent, a vocabulary with capitals must be meant to see them.
    is_cased = any(token != token.lower() for token in ids if not token.startswith("["))
    return specs.assemble(
        model
        | {"type": "WordPiece", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
        specials,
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
