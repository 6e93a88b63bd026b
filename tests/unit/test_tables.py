import csv
import gzip
import io
import json
import math

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import seqmill
from helpers import LETTERS, rows_of, source, stats_of, xlsx
from seqmill import SeqmillError
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at", "ignore:.*have no label")
PROTEIN = {"type": "bpe", "num_merges": 0}
CELLS = [
    ["id", "sequence", "label", "note"],
    ["007", "NAN", "yes", "café, or not"],
    ["NA", "MKV", "no", ""],
]
CSV = 'id,sequence,label,note\n007,NAN,yes,"café, or not"\nNA,MKV,no,\n'
EXPECTED = [("007", "NAN", 1, {"note": "café, or not"}), ("NA", "MKV", 0, {"note": ""})]


def joined(separator):
    return "".join(separator.join(row) + "\n" for row in CELLS)


def json_lines():
    return "".join(json.dumps(dict(zip(CELLS[0], row, strict=True))) + "\n\n" for row in CELLS[1:])


def parquet():
    buffer = io.BytesIO()
    pq.write_table(pa.table({c[0].upper(): c[1:] for c in zip(*CELLS, strict=True)}), buffer)
    return buffer.getvalue()


FORMS = {
    "in.csv": CSV,
    "semicolons.csv": joined(";"),
    "in.tsv": joined("\t"),
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "title.csv": "Sequence, labels and more\nsep=,\n\n" + CSV,
    "prose_title.csv": "Table S1: id, sequence, label, and a note\n" + CSV,
    "wide_title.tsv": "Of id, sequence, label, note, and more\n" + joined("\t"),
    "short_title.csv": "Sequence\n" + CSV,
    "joined_marks.csv": CSV.replace("NA,MKV", "\ufeffID,Sequence,Label,Note\nNA,MKV"),
    "field_title.csv": "Dataset:,sequence,Date:,2024,new\n" + CSV.replace("\n", ",\n"),
    "braces.csv": "{draft} data\n" + CSV,
    "joined_quoted.csv": CSV.replace("NA,MKV", '\ufeff"id","sequence","label","note"\nNA,MKV'),
    "joined.jsonl": json_lines().replace("{", "\ufeff{"),
    "title.xlsx": xlsx([["Dataset:", "sequence", "Date:", 2024], *CELLS]),
    "empty_rows.csv": "\n" + CSV.replace("\n", "\n,,,\n \n"),
    "header.csv": CSV.replace("id,sequence,label,note", " ID , Sequence,LABEL,Note,,"),
    "spaces.csv": CSV.replace("NAN,yes,", " nan* , yes, ").rstrip(),
    "joined.csv": CSV.replace("NA,MKV", "id,sequence,label,note\nNA,MKV"),
    "tokenized.tsv": joined("\t")
    .replace("note\n", "note\ttoken_ids\n")
    .replace("not\n", "not\t[1]\n"),
    "in.csv.gz": gzip.compress(CSV.encode()),
    "in.jsonl": json_lines(),
    "in.jsonl.gz": gzip.compress(json_lines().encode()),
    "in.parquet": parquet(),
    "in.parquet.gz": gzip.compress(parquet()),
    "in.xlsx": xlsx([["About"]], [["A title"], [], *([None, *row] for row in CELLS)]),
}


@pytest.mark.filterwarnings("ignore:.*left out. token_ids")
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows(tmp_path, name):
    results = run_steps(tmp_path, source(tmp_path, name, FORMS[name], "table", "protein"), PROTEIN)
    found = [
        (row["id"], row["sequence"], row["label"], row["metadata"]) for row in rows_of(results)
    ]
    assert found == EXPECTED
    assert stats_of(results)["label_names"] == ["no", "yes"]


def texts_of(tmp_path, content, **keys):
    dataset = source(tmp_path, "input", content, "table", "text", **keys)
    return [row["sequence"] for row in rows_of(run_steps(tmp_path, dataset, {"type": "char"}))]


WORDS = st.sampled_from(["text", "id", "label", "a", ",", ", ", ";", "|", "\t", "\n", '"'])
SENTENCES = st.lists(WORDS, max_size=8).map(lambda words: "It " + "".join(words) + ".")


