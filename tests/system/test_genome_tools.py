"""Regions, labels, transcripts and alleles, against bedtools, gffread and bcftools."""

import random
import shutil

import numpy as np
import pytest

from genome_files import chr16, tabbed, written
from helpers import LETTERS, rows_of, run
from shared_data import shared_file
from step_calls import run_steps

pytestmark = pytest.mark.system


@pytest.fixture
def letters(tmp_path):
    """The slice's letters. The tools get a copy, since they write an index beside it."""
    dataset, letters = chr16()
    shutil.copy(dataset["path"], tmp_path / "genome.fa")
    return letters


def our_rows(folder, **keys):
    return rows_of(run_steps(folder, chr16(**keys)[0], LETTERS))


def random_bed(folder, name, length, count):
    draws = random.Random(name)
    starts = [0, length - 500, *(draws.randrange(length - 500) for _ in range(count))]
    lines = (
        ("chr16", at, at + (draws.randint(1, 500) if number > 1 else 500), "n", 0, strand)
        for number, at in enumerate(starts)
        for strand in draws.choice("+-")
    )
    return written(folder, name, tabbed(*lines))


def sequences(path):
    entries = (entry.splitlines() for entry in path.read_text().split(">")[1:])
    return [(lines[0].split()[0], "".join(lines[1:]).upper()) for lines in entries]


def columns(folder, *command):
    return [line.split("\t") for line in run(folder, *command).stdout.splitlines()]


def test_regions_equal_bedtools_getfasta(tmp_path, letters):
    bed = random_bed(tmp_path, "r.bed", len(letters), 300)
    run(tmp_path, "bedtools", "getfasta", "-s", "-fi", "genome.fa", "-bed", bed, "-fo", "out.fa")
    ours = [row["sequence"] for row in our_rows(tmp_path, regions={"bed": bed})]
    assert ours == [sequence for _, sequence in sequences(tmp_path / "out.fa")]


@pytest.mark.parametrize("stranded", [False, True])
def test_bed_labels_equal_bedtools_coverage(tmp_path, letters, stranded):
    regions, peaks = (random_bed(tmp_path, name, len(letters), 300) for name in ("r.bed", "p.bed"))
    coverage = ["bedtools", "coverage", "-a", regions, "-b", peaks, *["-s"] * stranded]
    keys = {"regions": {"bed": regions}, "labels": {"bed": {"peak": peaks}, "stranded": stranded}}

    rows = our_rows(tmp_path / "bases", **keys)
    ours = [row["base_labels"][:: 1 if row["strand"] == "+" else -1] for row in rows]
    theirs = [int(line[-1]) > 0 for line in columns(tmp_path, *coverage, "-d")]
    assert np.concatenate(ours).tolist() == theirs and 0.1 < np.mean(theirs) < 0.9

    keys["labels"]["per"] = "record"
    halves = [[2 * int(line[-3]) >= int(line[-2])] for line in columns(tmp_path, *coverage)]
    held = columns(tmp_path, "bedtools", "intersect", *coverage[2:], "-F", "0.5", "-c")
    either = [[half or int(line[-1]) > 0] for (half,), line in zip(halves, held, strict=True)]
    for least, theirs in ((None, either), (0.5, halves)):
        keys["labels"]["min_overlap"] = least
        assert [row["label"].tolist() for row in our_rows(tmp_path / "records", **keys)] == theirs


@pytest.mark.parametrize("suffix", ["gff3", "gtf"])
def test_transcripts_equal_gffreads(tmp_path, letters, suffix):
    annotation = str(shared_file(f"dna/chr16_slice.{suffix}"))
    run(tmp_path, "gffread", "-g", "genome.fa", "-w", "spliced.fa", annotation)
    run(tmp_path, "gffread", "--bed", "-o", "spans.bed", annotation)
    rows = our_rows(tmp_path, annotation=annotation, regions="transcripts", labels="splice_sites")

    def spliced(row):
        starts, ends = (np.flatnonzero(row["base_labels"] == label) for label in (1, 2))
        exons = zip([0, *starts], [*(ends + 1), None], strict=True)
        return "".join(row["sequence"][start:end] for start, end in exons)

    assert {row["id"]: spliced(row) for row in rows} == dict(sequences(tmp_path / "spliced.fa"))
    spans = (line.split("\t") for line in (tmp_path / "spans.bed").read_text().splitlines())
    assert {row["id"]: (row["start"], row["end"], row["strand"]) for row in rows} == {
        name: (int(start), int(end), strand) for _, start, end, name, _, strand, *_ in spans
    }


