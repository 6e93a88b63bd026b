"""bigWigs against pyBigWig, bins against Baskerville's formula, and sheets of tracks."""

import json
import random

import numpy as np
import pyarrow.parquet as pq
import pyBigWig
import pytest

import seqmill
from genome_files import bigwig, chr16, genome_results, genome_rows, tabbed, written
from helpers import LETTERS, fasta, random_dna, rows_of, xlsx
from seqmill import SeqmillError
from seqmill.api import show
from shared_data import shared_file
from step_calls import Steps, run_steps

LENGTHS = {"a": 30_011, "b": 900}
GENOME = {name: random_dna(length) for name, length in LENGTHS.items()}
POOLING = {
    "sum": lambda bins: bins.sum(axis=1),
    "mean": lambda bins: bins.mean(axis=1),
    "max": lambda bins: bins.max(axis=1),
    "sum_sqrt": lambda bins: np.sqrt(1 + bins.sum(axis=1)) - 1,
    "mean_sqrt": lambda bins: np.sqrt(1 + bins.mean(axis=1)) - 1,
    "sum_exp75": lambda bins: (1 + bins.sum(axis=1)) ** 0.75 - 1,
}


def random_bigwig(path, seed):
    """Has gaps, and each of the format's three kinds of blocks."""
    draws, file = random.Random(seed), pyBigWig.open(str(path), "w")
    file.addHeader(list(LENGTHS.items()))

    def values(count):
        return [draws.expovariate(0.5) for _ in range(count)]

    edges = sorted(draws.sample(range(20_000), 9000))
    file.addEntries(["a"] * 4500, edges[::2], ends=edges[1::2], values=values(4500))
    file.addEntries("a", list(range(20_000, 30_000, 50)), values=values(200), span=45)
    file.addEntries("b", 7, values=values(290), span=2, step=3)
    file.close()
    return str(path)


def their_values(path, row, flank=0):
    start, end, length = row["start"] + flank, row["end"] - flank, row["chrom_length"]
    inside = pyBigWig.open(path).values(row["chrom"], max(start, 0), min(end, length))
    values = np.pad(inside, (max(-start, 0), max(end - length, 0)), constant_values=np.nan)
    return values[:: 1 if row["strand"] == "+" else -1]


def baskerville(values, size, sum_stat="mean", scale=1, clip_soft=np.inf, clip=np.inf, missing=0):
    values = scale * np.nan_to_num(values, nan=missing)
    bins = [
        POOLING[sum_stat](values[None, at : at + size])[0] for at in range(0, len(values), size)
    ]
    soft = [x if x <= clip_soft else clip_soft - 1 + np.sqrt(x - clip_soft + 1) for x in bins]
    return np.clip(soft, -clip, clip).astype(np.float16)


def test_each_base_has_pybigwigs_value(tmp_path):
    path = random_bigwig(tmp_path / "t.bw", 0)
    for row in genome_rows(tmp_path, GENOME, tracks={"t": path}, window=7000, flank=9):
        np.testing.assert_array_equal(row["base_t"], their_values(path, row))


@pytest.mark.parametrize("size", [1, 32])
def test_bins_follow_baskerville_on_both_strands(tmp_path, size):
    paths = [random_bigwig(tmp_path / f"{seed}.bw", seed) for seed in range(2)]
    settings = [{"sum_stat": name, "scale": 1.5, "clip_soft": 4, "clip": 7} for name in POOLING]
    settings += [{}, {"missing": 2, "sum_stat": "max"}]
    tracks = {f"t{9 - n}": own | {"path": paths[n % 2]} for n, own in enumerate(settings)}
    keys = {"tracks": tracks, "bin": size, "window": 4096, "flank": 5, "strands": "both"}
    rows = seqmill.open_output(genome_results(tmp_path, GENOME, **keys) / "outputs/o")
    assert rows.track_names == list(tracks) and len(rows) == 18
    for row in rows[:: 1 if size > 1 else 5]:
        values = [their_values(path, row, 5) for path in paths]
        expected = [baskerville(values[n % 2], size, **own) for n, own in enumerate(settings)]
        np.testing.assert_allclose(row["targets"], np.column_stack(expected), rtol=1e-3)
        assert "base_t9" not in row


