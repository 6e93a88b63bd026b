"""A genome's rows in exports, batches, data frames, bedGraph, `show`, the report and reruns."""

import gzip
import json
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import seqmill
from genome_files import Transcript, genome_results, genome_rows, gff3, tabbed, written
from helpers import LETTERS, fasta, random_dna, rows_of, run, seqmill_run, source, spec_of
from seqmill import SeqmillError
from seqmill.api import show
from shared_data import shared_file
from step_calls import run_steps

BLOCKS = {"type": "kmer", "k": 3, "overlapping": False}


def with_everything(folder):
    beds = {"x": "chr1\t0\t5\n", "y": "chr1\t4\t9\n"}
    beds = {name: written(folder, f"{name}.bed", text) for name, text in beds.items()}
    tracks = {"depth": written(folder, "t.bg", "chr1\t0\t6\t0.5\n")}
    return {"labels": {"bed": beds, "multi": True}, "tracks": tracks, "soft_mask": True}


@pytest.fixture
def rows(tmp_path):
    keys = with_everything(tmp_path) | {"window": 9}
    results = genome_results(
        tmp_path, {"chr1 start=7": "ACGtacGGAACC"}, BLOCKS, {"export": ["parquet"]}, **keys
    )
    return seqmill.open_output(results / "outputs/o")


def test_multi_decides_each_class_by_its_own_majority(rows):
    assert rows.label_names == ["x", "y"]
    assert rows[0]["labels"].tolist() == [[-100, -100], [1, 0], [1, 1], [0, 1]]


def test_parquet_holds_every_key(rows, tmp_path):
    stored = pq.read_table(tmp_path / "results/outputs/o/parquet/train-00000.parquet").to_pylist()
    for row, own in zip(rows, stored, strict=True):
        np.testing.assert_equal(own | {"metadata": json.loads(own["metadata"])}, row)


def test_batches_pad_tracks_with_nan(rows):
    batch = rows.collate(rows[:])
    assert batch["labels"].shape == (2, 4, 2) and (batch["base_labels"][1, 3:] == -100).all()
    assert np.isnan(batch["depth"][1]).all() and batch["depth"][0, 1] == 0.5
    assert (batch["chrom"], batch["start"].tolist()) == (["chr1"] * 2, [0, 9])


def test_to_pandas_keeps_a_field_that_clashes(rows):
    frame = rows.to_pandas()
    assert frame[["start", "metadata.start"]].to_numpy().tolist() == [[0, "7"], [9, "7"]]
    assert "input_ids" not in frame


def test_show_has_the_place_the_classes_and_the_tracks(rows):
    lines = [line.split() for line in show.format_row(rows, 0, 10, 100).splitlines()]
    assert ["place:", "chr1:1-9", "(+)"] in lines
    assert ["label", "y", "-100", "0", "1", "1"] in lines
    assert ["mean", "depth", "nan", "0.5", "0.5", "nan"] in lines


def test_reading_rows_imports_only_numpy_and_h5py(rows, tmp_path):
    script = (
        "import sys, seqmill; rows = seqmill.open_output('results/outputs/o');"
        "seqmill.write_bedgraph('d.bg', rows, [row['base_depth'] for row in rows]);"
        "print({'pandas', 'pyarrow', 'numba', 'isal'} & set(sys.modules))"
    )
    assert run(tmp_path, sys.executable, "-c", script).stdout == "set()\n"
    assert (tmp_path / "d.bg").read_text() == "chr1\t0\t6\t0.5\n"


def test_flanks_are_not_trained_on(tmp_path):
    regions = {"bed": written(tmp_path, "r.bed", "chr1\t40\t46\n")}
    genome, tokenizer = {"chr1": "G" * 40 + "ACACAC" + "G" * 40}, {"type": "bpe", "num_merges": 1}
    results = genome_results(tmp_path, genome, tokenizer, regions=regions, flank=40)
    assert spec_of(results)["model"]["merges"] == [["A", "C"]]


def test_conll_has_a_genomes_labels(tmp_path):
    labels = {"bed": {"x": written(tmp_path, "x.bed", "chr1\t2\t5\n")}}
    genome_results(tmp_path, {"chr1": "ACGTAC"}, BLOCKS, {"export": ["conll"]}, labels=labels)
    assert (tmp_path / "results/outputs/o/conll/train.txt").read_text() == "ACG 0\nTAC 1\n\n"
    with pytest.raises(SeqmillError, match="takes one class per token"):
        keys = {"labels": labels | {"multi": True}}
        genome_results(tmp_path, {"chr1": "ACGTAC"}, BLOCKS, {"export": ["conll"]}, **keys)


