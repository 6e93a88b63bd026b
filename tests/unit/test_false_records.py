"""Headers, titles and names that must not be read as sequences."""

import pickle

import pytest

from helpers import fasta, rows_of, source, xlsx
from seqmill import SeqmillError
from step_calls import run_steps

CHAR = {"type": "char"}
COLUMNS = {"columns": ["sequence", "label"]}


def records(folder, content, format="table", **keys):
    dataset = source(folder, "in", content, format, "protein", **keys)
    return [
        (row["sequence"], row.get("label")) for row in rows_of(run_steps(folder, dataset, CHAR))
    ]


@pytest.mark.parametrize(
    "content",
    [
        "sequence,label\nMKVLA,0\nMKKLA,1\n",
        "\n Sequence ;LABEL\nMKVLA;0\nMKKLA;1\n",
        "Proteins\n\nsequence\tlabel\nMKVLA\t0\nMKKLA\t1\n",
        "MKVLA,0\nsequence,label\nMKKLA,1\n",
        "sequence,class\nMKVLA,0\nMKKLA,1\n",
        xlsx([["Proteins"], ["sequence", "label"], ["MKVLA", 0], ["MKKLA", 1]]),
    ],
    ids=range(6),
)
def test_the_row_that_equals_columns_is_a_header(tmp_path, content):
    assert records(tmp_path, content, **COLUMNS) == [("MKVLA", 0), ("MKKLA", 1)]


@pytest.mark.parametrize("header", ["label,sequence", "seq,y", "peptide,label"])
def test_another_header_under_columns_stops_the_run(tmp_path, header):
    with pytest.raises(SeqmillError, match="row 1 looks like a header"):
        records(tmp_path, f"{header}\nMKVLA,a\n", **COLUMNS)


def test_a_class_may_be_named_like_its_column(tmp_path):
    keys = {"columns": ["sequence", "toxic"], "label_column": "toxic"}
    assert records(tmp_path, "MK,toxic\nML,safe\nMV,toxic\n", **keys)[0] == ("MK", 1)


def test_a_header_above_lines_of_sequences(tmp_path):
    assert records(tmp_path, "Sequence\nMKV\n", "text") == [("MKV", None)]
    assert records(tmp_path, "Sequence\nMKV\n", columns="sequence") == [("MKV", None)]


def test_a_pickles_keys_are_no_proteins(tmp_path):
    content = pickle.dumps({"ALK": {"n": 1, "seq": "MKVL"}, "KIT": {"seq": "MKKL"}})
    with pytest.raises(SeqmillError, match=r"There are: n, seq\. .* `sequence_field: seq`"):
        records(tmp_path, content, "pickle")
    found = records(tmp_path, content, "pickle", sequence_field="seq")
    assert found == [("MKVL", None), ("MKKL", None)]
    assert records(tmp_path, content, "pickle", sequence_field="") == [("ALK", None), ("KIT", None)]


def test_one_entry_of_a_pickle_that_lacks_the_field_is_a_bad_record(tmp_path):
    content = pickle.dumps({"ALK": {"seq": "MKVL"}, "KIT": {"sequence": "MKKL"}})
    with pytest.raises(SeqmillError, match=r"entry 1 .* no field 'sequence', only: seq"):
        records(tmp_path, content, "pickle")
    with pytest.warns(UserWarning, match="skipped 1 bad record"):
        assert records(tmp_path, content, "pickle", on_error="skip") == [("MKKL", None)]


def test_a_stray_mark_among_letters_starts_no_record(tmp_path):
    with pytest.raises(SeqmillError, match="line 2: a '>' stands among the letters"):
        run_steps(tmp_path, fasta(tmp_path, b">a\nACG>TAC\nGGG\n"))
