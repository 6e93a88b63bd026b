"""GFF3 and GTF as they are written, and the splice sites and features that they give."""

import gzip

import h5py
import numpy as np
import pytest

from genome_files import chr16, feature, genome_rows, tabbed, written
from helpers import LETTERS, rows_of, stats_of, unpacked
from seqmill import SeqmillError
from seqmill.base.errors import SeqmillWarning
from shared_data import shared_file
from step_calls import run_steps

#                    exon  intron    exon  intron    exon
GENOME = {"chr1": "TT" "CCCC" "GTAAAG" "CCC" "GTTTAG" "CCCCC" "TTTT"}  # fmt: skip
EXONS = [(2, 6), (12, 15), (21, 26)]
SITES = "000200000010200000010000"
TRANSCRIPTS = {"regions": "transcripts", "labels": "splice_sites"}


def parts(kind, attributes, spans=EXONS):
    return [feature(kind, *span, attributes) for span in spans]


def digits(row):
    return "".join(map(str, row["base_labels"]))


def rows_with(folder, text, genome=GENOME, **keys):
    annotation = written(folder, "genes.gff", text)
    return genome_rows(folder, genome, annotation=annotation, **(TRANSCRIPTS | keys))


GENE = feature("gene", 2, 26, "ID=g;gene_biotype=protein_coding")
MRNA = feature("mRNA", 2, 26, "ID=t;Parent=g")
CLEAN = tabbed(GENE, MRNA, *parts("exon", "Parent=t"))
IN_GTF = 'gene_id "g"; transcript_id "t";'
DIALECTS = {
    "GFF3": CLEAN,
    "children first": tabbed(*parts("exon", "Parent=t")[::-1], MRNA, GENE),
    "no gene line": tabbed(MRNA, *parts("exon", "Parent=t")),
    "escapes": CLEAN.replace("Parent=t", "Parent=%74"),
    "a FASTA tail": f"{CLEAN}###\n##FASTA\n>chr1\nACGT\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "CRLF, a mark and empty lines": "\ufeff#c\r\n\r\n" + CLEAN.replace("\n", "\r\n\r\n"),
    "spaces for tabs": CLEAN.replace("\t", "  "),
    "upper case": CLEAN.replace("exon", "EXON").replace("Parent", "PARENT"),
    "CDS beside exons": CLEAN + tabbed(*parts("CDS", "ID=c;Parent=t", [(4, 6), (12, 14)])),
    "CDS and UTR alone": tabbed(
        GENE,
        MRNA,
        feature("five_prime_UTR", 2, 4, "Parent=t"),
        *parts("CDS", "ID=c;Parent=t", [(4, 6), (12, 15), (21, 23)]),
        feature("three_prime_UTR", 23, 26, "Parent=t"),
    ),
    "GTF": tabbed(*parts("exon", IN_GTF)),
    "GTF with all lines": tabbed(
        feature("gene", 2, 26, 'gene_id "g"; transcript_id "";'),
        feature("transcript", 2, 26, IN_GTF),
        *parts("exon", f'{IN_GTF} note "a=b; c"'),
    ),
    "GTF whose CDS lacks the stop codon": tabbed(
        *parts("CDS", IN_GTF, [(2, 6), (12, 15), (21, 23)]), feature("stop_codon", 23, 26, IN_GTF)
    ),
    "JGI": tabbed(
        *parts("exon", 'name "g"; transcriptId t'), feature("CDS", 4, 6, 'name "g"; proteinId 7')
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_transcript(tmp_path, dialect):
    (row,) = rows_with(tmp_path, DIALECTS[dialect])
    assert (row["id"], row["start"], row["end"], digits(row)) == ("t", 2, 26, SITES)
    assert row["metadata"] == {"transcript": "t", "gene": "g"}


def test_an_exon_may_have_several_parents(tmp_path):
    shared = parts("exon", "Parent=t,u", EXONS[::2])
    other = feature("mRNA", 2, 26, "ID=u;Parent=g")
    text = tabbed(GENE, MRNA, other, *shared, feature("exon", *EXONS[1], "Parent=t"))
    rows = rows_with(tmp_path, text)
    assert {r["id"]: digits(r) for r in rows} == {"t": SITES, "u": "0002" + "0" * 15 + "10000"}


def test_an_id_on_two_chromosomes_is_two_transcripts(tmp_path):
    text = DIALECTS["GTF"] + DIALECTS["GTF"].replace("chr1", "chrY")
    rows = rows_with(tmp_path, text, GENOME | {"chrY": GENOME["chr1"]})
    assert [(row["chrom"], digits(row)) for row in rows] == [("chr1", SITES), ("chrY", SITES)]


def test_features_label_in_the_order_given_and_missing_lines_follow_from_exons(tmp_path):
    text = DIALECTS["GTF"] + tabbed(feature("CDS", 4, 6, IN_GTF))
    keys = {"regions": None, "labels": {"features": ["cds", "exon", "gene"]}}
    (row,) = rows_with(tmp_path, text, **keys)
    assert digits(row) == "00" "2211" "333333" "222" "333333" "22222" "0000"  # fmt: skip
    stats = stats_of(tmp_path / "results")
    assert stats["total"]["bases_per_class"] == {"none": 6, "cds": 2, "exon": 10, "gene": 12}
    assert "sites" not in stats["total"]


def test_a_feature_across_a_circular_origin_labels_both_ends(tmp_path):
    text = tabbed(feature("region", 0, 30, "Is_circular=true"), feature("CDS", 27, 32, "ID=c"))
    (row,) = rows_with(tmp_path, text, regions=None, labels={"features": ["CDS"]})
    assert digits(row) == "11" + "0" * 25 + "111"


OTHER_GENE = tabbed(
    feature("gene", 0, 9, "ID=h;gene_biotype=lncRNA"),
    feature("lnc_RNA", 0, 9, "ID=v;Parent=h;tag=basic,MANE%20Select"),
    feature("exon", 0, 9, "Parent=v"),
)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"gene_biotype": "protein_coding"}, ["t"]),
        ({"gene_biotype": ["lncRNA", "protein_coding"]}, ["t", "v"]),
        ({"gene_biotype": "lncRNA", "tag": "MANE Select"}, ["v"]),
    ],
)
def test_where_looks_at_a_transcript_and_its_gene(tmp_path, where, kept):
    assert [row["id"] for row in rows_with(tmp_path, CLEAN + OTHER_GENE, where=where)] == kept
    reading = stats_of(tmp_path / "results")["reading"]
    assert reading.get("transcripts_left_out_by_where", 0) == 2 - len(kept)