def test_bins_of_a_bigwig_that_ucsc_wrote(tmp_path):
    path = str(shared_file("dna/chr16_slice.gc.bw"))
    dataset, _ = chr16(tracks={"gc": path}, window=16_384, bin=128)
    for row in rows_of(run_steps(tmp_path, dataset, LETTERS)):
        assert (row["targets"][:, 0] == baskerville(their_values(path, row), 128)).all()


def test_a_bigwig_with_no_intervals_needs_missing(tmp_path):
    file = pyBigWig.open(path := str(tmp_path / "t.bw"), "w")
    file.addHeader([("a", 4)])
    file.close()
    with pytest.raises(SeqmillError, match=r"t\.bw has no intervals.*`missing: 0`"):
        genome_rows(tmp_path, {"a": "ACGT"}, tracks={"t": path})
    (row,) = genome_rows(tmp_path, {"a": "ACGT"}, tracks={"t": {"path": path, "missing": 0}})
    assert row["base_t"].tolist() == [0] * 4


SHEET = [
    [
        "",
        "identifier",
        "file",
        "clip",
        "clip_soft",
        "scale",
        "sum_stat",
        "strand_pair",
        "description",
    ],
    [10, "CNhs1+", "plus.bw", 768, 384, 2.0, "sum", 11, "CAGE:liver, adult"],
    [11, "CNhs1-", "minus.bw", 768, 384, 2.0, "sum", 10, "CAGE:liver, adult"],
    [12, "ENCFF1", "plus.bw", 3, "", 1.0, "max", 12, "DNASE"],
]


def with_sheet(folder, sheet):
    for name, value in (("plus", 5.0), ("minus", 1.0)):
        bigwig(folder / f"{name}.bw", {"a": 8}, [("a", 0, 3, value)])
    keys = {"tracks": written(folder, "targets.txt", sheet), "bin": 4, "strands": "both"}
    return fasta(folder, {"a": "ACGTTGCC"}, **keys)


@pytest.mark.parametrize(
    "sheet",
    [
        tabbed(*SHEET),
        "\ufeffTargets\r\n\r\n"
        + tabbed(*SHEET, [""] * 9).replace("\t", ";").replace("sum_stat", "Sum Stat"),
        xlsx(SHEET),
    ],
    ids=range(3),
)
def test_a_sheet_gives_targets_in_rows_batches_parquet_and_show(tmp_path, sheet):
    results = run_steps(tmp_path, with_sheet(tmp_path, sheet), LETTERS, {"export": ["parquet"]})
    rows = seqmill.open_output(results / "outputs/o")
    expected = [[[30, 6, 3], [0, 0, 0]], [[0, 0, 0], [6, 30, 3]]]
    assert rows.track_names == ["CNhs1+", "CNhs1-", "ENCFF1"]
    assert rows.collate(rows[:])["targets"].tolist() == expected
    table = pq.read_table(results / "outputs/o/parquet/train-00000.parquet")
    assert table["targets"].to_pylist() == expected
    assert json.loads(table["metadata"][0].as_py()) == rows[0]["metadata"]
    assert "targets: 2 bins, with the means CNhs1+ 15" in show.format_row(rows, 0, 10, 100)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sum\t10", "sum\t12", "does not name it back"),
        ("sum\t10", "sum\t0", "no row has that index"),
        ("max", "median", "row 4: .*sum_stat"),
        ("ENCFF1", "CNhs1+", "row 4: row 2 has the"),
        ("minus.bw", "other.bw", "row 3: .*other.bw"),
    ],
)
def test_bad_sheets_are_refused(tmp_path, old, new, message):
    with pytest.raises(SeqmillError, match=message):
        Steps(tmp_path, with_sheet(tmp_path, tabbed(*SHEET).replace(old, new)))


def test_a_row_is_never_parted_from_its_bins(tmp_path):
    with pytest.raises(SeqmillError, match="its `targets` are for all of it"):
        run_steps(tmp_path, with_sheet(tmp_path, tabbed(*SHEET)), LETTERS, {"max_length": 6})