def test_a_pretrained_tokenizer_keeps_labels_on_their_bases(tmp_path):
    packed = shared_file("tokenizers/gena_lm_32k.json.gz").read_bytes()
    tokenizer = {"type": "pretrained", "path": written(tmp_path, "t.json", gzip.decompress(packed))}
    labels = {"bed": {"x": written(tmp_path, "x.bed", "chr1\t100\t160\n")}}
    genome, output = {"chr1": random_dna(200)}, {"max_length": 20}
    keys = {"labels": labels, "flank": 30, "strands": "both"}
    rows = rows_of(genome_results(tmp_path, genome, tokenizer, output, **keys))
    seqmill.write_bedgraph(
        tmp_path / "o.bg", rows, [row["base_labels"] for row in rows], strand="-"
    )
    expected = tabbed(("chr1", 0, 100, 0), ("chr1", 100, 160, 1), ("chr1", 160, 200, 0))
    assert (tmp_path / "o.bg").read_text() == expected


def test_bedgraph_spreads_tokens_and_averages_overlaps(tmp_path):
    rows = rows_of(genome_results(tmp_path, {"c": "ACGTAC"}, BLOCKS, strands="both"))
    padded = np.array([[9, 1, -100, 9], [9, 4, 2, 9]], np.float32)
    seqmill.write_bedgraph(tmp_path / "o.bg", rows, padded, per="token", strand="both")
    assert (tmp_path / "o.bg").read_text() == "c\t0\t3\t1.5\nc\t3\t6\t4\n"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "there are 1 rows, but values for 0"),
        ([[1, 2]], "has 4 tokens and 4 bases, and there are 2 values"),
        ([np.zeros((4, 3))], "Give each class its own file"),
    ],
)
def test_bedgraph_refuses_values_that_do_not_fit(tmp_path, values, message):
    with pytest.raises(SeqmillError, match=message):
        seqmill.write_bedgraph(tmp_path / "o.bg", genome_rows(tmp_path, {"c": "ACGT"}), values)
    assert not (tmp_path / "o.bg").exists()


def test_bedgraph_needs_rows_from_fasta(tmp_path):
    rows = rows_of(run_steps(tmp_path, source(tmp_path, "a.txt", "ACGT\n", "text", "dna"), LETTERS))
    with pytest.raises(SeqmillError, match="has no place in a genome"):
        seqmill.write_bedgraph(tmp_path / "o.bg", rows, [np.zeros(4)])


@pytest.mark.slow
def test_every_file_is_an_input_and_shifted_introns_stop_the_rerun(tmp_path):
    genes = gff3([Transcript("t", "g", "1", "+", [(0, 4), (10, 14)])])
    files = {"genes.gff3": genes, "names.txt": "1 chr1\n", "t.bg": "1\t0\t4\t1\n"}
    files |= {"r.bed": "1\t0\t14\n", "sheet.csv": "name,path,annotation\ncat,in.fa,genes.gff3\n"}
    for name, text in files.items():
        written(tmp_path, name, text)
    dataset = fasta(tmp_path, {"chr1": "CCCCGTAAAGCCCC"}, labels="splice_sites")
    dataset |= {"path": None, "samples": "sheet.csv", "aliases": {"file": "names.txt"}}
    dataset |= {"regions": {"bed": "r.bed"}, "tracks": {"depth": "t.bg"}}
    config = {"datasets": {"d": dataset}, "tokenizers": {"t": LETTERS}}
    config["outputs"] = {"o": {"dataset": "d", "tokenizer": "t"}}

    assert "1 of 1 intron read GT-AG (100.0%)" in seqmill_run(tmp_path, config).stdout
    manifest = json.loads((tmp_path / "results/manifest.json").read_text())
    assert set(manifest["inputs"]) == {*files, "in.fa"}
    page = (tmp_path / "results/report.html").read_text()
    assert "<td>donor</td><td>1</td><td>7.14%</td>" in page and 'class="serious"' not in page

    written(tmp_path, "genes.gff3", genes.replace("\t4\t", "\t3\t"))
    assert "only 0 of 1 intron read GT-AG" in seqmill_run(tmp_path, config, check=False).stdout
    dataset["min_gt_ag"] = 0
    seqmill_run(tmp_path, config)
    assert rows_of(tmp_path / "results")[0]["base_labels"].argmax() == 2
