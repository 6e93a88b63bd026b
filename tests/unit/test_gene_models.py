"""One set of genes gives the same models in every dialect, and odd genes give no false ones."""

import random
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest

from gene_dialects import DIALECTS, annotation, blocks, random_genes
from genome_files import feature, genome_rows, reverse_complement, tabbed, written
from seqmill.genome.models.gene_models import DERIVED, GeneModels


def shuffled(folder, dialect, isoforms, seed):
    lines = annotation(dialect, isoforms)
    random.Random(seed).shuffle(lines)
    return written(folder, "genes", tabbed(*lines))


def true_features(isoforms):
    """Each kind's features, as chromosome, strand, start and end."""
    found, genes = defaultdict(list), defaultdict(list)
    for isoform in isoforms:
        own, (five, three) = isoform.transcript, isoform.utrs()
        spans = {
            "transcript": [own.span],
            "exon": own.exons,
            "intron": [(a[1], b[0]) for a, b in pairwise(own.exons)],
            "CDS": blocks(isoform.coding),
            "five_prime_UTR": blocks(five),
            "three_prime_UTR": blocks(three),
            "tss": blocks(isoform.exonic[:1]),
        }
        for kind, of_kind in spans.items():
            found[kind] += [(own.chrom, own.strand, *span[:2]) for span in of_kind]
        genes[own.chrom, own.strand, own.gene] += own.span
    found["gene"] = [(*key[:2], min(edges), max(edges)) for key, edges in genes.items()]
    return {kind: sorted(features) for kind, features in found.items()}


def features_of(models, kind):
    table = models.features(kind)[["code", "strand", "start", "end"]].to_numpy().tolist()
    return sorted((models.file.names[code], ".+-"[strand], *span) for code, strand, *span in table)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_models(tmp_path, dialect, seed):
    _, isoforms = random_genes(seed)
    models = GeneModels(shuffled(tmp_path, dialect, isoforms, seed), {}, None)
    assert {kind: features_of(models, kind) for kind in DERIVED} == true_features(isoforms)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_labels_and_records(tmp_path, dialect):
    genome, isoforms = random_genes(seed := DIALECTS.index(dialect) + 10)
    path, truth = shuffled(tmp_path, dialect, isoforms, seed), true_features(isoforms)
    labels = {"features": list(DERIVED), "multi": True, "stranded": True}
    for row in genome_rows(tmp_path, genome, annotation=path, labels=labels, strands="both"):
        expected = np.zeros((len(row["sequence"]), len(DERIVED)))
        for column, kind in enumerate(DERIVED):
            for chrom, strand, start, end in truth[kind]:
                expected[start:end, column] += (chrom, strand) == (row["chrom"], row["strand"])
        assert (row["base_labels"] == (expected > 0)[:: 1 if row["strand"] == "+" else -1]).all()

    def coding(isoform):
        letters = "".join(genome[isoform.transcript.chrom][at] for at in sorted(isoform.coding))
        return letters if isoform.transcript.strand == "+" else reverse_complement(letters)

    rows = genome_rows(tmp_path, genome, annotation=path, regions="transcripts", spliced="CDS")
    assert sorted(row["sequence"] for row in rows) == sorted(filter(None, map(coding, isoforms)))


def gtf(name, gene, *exons, more="", strand="+"):
    attributes = f'gene_id "{gene}"; transcript_id "{name}"; {more}'
    return [feature("exon", *exon, attributes.format(n), strand) for n, exon in enumerate(exons, 1)]


def parts(kind, attributes, *spans, strand="+"):
    return [feature(kind, *span, attributes, strand) for span in spans]


