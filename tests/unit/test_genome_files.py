"""BED files, tracks, variants and sample sheets, and the config's checks of them."""

import gzip

import numpy as np
import pytest

from genome_files import bigwig, chr16, feature, genome_results, genome_rows, tabbed, written
from helpers import LETTERS, fasta, random_dna, rows_of, stats_of, xlsx
from seqmill import SeqmillError, write_bedgraph
from seqmill.base.errors import SeqmillWarning
from shared_data import shared_file
from step_calls import Steps, run_steps

GENOME = {"chr1": "AACCGGTTACGTAAACCCGG"}
BED = "chr1\t2\t6\tup\t5\t+\nchr1\t12\t18\tdown\t7\t-\n"


def places(rows):
    return [(row["start"], row["end"], row["strand"], row["sequence"]) for row in rows]


def bed_rows(folder, text, name="in.bed", width=None, **keys):
    regions = {"bed": written(folder, name, text), "width": width}
    return genome_rows(folder, GENOME, regions=regions, **keys)


@pytest.mark.parametrize(
    "text",
    [
        BED,
        'browser position chr1:1-9\ntrack name="a b"\n#c\n\n' + BED,
        BED.replace("\t", " ").replace("\n", " \r\n"),
        "chrom\tchromStart\tchromEnd\tname\tscore\tstrand\n" + BED,
        BED.replace("chr1", '"chr1"').replace("12", "1.2e+01").rstrip(),
        gzip.compress(BED.encode()),
    ],
    ids=range(6),
)
def test_bed_lines_become_records(tmp_path, text):
    rows = bed_rows(tmp_path, text, label_column="name")
    assert places(rows) == [(2, 6, "+", "CCGG"), (12, 18, "-", "GGGTTT")]
    assert [(row["id"], row["label"]) for row in rows] == [("chr1:2-6", 1), ("chr1:12-18(-)", 0)]


def test_width_centres_on_the_summit_or_else_the_middle(tmp_path):
    peaks = [("chr1", 0, 9, ".", 3, ".", 1.5, -1, -1, summit) for summit in (1, -1)]
    rows = bed_rows(tmp_path, tabbed(*peaks), width=5, label_column="score", label_type="number")
    assert places(rows) == [(-1, 4, "+", "NAACC"), (2, 7, "+", "CCGGT")]
    assert [row["label"] for row in rows] == [3.0, 3.0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BED + "chr1\t20\t21\n", "line 3: this ends at 21, past the end.*different assemblies"),
        (BED + "chr1\t-1\t3\n", "line 3: the start must be a whole number from 0"),
        ("chr1,2,6\n", "line 1: BED has at least 3 columns"),
        (BED.replace("chr1", "1"), "share no chromosome name"),
        ("# no peaks\n", "in.bed has no intervals"),
        ("chr1\t0\t9\tn\t0\t+\t0\t9\t0\t2\t1,2,3,\t0,4,\n", "line 1: its blocks' count"),
    ],
    ids=range(6),
)
def test_bad_beds_are_refused(tmp_path, text, message):
    with pytest.raises(SeqmillError, match=message):
        bed_rows(tmp_path, text)


@pytest.mark.parametrize(("least", "labels"), [(None, [[0, 1], [1, 1]]), (0.6, [[0, 0], [1, 0]])])
def test_a_label_a_record_goes_by_overlap_without_flanks(tmp_path, least, labels):
    beds = {"z": "chr1\t9\t16\nchr1\t10\t16\n", "a": "chr1\t0\t5\nchr1\t10\t14\n"}
    beds = {name: written(tmp_path, f"{name}.bed", text) for name, text in beds.items()}
    keys = {"bed": beds, "per": "record", "min_overlap": least}
    rows = genome_rows(tmp_path, GENOME, window=10, flank=4, labels=keys)
    assert [row["label"].tolist() for row in rows] == labels
    assert stats_of(tmp_path / "results")["label_names"] == ["z", "a"]


def test_a_token_gets_the_mean_of_the_values_that_a_track_has(tmp_path):
    track = written(tmp_path, "t.bg", "track type=bedGraph\nchr1\t0\t1\t1\nchr1\t1\t2\t4\n")
    tokenizer = {"type": "kmer", "k": 3, "overlapping": False}
    keys = {"tracks": {"depth": track}, "soft_mask": True}
    (row,) = rows_of(genome_results(tmp_path, {"chr1": "ACgtaC"}, tokenizer, **keys))
    np.testing.assert_array_equal(row["depth"], [np.nan, 2.5, np.nan])
    np.testing.assert_allclose(row["soft_mask"], [0, 1 / 3, 2 / 3])


