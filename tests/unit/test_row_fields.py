"""The table of a row's fields, and the one builder behind rows, batches and Parquet."""

import json
import random
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import seqmill
from genome_files import written
from helpers import LETTERS, fasta, random_dna, rows_of, run, source
from seqmill.api import reader, show
from seqmill.base.arrays import Ragged
from seqmill.encoding import token_shard
from seqmill.rows import selection
from seqmill.rows.build import build_rows
from seqmill.rows.recipes import RECIPES, Recipe, builders_of
from seqmill.store.array_file import ragged_arrays
from seqmill.store.fields import FIELDS, Field
from seqmill.store.token_shards import Vocabulary, open_shard
from shared_data import REPOSITORY
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
BPE = {"type": "bpe", "vocab_size": 30}
PAIRS = {"type": "kmer", "k": 2, "overlapping": False}
RECORDS = {"a": "ACGGTT", "b": "GC"}


def genome(folder):
    bed = written(folder, "x.bed", "chr1\t20\t70\nchr1\t150\t160\n")
    depth = written(folder, "depth.bg", "chr1\t0\t33\t0.1\nchr1\t90\t170\t7.3\n")
    keys = {"window": 90, "flank": 8, "strands": "both", "soft_mask": True}
    keys |= {"labels": {"bed": {"x": bed, "y": bed}, "multi": True}, "tracks": {"depth": depth}}
    return fasta(folder, {"chr1 kind=test": random_dna(300, letters="ACGTacgt")}, **keys)


def word_sets(folder):
    cells = ["a;b", "", "c", "b;c"]
    lines = "".join(f"{random_dna(20 + n, n)},{cell}\n" for n, cell in enumerate(cells))
    return source(folder, "t.csv", f"sequence,label\n{lines}", "table", "dna", label_type="multi")


def glycans(folder):
    path = str(REPOSITORY / "config/example/glycans.tsv")
    return {"format": "table", "alphabet": "glycan", "path": path}


def text(folder):
    return source(folder, "t.txt", "naïve 日本語\nand more 🙂\n", "text", "text")


def plain_dna(folder):
    return fasta(folder, {n: random_dna(40 + n, n) + "NNA" for n in range(5)})


OUTPUTS = {
    "genome": (genome, BPE, {"max_length": 16, "overlap": 5, "context": 3}),
    "k-mers": (plain_dna, {"type": "kmer", "k": 3}, {"max_length": 16}),
    "no template": (plain_dna, PAIRS, {"max_length": 8, "add_special_tokens": False}),
    "packed": (plain_dna, BPE, {"pack": True, "max_length": 16}),
    "word sets": (word_sets, BPE, {}),
    "glycans": (glycans, {"type": "wurcs_bpe"}, {}),
    "bytes": (text, {"type": "byte_bpe", "vocab_size": 260}, {"max_length": 4}),
}


