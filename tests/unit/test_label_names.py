"""`label_names`, `label_ignore`, and the stops that ask for them, in every format with labels.

Where a stop offers a config line, the test pastes that line.
"""

import csv
import io
import json
import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from helpers import LETTERS, fasta, hdf5, rows_of, source, stats_of, xlsx
from seqmill import SeqmillError
from seqmill.labels.matching import yaml_list
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*have no label")
FORMS = [",", "\t", "jsonl", "parquet", "xlsx", "fasta"]
NONE = -100


def file_of(form, columns):
    """The content of a file with these columns, beside sequences of 4 bases that all differ."""
    count = len(next(iter(columns.values()), [0, 0]))
    sequences = ["".join("ACGT"[n >> shift & 3] for shift in (0, 2, 4, 6)) for n in range(count)]
    table = {"sequence": sequences, **columns}
    rows = [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]
    if form == "fasta":
        fields = (" ".join(f"{name}={row[name]}" for name in columns) for row in rows)
        return "".join(f">r{n} {text}\n{sequences[n]}\n" for n, text in enumerate(fields))
    if form == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows)
    lines = [list(table), *(list(row.values()) for row in rows)]
    if form == "xlsx":
        return xlsx(lines)
    buffer = io.BytesIO() if form == "parquet" else io.StringIO()
    if form == "parquet":
        pq.write_table(pa.table(table), buffer)
    else:
        csv.writer(buffer, delimiter=form).writerows(lines)
    return buffer.getvalue()


def dataset_of(folder, form, splits, **keys):
    format = "fasta" if form == "fasta" else "table"
    paths = {
        split: source(folder, split, file_of(form, columns), format, "dna")["path"]
        for split, columns in splits.items()
    }
    named = {"label_column": "label"} if form == "fasta" else {}
    return {"format": format, "alphabet": "dna", "path": paths, **named, **keys}


def labels(results, split="train"):
    rows = rows_of(results, split)
    return [np.asarray(row.get("label", row.get("base_labels"))).tolist() for row in rows]


def read(folder, cells, form=",", **keys):
    """The labels and the classes' names that a column of these cells gives."""
    dataset = dataset_of(folder, form, {"train": {"label": cells}}, **keys)
    results = run_steps(folder, dataset, LETTERS)
    return labels(results), stats_of(results)["label_names"]


def offered(call, *arguments, match=None, **keys):
    """The config lines of the stop that the call must meet, as mappings."""
    with pytest.raises(SeqmillError, match=match) as caught:
        call(*arguments, **keys)
    return [yaml.safe_load(line) for line in re.findall(r"`(\w+: [^`]+)`", str(caught.value))]


@pytest.mark.parametrize("form", FORMS)
def test_na_among_words_is_a_class_only_if_named(tmp_path, form):
    cells = ["pos", "neg", "NA", "pos", "neg", ""]
    ignore, name = offered(read, tmp_path, cells, form, match=r"'NA' \(train, (row|record)")
    assert ignore == {"label_ignore": ["NA"]}
    assert read(tmp_path, cells, form, **ignore) == ([1, 0, NONE, 1, 0, NONE], ["neg", "pos"])
    assert read(tmp_path, cells, form, **name) == ([2, 1, 0, 2, 1, NONE], ["NA", "neg", "pos"])


@pytest.mark.parametrize(
    "mark", ["n/a", "#N/A", "NaN", "<NA>", "null", "None", "?", "-", "#REF!", "."]
)
def test_other_marks_for_no_label(tmp_path, mark):
    ignore, _ = offered(read, tmp_path, ["pos", mark, "neg"], label_type="class")
    assert read(tmp_path, ["pos", mark, "neg"], **ignore)[0] == [1, NONE, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "0", "NA", ""], [1, 0, NONE, NONE]),
        (["-1", "+1", "1"], [-1, 1, 1]),
        (["-2", "-1", "0", "1"], [-2, -1, 0, 1]),
        (["-1", "0", "40", "7"], [-1, 0, 40, 7]),
        (["-1", "0", "1.5"], [-1.0, 0.0, 1.5]),
        (["0", "1", "-100"], [0, 1, NONE]),
        (["+", "-"], [0, 1]),
        (["Y", "y", "n", "N"], [1, 1, 0, 0]),
        (["\u22120.5", "1e\u22121", "2"], [-0.5, 0.1, 2.0]),
        (["16S", "18S", "5.8S"], [0, 1, 2]),
        (["Pos", "Pos.", "Neg"], [1, 1, 0]),
        (["none", "mild", "severe"], [1, 0, 2]),
        (["None", "Mild"], [1, 0]),
        (["Na", "Zn", "K"], [1, 2, 0]),
        (["pos", "POS", "Pos", "No", "NO", "mRNA", "mrna"], [2, 2, 2, 1, 1, 0, 0]),
    ],
)
def test_clean_labels_meet_no_question(tmp_path, cells, expected):
    assert read(tmp_path, cells)[0] == expected


