"""Building blocks of `tokenizer.json`.

It is written here as plain JSON, so that its bytes do not depend on a library's version.
"""

from collections.abc import Sequence
from typing import Any

from seqmill.store.alphabets import Alphabet

Spec = dict[str, Any]
Merge = tuple[str, str]

EACH_CHARACTER = {
    "type": "Split",
    "pattern": {"Regex": "."},
    "behavior": "Isolated",
    "invert": False,
}


def assemble(
    model: Spec,
    specials: Sequence[str],
    *,
    normalizer: Spec | None = None,
    pre_tokenizer: Spec | None = None,
    decoder: Spec | None = None,
    template: tuple[Sequence[str], Sequence[str]] = ((), ()),
) -> Spec:
    """Build the content of a `tokenizer.json` from its parts.

    `template` gives the special tokens that go before and after a row.
    """
    ids = model["vocab"]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": ids[token], "content": token, **flags, "special": True} for token in specials
        ],
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": template_processor(*template, ids) if any(template) else None,
        "decoder": decoder,
        "model": model,
    }


def bpe_model(base: Sequence[str], merges: Sequence[Merge], unknown: str | None) -> Spec:
    """Build the `model` section for BPE.

    Ids go first to `base`, the special tokens and the alphabet, then to each merge in turn.
    """
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": unknown,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": None,
        "fuse_unk": False,
        "byte_fallback": False,
        "ignore_merges": False,
        "vocab": _token_ids([*base, *map("".join, merges)]),
        "merges": [list(pair) for pair in merges],
    }


def merges_of(spec: Spec) -> list[Merge]:
    """Return a tokenizer's merges as pairs. Older files spell each as one string, `"a b"`."""
    pairs = (m.split(" ") if isinstance(m, str) else m for m in spec["model"].get("merges", []))
    return [(left, right) for left, right in pairs]


def steps_of(part: Spec | None) -> list[Spec]:
    """Return the steps of a normalizer, a pre-tokenizer or a post-processor, in order."""
    if not part or part["type"] != "Sequence":
        return [part] if part else []
    (inner,) = (value for key, value in part.items() if key != "type")
    return [step for child in inner for step in steps_of(child)]


def template_of(spec: Spec) -> tuple[list[str], list[str]]:
    """Return the special tokens that `template_processor` puts before and after a row."""
    parts = (spec.get("post_processor") or {}).get("single", [])
    names = [part.get("SpecialToken", {}).get("id") for part in parts]
    middle = names.index(None) if None in names else 0
    return names[:middle], names[middle + 1 :]


def by_character(then: Spec | None = None) -> Spec:
    """Build a pre-tokenizer that cuts text as if a space stood between any two characters."""
    steps = [{"type": "WhitespaceSplit"}, EACH_CHARACTER, *steps_of(then)]
    return {"type": "Sequence", "pretokenizers": steps}


def characters_of(spec: Spec) -> list[str]:
    """Return the vocabulary's single-character tokens, sorted."""
    return sorted(token for token in spec["model"]["vocab"] if len(token) == 1)


def lookup_model(tokens: Sequence[str], unknown: str) -> Spec:
    """Build a `model` section that looks each piece up whole, with ids in the order of `tokens`."""
    return {"type": "WordLevel", "vocab": _token_ids(tokens), "unk_token": unknown}


def replacement(pattern: str, content: str) -> Spec:
    """Build a normalizer or decoder step that replaces each match of a regex with `content`."""
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def split_pre_tokenizer(pattern: str) -> Spec:
    """Build a pre-tokenizer that makes a piece of each regex match, and of the text between."""
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def letter_normalizer(letters: Alphabet) -> Spec:
    """Build a normalizer that maps lower case and ambiguous letters as extraction does."""
    steps = []
    for letter in letters.letters:
        others = sorted(c for c, read in letters.letter_of.items() if read == letter != c)
        steps.append(replacement(f"[{''.join(others)}]", letter))
    return {"type": "Sequence", "normalizers": steps}


def _token_ids(tokens: Sequence[str]) -> dict[str, int]:
    return {token: number for number, token in enumerate(tokens)}


def template_processor(before: Sequence[str], after: Sequence[str], ids: dict[str, int]) -> Spec:
    """Build a post-processor that puts special tokens before and after a row."""

    def special(tokens: Sequence[str], type_id: int) -> list[Spec]:
        return [{"SpecialToken": {"id": token, "type_id": type_id}} for token in tokens]

    single = [*special(before, 0), {"Sequence": {"id": "A", "type_id": 0}}, *special(after, 0)]
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": [*single, {"Sequence": {"id": "B", "type_id": 1}}, *special(after, 1)],
        "special_tokens": {
            token: {"id": token, "ids": [ids[token]], "tokens": [token]}
            for token in (*before, *after)
        },
    }


def is_byte_level(spec: Spec) -> bool:
    return any(step["type"] == "ByteLevel" for step in steps_of(spec["pre_tokenizer"]))
