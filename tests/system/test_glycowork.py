"""The IUPAC parser against glycowork's graphs, on the glycans that glycowork ships."""

import json
import sys
from pathlib import Path

import pytest

from helpers import run
from seqmill.glycans import iupac
from seqmill.glycans.errors import NotationError

pytestmark = pytest.mark.network
THEIR_GRAPHS = """
import json
from glycowork.glycan_data.loader import df_glycan
from glycowork.motif.graph import glycan_to_nxGraph
for text in df_glycan.glycan:
    graph = glycan_to_nxGraph(text)
    labels = [label for _, label in graph.nodes(data="string_labels")]
    place = {node: number for number, node in enumerate(graph)}
    print(json.dumps([text, labels, [(place[a], place[b]) for a, b in graph.edges]]))
"""


def as_glycowork_has_it(tree):
    """Give the labels and edges of a graph in which a linkage is a node too."""
    labels, nodes = [], {}
    for unit, owner in zip(tree.units, tree.owners, strict=True):
        if owner != iupac.NO_RESIDUE:
            nodes.setdefault(owner, []).append(len(labels))
            labels.append(unit if len(nodes[owner]) == 1 else unit.strip("()"))
    edges = {frozenset(own) for own in nodes.values() if len(own) == 2}
    edges |= {frozenset((nodes[n][-1], nodes[p][0])) for n, p in enumerate(tree.parents) if p >= 0}
    return labels, edges


def test_residues_and_edges_equal_glycoworks(tmp_path):
    uv = [Path(sys.executable).with_name("uv"), "run", "--isolated", "--no-project", "--quiet"]
    done = run(tmp_path, *uv, "--with", "glycowork==1.11.0", "python", "-c", THEIR_GRAPHS)
    equal, different, refused = 0, [], []
    for text, labels, edges in map(json.loads, done.stdout.splitlines()):
        try:
            ours = as_glycowork_has_it(iupac.parse(text))
        except NotationError as error:
            refused.append(f"{text}: {error}")
            continue
        if ours == (labels, set(map(frozenset, edges))):
            equal += 1
        else:
            different.append(text)
    print(f"{equal} are equal", *refused, sep="\n")
    assert equal > 50_000 and not different
    assert all("closes nothing" in why or "no parentheses" in why for why in refused)