def test_minus_100_among_measurements_is_a_value(tmp_path):
    read(tmp_path, ["-250", "-100", "-3", "8"])
    assert stats_of(tmp_path / "results")["total"]["records_without_label"] == 0


@pytest.mark.parametrize("form", FORMS)
def test_cobalt_is_not_carbon_monoxide(tmp_path, form):
    cells = ["Co", "CO", "Zn", "zn"]
    apart, together = offered(read, tmp_path, cells, form, label_type="class")
    assert read(tmp_path, cells, form, **apart)[0] == [1, 0, 2, 2]
    assert read(tmp_path, cells, form, **together)[0] == [0, 0, 1, 1]
    sets, keys = ["Co;Zn", "CO", "Co;CO"], {"label_type": "multi"}
    apart, _ = offered(read, tmp_path, sets, form, **keys)
    expected = [[0, 1, 1], [1, 0, 0], [1, 1, 0]]
    assert read(tmp_path, sets, form, **keys, **apart) == (expected, ["CO", "Co", "Zn"])
    with pytest.raises(SeqmillError, match="'co' is none of `label_names`"):
        read(tmp_path, ["co"], form, **apart)


def test_one_letter_in_two_cases_may_be_two_classes(tmp_path):
    apart, together = offered(read, tmp_path, ["A", "a", "B"])
    assert read(tmp_path, ["A", "a", "B"], **apart)[0] == [0, 1, 2]
    assert read(tmp_path, ["A", "a", "B"], **together)[0] == [0, 0, 1]


def test_negative_classes_are_named_or_ignored(tmp_path):
    given, keys = (tmp_path, [-2, -1, 0, 1]), {"label_type": "class"}
    name, ignore = offered(read, *given, **keys)
    assert read(*given, **keys, **name)[0] == [0, 1, 2, 3]
    assert read(*given, **keys, **ignore)[0] == [NONE, NONE, 0, 1]


@pytest.mark.parametrize("cells", [["10%", "5.5 %"], ["0.5 nM", "1.25 nM"]])
def test_numbers_with_a_unit_are_classes_only_if_said(tmp_path, cells):
    (keys,) = offered(read, tmp_path, cells, match="with a unit")
    assert read(tmp_path, cells, **keys) == ([0, 1], cells)


def test_measurements_for_each_letter_are_not_offered_as_classes(tmp_path):
    cells = ["0.1 0.2 0.3 0.4"]
    assert not offered(read, tmp_path, cells, label_type="per_letter", match="measurement")


@pytest.mark.parametrize("label_type", ["class", "number", "multi"])
def test_labels_that_are_all_empty_stop_the_run(tmp_path, label_type):
    (keys,) = offered(read, tmp_path, ["", ""], label_type=label_type, match="not one record")
    assert len(read(tmp_path, ["", ""], label_type=label_type, **keys)[0]) == 2
    assert stats_of(tmp_path / "results")["total"]["records_without_label"] == 2


def test_ignoring_na_keeps_sodium(tmp_path):
    assert read(tmp_path, ["Na", "NA", "na", "Zn"], label_ignore="NA")[0] == [0, NONE, NONE, 1]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("label_type", [None, "class"])
def test_minus_one_among_classes_from_0(tmp_path, form, label_type):
    given = (tmp_path, [0, 1, 2, -1], form)
    ignore, name, number = offered(read, *given, label_type=label_type, match=r"'-1' \(train")
    assert read(*given, label_type=label_type, **ignore) == ([0, 1, 2, NONE], None)
    assert read(*given, label_type=label_type, **name)[0] == [1, 2, 3, 0]
    assert read(*given, **number)[0] == [0.0, 1.0, 2.0, -1.0]


def test_minus_one_may_fill_the_test_file(tmp_path):
    splits = {"train": {"label": [0, 1]}, "test": {"label": ["-1.0", "-1.0"]}}
    dataset = dataset_of(tmp_path, ",", splits)
    ignore, *_ = offered(run_steps, tmp_path, dataset, LETTERS, match=r"\(test, row 2\)")
    assert labels(run_steps(tmp_path, dataset | ignore, LETTERS), "test") == [NONE, NONE]


