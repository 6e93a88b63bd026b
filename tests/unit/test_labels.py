"""Labels for each letter, several labels per record, and what happens without `label_type`."""

import csv
import io
import json
import math
import tracemalloc
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import seqmill
from helpers import LETTERS, rows_of, source, stats_of, xlsx
from seqmill import SeqmillError, cli
from seqmill.base.arrays import Ragged
from seqmill.labels import scheme
from seqmill.labels.cells import VECTOR
from seqmill.store.records import Records, write_records
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
CHAR = {"type": "char"}
SPELLINGS = {
    "joined": "".join,
    "spaces": " ".join,
    "commas": ",".join,
    "semicolons": "; ".join,
    "printed": str,
    "list": lambda items: [int(item) if item.isdigit() else item for item in items],
}


def saved(form, rows):
    """A table of (sequence, label) rows, as the bytes of a file."""
    if form == "jsonl":
        return "".join(json.dumps({"Sequence": s, "label": label}) + "\n" for s, label in rows)
    if form == "xlsx":
        return xlsx([["sequence", "label"], *rows])
    buffer = io.BytesIO() if form == "parquet" else io.StringIO()
    if form == "parquet":
        sequences, labels = zip(*rows, strict=True)
        pq.write_table(pa.table({"sequence": sequences, "label": labels}), buffer)
    else:
        csv.writer(buffer, delimiter=form).writerows([["sequence", "label"], *rows])
    return buffer.getvalue()


def table(folder, rows, form="\t", alphabet="dna", **keys):
    keys = {"sequence_column": "sequence", **keys}
    return source(folder, "in", saved(form, rows), "table", alphabet, **keys)


def plain_label(classes, rule):
    """The label of a token whose letters have these classes."""
    known = [label for label in classes if label != -100]
    if rule in ("first", "center"):
        return classes[0 if rule == "first" else len(classes) // 2]
    if not known:
        return -100
    if rule == "any":
        return next((label for label in known if label > 0), 0)
    return max(known, key=Counter(known).get)  # the first of the most frequent


@st.composite
def labelled_tables(draw):
    classes = draw(st.sampled_from(["012", "CEHh", ["O", "B-x", "I-x"], ["0", "7", "12"]]))
    letters = st.tuples(st.sampled_from("ACGT"), st.sampled_from([*classes, *classes, "X"]))
    records = draw(st.lists(st.lists(letters, min_size=3, max_size=30), min_size=1, max_size=5))
    form = draw(st.sampled_from([",", ";", "\t", "jsonl", "parquet", "xlsx"]))
    spellings = set(SPELLINGS) - ({"joined"} if isinstance(classes, list) else set())
    spellings -= set() if form in ("jsonl", "parquet") else {"list"}
    return records, form, draw(st.sampled_from(sorted(spellings)))


@settings(max_examples=150)
@given(
    labelled_tables(),
    st.sampled_from(
        [
            CHAR,
            {"type": "kmer", "k": 3},
            {"type": "kmer", "k": 3, "overlapping": False},
            {"type": "bpe", "num_merges": 6, "min_frequency": 1},
        ]
    ),
    st.sampled_from([None, "first", "center", "any", "majority"]),
    st.sampled_from([8, 10**6]),
)
def test_labels_for_each_letter_equal_a_plain_version(
    tmp_path_factory, drawn, tokenizer, rule, shard_size
):
    records, form, spelling = drawn
    sequences = ["".join(letter for letter, _ in record) for record in records]
    items = [[item for _, item in record] for record in records]
    met = {item for own in items for item in own} - {"X"}
    named = not all(map(str.isdigit, met))
    cells = list(map(SPELLINGS[spelling], items))
    if form == "parquet" and spelling == "list":  # a column has one type
        cells = items if named or any("X" in own for own in items) else cells
    ids = {item: n if named else int(item) for n, item in enumerate(sorted(met))} | {"X": -100}

    folder = tmp_path_factory.mktemp("letters")
    rows = list(zip(sequences, cells, strict=True))
    dataset = table(folder, rows, form, label_type="per_letter", label_ignore="X")
    output = {"label_rule": rule, "drop_empty": False, "add_special_tokens": False}
    results = run_steps(folder, dataset, tokenizer, output, shard_size=shard_size)

    overlapping = tokenizer == {"type": "kmer", "k": 3}
    rule = rule or ("first" if overlapping else "majority" if named else "any")
    reference = tokenizers.Tokenizer.from_file(str(results / "tokenizers/t/tokenizer.json"))
    for row, sequence, own in zip(rows_of(results), sequences, items, strict=True):
        classes = [ids[item] for item in own]
        spans = [(start, start + 3) for start in range(len(sequence) - 2)]
        if not overlapping:
            spans = reference.encode(sequence, add_special_tokens=False).offsets
        assert row["base_labels"].tolist() == classes
        assert row["labels"].tolist() == [plain_label(classes[a:b], rule) for a, b in spans]
    assert not named or stats_of(results)["label_names"] == sorted(met)
    assert ("sites" in stats_of(results)["total"]) != named


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.booleans(), min_size=3, max_size=3), min_size=2, max_size=5),
    st.sampled_from([",", ";", "\t", "jsonl", "parquet", "xlsx"]),
    st.sampled_from(["spaces", "commas", "semicolons", "printed", "list"]),
    st.booleans(),
    st.sampled_from([CHAR, {"type": "kmer", "k": 2}, {"type": "bpe", "num_merges": 1}]),
)
def test_several_labels_equal_a_plain_version(
    tmp_path_factory, vectors, form, spelling, as_words, tokenizer
):
    vectors = [[1, 1, 1], *([int(bit) for bit in vector] for vector in vectors)]
    words = ["GO:1", "GO:2", "GO:3"]
    items = [
        [w for w, bit in zip(words, vector, strict=True) if bit][::-1]
        if as_words
        else list(map(str, vector))
        for vector in vectors
    ]
    spelling = "spaces" if spelling == "list" and form not in ("jsonl", "parquet") else spelling
    folder = tmp_path_factory.mktemp("multi")
    rows = [("ACGT", SPELLINGS[spelling](own)) for own in items]
    results = run_steps(folder, table(folder, rows, form, label_type="multi"), tokenizer)
    assert [row["label"].tolist() for row in rows_of(results)] == vectors
    stats = stats_of(results)
    assert stats["label_names"] == (words if as_words else None)
    assert list(stats["total"]["records_per_class"].values()) == list(
        map(sum, zip(*vectors, strict=True))
    )


