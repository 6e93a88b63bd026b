"""Draw the README's pictures from the example's results. It needs Graphviz and Chromium."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path("docs")
LOOKS = """
    rankdir=LR; bgcolor=white; nodesep=0.2; ranksep=0.25;
    node [shape=box, style="rounded,filled", fillcolor="#eef5f9", color="#0b6e99"];
    node [fontname="sans-serif", fontsize=11, height=0.35];
    edge [color="#59636e", arrowsize=0.6];
"""


def output_of(*command: str, given: str | None = None) -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def draw_rules() -> None:
    """Snakemake's graph of rules, without the edges that longer paths imply."""
    graph = output_of(sys.executable, "-m", "snakemake", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[one], names[other]) for one, other in re.findall(r"(\d+) -> (\d+)", graph)}
    # Snakemake draws no edge for a file that a rule writes without declaring it.
    edges |= {("index_records", "count"), ("index_records", "encode")}
    edges = {
        (re.sub("export_.*", "export", one), re.sub("export_.*", "export", other))
        for one, other in edges
    }
    shown = (edge for edge in sorted(edges) if "default" not in edge)
    lines = [f"{one} -> {other};" for one, other in shown]
    reduced = output_of("tred", given=f"digraph rules {{ {LOOKS} {' '.join(lines)} }}")
    (DOCS / "rules.svg").write_text(output_of("dot", "-Tsvg", given=reduced))


def draw_report() -> None:
    with tempfile.TemporaryDirectory() as profile:
        output_of(
            "chromium",
            *("--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"),
            *("--disable-component-update", "--disable-sync", "--disable-quic"),
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            *(f"--user-data-dir={profile}", "--hide-scrollbars", "--window-size=1060,1590"),
            f"--screenshot={DOCS / 'report.png'}",
            Path("results/report.html").absolute().as_uri(),
        )


if __name__ == "__main__":
    draw_rules()
    draw_report()