NUMBERED = 'exon_number "{}";'
# The lines, and the exons of each transcript that they mean.
ODD_GENES = {
    "exons of a gene": (
        [*parts("pseudogene", "ID=g", (0, 90)), *parts("exon", "Parent=g", (0, 20), (70, 90))],
        [[(0, 20), (70, 90)]],
    ),
    "an empty parent": (parts("CDS", "Parent=", (0, 21), (60, 90)), [[(0, 21)], [(60, 90)]]),
    "an empty transcript_id": (
        [feature("CDS", at, at + 30, f'gene_id "g{at}"; transcript_id "";') for at in (0, 60)],
        [[(0, 30)], [(60, 90)]],
    ),
    "one transcript_id in two genes": (
        gtf("unknown_transcript_1", "a", (0, 20)) + gtf("unknown_transcript_1", "b", (70, 90)),
        [[(0, 20)], [(70, 90)]],
    ),
    "two copies with numbered exons": (
        gtf("t", "g", (0, 10), (20, 30), more=NUMBERED)
        + gtf("t", "g", (60, 70), (80, 90), more=NUMBERED),
        [[(0, 10), (20, 30)], [(60, 70), (80, 90)]],
    ),
    "two copies on two strands": (
        gtf("t", "g", (0, 10), (20, 30)) + gtf("t", "g", (60, 70), (80, 90), strand="-"),
        [[(0, 10), (20, 30)], [(60, 70), (80, 90)]],
    ),
    "one protein of two genes": (
        [
            line
            for at in (0, 60)
            for line in (
                feature("gene", at, at + 30, f"ID=g{at}"),
                feature("CDS", at, at + 30, f"ID=cds-WP_1;Parent=g{at}"),
            )
        ],
        [[(0, 30)], [(60, 90)]],
    ),
    "exons in one gene and only a CDS in the next": (
        [
            *parts("exon", "Parent=a", (0, 10), (20, 30)),
            *parts("CDS", "Parent=b", (60, 69), (81, 90)),
        ],
        [[(0, 10), (20, 30)], [(60, 69), (81, 90)]],
    ),
    "a CDS in one line across its intron": (
        [*parts("exon", "Parent=t", (0, 20), (70, 90)), *parts("CDS", "Parent=t", (5, 80))],
        [[(0, 20), (70, 90)]],
    ),
    "a tRNA with no children": (parts("tRNA", "ID=t", (5, 77)), [[(5, 77)]]),
    "an mRNA with no children": (parts("mRNA", "ID=t", (5, 77)), []),
    "trans-splicing on one strand": (
        parts("exon", "Parent=t;exception=trans-splicing", (0, 20), (70, 90)),
        [[(0, 20)], [(70, 90)]],
    ),
}


@pytest.mark.parametrize("name", ODD_GENES)
def test_odd_genes_give_their_true_transcripts(tmp_path, name):
    lines, expected = ODD_GENES[name]
    table = GeneModels(written(tmp_path, "genes", tabbed(*lines)), {}, None).blocks
    found = table[~table["is_cds"]].groupby("transcript")
    assert sorted(list(zip(own["start"], own["end"], strict=True)) for _, own in found) == expected


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        (gtf("a", "a", (0, 30)) + gtf("b", "b", (0, 30), (40, 50)) + gtf("c", "c", (60, 90)), "bc"),
        (gtf("a", "g", (0, 30)) + gtf("b", "g", (0, 40)) + gtf("c", "g", (60, 90)), "bc"),
        (gtf("a", "a", (0, 30)) + gtf("b", "b", (0, 40), strand="-"), "ab"),
    ],
    ids=["genes with no names", "one name at two loci", "two strands"],
)
def test_each_locus_has_one_longest_transcript(tmp_path, lines, kept):
    path = written(tmp_path, "genes", tabbed(*lines))
    rows = genome_rows(tmp_path, {"chr1": "A" * 90}, annotation=path, regions="longest_transcripts")
    assert "".join(row["id"] for row in rows) == kept


def test_no_line_of_a_transcript_escapes_where(tmp_path):
    lines = []
    for at, biotype in ((0, "coding"), (50, "other")):
        lines += [feature("mRNA", at, at + 30, f"ID=t{at};biotype={biotype}")]
        lines += [feature("CDS", at, at + 30, f"ID=c{at};Parent=t{at}")]
        lines += [feature("signal_peptide", at, at + 9, f"Parent=c{at}")]
        lines += [feature("polyA_site", at + 29, at + 30, f"Parent=t{at}")]
    models = GeneModels(written(tmp_path, "genes", tabbed(*lines)), {}, {"biotype": ["coding"]})
    for kind in ("gene", "CDS", "mRNA", "signal_peptide", "polyA_site"):
        assert [end <= 30 for *_, end in features_of(models, kind)] == [True]