@settings(max_examples=60)
@given(st.lists(SENTENCES, min_size=3, max_size=6), st.sampled_from(",;\t"), st.booleans())
@example(["first", "It has audio, text, and video", "Well, yes, it does", "last"], "\t", True)
@example(["first", "text, mostly", "second", "Yes, the end"], "\t", False)
@example(["first", "Columns are:\nid, text, label\nand so on", "third"], ",", False)
def test_no_sentence_is_taken_for_the_header(tmp_path_factory, texts, separator, two_columns):
    buffer = io.StringIO()
    rows = [["text", "source"], *([text, "web"] for text in texts)]
    csv.writer(buffer, delimiter=separator).writerows(row[: 1 + two_columns] for row in rows)
    assert texts_of(tmp_path_factory.mktemp("header"), buffer.getvalue(), quoted=True) == texts


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            "text\nWe take audio, text, and video\nYes, we do\n",
            ["We take audio, text, and video", "Yes, we do"],
        ),
        ("text\ntext, mostly\nYes, it is\n", ["text, mostly", "Yes, it is"]),
        ("text,kind\nhello,text\ntext,image\n", ["hello", "text"]),
        ('id, text\n1, "hi, you"\n', ["hi, you"]),
        ("data kind; text \ntext;a\nimage;b\n", ["a", "b"]),
        ("Table 1: id, text, and more\nSmith, 2020\nid,text\n1,a\n", ["a"]),
        ("id,text\n1, hi\n", [" hi"]),
        ("id, text\n1, hi\n2,you\n", [" hi", "you"]),
        (xlsx([["text", "kind", "n"], ["a", "image"], ["b", "text", "x"]]), ["a", "b"]),
    ],
    ids=range(9),
)
def test_documents_stay_whole(tmp_path, content, texts):
    assert texts_of(tmp_path, content) == texts


def test_one_column_may_be_both_id_and_label(tmp_path):
    dataset = source(tmp_path, "in.csv", "id,sequence\nx,AC\n", "table", "dna", label_column="id")
    (row,) = rows_of(run_steps(tmp_path, dataset, LETTERS))
    assert (row["id"], row["label"]) == ("x", 0)


def test_quote_marks_that_may_be_text_are_asked_about(tmp_path):
    content = 'text\tlabel\n"I loved it\tpos\nawful\tneg\nit is 12"\tneg\n'
    with pytest.raises(SeqmillError, match=r"lines 2 to 4: .* `quoted: false`"):
        texts_of(tmp_path, content)
    assert texts_of(tmp_path, content, quoted=False) == ['"I loved it', "awful", 'it is 12"']
    assert texts_of(tmp_path, content, quoted=True) == ["I loved it\tpos\nawful\tneg\nit is 12"]
    assert texts_of(tmp_path, 'text\tlabel\n"two\nlines"\tpos\n') == ["two\nlines"]


def test_json_lines_may_leave_a_label_out_and_be_in_utf_16(tmp_path):
    content = '{"text": "a"}\n{"text": "b", "y": 1}\n'.encode("utf-16")
    with pytest.warns(UserWarning, match="1 of 2 records have no label"):
        assert texts_of(tmp_path, content, label_column="y", encoding="utf-16") == ["a", "b"]
    with pytest.raises(SeqmillError, match=r"no column 'z'\. There are: text, y"):
        texts_of(tmp_path, content, label_column="z", encoding="utf-16")


def test_a_column_named_labels_is_not_dropped_silently(tmp_path):
    with pytest.raises(SeqmillError, match="set `label_column: labels`"):
        texts_of(tmp_path, "text,labels\na,1\n")
    with pytest.warns(UserWarning, match="left out: input_ids, labels"):
        assert texts_of(tmp_path, "text,input_ids,labels\na,5,1\n") == ["a"]


def test_an_id_keeps_the_zeros_that_excel_shows(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(xlsx([["id", "sequence"], [7, "AC"], [8, "GT"]])))
    book.worksheets[1]["A2"].number_format = "000"
    book.save(tmp_path / "in.xlsx")
    dataset = {"format": "table", "alphabet": "dna", "path": str(tmp_path / "in.xlsx")}
    assert [row["id"] for row in rows_of(run_steps(tmp_path, dataset, LETTERS))] == ["007", "8"]


def test_another_encoding_is_asked_for(tmp_path):
    table = source(tmp_path, "in.csv", CSV.encode("cp1252"), "table", "protein")
    with pytest.raises(SeqmillError, match=r"in\.csv, line 2 \(byte 0xe9\).* `encoding`"):
        run_steps(tmp_path, table)
    rows = rows_of(run_steps(tmp_path, table | {"encoding": "cp1252"}, PROTEIN))
    assert rows[0]["metadata"] == EXPECTED[0][3]


