"""Spliced records, and the codon tokenizer."""

import itertools

import numpy as np
import pyarrow.parquet as pq
import pytest
import tokenizers

import seqmill
from gene_dialects import annotation, ensembl_gtf, random_genes
from genome_files import feature, genome_results, genome_rows, tabbed, written
from helpers import fasta, rows_of
from seqmill import SeqmillError
from seqmill.api import show
from shared_data import REPOSITORY
from step_calls import Steps, run_steps

CODON = {"type": "codon"}


def codons_of(results, row):
    tokenizer = tokenizers.Tokenizer.from_file(str(results / "tokenizers/t/tokenizer.json"))
    assert tokenizer.encode(row["sequence"]).ids == row["input_ids"].tolist()
    return [tokenizer.id_to_token(token) for token in row["input_ids"][row["offsets"][:, 1] > 0]]


@pytest.mark.parametrize(
    ("tokenizer", "keys"),
    [
        (CODON, {}),
        ({"type": "bpe", "vocab_size": 60}, {"window": 40, "flank": 7, "strands": "both"}),
        ({"type": "kmer", "k": 3}, {"window": 40, "short_windows": "pad"}),
    ],
)
def test_labels_tracks_and_bedgraphs_follow_the_bases(tmp_path, tokenizer, keys):
    genome, isoforms = random_genes(0)
    by_name = {isoform.transcript.name: isoform for isoform in isoforms}
    places = tabbed(*((chrom, at, at + 1, at) for chrom in genome for at in range(1600)))
    keys = keys | {
        "annotation": written(tmp_path, "g.gtf", tabbed(*annotation(ensembl_gtf, isoforms)))
    }
    keys |= {"regions": "transcripts", "spliced": "exons", "labels": {"features": ["CDS"]}}
    output = {"max_length": 12, "export": ["parquet"], "drop_empty": False}
    keys["tracks"] = {"place": written(tmp_path, "t.bg", places)}
    results = genome_results(tmp_path, genome, tokenizer, output, **keys)
    rows, labelled = rows_of(results), set()
    for row in rows:
        isoform = by_name[row["metadata"]["transcript"]]
        positions = np.concatenate([np.arange(*block) for block in row["blocks"]])
        assert (positions[0], positions[-1] + 1) == (row["start"], row["end"])
        positions, core = positions[:: 1 if row["strand"] == "+" else -1], row["base_labels"] >= 0
        assert (row["base_place"] == positions)[core].all()
        assert (row["base_labels"] == np.isin(positions, isoform.coding))[core].all()
        labelled |= {(isoform.transcript.name, at) for at in positions[core]}
    assert labelled == {(name, at) for name, own in by_name.items() for at in own.exonic}

    seqmill.write_bedgraph(
        tmp_path / "o.bg", rows, [row["base_place"] for row in rows], "base", "both"
    )
    exonic = sorted({(i.transcript.chrom, at) for i in isoforms for at in i.exonic})
    assert (tmp_path / "o.bg").read_text() == tabbed(*((c, at, at + 1, at) for c, at in exonic))
    stored = pq.read_table(results / "outputs/o/parquet/train-00000.parquet")["blocks"]
    assert stored.to_pylist() == [row["blocks"].tolist() for row in rows]
    assert "blocks: " in show.format_row(seqmill.open_output(results / "outputs/o"), 0, 9, 99)


@pytest.mark.parametrize("strand", "+-")
def test_a_cds_starts_at_its_first_whole_codon(tmp_path, strand):
    letters = "CCATGA" + "GTAAAG" + "AATAA" if strand == "+" else "TTATT" + "CTTTAC" + "TCATGG"
    spans = [(0, 6), (12, 17)] if strand == "+" else [(11, 17), (0, 5)]
    lines = [list(feature("CDS", *span, "Parent=t", strand)) for span in spans]
    lines[0][7] = lines[1][7] = 2
    keys = {"annotation": written(tmp_path, "g.gff", tabbed(*lines)), "regions": "transcripts"}
    (row,) = genome_rows(tmp_path, {"chr1": letters}, spliced="CDS", **keys)
    assert row["sequence"] == "ATGAAATAA"


def test_each_cds_of_the_example_has_no_inner_stop(tmp_path):
    example = REPOSITORY / "config/example"
    dataset = {"format": "fasta", "alphabet": "dna", "path": str(example / "genome.fa.gz")}
    dataset |= {"annotation": str(example / "genes.gff3.gz"), "regions": "transcripts"}
    results = run_steps(tmp_path, dataset | {"spliced": "CDS"}, CODON)
    proteins = [codons_of(results, row) for row in rows_of(results)]
    assert len(proteins) > 10
    for codons in proteins:
        assert codons[0] == "ATG" and {"TAA", "TAG", "TGA"}.isdisjoint(codons[:-1])


def test_an_unknown_base_does_not_move_the_frame(tmp_path):
    every = list(map("".join, itertools.product("ACGT", repeat=3)))
    results = genome_results(tmp_path, {"a": "ATGANGtaaC", "b": "".join(every)}, CODON)
    first, second = (codons_of(results, row) for row in rows_of(results))
    assert first == ["ATG", "[UNK]", "TAA", "[UNK]"] and second == every


def test_a_window_that_would_move_the_frame_is_refused(tmp_path):
    keys = {
        "annotation": written(tmp_path, "g.gff", ""),
        "regions": "transcripts",
        "spliced": "CDS",
    }
    with pytest.raises(SeqmillError, match="`window` is 100, which moves the frame"):
        Steps(tmp_path, fasta(tmp_path, {"a": "ATG"}, window=100, **keys), CODON)
