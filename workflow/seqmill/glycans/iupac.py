"""Parse a glycan in IUPAC-condensed into a tree, or say where it is wrong.

    {Fuc(a1-?)}Neu5Ac(a2-3/6)Gal(b1-4)[Fuc(a1-3)]GlcNAc(b1-

Each residue links to the next one to its right that is in no deeper branch. A part in braces
floats: its parent is unknown. The last residue is the root, and may have an open linkage.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from seqmill.glycans import linkage_types
from seqmill.glycans.errors import MOST_CHARACTERS, MOST_RESIDUES, NotationError

# Cuts a string into its units: brackets, linkages and residues. `tokenizer.json` holds it too.
UNIT_PATTERN = r"[\[\]{}]|\([^()\[\]{}]*\)?|(?:[^()\[\]{}]|\([0-9?]+[A-Z][A-Za-z]*\))+|\)"
UNITS = re.compile(UNIT_PATTERN)
ROOT, FLOATING, NO_RESIDUE = -1, -2, -1

_POSITIONS = r"(?:\d{1,2}|\?)(?:/(?:\d{1,2}|\?))*"
_LINKAGE = re.compile(rf"\(([ab?]?)({_POSITIONS})-(?:({_POSITIONS})\))?", re.ASCII)
_NAME = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9?(][A-Za-z0-9,/?()-]*")
_BARE_LINKAGE = re.compile(r"[ab?][12?]-[\d?]")
_SUGARS = (
    "Abe|Aci|All|Alt|Api|Ara|Bac|Col|Dha|Dig|Ery|Fru|Fuc|Gal|Glc|Gro|Gul|Hep|Hex|Ido|Ins|Kdn|Kdo|Ko|"
    "Leg|Lyx|Man|Mur|Neu|Oct|Oli|Par|Pen|Pse|Psi|Qui|Rha|Rib|Sed|Sia|Sor|Tag|Tal|Thre|Tyv|Xlu|Xyl"
)
_SUGAR = re.compile(_SUGARS)


class Tree(NamedTuple):
    """A glycan's residues from right to left, so that the root is 0 and a parent comes first."""

    names: list[str]
    linkages: list[str]  # each one's own, as written, or ""
    parents: list[int]  # or ROOT, or FLOATING
    units: list[str]  # from left to right
    owners: list[int]  # each unit's residue, or NO_RESIDUE for a bracket


class _Fault(Exception):
    """A fault at a unit, counted from the right."""


def looks_like_iupac(text: str) -> bool:
    return bool(_SUGAR.search(text) or _LINKAGE.search(text))


def parse(text: str) -> Tree:
    """Parse a glycan, or raise a `NotationError` that says where and why it is bad."""
    if len(text) > MOST_CHARACTERS:
        raise NotationError(
            MOST_CHARACTERS, f"the limit is {MOST_CHARACTERS:,} characters.", "IUPAC"
        )
    units = UNITS.findall(text)
    try:
        return _tree(units)
    except _Fault as fault:
        from_right, cause = fault.args
        before = units[: max(len(units) - 1 - from_right, 0)]
        raise NotationError(sum(map(len, before)), cause, "IUPAC") from None