def test_a_real_bigwig_gives_the_gc_content_that_it_was_made_from(tmp_path):
    dataset, letters = chr16(tracks={"gc": str(shared_file("dna/chr16_slice.gc.bw"))}, window=5000)
    rows = rows_of(run_steps(tmp_path, dataset, LETTERS))
    values = np.concatenate([row["base_gc"] for row in rows])
    first = np.flatnonzero((values[1:] != values[:-1]) & ~np.isnan(values[:-1]))[0] + 1
    blocks = slice(first, first + 200_000)
    is_gc = np.isin(list(letters.upper()), ["G", "C"])
    assert (values[blocks][::5] == 20 * is_gc[blocks].reshape(-1, 5).sum(axis=1)).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1\t0\t5\t1\nchr1\t4\t6\t2\n", "line 2: this overlaps line 1"),
        ("chr1\t0\t5\t1,5\n", "line 1: the value must be a number"),
        ("chr1\t20\t25\t1\n", "line 1: .*different assemblies"),
        ("fixedStep chrom=chr1 start=1 step=1\n1\n", "this is wiggle"),
    ],
    ids=range(4),
)
def test_bad_bedgraphs_are_refused(tmp_path, text, message):
    with pytest.raises(SeqmillError, match=message):
        genome_rows(tmp_path, GENOME, tracks={"t": written(tmp_path, "t.bg", text)})


def test_bad_bigwigs_are_refused(tmp_path):
    path = bigwig(tmp_path / "t.bw", {"chr1": 40}, [("chr1", 30, 35, 1.0)])
    with pytest.raises(SeqmillError, match=r"has 40 bases, but 20 .*different assemblies"):
        genome_rows(tmp_path, GENOME, tracks={"t": path})
    written(tmp_path, "t.bw", (tmp_path / "t.bw").read_bytes()[:100])
    with pytest.raises(SeqmillError, match="cannot read this bigWig"):
        genome_rows(tmp_path, GENOME, tracks={"t": path})


def vcf(folder, *variants):
    head = '##fileformat=VCFv4.2\n##INFO=<ID=AF,Number=A,Type=Float,Description="">\n#CHROM\tPOS\n'
    lines = (("chr1", at, ".", ref, alt, ".", "PASS", info) for at, ref, alt, info in variants)
    return written(folder, "in.vcf", head + tabbed(*lines))


def test_each_alt_gives_a_ref_and_an_alt(tmp_path):
    path = vcf(
        tmp_path,
        (1, "A", "T,<DEL>,*", "AF=0.1,0.2,0.3"),
        (9, "ACG", "A,ACGCC", "AF=0.4,0.5;CLNSIG=Benign"),
        (12, "T", "T[chr2:5[", "."),
    )
    rows = genome_rows(tmp_path, GENOME, variants=path, window=7, label_column="AF")
    assert [(row["metadata"]["allele"], row["sequence"], row["label"]) for row in rows] == [
        ("ref", "NNNAACC", 0.1),
        ("alt", "NNNTACC", 0.1),
        ("ref", "GTTACGT", 0.4),
        ("alt", "GTTATAA", 0.4),
        ("ref", "GTTACGT", 0.5),
        ("alt", "GTTACGC", 0.5),
    ]
    assert [(row["start"], row["end"]) for row in rows] == [(-3, 4)] * 2 + [(5, 12)] * 4
    assert {"variant": "chr1:9:ACG:A", "clnsig": "Benign"}.items() <= rows[3]["metadata"].items()
    assert stats_of(tmp_path / "results")["reading"]["alleles_without_bases"] == 3


def test_a_deletion_brings_in_its_neighbours_labels(tmp_path):
    labels = {"bed": {"x": written(tmp_path, "x.bed", "chr1\t11\t13\n")}}
    path = vcf(tmp_path, (9, "ACG", "A", "."), (11, "G", "GAA", "."))
    rows = genome_rows(tmp_path, GENOME, variants=path, window=8, labels=labels)
    assert [row["base_labels"][4:].tolist() for row in rows] == [
        [0, 0, 0, 1],
        [0, 1, 1, 0],
        [0, 1, 1, 0],
        [0, -100, -100, 1],
    ]


def test_a_bedgraph_is_not_written_from_the_shifted_bases_of_a_deletion(tmp_path):
    rows = genome_rows(tmp_path, GENOME, variants=vcf(tmp_path, (9, "ACG", "A", ".")), window=4)
    path, values = tmp_path / "out.bedgraph", [[1, 1, 2, 2]]
    with pytest.raises(SeqmillError, match="an insertion or a deletion"):
        write_bedgraph(path, rows, values * 2, per="base")
    write_bedgraph(path, [r for r in rows if r["metadata"]["allele"] == "ref"], values, per="base")
    assert path.read_text() == "chr1\t6\t8\t1\nchr1\t8\t10\t2\n"