def labels_of(folder, cells, sequence="ACGTA", form="\t", key="label", **keys):
    dataset = table(folder, [(sequence, cell) for cell in cells], form, **keys)
    results = run_steps(folder, dataset, CHAR)
    found = [row[key] for row in rows_of(results)]
    return [getattr(label, "tolist", lambda x=label: x)() for label in found], stats_of(results)


def test_classes_are_named_over_all_splits_and_their_case_counts(tmp_path):
    for split, cell in (("train", "hHH"), ("test", "CCH")):
        (tmp_path / split).write_text(f"sequence,label\nMKV*,{cell}\nMKV*,{cell}-\n")
    paths = {split: str(tmp_path / split) for split in ("train", "test")}
    dataset = {"format": "table", "alphabet": "protein", "path": paths, "label_type": "per_letter"}
    results = run_steps(tmp_path, dataset, CHAR, {"export": "conll"})
    assert seqmill.open_output(results / "outputs/o").label_names == ["C", "H", "h"]
    assert [row["base_labels"].tolist() for row in rows_of(results)] == [[2, 1, 1]] * 2
    assert (results / "outputs/o/conll/test.txt").read_text() == "M 0\nK 0\nV 1\n\n" * 2
    assert stats_of(results)["total"]["bases_per_class"] == {"C": 4, "H": 6, "h": 2}


@pytest.mark.parametrize("kind", ["char", "byte_bpe", "word_bpe"])
def test_a_character_of_several_bytes_has_one_label(tmp_path, kind):
    dataset = table(tmp_path, [("né 語", "ABCD")], alphabet="text", label_type="per_letter")
    tokenizer = {"type": kind} | ({} if kind == "char" else {"num_merges": 0})
    (row,) = rows_of(run_steps(tmp_path, dataset, tokenizer))
    assert row["base_labels"].tolist() == [0, 1, 1, 2, 3, 3, 3]
    expected = {"char": [0, 1, 2, 3], "word_bpe": [0, 1, -100, 3, -100]}
    assert row["labels"].tolist() == expected.get(kind, [0, 1, 1, 2, 3, 3, 3])


def test_brackets_and_dots_may_be_classes(tmp_path):
    found, stats = labels_of(tmp_path, ["((.))"], key="base_labels", label_type="per_letter")
    assert (found, stats["label_names"]) == ([[0, 0, 2, 1, 1]], ["(", ")", "."])


