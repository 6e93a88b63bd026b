"""The letters of DNA and protein, and how lower case and ambiguity codes map to them."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

from seqmill.base.errors import SeqmillError

INVALID = 0  # what `Letters.table` makes of a byte that is no letter
RARE_RESIDUES = "BJOUZ"


@dataclass(frozen=True)
class Alphabet:
    """The standard letters of DNA or protein. `aliases` maps others to them, as U to T."""

    name: str
    letters: str  # by code point, the unknown letter included
    unknown: str
    aliases: dict[str, str]

    @cached_property
    def letter_of(self) -> dict[str, str]:
        """A map from every accepted character to its standard letter: in DNA, `u` gives `T`."""
        upper = {letter: letter for letter in self.letters} | self.aliases
        return upper | {spelling.lower(): letter for spelling, letter in upper.items()}

    @cached_property
    def table(self) -> bytes:
        """A `bytes.translate` table that maps each byte to its standard letter, or to INVALID."""
        return bytes(ord(self.letter_of.get(chr(byte), chr(INVALID))) for byte in range(256))

    def invalid_letter_message(self, byte: int, position: int) -> str:
        """Word the error for a byte that is no letter, with a hint at the likeliest cause."""
        character = chr(byte)
        shown = repr(character) if byte < 128 else f"the byte 0x{byte:02x}"
        hint = ""
        if character in "-.":
            hint = " It looks like an alignment gap: remove the gaps first."
        elif self is DNA and character in PROTEIN.letter_of and character not in "xX":
            hint = " If this is protein, set `alphabet: protein`."
        return f"{shown} at position {position + 1:,} is not a {self.name} letter.{hint}"


DNA = Alphabet("DNA", "ACGNT", "N", {"U": "T"} | dict.fromkeys("BDHKMRSVWY", "N"))
PROTEIN = Alphabet("protein", "ACDEFGHIKLMNPQRSTVWXY", "X", dict.fromkeys(RARE_RESIDUES, "X"))

ALPHABETS = {"dna": DNA, "protein": PROTEIN}


@cache
def letters_of(alphabet: str, kept_residues: str = "") -> Alphabet | None:
    """Give the `Alphabet` of DNA or protein, else None. `kept_residues` are not mapped to X."""
    if alphabet != "protein" or not kept_residues:
        return ALPHABETS.get(alphabet)
    aliases = {rare: read for rare, read in PROTEIN.aliases.items() if rare not in kept_residues}
    letters = "".join(sorted(PROTEIN.letters + kept_residues))
    return replace(PROTEIN, letters=letters, aliases=aliases)


def require_text(text: object) -> None:
    if not isinstance(text, str):
        raise SeqmillError(f"expected a string, but got {type(text).__name__}.")


def normalize_sequence(text: str, alphabet: str, kept_residues: str = "") -> bytes:
    """Return a text as the bytes that extraction would store, or raise at an invalid letter.

    As DNA, `" acgu "` gives `b"ACGT"`.
    """
    require_text(text)
    try:
        raw = (text if alphabet == "text" else text.strip()).encode()
    except UnicodeEncodeError as error:
        raise SeqmillError(f"position {error.start + 1:,} is not valid Unicode.") from None
    if not (letters := letters_of(alphabet, kept_residues)):
        return raw
    clean = raw.removesuffix(b"*" if alphabet == "protein" else b"").translate(letters.table)
    if (position := clean.find(INVALID)) >= 0:
        raise SeqmillError(letters.invalid_letter_message(raw[position], position))
    return clean