def test_a_ref_that_differs_from_the_genome_is_refused(tmp_path):
    path = vcf(tmp_path, (1, "A", "T", "."), (3, "G", "T", "."))
    with pytest.raises(SeqmillError, match=r"line 5: REF is G, but .* has C at chr1:3.*assemblies"):
        genome_rows(tmp_path, GENOME, variants=path, window=4)


def test_a_ref_and_its_alt_share_a_split(tmp_path):
    letters = random_dna(5000)
    path = vcf(
        tmp_path, *((at + 1, letters[at], letters[at] * 2, ".") for at in range(0, 5000, 50))
    )
    keys = {"variants": path, "window": 30, "split": {"fractions": {"test": 0.5}}}
    results = genome_results(tmp_path, {"chr1": letters}, **keys)
    for split in ("train", "test"):
        variants = [row["metadata"]["variant"] for row in rows_of(results, split)]
        assert variants[::2] == variants[1::2] and len(variants) > 60


SHEET = [
    ["name", "path", "annotation", "split", "Clade"],
    ["cat", "cat.fa", "cat.gff", "train", "01"],
    ["dog", "dog.fa", "dog.gff", "test", "02"],
]


def with_samples(folder, sheet, **keys):
    for name, start in (("cat", 0), ("dog", 2)):
        fasta(folder, {"chr1": random_dna(4, start)}, f"{name}.fa")
        written(folder, f"{name}.gff", tabbed(feature("gene", start, start + 2, "ID=g")))
    dataset = {"format": "fasta", "alphabet": "dna", "samples": written(folder, "sheet", sheet)}
    return dataset | {"labels": {"features": ["gene"]}} | keys


@pytest.mark.parametrize(
    "sheet",
    [
        tabbed(*SHEET),
        "\ufeffOur genomes\r\n\r\n" + tabbed(*SHEET).replace("\t", ";").replace("name", " Name"),
        tabbed(*SHEET, [""] * 5).replace("\t", ", "),
        xlsx(SHEET),
    ],
    ids=range(4),
)
def test_each_sample_has_its_own_annotation_split_and_fields(tmp_path, sheet):
    results = run_steps(tmp_path, with_samples(tmp_path, sheet), LETTERS)
    (cat,), (dog,) = rows_of(results), rows_of(results, "test")
    assert cat["base_labels"].tolist() == dog["base_labels"].tolist()[::-1] == [1, 1, 0, 0]
    assert dog["metadata"] == {"sample": "dog", "clade": "02", "file": "dog.fa"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("path", "file", "needs a header with `name` and `path`"),
        ("dog\t", "cat\t", "row 3: row 2 has the name 'cat' too"),
        ("dog.fa", "cow.fa", "row 3: .*cow.fa"),
        ("dog.fa", "cat.fa", "is in both train and test"),
        ("dog.gff", "", "The sample sheet has none for dog"),
    ],
)
def test_bad_sample_sheets_are_refused(tmp_path, old, new, message):
    with pytest.raises(SeqmillError, match=message):
        Steps(tmp_path, with_samples(tmp_path, tabbed(*SHEET).replace(old, new)))


def test_a_genome_in_several_files_is_matched_as_a_whole(tmp_path, recwarn):
    paths = [fasta(tmp_path, {name: "ACGT"}, f"{name}.fa")["path"] for name in "ab"]
    labels = {"bed": {"x": written(tmp_path, "x.bed", "b\t1\t2\n")}}
    dataset = {"format": "fasta", "alphabet": "dna", "path": paths, "labels": labels}
    rows = rows_of(run_steps(tmp_path, dataset, LETTERS, shard_size=1))
    assert [row["base_labels"].tolist() for row in rows] == [[0, 0, 0, 0], [0, 1, 0, 0]]
    assert not [warning for warning in recwarn if warning.category is SeqmillWarning]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"labels": "splice_sites"}, "`labels: splice_sites` needs `annotation`"),
        ({"labels": "splice_site"}, "splice_sites"),
        ({"annotation": "in.fa"}, "`annotation` would have no effect"),
        ({"annotation": "no.gff", "regions": "transcripts"}, "no.gff"),
        ({"tracks": {"labels": "in.fa"}}, "the track 'labels' clashes"),
        ({"tracks": {"start": "in.fa"}}, "the track 'start' clashes"),
        ({"variants": "in.fa"}, "`variants` needs `window`"),
        ({"flank": 3, "alphabet": "protein"}, "`flank` is for the alphabet dna"),
        ({"labels": {"bed": {"none": "in.fa"}}}, "class 0 always has"),
        ({"samples": "in.fa"}, "either `path` or `samples`"),
    ],
)
def test_mistakes_in_the_config(tmp_path, monkeypatch, keys, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SeqmillError, match=message):
        Steps(tmp_path, fasta(tmp_path, GENOME) | keys)
