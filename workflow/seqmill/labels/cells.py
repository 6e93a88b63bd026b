"""The shapes that a label cell can have, and the forms in which record shards store it.

| `label_type`      | A cell            | Is stored as                                          |
|-------------------|-------------------|-------------------------------------------------------|
| `per_letter`      | `CCH`, `C C H`    | `CCH`: one ASCII character for each byte of sequence  |
| `per_letter`      | `O B-PER O`       | each item, and ITEM_END after it                      |
| `multi`           | `0 1 0`, `[0, 1]` | VECTOR, then the numbers or nan, spaced               |
| `multi`           | a list of words   | each word, and ITEM_END after it                      |
| `multi`           | no label          | NO_LABEL, since an empty cell is a list of no words   |
| `multi`, others   | any other text    | that text, or the one of `label_names` that it is     |
"""

import re
import unicodedata

ITEM_END = "\x1f"
VECTOR = "\x1e"
COLUMN_END = "\x1d"  # between the cells of several label columns
NO_LABEL = VECTOR
NOT_AVAILABLE = {"na", "n/a", "#n/a", "<na>", "nan", "null"}  # as R, pandas and Excel write it
MISSING = NOT_AVAILABLE | {"", "none", "-"}  # among numbers
_FORMULA_ERRORS = {"#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}  # of spreadsheets
# Among word labels, these may mean "no label", so the user is asked.
NO_LABEL_MARKS = NOT_AVAILABLE | _FORMULA_ERRORS | {"?", "n.a.", "\\n", "-1", "-100"}
# What may stand between the words of a cell. The first that occurs anywhere in a dataset holds.
WORD_SEPARATORS = ";|, "

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
GROUPED_NUMBER = re.compile(r"[-+]?(\d[\d.]*,[\d.,]+|\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?)")
ITEM_SEPARATOR = re.compile(r"[\s,;|]")
_BETWEEN_ITEMS = re.compile(r"\s*[,;|]\s*|\s+")
_BRACKET = re.compile(r"[][(){}]")
_CONTAINER = re.compile(r"(?:array|tensor|set)\((\[.*\])?(?:, \w+=[\w.']+)*\)", re.DOTALL)
_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_BOOLEANS = {"true": "1", "false": "0", "np.true_": "1", "np.false_": "0"}
_FULL_STOP = re.compile(r"(?<=[^\W\d]{2})[.\x00]$")  # or the NUL of a fixed-width export
_TYPESET_MINUS = re.compile(r"(?<![^\s,;|[(eE])\u2212(?=\.?\d)")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")


def is_bracketed(cell: str) -> bool:
    """Tell whether a cell is a list as Python, NumPy or JSON prints one."""
    if cell[:1] + cell[-1:] not in ("[]", "()", "{}"):
        return False
    return cell[1] in "'\"" or not _BRACKET.search(cell, 1, len(cell) - 1)  # not `[Fe] and [Cu]`


def without_type_names(cell: str) -> str:
    """Take off what NumPy and PyTorch print around values: `[np.int64(1)]`, `tensor([0, 1])`."""
    if "(" not in cell:
        return cell
    whole = _CONTAINER.fullmatch(cell)
    return _SCALAR.sub(r"\1", (whole[1] or "[]") if whole else cell)


def with_plain_minus(cell: str) -> str:
    """Replace a number's typeset minus sign, as in a table copied from a paper, with `-`."""
    return cell if cell.isascii() else _TYPESET_MINUS.sub("-", cell)


def split_items(cell: str) -> list[str]:
    """Cut a cell at any separator: `0 1`, `0,1`, `[0, 1]` and `['0' '1']` all give `0`, `1`."""
    if is_bracketed(cell := without_type_names(cell)):
        if quoted := _QUOTED.findall(cell):
            return [single or double for single, double in quoted]
        cell = cell[1:-1]
    cell = cell.strip().removesuffix(",").removesuffix(";")
    items = _BETWEEN_ITEMS.split(cell) if cell else []
    if items and items[0].lower() in _BOOLEANS and all(i.lower() in _BOOLEANS for i in items):
        return [_BOOLEANS[item.lower()] for item in items]
    return items


def split_words(stored: str, separator: str) -> list[str]:
    """Give the words of a stored `multi` cell, in a dataset that has this separator."""
    separator = ITEM_END if stored.endswith(ITEM_END) else separator
    words = stored.split() if separator == " " else map(str.strip, stored.split(separator))
    return list(filter(None, words))


def letter_items(stored: str) -> list[str] | str:
    """Give the items of a stored `per_letter` cell, one for each byte of its sequence."""
    return stored.split(ITEM_END)[:-1] if stored.endswith(ITEM_END) else stored


def is_number_or_missing(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.lower() in MISSING


def folded(word: str) -> str:
    """Give the spelling under which "Café", "café" and "café." are one class."""
    return _FULL_STOP.sub("", normalized(word).casefold())


def normalized(word: str) -> str:
    return unicodedata.normalize("NFKC", word)
