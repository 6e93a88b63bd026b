"""The notation and the graph. Expected values are worked out from docs/glycans.md."""

import csv
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqmill.base.arrays import Ragged, bounds_of
from seqmill.glycans import linkage_types
from seqmill.glycans.features import glycan_features
from seqmill.glycans.topology import topology
from seqmill.glycans.wurcs import UNITS, NotationError, parse
from shared_data import REPOSITORY, shared_file

BETA, ALPHA, OPEN = "[a2122h-1b_1-5]", "[Aad21122h-2a_2-6_5*NCC/3=O]", "[h2122h]"


def wurcs(residues, linkages):
    """Residue types 1, 2 and 3 are BETA, ALPHA and OPEN."""
    count = linkages.count("_") + bool(linkages)
    return (
        f"WURCS=2.0/3,{residues.count('-') + 1},{count}/{BETA}{ALPHA}{OPEN}/{residues}/{linkages}"
    )


@pytest.mark.parametrize(
    ("residues", "linkages", "depths", "children", "incoming"),
    [
        ("1-1-2", "a4-b1_b6-c2", [0, 1, 2], [1, 2], ["none", "b1-4", "a2-6"]),
        ("1-1", "b1-a2|a3", [0, 1], [1], ["none", "b1-?"]),
        ("1-3", "a?-b1", [0, 1], [1], ["none", "?1-?"]),
        ("1-1", "b1-a3%.05%", [0, 1], [1], ["none", "b1-3"]),
        ("1-1", "a1-b4", [0, 1], [1], ["none", "other"]),
        # Repeats give no edge, and do not displace a residue's own linkage.
        ("1", "a1-a4~n", [0], [0], ["repeat"]),
        ("1-1-1", "a4-b1_b4-c1_a1-c4~1-4", [0, 1, 2], [1, 2, 2], ["none", "b1-4", "b1-4"]),
        # In a ring, b and c tie, and the anomeric end is the child.
        ("1-1-1", "a1-c4_a4-b1_b1-c3", [0, 1, 1], [2, 1, 1], ["none", "b1-4", "other"]),
        ("1-1-1", "a3-b1_a4-c1_b6-c6", [0, 1, 1], [1, 2, 2], ["none", "b1-3", "b1-4"]),
        ("1-1", "a2-b1_a3-b2", [0, 1], [1, 1], ["none", "b1-2"]),
        ("1-1", "a6-b1*OPO*/3O/3=O", [0, 1], [1], ["none", "bridge"]),
        ("1-1-1", "a6n1-b3n2-c1n3*NC*/3=O/2*", [0, 1, 1], [2], ["none", "none", "bridge"]),
        ("1-1", "a1n1-a3n2-b1n2*1=NCN*2", [0, 1], [1], ["none", "bridge"]),
        # An uncertain parent leaves its branch with no path, and the branch keeps its own links.
        (
            "1-1-1-2",
            "a4-b1_c1-a?|b?}_c3-d2",
            [0, 1, -1, -1],
            [1, 2, 3],
            ["none", "b1-4", "uncertain parent", "a2-3"],
        ),
        ("1-1", "b1-?4", [0, -1], [1], ["none", "uncertain parent"]),
        ("1-1", "a?|b?}*OC_a?|b?}-{a?|b?", [0, -1], [-1, -1], ["none", "none"]),
        ("1-1", "b4|b6}*OC", [0, -1], [1], ["none", "none"]),
        ("1-2", "", [0, -1], [], ["none", "none"]),
    ],
)
def test_graphs(residues, linkages, depths, children, incoming):
    graph = topology(parse(wurcs(residues, linkages)))
    assert graph.distances[0].tolist() == depths
    assert graph.children == children
    assert [linkage_types.NAMES[number] for number in graph.incoming] == incoming


def test_distances_go_the_short_way_round_a_ring_and_within_a_loose_branch():
    graph = topology(parse(wurcs("1-1-1-1-1-1", "a4-b1_b4-c1_c4-d1_a1-d4_e4-f1")))
    assert graph.distances[1].tolist() == [1, 0, 1, 2, -1, -1]
    assert graph.distances[0, 3] == graph.distances[4, 5] == 1


def test_residues_past_z_and_past_capital_z():
    graph = topology(parse(wurcs("-".join("1" * 54), "a4-A1_A4-aa1_aa4-ab1")))
    assert graph.children == [26, 52, 53]


def features_by_unit(text):
    units = UNITS.findall(text)
    features, _ = glycan_features(Ragged.of_strings([text]), bounds_of(list(map(len, units)))[:-1])
    return list(zip(units, *(values.tolist() for values in features.values()), strict=True))


