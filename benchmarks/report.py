"""A case's figures: as rows, as stored JSON and as Markdown."""

import json
import os
import platform
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from measuring import Measurement

Stored = dict[str, Any]


@dataclass(frozen=True)
class Row:
    name: str
    measured: Measurement
    symbols: int | None = None
    against: "Row | None" = None  # the row that its time is a multiple of
    check: bool = False  # whether its result should equal that row's
    remark: str = ""

    def figures(self) -> Stored:
        measured, other = self.measured, self.against
        equal = other and measured.digest and measured.digest == other.measured.digest
        return {
            "name": self.name,
            **asdict(measured),
            "speed": self.symbols and self.symbols / measured.seconds / 1e6,
            "against": other and other.name,
            "ratio": other and measured.seconds / other.measured.seconds,
            "equal": bool(equal) if self.check else None,
            "remark": self.remark,
        }


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]


def store(path: Path, tables: list[Table], inputs: list[Path]) -> None:
    """Save a case's tables with the date, machine and versions, which may differ between cases."""
    stored = {
        "date": date.today().isoformat(),
        "hardware": _hardware(),
        "versions": [
            f"Python {platform.python_version()}",
            *(f"{name} {version(name)}" for name in ("seqmill", "numba", "numpy", "snakemake")),
        ],
        "inputs": [f"`{file.name}` ({file.stat().st_size / 1e6:,.1f} MB)" for file in inputs],
        "tables": [
            {"title": table.title, "rows": [r.figures() for r in table.rows]} for table in tables
        ],
    }
    path.write_text(json.dumps(stored, indent=1))


def load(folder: Path, names: Iterable[str]) -> dict[str, Stored]:
    paths = (folder / f"{name}.json" for name in names)
    return {path.stem: json.loads(path.read_text()) for path in paths if path.exists()}


def markdown(case: Stored) -> str:
    parts = [f"### {t['title']}\n\n{_grid(t['rows'])}" for t in case["tables"]]
    inputs = f"Input: {', '.join(case['inputs'])}. " if case["inputs"] else ""
    footer = f"{inputs}{case['hardware']}; {', '.join(case['versions'])}; {case['date']}."
    return "\n\n".join([*parts, footer])


def _grid(rows: list[Stored]) -> str:
    cells = [
        {
            "Run": row["name"],
            "Seconds": f"{row['seconds']:,.{3 if row['seconds'] < 1 else 2}f}",
            "Mb/s": f"{row['speed']:,.2f}" if row["speed"] else "",
            "Peak MB": f"{row['peak'] / 1e6:,.0f}",
            "Time ratio": f"{row['ratio']:,.2f}" if row["ratio"] else "",
            "Against": row["against"] or "",
            "Same result": {True: "yes", False: "**no**", None: ""}[row["equal"]],
            "Remark": row["remark"],
        }
        for row in rows
    ]
    columns = [column for column in cells[0] if any(row[column] for row in cells)]
    lines = [columns, ["---"] * len(columns), *([row[c] for c in columns] for row in cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _hardware() -> str:
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory / 1e9:.0f} GB, {platform.system()}"
    )
