"""The byte-level pre-tokenizers that seqmill has kernels for, and how a file spells each."""

from functools import partial

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.tokenizers.pretokenize import cl100k_pattern, gpt2_pattern
from seqmill.tokenizers.pretokenize.character_kinds import digit_spans
from seqmill.tokenizers.pretokenize.words import Cut, WordSpans
from seqmill.tokenizers.spec import Spec

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
CL100K = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|"
    r"\s*[\r\n]+|\s+(?!\S)|\s+"
)
CL100K_POSSESSIVE = (  # the same, as tiktoken long spelt it
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*|"
    r"\s*[\r\n]|\s+(?!\S)|\s+"
)
QWEN = CL100K.replace("{1,3}", "")

_CUTS: dict[str, Cut] = {
    GPT2: gpt2_pattern.cut,
    CL100K: cl100k_pattern.cut,
    CL100K_POSSESSIVE: cl100k_pattern.cut,
    QWEN: partial(cl100k_pattern.cut, digits=1),
    CL100K.replace("{1,3}", "{1,2}"): partial(cl100k_pattern.cut, digits=2),
    CL100K_POSSESSIVE.replace("{1,3}", "{1,2}"): partial(cl100k_pattern.cut, digits=2),
}


def cut_for(steps: list[Spec]) -> Cut | None:
    """Give the function that cuts text as these pre-tokenizer steps do, or None if none does."""
    match steps:
        case [{"type": "ByteLevel", "use_regex": True}]:
            return gpt2_pattern.cut
        case [
            {"type": "Digits", "individual_digits": True},
            {"type": "ByteLevel", "use_regex": True, "add_prefix_space": False},
        ]:
            return _cut_between_digits
        case [
            {
                "type": "Split",
                "pattern": {"Regex": pattern},
                "behavior": behavior,
                "invert": invert,
            },
            {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
        ] if (behavior, invert) in (("Isolated", False), ("Removed", True)):
            return _CUTS.get(pattern)
    return None


def _cut_between_digits(sequence: Ragged) -> WordSpans:
    """Cut as SmolLM2 does: each digit is a word, and GPT-2's pattern cuts the text between."""
    bounds = np.sort(np.append(sequence.bounds, digit_spans(sequence.values)), kind="stable")
    words = gpt2_pattern.cut(Ragged(sequence.values, bounds))
    return WordSpans(words.starts, words.ends, np.searchsorted(words.starts, sequence.bounds))
