"""Parse a WURCS 2.0 string into its residues and linkages, or say where it is wrong.

WURCS=2.0/2,2,1/[a2122h-1x_1-5][a2112h-1b_1-5]/1-2/a4-b1
          counts residue types                  residues, linkages
"""

import re
from functools import lru_cache
from string import ascii_letters
from typing import NamedTuple

from seqmill.glycans.errors import MOST_CHARACTERS, MOST_RESIDUES, NotationError

# Real glycans reach about 100 linkages, and five ends.
MOST_LINKAGES = 2_000
MOST_ENDS = 16

# Cuts a valid string into its units: the header, each residue type, each residue and each
# linkage, the last two with the separator before them. `tokenizer.json` holds this pattern too.
UNIT_PATTERN = r"WURCS=[^/]*/[^/]*/|\[[^\]]*\]|[/-][0-9]+|[/_][^_]*"
UNITS = re.compile(UNIT_PATTERN)

_PREFIX = "WURCS=2.0/"
_UNPRINTABLE = re.compile(r"[^!-~]")
_COUNTS = re.compile(r"(\d{1,9}),(\d{1,9}),(\d{1,9})\+?/")
_TYPE = re.compile(r"\[([^\[\]]+)\]")
_SKELETON = re.compile(r"[A-Za-z0-9]+(?=[-_]|$)")  # a character for each carbon
_ANOMER = re.compile(r"[^_]*-(\d+|\?)([a-z])(?:_|$)")
_RESIDUES = re.compile(r"/(\d{1,9}(?:-\d{1,9})*)")
_SHARE = r"(?:\?|\d*\.\d+|\d+\.?)"
_PROBABILITY = rf"(?:%{_SHARE}(?:[-:]{_SHARE})?%)?"
_SITE = re.compile(
    rf"{_PROBABILITY}([a-zA-Z]{{1,4}}|\?)(\d+|\?)(?:[a-zA-Z](?:\d+|\?)?)?{_PROBABILITY}"
)
_BRIDGE = re.compile(r"\*[^~\[\],]+")
_REPEAT = re.compile(r"~(?:n|\d+)(?:[-:](?:n|\d+))?")


class End(NamedTuple):
    """One end of a linkage: in `a4-b1`, the end `a4` is `End(residue=0, position="4")`."""

    residue: int | None  # None where it names several, or `?`
    position: str  # the carbon's number, or `?` where it is unknown or one of several


class Linkage(NamedTuple):
    """A bond such as `a4-b1`. It may pass through a bridge (`*...`), or close a repeat (`~n`)."""

    ends: tuple[End, ...]
    bridge: bool
    repeat: bool


class ResidueType(NamedTuple):
    """The anomeric carbon and anomer of a residue type: 1 and `b` in `[a2112h-1b_1-5]`."""

    anomeric_position: str | None
    anomer: str  # `a`, `b` or `?`
    carbons: int | None  # None where the skeleton leaves their number open


class Glycan(NamedTuple):
    """A parsed WURCS string."""

    types: list[ResidueType]
    residues: list[int]  # each one's type, from 0
    linkages: list[Linkage]


def parse(text: str) -> Glycan:
    """Parse a WURCS 2.0 string, or raise a `NotationError` that says where and why it is bad."""
    _check_notation(text)
    at = len(_PREFIX)
    if not (counts := _COUNTS.match(text, at)):
        raise _expected(text, at, "three counts and a slash, as in 2,3,2/")
    type_count, residue_count, linkage_count = map(int, counts.groups())
    if max(type_count, residue_count) > MOST_RESIDUES or linkage_count > MOST_LINKAGES:
        raise NotationError(
            at, f"the limits are {MOST_RESIDUES:,} residues and {MOST_LINKAGES:,} linkages."
        )
    types, at = _parse_types(text, counts.end(), type_count)
    residues, at = _parse_residues(text, at, residue_count, type_count)
    carbons = [types[kind].carbons for kind in residues]
    return Glycan(types, residues, _parse_linkages(text, at, linkage_count, carbons))


def _check_notation(text: str) -> None:
    """Refuse a string that is too long, has a stray character, or is in another notation."""
    if len(text) > MOST_CHARACTERS:
        raise NotationError(MOST_CHARACTERS, f"the limit is {MOST_CHARACTERS:,} characters.")
    if text.startswith(_PREFIX):
        if found := _UNPRINTABLE.search(text):
            raise NotationError(found.start(), f"the character {found[0]!r} is not allowed.")
        return
    convert = "Convert it to WURCS 2.0 first, with GlycanFormatConverter for example."
    if text.startswith("WURCS="):
        raise NotationError(6, f"only WURCS=2.0/ is read, and this has {text[6:10]!r}. {convert}")
    if re.match(r"RES\b", text):
        raise NotationError(0, f"this is GlycoCT. {convert}")
    raise _expected(text, 0, f"{_PREFIX}, or IUPAC-condensed as in Gal(b1-4)Glc")


def _parse_types(text: str, at: int, count: int) -> tuple[list[ResidueType], int]:
    """Parse the bracketed residue types at `at`, and return them with the position after them."""
    start, types = at, []
    while found := _TYPE.match(text, at):
        types.append(_parse_residue_type(found[1]))
        at = found.end()
    if not types or text.startswith("[", at):
        raise _expected(text, at, "a residue type in square brackets")
    _check_count(start, "residue types", count, len(types))
    return types, at


