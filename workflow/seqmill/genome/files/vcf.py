"""VCF, read into a table with a row for each ALT. Genotypes are not read."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from seqmill.base.errors import SeqmillError
from seqmill.genome.files.intervals import IntervalFile
from seqmill.genome.files.tab_files import Lines, line_chunks, matches, without_comments

BASES = "[ACGTUNRYSWKMBDHVacgtunryswkmbdhv]+"
_WITHOUT_BASES = r"[.*]|<.*>|.*[\[\]].*|\.[A-Za-z]+|[A-Za-z]+\.|[A-Za-z]*<.*>[A-Za-z]*"
_DECLARED = re.compile(r'[<,]\s*(\w+)=("(?:[^"\\]|\\.)*"|[^,>]*)')
# The specification's, for a file that does not declare them.
_USUAL_NUMBERS = {"AC": "A", "AF": "A", "CIGAR": "A", "AD": "R", "ADF": "R", "ADR": "R"}
SAMPLED_LINES = 1000  # for the keys that no header declares
_ESCAPE = re.compile("%(3[ABD]|2[5C]|0[9AD])")


class Vcf:
    """A VCF's variants in `file.table`, one row per ALT allele.

    A row has `id`, `ref`, `alt`, `filter`, `info`, `allele` (from 1) and `has_bases`.
    """

    def __init__(self, path: str, aliases: Mapping[str, str]) -> None:
        self._numbers, chunks, flags = dict(_USUAL_NUMBERS), [], []
        keys: set[str] = set()
        for lines in line_chunks(path):
            for text in lines.select(matches(lines.text, "^##INFO=")).text.to_pylist():
                declared = {key: value.strip() for key, value in _DECLARED.findall(text)}
                keys.add(key := declared.get("ID", ""))
                self._numbers[key] = declared.get("Number", ".")
                flags += [key] * (declared.get("Type") == "Flag")
            chunks.append(_table(without_comments(lines)))
        self.file = IntervalFile(path, chunks, aliases)
        if not len(self.file.table):
            raise SeqmillError(f"{path} has no variants.")
        items = (
            item for info in self.file.table["info"][:SAMPLED_LINES] for item in info.split(";")
        )
        keys.update(item.partition("=")[0] for item in items)
        spellings = Counter(key.lower() for key in keys)
        self._kept_in_case = {key for key in keys if spellings[key.lower()] > 1}
        self._flags: dict[str, Any] = dict.fromkeys(map(self._field, flags), False)

    def field_name(self, typed: str) -> str:
        """Give the field that a user means by an INFO key. Raise if it may be either of two."""
        alike = sorted(key for key in self._kept_in_case if key.lower() == typed.lower())
        if alike and typed not in alike:
            raise SeqmillError(
                f"{self.file.path}: '{typed}' may mean {' or '.join(alike)}. Name one."
            )
        return self._field(typed)

    def _field(self, key: str) -> str:
        return key if key in self._kept_in_case else key.lower()

    def info_fields(self, info: str, allele: int) -> dict[str, Any]:
        """Parse the INFO fields: flags as booleans, the others as text.

        Keys are in lower case, but for those that differ only in that.
        A field with one value per allele keeps only this allele's, after the REF's if it has one.
        """
        fields = dict(self._flags)
        for item in filter(None, info.split(";")) if info != "." else ():
            key, has_value, value = item.partition("=")
            if (number := self._numbers.get(key)) in ("A", "R"):
                values = value.split(",")
                kept = (
                    values[allele - 1 : allele] if number == "A" else values[: allele + 1 : allele]
                )
                value = ",".join(kept)
            if "%" in value:
                value = _ESCAPE.sub(lambda escape: unquote(escape[0]), value)
            fields[self._field(key)] = ("" if value == "." else value) if has_value else True
        return fields


def _table(lines: Lines) -> pd.DataFrame:
    chrom, position, name, ref, alt, _, passed, info, _ = lines.columns("VCF", 5, 9)
    start = lines.positions(position, "POS", 0) - 1
    lines.refuse(
        ~matches(ref, f"^{BASES}$"),
        lambda index: f"REF must be bases, but is {ref[index].as_py()[:40]!r}.",
    )
    one = f"({BASES}|{_WITHOUT_BASES})"
    lines.refuse(
        ~matches(alt, f"^{one}(,{one})*$"),
        lambda index: (
            f"ALT must be bases, but is {alt[index].as_py()[:40]!r}. A deletion is "
            "written with the base before it."
        ),
    )
    end = start + ref.to_pandas().str.len().to_numpy(np.int64)
    table = lines.intervals(chrom, start, end, id=name, ref=ref, alt=alt, filter=passed, info=info)
    if table["alt"].str.contains(",", regex=False).any():
        table = table.assign(alt=table["alt"].str.split(",")).explode("alt").astype({"alt": "str"})
    return table.assign(
        ref=table["ref"].str.upper(),
        alt=table["alt"].str.upper(),
        allele=table.groupby(level=0).cumcount().to_numpy() + 1,
        has_bases=table["alt"].str.fullmatch(BASES).to_numpy(bool),
    )