def test_where_also_holds_for_features(tmp_path):
    keys = {"where": {"gene_biotype": "lncRNA"}, "labels": {"features": ["exon", "gene"]}}
    (row,) = rows_with(tmp_path, CLEAN + OTHER_GENE, regions=None, **keys)
    assert digits(row) == "1" * 9 + "0" * 21


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (CLEAN, {"where": {"gene_type": "x"}}, "attribute `gene_type`. They have: .*gene_biotype"),
        (CLEAN, {"where": {"gene_biotype": "x"}}, "never 'x'. It is 'protein_coding'"),
        (CLEAN.replace("chr1", "1"), {}, "It has '1', and the FASTA has 'chr1'.*`aliases`"),
        (CLEAN + tabbed(feature("exon", 28, 31, "Parent=t")), {}, "line 6: .*different assemblies"),
        (CLEAN.replace("\t13\t", "\tx\t"), {}, "line 4: the start must be a whole number"),
        (CLEAN.replace("\t13\t", "\t0\t"), {}, "line 4: the start must be a whole number from 1"),
        (CLEAN.replace("\t13\t", "\t16\t"), {}, "line 4: the end lies before the start"),
        (CLEAN.replace("+", "1"), {}, "line 1: the strand must be"),
        ("chr1\t2\t26\n", {}, "line 1: GFF or GTF has at least 8 columns"),
        (CLEAN.encode("utf-16"), {}, "UTF-16"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "genes.gff"),
        ("##gff-version 3\n", {}, "there are no transcripts"),
        (CLEAN, {"labels": {"features": ["CDS"]}}, "there is no feature 'CDS'. It has: gene, tr"),
    ],
    ids=range(13),
)
def test_bad_annotations_are_refused(tmp_path, text, keys, message):
    with pytest.raises(SeqmillError, match=message):
        rows_with(tmp_path, text, **keys)