@lru_cache(maxsize=4096)
def _parse_residue_type(text: str) -> ResidueType:
    skeleton = _SKELETON.match(text)
    carbons = len(skeleton[0]) if skeleton else None
    if not (found := _ANOMER.match(text)):
        return ResidueType(None, "?", carbons)
    anomer = found[2] if found[2] in "ab" else "?"
    return ResidueType(None if found[1] == "?" else found[1], anomer, carbons)


def _parse_residues(text: str, at: int, count: int, type_count: int) -> tuple[list[int], int]:
    """Parse `/1-2-2` at `at` into each residue's type, and return where the linkages start."""
    if not (found := _RESIDUES.match(text, at)):
        raise _expected(text, at, "the list of residues, as in /1-2-2")
    if text[found.end() : found.end() + 1] not in ("/", ""):
        raise _expected(text, found.end(), "a slash after the list of residues")
    entries = found[1].split("-")
    _check_count(at + 1, "residues", count, len(entries))
    residues = []
    for entry in entries:
        if not 1 <= int(entry) <= type_count:
            raise NotationError(at + 1, f"there is no residue type {entry}, of {type_count}.")
        residues.append(int(entry) - 1)
        at += len(entry) + 1
    return residues, at + 1


def _parse_linkages(text: str, at: int, count: int, carbons: list[int | None]) -> list[Linkage]:
    entries = text[at:].split("_") if at < len(text) else []
    _check_count(min(at, len(text)), "linkages", count, len(entries))
    linkages = []
    for entry in entries:
        try:
            linkages.append(_parse_linkage(entry, len(carbons)))
            for start, name, residue, position in _numbered_sites(entry):
                if carbons[residue] is not None and not 1 <= position <= (carbons[residue] or 0):
                    raise NotationError(start, f"residue '{name}' has no position {position}.")
        except NotationError as error:
            raise NotationError(at + error.position, error.cause) from None
        at += len(entry) + 1
    return linkages


@lru_cache(maxsize=8192)
def _numbered_sites(text: str) -> list[tuple[int, str, int, int]]:
    """List (start, name, residue, position) for each site such as `a4` that has no `?`."""
    sites = _SITE.finditer(re.split(r"[*~]", text)[0])
    return [
        (site.start(1), site[1], residue, int(site[2][:9]))
        for site in sites
        if (residue := _residue_index(site[1])) is not None and site[2] != "?"
    ]


@lru_cache(maxsize=8192)  # a few linkages make up most of any corpus
def _parse_linkage(text: str, residue_count: int) -> Linkage:
    end, at = _parse_end(text, 0, residue_count)
    ends = [end]
    while text.startswith("-", at):
        if len(ends) == MOST_ENDS:
            raise NotationError(at, f"the limit is {MOST_ENDS} ends in a linkage.")
        end, at = _parse_end(text, at + 1, residue_count)
        ends.append(end)
    bridge = _BRIDGE.match(text, at)
    at = bridge.end() if bridge else at
    repeat = _REPEAT.match(text, at)
    at = repeat.end() if repeat else at
    if at < len(text):
        raise _expected(text, at, "the end of the linkage")
    if len(ends) == 1 and not bridge and end.residue is not None:
        raise _expected(text, at, "the linkage's other end")
    return Linkage(tuple(ends), bool(bridge), bool(repeat))


def _parse_end(text: str, at: int, residue_count: int) -> tuple[End, int]:
    """Parse the linkage end at `at`, and return it with the position after it.

    An end is one site, such as `a4`, or several between `|`. Braces mark uncertainty, and need not
    pair.
    """
    at += text.startswith("{", at)
    residues, positions = set(), set()
    while True:
        if not (site := _SITE.match(text, at)):
            raise _expected(text, at, "a residue and its position, as in a4")
        residue = _residue_index(site[1])
        if residue is not None and residue >= residue_count:
            raise NotationError(
                site.start(1), f"there is no residue '{site[1]}', of {residue_count}."
            )
        residues.add(residue)
        positions.add(site[2])
        at = site.end()
        if not text.startswith("|", at):
            break
        at += 1
    end = End(
        residues.pop() if len(residues) == 1 else None,
        positions.pop() if len(positions) == 1 else "?",
    )
    return end, at + text.startswith("}", at)


def _residue_index(name: str) -> int | None:
    """Turn a residue's name into its index from 0: `a` to `z`, `A` to `Z`, then `aa`, `ab`, ..."""
    if name == "?":
        return None
    number = 0
    for letter in name:
        number = number * len(ascii_letters) + ascii_letters.index(letter) + 1
    return number - 1


def _check_count(at: int, what: str, stated: int, found: int) -> None:
    if stated != found:
        raise NotationError(
            at, f"the header counts {stated:,} {what}, but the string has {found:,}."
        )


def _expected(text: str, at: int, what: str) -> NotationError:
    found = repr(text[at : at + 20]) if at < len(text) else "nothing more"
    return NotationError(at, f"expected {what}, but found {found}.")