@pytest.fixture(scope="module", params=OUTPUTS)
def output(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    dataset, tokenizer, keys = OUTPUTS[request.param]
    return run_steps(folder, dataset(folder), tokenizer, keys | {"export": "parquet"}) / "outputs/o"


def with_types(row):
    return [(key, type(value), getattr(value, "dtype", None), value) for key, value in row.items()]


@pytest.mark.parametrize("values_per_read", [-(10**6), 10**6], ids=["apart", "in one read"])
def test_any_rows_built_at_once_equal_those_built_alone(output, values_per_read, monkeypatch):
    monkeypatch.setattr(selection, "VALUES_PER_READ", values_per_read)
    rows, (path,) = seqmill.open_output(output), output.glob("shards/train/*.h5")
    shard, every = open_shard(path), range(len(rows))
    for numbers in (every, [len(rows) - 1], random.Random(0).choices(every, k=20)):
        chosen = selection.Selection(shard, Vocabulary(shard), numbers)
        for number, row in zip(numbers, build_rows(chosen, builders_of(shard)), strict=True):
            np.testing.assert_equal(with_types(row), with_types(rows[number]))


def test_parquet_has_the_rows_keys_in_their_order(output):
    stored = pq.read_table(output / "parquet").to_pylist()
    for row, line in zip(seqmill.open_output(output), stored, strict=True):
        line["metadata"] = json.loads(line["metadata"])
        np.testing.assert_equal(list(line.items()), list(row.items()))


def test_a_preview_is_the_start_of_its_row(output, monkeypatch):
    monkeypatch.setattr(reader, "PREVIEWED_TOKENS", 1)
    rows = seqmill.open_output(output)
    for number, row in enumerate(rows):
        start = reader.preview(rows, number)
        assert start.pop("length") == len(row["input_ids"])
        assert set(row) - set(start) <= {"residue_distances", "distance_matrix"}
        for key in set(start) - {"start", "end", "sequence"}:
            is_cut = isinstance(row[key], np.ndarray) and key != "label"
            np.testing.assert_equal(start[key], row[key][: len(start[key])] if is_cut else row[key])
    assert len(reader.preview(rows, 0)["input_ids"]) < len(rows[0]["input_ids"])


def test_a_batch_keeps_the_order_of_rows_from_several_shards(tmp_path):
    output = {"max_length": 16, "shuffle": True}
    results = run_steps(tmp_path, plain_dna(tmp_path), BPE, output, shard_size=80)
    assert len(list(results.glob("outputs/o/shards/train/*.h5"))) > 1
    rows, indexes = seqmill.open_output(results / "outputs/o"), [7, 0, -1, 3, 7, 1, 2]
    expected = rows.collate([rows[index] for index in indexes])["input_ids"]
    assert rows.batch(indexes, causal=True)["input_ids"].tolist() == expected.tolist()


def test_reading_rows_imports_only_numpy_and_h5py(tmp_path):
    output = run_steps(tmp_path, genome(tmp_path), BPE) / "outputs/o"
    program = (
        "import sys, h5py, numpy; before = set(sys.modules); import seqmill; "
        "rows = seqmill.open_output(sys.argv[1]); rows[0]; rows.batch([0, 1]); "
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    imported = set(run(tmp_path, sys.executable, "-c", program, output).stdout.split())
    assert imported - sys.stdlib_module_names - {"numpy", "h5py"} == {"seqmill"}


def assert_reaches_every_reader(folder, name, expected, padded, arrow_type):
    """Check a field in rows, in rows that are built together, in a batch and in Parquet."""
    results = run_steps(folder, fasta(folder, RECORDS), PAIRS, {"export": "parquet"})
    rows = seqmill.open_output(results / "outputs/o")
    assert [np.asarray(row[name]).tolist() for row in rows] == expected
    assert rows.collate(rows[:])[name].tolist() == padded
    column = pq.read_table(results / "outputs/o/parquet")[name]
    assert (column.to_pylist(), str(column.type)) == (expected, arrow_type)
    return rows


def test_a_computed_field_takes_a_line_in_the_table_and_a_recipe(tmp_path, monkeypatch):
    def starts_with_g(selection, field):
        vocabulary = selection.vocabulary.tokens
        first_letters = vocabulary.values[vocabulary.bounds[selection.ids]]
        return selection.with_template(first_letters == ord("G"), field)

    monkeypatch.setitem(FIELDS, "toy", Field("toy", "token", np.int8, -7))  # store/fields.py
    monkeypatch.setitem(RECIPES, "toy", Recipe(starts_with_g, ("input_ids",)))  # rows/recipes.py

    expected = [[-7, 0, 1, 0], [-7, 1]]
    padded = [expected[0], [-7, 1, -7, -7]]
    rows = assert_reaches_every_reader(tmp_path, "toy", expected, padded, "list<element: int8>")
    assert rows[0]["toy"].dtype == np.int64
    assert show.format_row(rows, 1, 9, 80).splitlines()[-1].split() == ["toy", "-7", "1"]
    with pytest.raises(seqmill.SeqmillError, match="the track 'toy' clashes"):
        track = written(tmp_path, "t.bg", "a\t0\t1\t1\n")
        run_steps(tmp_path, fasta(tmp_path, RECORDS, tracks={"toy": track}), LETTERS)


@pytest.mark.parametrize(
    ("per", "arrays", "expected", "padded", "arrow_type"),
    [
        ("record", {"toy": np.array([5, 6])}, [5, 6], [5, 6], "int16"),
        (
            "token",
            {"toy": np.arange(4, dtype=np.uint8)},
            [[-7, 0, 1, 2], [-7, 3]],
            [[-7, 0, 1, 2], [-7, 3, -7, -7]],
            "list<element: int16>",
        ),
        (
            "base",
            ragged_arrays("toy", Ragged.of_lengths(np.arange(8), [6, 2])),
            [[0, 1, 2, 3, 4, 5], [6, 7]],
            [[0, 1, 2, 3, 4, 5], [6, 7, -7, -7, -7, -7]],
            "list<element: int16>",
        ),
    ],
)
def test_a_stored_field_takes_a_line_in_the_table_and_an_array(
    tmp_path, monkeypatch, per, arrays, expected, padded, arrow_type
):
    monkeypatch.setitem(FIELDS, "toy", Field("toy", per, np.int16, -7))  # store/fields.py
    earlier = tmp_path / "earlier"
    earlier.mkdir()
    assert "toy" not in rows_of(run_steps(earlier, fasta(earlier, RECORDS), PAIRS))[0]

    usual = token_shard._token_arrays  # encoding/token_shard.py
    monkeypatch.setattr(token_shard, "_token_arrays", lambda *given: usual(*given) | arrays)
    assert_reaches_every_reader(tmp_path, "toy", expected, padded, arrow_type)