def test_named_columns_empty_cells_and_ids_from_lines(tmp_path):
    content = "DNA;Class;id\nACGT;1;x\n;0;y\nGG;;z\n"
    keys = {"sequence_column": " dna", "label_column": "CLASS", "id_column": ""}
    results = run_steps(
        tmp_path, source(tmp_path, "in.csv", content, "table", "dna", **keys), LETTERS
    )
    found = [(row["id"], row["label"], row["metadata"]) for row in rows_of(results)]
    assert found == [("in.csv:2", 1, {"id": "x"}), ("in.csv:4", -100, {"id": "z"})]
    assert stats_of(results)["reading"] == {"empty_records": 1}


def labels_of(tmp_path, separator="\t", **splits):
    paths = {}
    for split, cells in splits.items():
        content = f"sequence{separator}label\n" + "".join(
            f"AC{separator}{cell}\n" for cell in cells
        )
        paths[split] = source(tmp_path, split, content, "table", "dna")["path"]
    dataset = {"format": "table", "alphabet": "dna", "path": paths}
    results = run_steps(tmp_path, dataset, LETTERS, shard_size=2)
    outputs = [seqmill.open_output(results / "outputs/o", split) for split in splits]
    return [row["label"] for rows in outputs for row in rows], outputs[-1].label_names


def test_labels_mean_the_same_in_every_split(tmp_path):
    found = labels_of(tmp_path, train=["cat", "bee"], test=["ant", "CAT"])
    assert found == ([2, 1, 0, 2], ["ant", "bee", "cat"])
    assert labels_of(tmp_path, train=["caf\u00e9", "z"], test=["cafe\u0301"])[0] == [0, 1, 0]
    with pytest.raises(SeqmillError, match=r"'X' \(test, row 2\) stands among numbers"):
        labels_of(tmp_path, train=["2", "1"], test=["X"])
    assert labels_of(tmp_path, train=["10", "-1", "2.0"], test=["NA"]) == ([10, -1, 2, -100], None)
    assert labels_of(tmp_path, ";", train=["1,5"], test=["2"]) == ([1.5, 2.0], None)
    (whole, fraction, missing), _ = labels_of(tmp_path, train=["1"], test=["1e-3", ""])
    assert (type(whole), fraction, math.isnan(missing)) == (float, 0.001, True)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "5"], "a decimal or in thousands"),
        (["1 200,5", "1,5"], "a decimal or in thousands"),
        (["12\u00a0000", "5"], "a decimal or in thousands"),
        (["0.5", "high"], "mix"),
    ],
)
def test_ambiguous_labels_are_refused(tmp_path, cells, message):
    with pytest.raises(SeqmillError, match=message):
        labels_of(tmp_path, train=cells)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A title\nname;seq\nx1;ACGT\n", "no column 'sequence'. There are: name, seq"),
        ('{"seq": "AC"}\n', "no column 'sequence'. There are: seq"),
        ("sequence,Sequence\nA,C\n", "two columns are named 'sequence'"),
        ("id,sequence\nx,AC,GT\n", "row 2 .'x'.: the row has 3 cells, but the header has 2"),
        ('id,sequence\nx,AC\n"y,GT\nz,TT\n', 'line 3: .* starts with "'),
        ('{"sequence": "AC"}\n{"sequence": \n', "line 2: this is not JSON"),
        ('{"sequence": ["A"]}\n', "must be text, but is a list"),
        ('[{"sequence": "AC"}]', "one JSON array"),
        (parquet()[:-20], "cannot read this Parquet file"),
        (xlsx(CELLS)[:-20], "no xlsx file, or a damaged one"),
        (xlsx(CELLS, CELLS), "each have a column 'sequence'"),
        ("id,sequence\n", "holds none"),
        ("sequence;label\nA;1,5\nC;1.200\n", "row 3: .* 1.200 may mark thousands"),
        ("id,sequence\na,A\nid,sequence,label\nc,G,1\nd,T,0\n", "row 3 .* another header"),
        ("id,sequence\na,A\nsequence,id\nG,c\n", "row 3 .* another header"),
        ("id,sequence\na,A\nid;sequence\nc;G\n", "row 3 .* another separator"),
    ],
    ids=range(16),
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(SeqmillError, match=rf"input.*{message}"):
        run_steps(tmp_path, source(tmp_path, "input", content, "table", "dna"))
