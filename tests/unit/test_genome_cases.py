"""Small files in the shapes that annotation tools, peak callers and variant callers write."""

import shutil
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import yaml

import seqmill
from helpers import rows_of, stats_of
from seqmill import SeqmillError
from shared_data import shared_file
from step_calls import run_steps


@pytest.fixture
def case(tmp_path, monkeypatch):
    """Runs one output of a case's config, by default the first, with more keys for its dataset."""
    monkeypatch.chdir(tmp_path)

    def opened(name, output=None, **keys):
        for path in shared_file(f"../inputs/genomes/{name}").iterdir():
            shutil.copyfile(path, path.name)
        config = yaml.safe_load(Path("config.yaml").read_text())
        chosen = config["outputs"][output or next(iter(config["outputs"]))]
        dataset, tokenizer = (
            config[f"{key}s"][chosen.pop(key)] for key in ("dataset", "tokenizer")
        )
        others = {k: v for k, v in config["datasets"].items() if k == tokenizer.get("train_on")}
        results = run_steps(tmp_path, dataset | keys, tokenizer, chosen, others=others)
        return seqmill.open_output(results / "outputs/o")

    return opened


def stretches(row, key="base_labels"):
    """The start, end and value of each stretch above 0, on the chromosome."""
    found, at = [], row["start"]
    for value, group in groupby(row[key][:: 1 if row["strand"] == "+" else -1].tolist()):
        start, at = at, at + len(list(group))
        found += [(start, at, value)] * (value > 0)
    return found


def donor(at):
    return at, at + 1, 2


def acceptor(at):
    return at, at + 1, 1


CODING = [(20, 40, 2), (40, 103, 1), (103, 140, 2)]
THREE_GENES = [(10, 20, 2), (20, 30, 1), (30, 70, 3), (70, 81, 1), (81, 90, 2)]
THREE_GENES += [
    (at + a, at + b, c) for at in (110, 210) for a, b, c in ((0, 20, 2), (20, 60, 3), (60, 80, 2))
]
ISOFORM = [(0, 10, 2), (10, 100, 1), (100, 500, 3), (500, 560, 1), (560, 600, 2)]
LABELLED = {
    "gtf_stop_codon stop_gtf": {(0, 300): CODING},
    "gtf_stop_codon stop_gff3": {(0, 300): CODING},
    "gene_misses_ncrna_pseudogene ens_gene": {(0, 300): THREE_GENES},
    "gene_misses_ncrna_pseudogene ens_transcript": {(0, 300): THREE_GENES},
    "where_gene_vs_transcript": {(20, 200): [donor(59), acceptor(120)]},
    "braker_transcript_line braker": {(20, 140): [donor(49), acceptor(110)]},
    "braker_transcript_line braker_longest": {(20, 140): [donor(49), acceptor(110)]},
    "parent_trailing_comma": {(50, 260): [donor(99), acceptor(200)]},
    "cds_under_gene": {(0, 600): [donor(99), donor(149), acceptor(200)]},
    "ucsc_duplicate_ids": {
        (10, 90): [donor(29), acceptor(70)],
        (210, 290): [donor(229), acceptor(270)],
    },
    "utr_outside_exons": {(50, 460): [donor(99), acceptor(200), donor(299), acceptor(400)]},
    "false_introns frameshift": {(20, 141): []},
    "false_introns gap": {(20, 141): []},
    "false_introns trans": {(220, 280): [], (20, 80): []},
    "features_other_isoforms features": {(0, 600): ISOFORM},
    "peak_past_end": {
        (0, 200): [(100, 200, 1)],
        (200, 400): [(200, 300, 1)],
        (400, 600): [(500, 600, 1)],
    },
}


@pytest.mark.parametrize("name", LABELLED)
def test_records_and_their_labels(case, name):
    found = [((row["start"], row["end"]), stretches(row)) for row in case(*name.split())]
    assert found == list(LABELLED[name].items())


