"""Several label columns, `join` and `label_mask`."""

import numpy as np
import pyarrow.parquet as pq
import pytest

import seqmill
from genome_files import written
from helpers import fasta, rows_of, source, xlsx
from seqmill import SeqmillError
from seqmill.api import show
from step_calls import run_steps

CHAR = {"type": "char"}
TAXA = "sequence,Kingdom,class,mass\nMKV,Plantae,b,0.5\nMSS,Animalia,,\nMGG,animalia,a,2\n"
PROTEINS = {"p1": "MKVL", "p2": "MSST", "p3": "MGGA"}
SAMPLED = (
    ">p2 SET=test VALIDATION=False\nCC\nHH\n"
    ">p1 SET=train VALIDATION=False\nCEEC\n"
    ">p3 SET=train VALIDATION=True\nHHHC\n"
)
MASK = ">p1\n0111\n>p2\n1111\n>p3\n1100\n>other\n1\n"


def opened(folder, text, output=None, **keys):
    results = run_steps(
        folder, source(folder, "t.csv", text, "table", "protein", **keys), CHAR, output
    )
    return seqmill.open_output(results / "outputs/o")


def test_each_column_has_its_own_classes(tmp_path):
    rows = opened(tmp_path, TAXA, {"export": ["parquet"]}, label_column=["kingdom", "Class"])
    assert rows.label_names == {"kingdom": ["animalia", "Plantae"], "class": ["a", "b"]}
    labels = rows.batch(range(3))["labels"]
    assert labels.tolist() == [[1, 1], [0, -100], [0, 0]] and labels.dtype == np.int64
    assert (
        pq.read_table(tmp_path / "results/outputs/o/parquet")["label"].to_pylist()
        == labels.tolist()
    )
    assert rows[0]["metadata"] == {"mass": "0.5"}
    assert "label: kingdom Plantae; class b" in show.format_row(rows, 0, 9, 99)


def test_among_numbers_an_empty_cell_is_nan(tmp_path):
    names = {"class": ["b", "a"]}
    rows = opened(tmp_path, TAXA, label_column=["mass", "class"], label_names=names)
    np.testing.assert_equal(rows.collate(rows[:])["label"], [[0.5, 0], [np.nan, np.nan], [2, 1]])
    with pytest.raises(SeqmillError, match="label is missing"):
        rows.collator()
    assert rows.labelled().batch([0, 1])["labels"].dtype == np.float32


def test_decimal_commas_are_read_in_every_column(tmp_path):
    rows = opened(tmp_path, "sequence;a;b\nMK;0,5;1,25\n", label_column=["a", "b"])
    assert rows[0]["label"].tolist() == [0.5, 1.25]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (TAXA, {"label_column": ["kingdom", "order"]}, "has no 'order'"),
        (TAXA.replace(",,", ",NA,"), {}, r"column 'class': .*`label_names: \{class: \["),
        (TAXA, {"label_names": {"class": ["a"]}}, "row 2: in the column 'class', the label 'b'"),
        (TAXA, {"label_names": {"order": ["a"]}}, "`label_column` does not list"),
        (TAXA, {"label_type": "multi"}, "takes one `label_column`"),
    ],
)
def test_a_fault_names_its_column(tmp_path, text, keys, message):
    with pytest.raises(SeqmillError, match=message):
        opened(tmp_path, text, **{"label_column": ["kingdom", "class"]} | keys)


def flip(folder, sampled=SAMPLED, mask=MASK, **keys):
    join = {
        "Structure": written(folder, "sampled.fa", sampled),
        "resolved": written(folder, "mask.fa", mask),
    }
    keys |= {"label_column": "structure", "label_type": "per_letter", "label_mask": "resolved"}
    keys["split"] = {"where": {"validation": {"validation": True}, "test": {"set": "test"}}}
    return run_steps(folder, fasta(folder, PROTEINS, alphabet="protein", join=join, **keys), CHAR)


def test_three_fasta_files_become_one_dataset(tmp_path):
    results = flip(tmp_path)
    found = [rows_of(results, split)[0] for split in ("train", "validation", "test")]
    assert [row["labels"].tolist() for row in found] == [
        [-100, 1, 1, 0],
        [2, 2, -100, -100],
        [0, 0, 2, 2],
    ]
    assert found[0]["metadata"] == {"set": "train", "validation": "False"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"mask": MASK.replace("p2", "P2")},
            "record 'p2' .*mask.fa, under `join`, lacks the id 'p2'",
        ),
        ({"mask": MASK.replace("0111", "011")}, "must have a 0 or 1 for each of the sequence's 4"),
        ({"mask": MASK + ">p1\n0000\n"}, "line 9: the id 'p1' is here a second time"),
        ({"mask": MASK.replace(">p1", ">p1 set=test")}, "its `set` is 'test', but 'train' in"),
    ],
)
def test_joined_files_that_do_not_fit_are_refused(tmp_path, files, message):
    with pytest.raises(SeqmillError, match=message):
        flip(tmp_path, **files)


@pytest.mark.parametrize(
    "content",
    [
        "id,label,fold\nb,no,test\na,yes,train\n",
        "\ufeffOur labels\r\n\r\nLabel;Fold;Accession\r\nno;test; b\r\n;;\r\nyes;train;a\r\n",
        '{"id": "a", "label": "yes", "fold": "train"}\n{"id": "b", "label": "no", "fold": "test"}',
        xlsx([["name", "label", "fold"], ["a", "yes", "train"], ["b", "no", "test"]]),
    ],
    ids=range(4),
)
def test_a_joined_table_gives_its_other_columns(tmp_path, content):
    keys = {"join": {"more": written(tmp_path, "more", content)}, "split": {"column": "fold"}}
    (row,) = opened(tmp_path, "id,sequence\na,MK\nb,MS\n", **keys)
    assert (row["id"], row["label"], row["metadata"]) == ("a", 1, {"fold": "train"})


def test_a_joined_table_needs_ids(tmp_path):
    with pytest.raises(SeqmillError, match="has no column 'id'"):
        opened(
            tmp_path,
            "id,sequence\na,MK\n",
            join={"x": written(tmp_path, "x.csv", "key,label\na,1\n")},
        )