def test_several_labels_reach_parquet_batches_and_show(tmp_path, capsys):
    rows = [("ACG", "cell wall, outer; nucleus"), ("AC", "cell wall, outer"), ("A", "")]
    results = run_steps(
        tmp_path, table(tmp_path, rows, label_type="multi"), LETTERS, {"export": "parquet"}
    )
    output = seqmill.open_output(results / "outputs/o")
    assert output.label_names == ["cell wall, outer", "nucleus"]
    expected = [[1, 1], [1, 0], [0, 0]]
    assert output.collate(list(output))["label"].tolist() == expected
    assert pq.read_table(results / "outputs/o/parquet")["label"].to_pylist() == expected
    cli.main(["show", str(results / "outputs/o")])
    assert "label: cell wall, outer; nucleus\n" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:.*no label")
def test_the_other_types(tmp_path):
    assert labels_of(tmp_path, ["1", "2"], label_type="number")[0] == [1.0, 2.0]
    assert labels_of(tmp_path, ["3", "1.0", "NA"], label_type="class")[0] == [3, 1, -100]
    found, stats = labels_of(tmp_path, ["1.10", "1.1", "0 1"], label_type="class")
    assert (found, stats["label_names"]) == ([2, 1, 0], ["0 1", "1.1", "1.10"])
    (full, empty), stats = labels_of(tmp_path, ["0.5 -1e2", ""], label_type="multi")
    assert (full, all(map(math.isnan, empty))) == ([0.5, -100.0], True)
    assert stats["total"]["records_without_label"] == 1


@pytest.mark.parametrize(
    ("cells", "label_type", "message"),
    [
        (
            ["CCHHE", "CCH"],
            "per_letter",
            "in, row 3: the label 'CCH' has 3 items, but .* 5 letters",
        ),
        (["0,0,1"], "per_letter", "row 2: the label '0,0,1' has 3 items"),
        (["110"], "per_letter", "row 2: .* leading zeros"),
        (["CCHHE", ""], "per_letter", "row 3: .* 0 items"),
        (["0,,1,1,0"], "per_letter", "row 2: .* an empty item"),
        (["0 -1 1 1 0"], "per_letter", "-1 is among .* `label_ignore`"),
        (["0 0.5 1 1 0"], "per_letter", "0.5 is among"),
        (["0 1 1 1 99999"], "per_letter", "the limit is 10,000 classes"),
        (["0 1 0", "0 1"], "multi", "row 3: the label '0 1' is not like the first, '0 1 0'"),
        (["0 1 0", "0 x 1"], "multi", "row 3: the label '0 x 1' is not like"),
        (["0,5 1,5"], "multi", "row 2: .* decimal marks"),
        (["1.5", "high"], "number", "row 3: the label 'high' is no number"),
        (["CCHHE", "HHHCC"], None, "every label has one item .* in, row 2: 'CCHHE'.* `label_type`"),
        (["00110", "10000"], None, "every label has one item .* `label_type`"),
        (["O O B I O"], None, "every label has one item .* `label_type`"),
        (["a", "0 1 0"], None, "row 3: the label '0 1 0' holds several numbers. Set `label_type`"),
        (["[0.5, 1]"], None, "holds several numbers"),
        (["0,1,0"], None, "holds several numbers"),
        (["0,1"], None, "`label_type: multi`"),
    ],
)
def test_a_label_that_does_not_fit_is_named(tmp_path, cells, label_type, message):
    with pytest.raises(SeqmillError, match=message):
        labels_of(tmp_path, cells, label_type=label_type)


@pytest.mark.parametrize(
    ("form", "cells", "expected"),
    [
        ("parquet", [[1, None, 0], [0, 1, 1]], [[1, -100, 0], [0, 1, 1]]),
        ("\t", ["[1.0, nan, 0.0]", ",1,1"], [[1, -100, 0], [-100, 1, 1]]),
        (
            "\t",
            ["[True, False]", "[np.int64(0), np.int64(1)]", "tensor([1, 1])"],
            [[1, 0], [0, 1], [1, 1]],
        ),
        (
            "\t",
            ["[Fe] binding; kinase [ATP]", "kinase [ATP]", "NA", "set()"],
            [[1, 1], [0, 1], [0, 0], [0, 0]],
        ),
    ],
)
def test_several_labels_as_data_frames_write_them(tmp_path, form, cells, expected):
    assert labels_of(tmp_path, cells, form=form, label_type="multi")[0] == expected


@pytest.mark.parametrize(
    ("rows", "label_type", "message"),
    [
        ([("MKV*", "0010"), ("MKVL*", "01100")], None, "every label has one item"),
        ([("ACGT", "(..)"), ("ACG", "...")], None, "every label has one item"),
        ([("A", "HE"), ("ACG", "HHE")], "per_letter", "'HE' above it"),
        ([("ACG", "101")], "multi", "needs a separator"),
    ],
)
def test_labels_that_could_pass_for_others(tmp_path, rows, label_type, message):
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, table(tmp_path, rows, alphabet="protein", label_type=label_type), CHAR)


