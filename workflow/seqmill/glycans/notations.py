"""Telling WURCS from IUPAC-condensed, and refusing a mix of them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from seqmill.base.errors import SeqmillError
from seqmill.glycans import iupac, wurcs
from seqmill.glycans.errors import NotationError

WURCS, IUPAC = "WURCS", "IUPAC"
TOKENIZER_OF = {WURCS: "wurcs_bpe", IUPAC: "iupac"}


def notation_of(text: str) -> str:
    """Give IUPAC for what may be that, and else WURCS."""
    is_iupac = not text.startswith(("WURCS", "RES")) and iupac.looks_like_iupac(text)
    return IUPAC if is_iupac else WURCS


def check(text: str) -> None:
    """Raise a `NotationError` unless a glycan parses in its notation."""
    (iupac if notation_of(text) == IUPAC else wurcs).parse(text)


def same_for_every_spelling(text: bytes) -> bytes:
    """Give what two glycans have in common if they differ only in the order of their branches."""
    if not text.startswith(b"WURCS"):
        with suppress(NotationError):  # such a record is left out anyway
            return iupac.canonical(text.decode()).encode()
    return text


def example_key(notation: str) -> str:
    """Give the key of a dataset's facts that holds the place of its first glycan in a notation."""
    return f"{notation.lower()}_example"


def require_one_notation(where: str, facts: Mapping[str, Any], tokenizer_type: str = "") -> None:
    """Raise if the glycans have both notations, or another than the tokenizer's."""
    found = {name: facts[example_key(name)] for name in TOKENIZER_OF if example_key(name) in facts}
    if len(found) > 1:
        raise SeqmillError(
            f"{where} mixes two notations: {found[WURCS]} is WURCS, and {found[IUPAC]} is IUPAC. "
            "Convert one, or give each its own dataset and output."
        )
    for notation, place in found.items():
        if tokenizer_type in TOKENIZER_OF.values() and tokenizer_type != TOKENIZER_OF[notation]:
            raise SeqmillError(
                f"{where} is in {notation}, as {place} shows, and a tokenizer of the type "
                f"{tokenizer_type} is for the other notation. Use `type: {TOKENIZER_OF[notation]}`."
            )