@pytest.mark.parametrize(
    ("suffix", "spliced", "option"),
    [("gff3", "exons", "-w"), ("gtf", "exons", "-w"), ("gtf", "CDS", "-x")],
)
def test_spliced_records_equal_gffreads(tmp_path, letters, suffix, spliced, option):
    annotation = str(shared_file(f"dna/chr16_slice.{suffix}"))
    run(tmp_path, "gffread", "-g", "genome.fa", option, "spliced.fa", annotation)
    rows = our_rows(tmp_path, annotation=annotation, regions="transcripts", spliced=spliced)
    theirs = dict(sequences(tmp_path / "spliced.fa"))
    assert {row["id"]: row["sequence"] for row in rows} == theirs and len(theirs) > 10


@pytest.mark.parametrize(("window", "stride"), [(None, None), (300, 300), (300, 128)])
def test_sets_equal_bedtools(tmp_path, letters, window, stride):
    one, other, avoid = (random_bed(tmp_path, f"{name}.bed", len(letters), 80) for name in "abc")
    annotation = shared_file("dna/chr16_slice.gtf")
    written(tmp_path, "sizes", f"chr16\t{len(letters)}\n")
    pipeline = f"""{{ bedtools slop -i a.bed -g sizes -s -l 400 -r 30; cat b.bed
        awk '$3 == "exon"' {annotation} | bedtools slop -g sizes -b 64 |
        awk -vOFS='\\t' '{{print $1, $4 - 1, $5}}'
    }} | cut -f1-3 | bedtools sort | bedtools merge |
    bedtools subtract -a - -b <(bedtools slop -i c.bed -g sizes -b 10)"""
    if window:
        pipeline += (
            f" | bedtools makewindows -b - -w {window} -s {stride} | awk '$3 - $2 == {window}'"
        )
    theirs = [(int(a), int(b)) for _, a, b in columns(tmp_path, "bash", "-c", pipeline)]

    regions = [{"bed": one, "pad": [400, 30]}, {"bed": other}, {"features": ["exon"], "pad": 64}]
    keys = {"window": window, "stride": stride, "short_windows": "drop"} if window else {}
    keys |= {"annotation": str(annotation), "avoid": {"bed": avoid, "pad": 10}}
    rows = our_rows(tmp_path, regions=regions, **keys)
    assert [(row["start"], row["end"]) for row in rows] == theirs and len(theirs) > 100


def test_alt_sequences_equal_bcftools_consensus(tmp_path, letters):
    draws, window, variants = random.Random(0), 101, []
    for at in range(500, len(letters) - 500, 700):
        ref = letters[at : at + draws.choice([1, 1, 3, 20, 80])].upper()
        inserted = "".join(draws.choices("ACGT", k=draws.choice([0, 1, 5, 80])))
        alt = draws.choice([ref[0], "ACGTA"["ACGT".index(ref[0]) + 1]]) + inserted
        variants += [("chr16", at + 1, ".", ref, alt, ".", ".", ".")] * (alt != ref)
    head = (
        "##fileformat=VCFv4.2\n##contig=<ID=chr16>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    )
    written(tmp_path, "in.vcf", head + tabbed(*variants))
    run(tmp_path, "bcftools", "view", "-Oz", "-o", "in.vcf.gz", "in.vcf")
    run(tmp_path, "bcftools", "index", "in.vcf.gz")
    run(tmp_path, "bcftools", "consensus", "-f", "genome.fa", "-o", "alt.fa", "in.vcf.gz")
    ((_, changed),) = sequences(tmp_path / "alt.fa")

    rows = our_rows(tmp_path, variants=str(tmp_path / "in.vcf.gz"), window=window)
    shift = 0
    for (_, position, _, ref, alt, *_), row in zip(variants, rows[1::2], strict=True):
        start = position - 1 + shift - window // 2
        assert row["sequence"] == changed[start : start + window]
        shift += len(alt) - len(ref)
    assert len(variants) > 250