def test_minus_one_in_hdf5(tmp_path):
    arrays = {"x": np.array([b"AC", b"GT", b"TT"]), "y": np.array([0, 1, -1], np.int8)}
    dataset = hdf5(tmp_path, **arrays) | {"x": "x", "y": "y"}
    ignore, keep = offered(run_steps, tmp_path, dataset, LETTERS)
    assert labels(run_steps(tmp_path, dataset | ignore, LETTERS)) == [0, 1, NONE]
    assert labels(run_steps(tmp_path, dataset | keep, LETTERS)) == [0, 1, -1]


def test_the_names_of_bed_lines(tmp_path):
    bed = tmp_path / "in.bed"
    bed.write_text("c\t0\t4\tpos\nc\t4\t8\tNA\nc\t8\t12\tneg\n")
    dataset = fasta(tmp_path, {"c": "AACCGGTTACGT"}, regions={"bed": str(bed)}, label_column="name")
    ignore, _ = offered(run_steps, tmp_path, dataset, LETTERS)
    assert labels(run_steps(tmp_path, dataset | ignore, LETTERS)) == [1, NONE, 0]
    named = dataset | ignore | {"label_names": ["POS", "NEG"]}
    assert labels(run_steps(tmp_path, named, LETTERS)) == [0, NONE, 1]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("label_type", [None, "class"])
def test_a_stray_word_does_not_renumber_classes(tmp_path, form, label_type):
    given = (tmp_path, ["2", "10", "?", "0"], form)
    ignore, name = offered(read, *given, label_type=label_type, match=r"(row [34]|line 5)")
    assert read(*given, label_type=label_type, **ignore)[0] == [2, 10, NONE, 0]
    assert read(*given, label_type=label_type, **name)[0] == [1, 2, 3, 0]


def test_chromosomes_are_classes_if_the_type_says_so(tmp_path):
    assert read(tmp_path, ["1", "X", "2", "Y"], label_type="class")[0] == [0, 2, 1, 3]


@pytest.mark.parametrize("label_type", [None, "number"])
def test_a_stray_word_among_measurements(tmp_path, label_type):
    ignore, *_ = offered(read, tmp_path, ["0.5", "n.d."], label_type=label_type, match="row 3")
    (value, missing), _ = read(tmp_path, ["0.5", "n.d."], label_type=label_type, **ignore)
    assert (value, math.isnan(missing)) == (0.5, True)


@pytest.mark.parametrize("form", FORMS)
def test_a_stray_mark_among_digits_for_each_letter(tmp_path, form):
    given, keys = (tmp_path, ["0112", "0-12"], form), {"label_type": "per_letter"}
    ignore, name = offered(read, *given, **keys, match=r"'-' \(train, (row [23]|record 'r1')")
    assert read(*given, **keys, **ignore)[0] == [[0, 1, 1, 2], [0, NONE, 1, 2]]
    assert read(*given, **keys, **name)[0] == [[0, 1, 1, 2], [0, 3, 1, 2]]


@pytest.mark.parametrize("form", FORMS)
def test_label_names_give_the_order_for_every_type(tmp_path, form):
    names = ["z", "unused", "A"]
    keys = {"label_names": names, "label_ignore": ["x", "NA"]}
    assert read(tmp_path, ["a", "Z", "X"], form, **keys) == ([2, 0, NONE], names)
    sets = read(tmp_path, ["a,Z", "z;x", "x", ""], form, label_type="multi", **keys)
    assert sets == ([[1, 0, 1], [1, 0, 0], [NONE] * 3, [0, 0, 0]], names)
    letters = read(tmp_path, ["aZXz", "NA"], form, label_type="per_letter", **keys)
    assert letters == ([[2, 0, NONE, 0], [NONE] * 4], names)
    for label_type in (None, "multi", "per_letter"):
        with pytest.raises(SeqmillError, match=r"train, (row|record).* 'q+' is none of `label_n"):
            read(tmp_path, ["qqqq"], form, label_type=label_type, **keys)


def test_named_numbers_match_by_value(tmp_path):
    assert read(tmp_path, ["-1", "+1", "1.0"], label_names=[-1, 1])[0] == [0, 1, 1]
    indexes = read(tmp_path, ["0,2", "1"], label_type="multi", label_names=[0, 1, 2])
    assert indexes[0] == [[1, 0, 1], [0, 1, 0]]


