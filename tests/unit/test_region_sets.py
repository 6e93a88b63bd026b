"""Sets of regions under `regions`, `avoid` and `labels`, and windows that fall short."""

import numpy as np
import pytest

from genome_files import Transcript, genome_rows, gff3, tabbed, written
from helpers import fasta, stats_of
from seqmill import SeqmillError
from step_calls import Steps

LETTERS = list("AC" * 50)
LETTERS[20:22], LETTERS[28:30], LETTERS[70:72], LETTERS[78:80] = "GT", "AG", "CT", "AC"
LETTERS[48:52], LETTERS[94:] = "NNRN", "acgtac"
GENOME = {"chr1": "".join(LETTERS)}
GENES = [
    Transcript("a", "g", "chr1", "+", [(10, 20), (30, 40)]),
    Transcript("b", "g", "chr1", "+", [(10, 20)]),
    Transcript("c", "h", "chr1", "-", [(60, 70), (80, 90)]),
]
EXONS = {"features": ["exon"]}


@pytest.fixture
def rows_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, "x.bed", tabbed(("chr1", 15, 18), ("chr1", 85, 95)))

    def rows(**keys):
        if "features" in str(keys) or "transcripts" in str(keys):
            keys["annotation"] = written(tmp_path, "genes.gff3", gff3(GENES))
        return genome_rows(tmp_path, GENOME, **keys)

    return rows


def spans(rows):
    return " ".join(f"{row['start']}{row['strand']}{row['end']}" for row in rows)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"regions": EXONS}, "10+20 30+40 60+70 80+90"),
        ({"regions": {"features": ["intron"]}}, "20+30 70+80"),
        ({"regions": EXONS | {"pad": 5}}, "5+45 55+95"),
        ({"regions": {"features": ["tss"], "pad": [20, 1]}}, "0+12 88+100"),
        ({"regions": {"features": ["tss"], "width": 4}}, "8+12 88-92"),
        ({"regions": [{"features": ["tss"], "width": 4}]}, "8+12 88+92"),
        ({"regions": [{"features": ["gene"]}, {"bed": "x.bed"}, "soft_masked"]}, "10+40 60+100"),
        ({"regions": "unknown"}, "48+52"),
        ({"avoid": "unknown"}, "0+48 52+100"),
        ({"avoid": ["unknown", "soft_masked"], "window": 30}, "0+30 30+48 52+82 82+94"),
        ({"avoid": "unknown", "window": 30, "short_windows": "drop"}, "0+30 52+82"),
        ({"regions": EXONS, "avoid": {"bed": "x.bed"}}, "10+15 18+20 30+40 60+70 80+85"),
        ({"regions": {"bed": "x.bed"}, "avoid": "soft_masked"}, "15+18"),
        ({"regions": {"bed": "x.bed"}, "avoid": "unknown", "flank": 40}, "-25+58 45+135"),
        ({"regions": "transcripts", "avoid": {"features": ["intron"]}}, "10+20"),
    ],
)
def test_where_records_lie(rows_with, keys, expected):
    assert spans(rows_with(**keys)) == expected


def test_what_avoid_leaves_out_is_counted(rows_with, tmp_path):
    rows_with(regions={"bed": "x.bed"}, avoid="soft_masked")
    assert stats_of(tmp_path / "results")["reading"]["avoided_records"] == 1


def test_a_short_window_is_padded_at_its_end_on_either_strand(rows_with):
    keys = {"regions": "longest_transcripts", "labels": EXONS, "window": 20}
    kept, padded = (rows_with(**keys, short_windows=kind)[1::2] for kind in ("keep", "pad"))
    for short, row in zip(kept, padded, strict=True):
        assert row["sequence"] == short["sequence"] + "N" * 10
        assert row["base_labels"].tolist() == [1] * 10 + [-100] * 10


def test_classes_are_any_sets_in_their_written_order(rows_with):
    classes = {"z": {"features": ["tss"], "pad": [3, 0]}, "a": [{"bed": "x.bed"}, "unknown"]}
    (row,) = rows_with(labels={"classes": classes})
    assert np.flatnonzero(row["base_labels"] == 1).tolist() == [7, 8, 9, 10, 89, 90, 91, 92]
    expected = [15, 16, 17, 48, 49, 50, 51, 85, 86, 87, 88, 93, 94]
    assert np.flatnonzero(row["base_labels"] == 2).tolist() == expected


def test_a_feature_that_the_file_lacks_lists_those_that_it_has(rows_with):
    with pytest.raises(
        SeqmillError, match=r"no feature 'promoter'. It has: gene, transcript, exon"
    ):
        rows_with(regions={"features": ["exon", "promoter"]})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"regions": {"width": 3}}, "takes either `bed` or `features`"),
        ({"avoid": {"bed": "in.fa", "width": 3, "pad": 1}}, "either `width` or `pad`"),
        ({"avoid": {"bed": "in.fa", "pad": [1, 2, 3]}}, "one number, or two"),
        ({"avoid": "unkown"}, "unknown"),
        ({"avoid": EXONS}, "`features` needs `annotation`"),
        ({"avoid": [{"bed": "no.bed"}]}, "no.bed"),
        ({"short_windows": "pad"}, "`short_windows` needs `window`"),
        ({"background": {}}, "`background` needs `regions`"),
        ({"spliced": "CDS"}, "`spliced` needs `regions: transcripts`"),
        ({"bin": 4}, "`bin` needs `tracks`"),
        (
            {"bin": 32, "window": 100, "tracks": {"a": "in.fa"}},
            "does not divide the `window` of 100",
        ),
        ({"tracks": {"a": {"path": "in.fa", "pair": "b"}, "b": "in.fa"}}, "does not name it back"),
        ({"tracks": {"a": {"path": "in.fa", "pair": "b"}}}, "which is no track"),
        ({"tracks": {"a": {"path": "in.fa", "scale": 2}}}, "needs `bin`"),
    ],
)
def test_mistakes_in_the_config(tmp_path, monkeypatch, keys, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SeqmillError, match=message):
        Steps(tmp_path, fasta(tmp_path, GENOME) | keys)