def test_each_unit_has_one_owner():
    a2_6 = linkage_types.IDS["a2-6"]
    assert features_by_unit(wurcs("3-2", "a6-b2")) == [
        ("WURCS=2.0/3,2,1/", -1, -1, -1, 0),
        (BETA, -1, 0, -1, 0),
        (ALPHA, -1, 1, -1, 0),
        (OPEN, -1, 2, -1, 0),
        ("/3", 0, 2, 0, 0),
        ("-2", 1, 1, 1, a2_6),
        ("/a6-b2", 1, 1, 1, a2_6),
    ]
    assert features_by_unit(wurcs("1", ""))[-2:] == [("/1", 0, 0, 0, 0), ("/", -1, -1, -1, 0)]


def test_linkage_ids_are_fixed():
    assert [linkage_types.IDS[name] for name in ("none", "a1-1", "b1-4", "??-?")] == [0, 5, 38, 94]


def test_distances_agree_with_glypy():
    lines = gzip.decompress(shared_file("glycan/edges.jsonl.gz").read_bytes()).splitlines()
    assert len(lines) == 1617
    for case in map(json.loads, lines):
        count = case["n_residues"]
        hops = [[0 if i == j else count for j in range(count)] for i in range(count)]
        for i, j in case["edges"]:
            hops[i][j] = hops[j][i] = 1
        for k in range(count):
            hops = [[min(row[j], row[k] + hops[k][j]) for j in range(count)] for row in hops]
        assert topology(parse(case["wurcs"])).distances.tolist() == hops, case["accession"]


GOOD = "WURCS=2.0/1,2,1/[a2122h-1b_1-5]/1-1/a4-b1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            GOOD.replace("1,2,1", "2,2,1"),
            "position 17: the header counts 2 residue types, but .* 1",
        ),
        (GOOD.replace("1,2,1", "1,3,1"), "position 33: the header counts 3 residues"),
        (GOOD.replace("1,2,1", "1,2,2"), "position 37: the header counts 2 linkages"),
        (GOOD.replace("1,2,1", "1,2"), "position 11: expected three counts"),
        (GOOD.replace("1-1/", "1-2/"), "position 35: there is no residue type 2"),
        (GOOD.replace("1-1/", "0-1/"), "position 33: there is no residue type 0"),
        (GOOD.replace("-b1", "-c1"), "position 40: there is no residue 'c'"),
        (GOOD.replace("]", ""), "position 17: expected a residue type"),
        (GOOD[:-1], "position 40: expected a residue and its position"),
        (GOOD[:-3], "position 39: expected the linkage's other end"),
        (GOOD + "*", "position 42: expected the end of the linkage"),
        (GOOD + "%...%", "position 42: expected the end of the linkage"),
        (GOOD + "*OPO*WURCS=2.0/1,1,0/[h]/1/", "expected the end of the linkage"),
        (GOOD + "~x", "position 42: expected the end of the linkage"),
        (GOOD.replace("a4-", "a4\u2013"), "position 39: the character"),
        ("WURCS=1.0/2,1/[12122h|1,5]", "only WURCS=2.0/"),
        ("RES\n1b:b-dglc-HEX-1:5\nLIN", "GlycoCT. Convert"),
        ("G00055MO", "position 1: expected WURCS=2.0/"),
        ("WURCS=2.0/1,999999999,0/[h]/1/", "the limits are 1,000 residues"),
        (GOOD + "-a1" * 20, "the limit is 16 ends"),
        pytest.param(GOOD + "*" + "C" * 10**6, "the limit is 500,000 characters", id="long"),
    ],
)
def test_malformed_strings_get_a_position_and_a_cause(text, message):
    with pytest.raises(NotationError, match=message):
        parse(text)


with (REPOSITORY / "config/example/glycans.tsv").open() as table:
    SEEDS = [row["wurcs"] for row in csv.DictReader(table, delimiter="\t")][::4]
SEEDS += [wurcs("1-1-2", "a?|b?}-{a?|b?_c2-b3%.5%_a1n1-b3n2*OPO*/3O~1-4"), wurcs("1", "")]
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 3), st.text("[]/_-|{}*~%?,+01a9Zé ", max_size=2))


@settings(max_examples=1500)
@given(st.sampled_from(SEEDS), st.lists(EDITS, min_size=1, max_size=3))
def test_a_damaged_string_gives_a_whole_structure_or_the_error(text, edits):
    for where, removed, inserted in edits:
        at = int(where * len(text))
        text = text[:at] + inserted + text[at + removed :]
    try:
        glycan = parse(text)
    except NotationError as error:
        assert 0 <= error.position <= len(text)
        return
    counts = [int(count) for count in text.split("/")[1].rstrip("+").split(",")]
    assert counts == list(map(len, glycan))
    units = features_by_unit(text)
    assert "".join(unit[0] for unit in units) == text
    assert [unit[1] for unit in units[1 + counts[0] :][: counts[1]]] == list(range(counts[1]))