def test_spaces_separate_classes_that_also_stand_alone(tmp_path):
    found = read(tmp_path, ["a b", "a", "b", "b rare"], label_type="multi")
    assert found == ([[1, 1, 0], [1, 0, 0], [0, 1, 0], [0, 1, 1]], ["a", "b", "rare"])


def test_vectors_take_names_and_marks(tmp_path):
    keys = {"label_type": "multi", "label_names": ["a", "b"]}
    for cells in (["0 1", "-1 1"], ["0 1", "? 1"]):
        ignore = next(x for x in offered(read, tmp_path, cells, **keys) if "label_ignore" in x)
        assert read(tmp_path, cells, **keys, **ignore) == ([[0, 1], [NONE, 1]], ["a", "b"])
    with pytest.raises(SeqmillError, match="has 3 numbers, but `label_names` has 2"):
        read(tmp_path, ["0 1 1"], **keys)


@pytest.mark.parametrize(
    ("cells", "first", "second"),
    [
        (["cell wall", "nucleus"], [[1, 0], [0, 1]], [[1, 0, 1], [0, 1, 0]]),
        (["a;b", "a,b"], [[1, 1], [1, 1]], [[1, 0, 1], [0, 1, 0]]),
    ],
)
def test_a_doubtful_separator_is_settled_by_the_names(tmp_path, cells, first, second):
    choices = offered(read, tmp_path, cells, label_type="multi")
    found = [read(tmp_path, cells, label_type="multi", **names)[0] for names in choices]
    assert found == [first, second]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("label_type", "cells", "missing"),
    [
        (None, ["b", "a"], NONE),
        (None, [51.5, 48.2], math.nan),
        ("multi", ["a;b", "a"], [NONE, NONE]),
        ("multi", ["0 1", "1 1"], [NONE, NONE]),
        ("per_letter", ["HHEE", "CCHH"], [NONE] * 4),
    ],
)
def test_a_test_file_may_have_no_labels(tmp_path, form, label_type, cells, missing):
    splits = {"train": {"tm": cells}, "test": {"index": [0, 1]}}
    dataset = dataset_of(tmp_path, form, splits, label_column="tm", label_type=label_type)
    results = run_steps(tmp_path, dataset, LETTERS, {"export": "parquet"})
    np.testing.assert_equal(labels(results, "test"), [missing] * 2)
    assert stats_of(results)["splits"]["test"]["records_without_label"] == 2


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_an_empty_list_is_a_label_and_a_missing_column_is_none(tmp_path, form):
    dataset = dataset_of(tmp_path, form, {"train": {"label": [["a", "b"], []]}, "test": {}})
    results = run_steps(tmp_path, dataset, LETTERS)
    assert (labels(results), labels(results, "test")) == ([[1, 1], [0, 0]], [[NONE, NONE]] * 2)


@pytest.mark.parametrize("form", FORMS)
def test_labels_under_another_name_in_one_file(tmp_path, form):
    dataset = dataset_of(tmp_path, form, {"train": {"label": [0, 1]}, "test": {"Target": [1, 0]}})
    (line,) = offered(
        run_steps, tmp_path, dataset, LETTERS, match="test has no 'label', .*'target'"
    )
    assert labels(run_steps(tmp_path, dataset | line, LETTERS), "test") == [NONE, NONE]
    with pytest.raises(SeqmillError, match=r"no column or field 'y'.* label, target"):
        run_steps(tmp_path, dataset | {"label_column": "y"}, LETTERS)


def test_labels_under_another_name_in_some_lines(tmp_path):
    content = '{"sequence": "AC", "label": 1}\n{"sequence": "GT", "Labels": 0}\n'
    with pytest.raises(SeqmillError, match="have no 'label', but have 'labels'"):
        run_steps(tmp_path, source(tmp_path, "in", content, "table", "dna"))


def test_datasets_of_one_output_need_the_same_names(tmp_path):
    dataset = dataset_of(tmp_path, ",", {"train": {"label": ["a", "b"]}}, label_names=["b", "a"])
    others = {"e": dataset | {"label_names": ["a", "b"]}}
    with pytest.raises(SeqmillError, match="the same `label_names`"):
        run_steps(tmp_path, dataset, LETTERS, {"dataset": ["d", "e"]}, others=others)


def test_offered_lists_read_back_as_they_were():
    items = ["NA", "no", "null", "~", "-", "a, b", "x: y", "007", "1.10", 'q"', "é", "", "#N/A"]
    assert yaml.safe_load(yaml_list(items)) == items
