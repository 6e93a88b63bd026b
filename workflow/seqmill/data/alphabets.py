"""The letters of DNA and protein, and how other spellings read as them."""

from dataclasses import dataclass
from functools import cached_property

from seqmill.base.errors import SeqmillError

INVALID = 0  # what `Letters.table` makes of a byte that is no letter


@dataclass(frozen=True)
class Alphabet:
    name: str
    letters: str  # by code point, the unknown letter included
    unknown: str
    aliases: dict[str, str]

    @cached_property
    def readings(self) -> dict[str, str]:
        """Every accepted character, with the letter that it reads as."""
        upper = {letter: letter for letter in self.letters} | self.aliases
        return upper | {spelling.lower(): letter for spelling, letter in upper.items()}

    @cached_property
    def table(self) -> bytes:
        """For `bytes.translate`."""
        return bytes(ord(self.readings.get(chr(byte), chr(INVALID))) for byte in range(256))

    def changes(self, character: str) -> list[str]:
        """The names under which the statistics count this character's reading."""
        upper = character.upper()
        names = ["lower_case"] if character != upper else []
        if upper in self.aliases:
            names.append(f"{upper}_as_{self.aliases[upper]}")
        return names

    def invalid_letter_message(self, byte: int, position: int) -> str:
        """Why a byte is refused, with the likeliest cause."""
        character = chr(byte)
        shown = repr(character) if byte < 128 else f"the byte 0x{byte:02x}"
        hint = ""
        if character in "-.":
            hint = " It looks like an alignment gap: remove the gaps first."
        elif self is DNA and character in PROTEIN.readings and character not in "xX":
            hint = " If this is protein, set `alphabet: protein`."
        return f"{shown} at position {position + 1:,} is not a {self.name} letter.{hint}"


DNA = Alphabet("DNA", "ACGNT", "N", {"U": "T"} | dict.fromkeys("BDHKMRSVWY", "N"))
PROTEIN = Alphabet("protein", "ACDEFGHIKLMNPQRSTVWXY", "X", dict.fromkeys("BJOUZ", "X"))

ALPHABETS = {"dna": DNA, "protein": PROTEIN}


def require_text(text: object) -> None:
    if not isinstance(text, str):
        raise SeqmillError(f"expected a string, but got {type(text).__name__}.")


def normalize_sequence(text: str, alphabet: str) -> bytes:
    """One text as extraction would store it."""
    require_text(text)
    try:
        raw = (text if alphabet == "text" else text.strip()).encode()
    except UnicodeEncodeError as error:
        raise SeqmillError(f"position {error.start + 1:,} is not valid Unicode.") from None
    if alphabet not in ALPHABETS:
        return raw
    clean = raw.removesuffix(b"*" if alphabet == "protein" else b"").translate(
        ALPHABETS[alphabet].table
    )
    if (position := clean.find(INVALID)) >= 0:
        raise SeqmillError(ALPHABETS[alphabet].invalid_letter_message(raw[position], position))
    return clean