@pytest.mark.parametrize("in_a_file", [False, True])
def test_aliases_map_names_to_the_fastas(tmp_path, in_a_file):
    aliases = {"file": written(tmp_path, "a.txt", "# from to\nNC_1.2\tchr1\nMT chrM\n")}
    text = CLEAN.replace("chr1", "NC_1.2")
    (row,) = rows_with(tmp_path, text, aliases=aliases if in_a_file else {"NC_1.2": "chr1"})
    assert (row["chrom"], digits(row)) == ("chr1", SITES)


def test_features_on_other_chromosomes_are_counted_and_shown(tmp_path):
    with pytest.warns(SeqmillWarning, match="3 features are left out.*'MT'"):
        rows_with(tmp_path, CLEAN + OTHER_GENE.replace("chr1", "MT"))
    assert stats_of(tmp_path / "results")["reading"]["features_on_other_chromosomes"] == 3


@pytest.mark.parametrize("way_out", [{"aliases": {"MT": ""}}, {"exclude": ["chrM"]}])
@pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")
def test_names_that_partly_match_need_a_word_from_the_user(tmp_path, way_out):
    text, genome = CLEAN + OTHER_GENE.replace("chr1", "MT"), GENOME | {"chrM": "ACGT"}
    with pytest.raises(SeqmillError, match=r"'MT'.*'chrM'.*`aliases`"):
        rows_with(tmp_path, text, genome)
    assert [digits(row) for row in rows_with(tmp_path, text, genome, **way_out)] == [SITES]


def real_rows(folder, suffix, **keys):
    annotation = str(shared_file(f"dna/chr16_slice.{suffix}"))
    dataset, _ = chr16(annotation=annotation, **(TRANSCRIPTS | keys))
    return rows_of(run_steps(folder, dataset, LETTERS))


def test_labels_and_bases_equal_openspliceais(tmp_path):
    rows = real_rows(tmp_path, "gff3", regions="longest_transcripts", window=5000, flank=5000)
    with h5py.File(unpacked("dna/onehot_windows.h5.gz", tmp_path)) as file:
        xs, ys = file["X0"][:], file["Y0"][0]
    assert len(rows) == len(xs) == 75
    for row, x, y in zip(rows, xs, ys, strict=True):
        labels = np.where(y.any(axis=1), y.argmax(axis=1), -100)
        length = len(row["sequence"])
        assert (
            row["base_labels"].tolist()
            == np.pad(labels, 5000, constant_values=-100)[:length].tolist()
        )
        inside = x.any(axis=1)
        assert inside[5000 : length - 5000].all() and not inside[length:].any()
        theirs = np.array(list("ACGT"))[x.argmax(axis=1)]
        assert (np.array(list(row["sequence"])) == theirs[:length])[inside[:length]].all()
    assert ys[..., 1:].sum() == 306


def test_the_gtf_gives_the_sites_of_the_gff3(tmp_path):
    def sites(row):
        found = np.flatnonzero(row["base_labels"] > 0)
        at = row["start"] + found if row["strand"] == "+" else row["end"] - 1 - found
        return dict(zip(at.tolist(), row["base_labels"][found].tolist(), strict=True))

    in_gff3 = {row["metadata"]["gene"]: sites(row) for row in real_rows(tmp_path / "a", "gff3")}
    in_gtf = {row["id"]: sites(row) for row in real_rows(tmp_path / "b", "gtf")}
    assert len(in_gff3) == 15
    assert {name: in_gtf[name] for name in in_gff3} == in_gff3