REFUSED = {
    "minus_sites": "Set `strands: both`.* or `strands: one`",
    "lone_exons": "2 exons name no `Parent`",
    "shifted_annotation": "only 0 of 6 introns read GT-AG.*`min_gt_ag: 0`",
    "partly_matching_names": "'X'.*'chrX'.*`aliases`",
    "two_genomes_one_annotation": "several FASTA files have a record chr1",
    "bigwig_other_assembly": "has 900 bases, but 1,000",
    "macs_peaks_xls macs": "_peaks.narrowPeak",
    "macs_peaks_xls macs_whole": "_peaks.narrowPeak",
    "stranded_tracks_not_swapped": "pair: minus",
    "variant_pairs_broken cut": "an allele must be one row",
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_would_give_wrong_labels_stops(case, name):
    with pytest.raises(SeqmillError, match=REFUSED[name]):
        case(*name.split())


@pytest.mark.parametrize(
    ("name", "keys", "sites"),
    [
        ("minus_sites", {"strands": "one"}, 6),
        ("minus_sites", {"strands": "both"}, 12),
        ("shifted_annotation", {"min_gt_ag": 0}, 12),
    ],
)
def test_the_key_that_a_stop_names_lets_the_run_go_on(case, name, keys, sites):
    assert sum(len(stretches(row)) for row in case(name, **keys)) == sites


def test_a_transcript_with_no_strand_gets_that_of_its_introns(case):
    rows = case("unstranded_transcript")
    assert [row["strand"] for row in rows] == ["+", "-"] * 3
    for row in rows:
        (first,), (last,) = (np.flatnonzero(row["base_labels"] == label) for label in (2, 1))
        intron = row["sequence"][first + 1 : last]
        assert intron[:2] + intron[-2:] == "GTAG"


def test_only_the_blocks_of_bed12_are_labelled(case):
    assert stretches(case("bed12")[0]) == [(100, 300, 1), (600, 800, 1)]


def test_a_peak_past_the_end_is_counted(case, tmp_path):
    case("peak_past_end")
    assert stats_of(tmp_path / "results")["reading"]["features_cut_at_an_end"] == 1


def test_a_width_centres_on_the_summit_of_idr(case):
    assert [(row["start"], row["end"]) for row in case("idr_narrowpeak_summit", "idr")] == [
        (100, 120)
    ]


def test_a_record_that_holds_a_narrow_peak_has_its_class(case):
    assert [row["label"].tolist() for row in case("narrow_peak_unlabelled")] == [[1], [1]]


@pytest.mark.parametrize(
    ("output", "bases"), [("width10", "AAAAAGAAAA"), ("width11", "AAAAAGAAAAA")]
)
def test_a_width_is_the_same_on_both_strands(case, output, bases):
    assert [row["sequence"] for row in case("width_minus_strand", output)] == [bases] * 2


def test_paired_tracks_swap_on_the_minus_strand(case):
    pairs = (("plus", "minus"), ("minus", "plus"))
    tracks = {name: {"path": f"{name}.bedgraph", "pair": other} for name, other in pairs}
    forward, turned = case("stranded_tracks_not_swapped", tracks=tracks)
    assert turned["base_plus"][90:100].tolist() == [3] * 10
    np.testing.assert_array_equal(turned["base_minus"], forward["base_plus"][::-1])


@pytest.mark.parametrize(("missing", "mean"), [(None, 5), (0, 10 / 6)])
def test_bases_that_a_track_leaves_out_count_only_with_missing(case, missing, mean):
    tracks = {"coverage": {"path": "coverage.bedgraph", "missing": missing}}
    assert case("track_mean_uncovered", tracks=tracks)[0]["coverage"][1] == pytest.approx(mean)


def test_an_empty_cell_of_a_bedgraph_is_nan(case):
    values = case("bedgraph_empty_value")[0]["base_cov"]
    assert np.isnan(values[:250]).all() and (values[250:500] == -2.5).all()


def test_packed_rows_keep_their_tracks(case):
    rows = case("pack_drops_soft_mask")
    values = np.concatenate([row["soft_mask"] for row in rows])
    assert values.tolist() == [0] * 100 + [1] * 100 + [0] * 101
    assert rows.collate(rows[:])["soft_mask"].shape == (5, 64)


def test_a_bedgraph_has_no_values_of_flanks(case):
    rows = case("write_bedgraph_flank_strands", "bg_flank")
    seqmill.write_bedgraph("o.bg", rows, [np.full(140, n) for n in (1, 2, 3)], per="base")
    assert Path("o.bg").read_text() == "chr1\t0\t100\t1\nchr1\t100\t200\t2\nchr1\t200\t300\t3\n"


def test_a_bedgraph_of_both_strands_needs_a_choice(case):
    rows = case("write_bedgraph_flank_strands", "bg_strands")
    values = [np.full(300, 1), np.full(300, 5)]
    with pytest.raises(SeqmillError, match='strand="-"'):
        seqmill.write_bedgraph("o.bg", rows, values, per="base")
    for strand, value in (("+", 1), ("-", 5), ("both", 3)):
        seqmill.write_bedgraph("o.bg", rows, values, per="base", strand=strand)
        assert Path("o.bg").read_text() == f"chr1\t0\t300\t{value}\n"


def test_a_padded_indel_has_the_labels_of_the_bare_one(case):
    _, _, _, padded, _, bare = case("padded_indel")
    assert padded["base_labels"].tolist() == bare["base_labels"].tolist()
    assert np.flatnonzero(bare["base_labels"] == 1).tolist() == [23]


@pytest.mark.parametrize(("output", "count"), [("both", 22), ("shuffled", 11)])
def test_variant_pairs_are_right_in_any_order(case, output, count):
    rows = case("variant_pairs_broken", output)
    assert sorted(rows.variant_pairs().ravel()) == list(range(2 * count))
    for ref, alt in ((rows[one], rows[other]) for one, other in rows.variant_pairs()):
        assert ref["id"].replace(":ref", ":alt") == alt["id"] != ref["id"]
        assert np.flatnonzero(ref["input_ids"] != alt["input_ids"]).tolist() == [
            ref["variant_token"]
        ]


def test_ref_may_settle_an_ambiguous_letter(case):
    assert [row["sequence"] for row in case("iupac_ref")[:2]] == ["GGATTCACGG", "GGATTCGGTA"]


def test_info_is_split_by_allele_whatever_the_order_of_its_header(case):
    assert [row["label"] for row in case("vcf_info_order", "vcf_reordered_label")[::2]] == [
        0.1,
        0.9,
    ]


def test_an_exact_name_of_info_wins(case, tmp_path):
    case("vcf_af_case")
    row = rows_of(tmp_path / "results")[0]
    assert (row["label"], row["metadata"]["AF"], row["metadata"]["af"]) == (0.25, "0.25", "0.75")