def _tree(units: list[str]) -> Tree:
    """Read the units from the right, where each residue's parent is already known."""
    tree = Tree([], [], [], units, [])
    names, linkages, parents, _, owners = tree
    opened: list[tuple[str, int, int]] = []  # a bracket, its place, and the parent outside it
    parent, linkage, last = ROOT, "", ""
    for at, unit in enumerate(reversed(units)):
        kind = _kind(unit)
        if kind == "residue":
            if not linkage and parent >= 0:
                raise _Fault(at, f"{unit[:30]} needs a linkage after it, as in (b1-4).")
            if last == "{" or len(names) == MOST_RESIDUES:
                raise _Fault(at, _MISPLACED if last == "{" else _TOO_MANY)
            parents.append(parent)
            parent = len(names)
            names.append(unit)
            linkages.append(linkage)
            linkage = ""
        elif linkage and kind in _KINDS:
            raise _Fault(at - 1, "a linkage needs a residue before it.")
        elif kind == "linkage":
            if (unit[-1] == ")") == (at == 0) or last == "{":
                raise _Fault(at, _MISPLACED if last == "{" else _UNENDED if at else _ENDED)
            linkage = unit
        elif kind in "]}":
            if (
                (parent < 0 and last != "{")
                or (kind == "}" and opened)
                or (kind, last) == ("]", "{")
            ):
                raise _Fault(
                    at,
                    f"this {kind} has no residue after it to hang from."
                    if parent < 0 or kind == "]"
                    else _MISPLACED,
                )
            opened.append((kind, at, parent))
            parent = FLOATING if kind == "}" else parent
        elif kind in "[{":
            if not opened or opened[-1][0] != _CLOSERS[kind] or last in "]}":
                raise _Fault(at, f"this {kind} is not closed, or holds nothing.")
            parent = opened.pop()[2]
        else:
            raise _Fault(at, kind)
        owners.append(parent if kind == "residue" else len(names) if linkage else NO_RESIDUE)
        last = kind
    if opened:
        raise _Fault(opened[-1][1], f"this {opened[-1][0]} closes nothing.")
    if linkage or not names:
        raise _Fault(len(units), "expected a residue, such as Gal.")
    if len(units) == 1 and not _SUGAR.search(units[0]):
        raise _Fault(0, f"{units[0][:30]!r} is no monosaccharide.")
    owners.reverse()
    return tree


_KINDS = ("linkage", *"[]{}")
_CLOSERS = {"[": "]", "{": "}"}
_MISPLACED = "the parts in braces must all come first."
_TOO_MANY = f"the limit is {MOST_RESIDUES:,} residues."
_UNENDED = "expected a linkage such as (b1-4)."
_ENDED = "a residue must follow this linkage. Only an open one, such as (b1-, may end a glycan."


@lru_cache(maxsize=16384)  # a few residues and linkages make up most of any corpus
def _kind(unit: str) -> str:
    """Give "residue", "linkage", a bracket itself, or else what is wrong with a unit."""
    if unit in _KINDS[1:]:
        return unit
    if unit[0] == "(":
        return (
            "linkage"
            if _LINKAGE.fullmatch(unit)
            else f"expected a linkage such as (b1-4), but found {unit[:20]!r}."
        )
    if _BARE_LINKAGE.search(unit):
        return f"{unit[:30]!r} has a linkage with no parentheses. Write it as in Gal(b1-4)Glc."
    return "residue" if _NAME.fullmatch(unit) else f"expected a residue, but found {unit[:20]!r}."


def linkage_type(linkage: str, parent: int) -> int:
    """Give the id in `linkage_types` of the linkage from a residue to its parent."""
    if parent < 0:
        return linkage_types.NONE if parent == ROOT else linkage_types.UNCERTAIN_PARENT
    return _known_type(linkage)


@lru_cache(maxsize=4096)
def _known_type(linkage: str) -> int:
    found = _LINKAGE.fullmatch(linkage)
    assert found
    child, parent = ("?" if "/" in position else position for position in found.groups()[1:])
    return linkage_types.IDS.get(f"{found[1] or '?'}{child}-{parent}", linkage_types.OTHER)


def canonical(text: str) -> str:
    """Spell a glycan in a way that does not depend on the order of its branches or choices."""
    names, linkages, parents, _, _ = parse(text)
    branches: list[list[str]] = [[] for _ in range(len(names) + 2)]  # with FLOATING's and ROOT's
    for residue in reversed(range(len(names))):
        own = "".join(sorted(branches[residue])) + names[residue] + _sorted(linkages[residue])
        branches[parents[residue]].append(f"[{own}]")
        branches[residue].clear()
    return "".join(sorted(branches[FLOATING])) + "|" + branches[ROOT][0]


@lru_cache(maxsize=4096)
def _sorted(linkage: str) -> str:
    return re.sub(_POSITIONS, lambda found: "/".join(sorted(found[0].split("/"))), linkage)