def test_a_row_that_is_left_out_does_not_set_the_vectors_length(tmp_path):
    dataset = table(tmp_path, [("A", "0 1"), ("C", "0 1 0")], label_type="multi", exclude="in:2")
    assert [row["label"].tolist() for row in rows_of(run_steps(tmp_path, dataset, CHAR))] == [
        [0, 1, 0]
    ]


def test_a_label_that_does_not_fit_can_be_skipped_but_a_missing_type_cannot(tmp_path):
    keys = {"key": "base_labels", "label_type": "per_letter", "on_error": "skip"}
    with pytest.warns(UserWarning, match="skipped 1 bad record,"):
        assert labels_of(tmp_path, ["010", "00110"], **keys)[0] == [[0, 0, 1, 1, 0]]
    with pytest.raises(SeqmillError, match="`label_type`"):
        labels_of(tmp_path, ["0 1 0", "a"], on_error="skip")


def test_vectors_of_two_files_must_agree(tmp_path):
    (tmp_path / "a").write_text("sequence,label\nAC,0 1\n")
    (tmp_path / "b").write_text("sequence,label\nAC,0 1 1\n")
    paths = {"train": str(tmp_path / "a"), "test": str(tmp_path / "b")}
    dataset = {"format": "table", "alphabet": "dna", "path": paths, "label_type": "multi"}
    with pytest.raises(SeqmillError, match="both a, row 2: '0 1' and b, row 2: '0 1 1'"):
        run_steps(tmp_path, dataset, LETTERS)


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_lists_need_no_type_where_only_one_suits_them(tmp_path, form):
    rows = [("ACG", [0, 0, 1]), ("AC", [2, 0])]
    results = run_steps(tmp_path, table(tmp_path, rows, form), CHAR)
    assert [row["base_labels"].tolist() for row in rows_of(results)] == [[0, 0, 1], [2, 0]]
    assert labels_of(tmp_path, [[0, 1], [1, 1]], form=form)[0] == [[0, 1], [1, 1]]
    with pytest.raises(SeqmillError, match=r"the labels are lists\. Set `label_type`"):
        labels_of(tmp_path, [[0, 1, 0, 0, 1]], form=form)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["GO:1; GO:2", "GO:2"], "looks like a list"),
        (["a,b", "b,c"], "looks like a list"),
        (["a b", "a", "b"], "looks like a list"),
        (["CCHHE", "HHHCC", "CCHH"], "most labels have one item for each letter"),
    ],
)
def test_doubtful_labels_need_their_type(tmp_path, cells, message):
    with pytest.raises(SeqmillError, match=f"{message}.*`label_type: class`"):
        labels_of(tmp_path, cells)
    assert labels_of(tmp_path, cells, label_type="class")[1]["label_names"] == sorted(cells)


@pytest.mark.filterwarnings("error")
def test_words_that_happen_to_be_as_long_as_their_sequences_stay_classes(tmp_path):
    assert labels_of(tmp_path, ["positive", "negative"], "ACGTACGT")[0] == [1, 0]
    assert labels_of(tmp_path, ["not bound", "bound, weakly"])[0] == [1, 0]


def test_a_labelled_record_is_cut_into_several_rows_only_if_asked(tmp_path):
    dataset = table(tmp_path, [("ACGT" * 10, "1"), ("ACGT", "0")])
    with pytest.raises(SeqmillError, match=r"cuts 1 labelled record .* `overflow: window`"):
        run_steps(tmp_path, dataset, LETTERS, {"max_length": 16})
    results = run_steps(tmp_path, dataset, LETTERS, {"max_length": 16, "overflow": "window"})
    assert [row["label"] for row in rows_of(results)] == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        (scheme.Words(["ab"], {"ab": 0}), "ab"),
        (scheme.Numbers(floats=True), "1.5"),
        (scheme.Numbers(length=500), VECTOR + "1 " * 500),
        (scheme.WordSets([*"abcdefgh"], {c: n for n, c in enumerate("abcdefgh")}), "a;b;c;d;e;f;g"),
        (scheme.PerLetter(["H"], {"H": 0}), "H" * 20),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_kind_of_label_stays_within_the_memory_that_it_declares(tmp_path, kind, cell):
    names, letters, cells = (Ragged.of_strings([text] * 2000) for text in ("r", "A" * 20, cell))
    records = Records.whole(names, letters, label_text=cells)
    write_records(tmp_path / "shard.h5", records, "dna")
    tracemalloc.start()
    kind.apply(records)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    declared = kind.memory_per_byte * (tmp_path / "shard.h5").stat().st_size
    assert declared / 8 < peak < declared
