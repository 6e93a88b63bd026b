"""Files in the shapes in which public benchmarks are shipped."""

import gzip
import io
import pickle
import struct
import warnings
import zipfile
import zlib

import h5py
import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import (
    LETTERS,
    fasta,
    one_hot_dna,
    random_dna,
    rows_of,
    seqmill_run,
    source,
    stats_of,
    xlsx,
)
from seqmill import SeqmillError
from seqmill.sources.fasta import parser
from seqmill.sources.fasta.header_fields import parse_fields
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*stopped at", "ignore:.*too few distinct")
CHAR = {"type": "char"}


def read(folder, content, format="table", alphabet="dna", key="sequence", **keys):
    """Each split's values of a key."""
    results = run_steps(folder, source(folder, "in", content, format, alphabet, **keys), CHAR)
    splits = stats_of(results)["splits"]
    return {split: [row[key] for row in rows_of(results, split)] for split in splits}


def kmers(sequence, k=6):
    return " ".join(sequence[start : start + k] for start in range(len(sequence) - k + 1))


@pytest.mark.parametrize("format", ["table", "text", "pickle"])
def test_overlapping_kmers_are_read_as_what_they_spell(tmp_path, format):
    sequences = ["A" * 9, random_dna(14), "ACGTTG", "ACGNNTGCA"]
    cells = [kmers(sequence) for sequence in sequences]
    content = {
        "table": "sequence\tlabel\n" + "".join(f"{cell}\t0\n" for cell in cells),
        "text": "\n".join(cells).lower(),
        "pickle": pickle.dumps({n: {"sequence": cell} for n, cell in enumerate(cells)}),
    }
    assert read(tmp_path, content[format], format) == {"train": sequences}
    assert stats_of(tmp_path / "results")["reading"]["kmers_joined"] == 3


def test_blocks_are_joined_even_where_some_overlap_by_chance(tmp_path):
    blocks = ["AAAA AAAA", "AAAA AAAC", "ACGT TTGA", "A C G"]
    assert read(tmp_path, "\n".join(blocks), "text") == {
        "train": [b.replace(" ", "") for b in blocks]
    }


def test_a_few_blocks_that_overlap_are_not_taken_for_kmers(tmp_path):
    with pytest.raises(SeqmillError, match="may do that by chance"):
        read(tmp_path, "ATG TGA", "text")
    with pytest.warns(UserWarning, match="are read as k-mers"):
        assert read(tmp_path, "ATG TGA GAC", "text") == {"train": ["ATGAC"]}


def test_a_file_is_kmers_throughout_or_not_at_all(tmp_path):
    good = [kmers(random_dna(14, seed)) for seed in range(3)]
    with pytest.raises(SeqmillError, match=r"line 4: .* 'TTTTTT' does not follow on from 'ACGTAC'"):
        read(tmp_path, "\n".join([*good, "ACGTAC TTTTTT"]), "text")
    with pytest.raises(SeqmillError, match="line 3: this holds overlapping k-mers, but the rest"):
        read(tmp_path, "\n".join(["ACGT TTGA", "GGCA TTGA", good[0]]), "text")
    with pytest.raises(SeqmillError, match="overlapping k-mers between spaces, which FASTA"):
        read(tmp_path, f">a\n{good[0]}\n", "fasta")


@settings(max_examples=40)
@given(
    st.lists(st.text("ACGTN", min_size=6, max_size=40), min_size=1, max_size=4),
    st.sampled_from([1, 2, 3, 6]),
    st.booleans(),
)
@pytest.mark.slow
def test_the_dnabert_export_reads_back(tmp_path_factory, sequences, k, labelled):
    sequences = [*sequences, random_dna(60)]  # so that the file's words cannot overlap by chance
    folder = tmp_path_factory.mktemp("dnabert")
    content = "sequence,label\n" + "".join(f"{s},{'1' * labelled}\n" for s in sequences)
    output, suffix = {"export": "dnabert", "drop_empty": False}, ".tsv" if labelled else ".txt"
    dataset = source(folder, "in", content, "table", "dna")
    results = run_steps(folder, dataset, {"type": "kmer", "k": k}, output)
    exported = results / f"outputs/o/dnabert/train{suffix}"
    back = {"format": "table" if labelled else "text", "alphabet": "dna", "path": str(exported)}
    again = run_steps(folder / "again", back, CHAR, {"drop_empty": False})
    assert [row["sequence"] for row in rows_of(again)] == sequences


FILMS = [["a fine film", 1], ["dull, and long", 0]]


@pytest.mark.parametrize(
    "content",
    [
        "a fine film\t1\ndull, and long\t0\n",
        '\ufeffa fine film,1\r\n\r\n"dull, and long",0\r\n',
        "a fine film;1\ndull, and long;0",
        xlsx(FILMS),
        xlsx([[], *([None, *row] for row in FILMS)]),
    ],
    ids=range(5),
)
def test_columns_name_a_table_with_no_header(tmp_path, content):
    keys = {"alphabet": "text", "columns": ["Text", "label"]}
    assert read(tmp_path, content, **keys) == {"train": ["a fine film", "dull, and long"]}
    assert read(tmp_path, content, key="label", **keys) == {"train": [1, 0]}
    for column in ("text", 0):
        with pytest.raises(SeqmillError, match="name its columns with `columns`"):
            read(tmp_path, content, alphabet="text", sequence_column=column)


def test_columns_choose_between_two_separators_that_fit(tmp_path):
    keys = {"alphabet": "text", "columns": ["text", "label"]}
    assert read(tmp_path, "good; really,1\n", **keys) == {"train": ["good; really"]}
    assert read(tmp_path, "AC,a;b\n", columns=["sequence", "n"]) == {"train": ["AC"]}
    with pytest.raises(SeqmillError, match="a first line such as `text,label`"):
        read(tmp_path, "good; really,yes\n", **keys)
    assert read(tmp_path, "text,label\ngood; really,yes\n", **keys) == {"train": ["good; really"]}


@pytest.mark.parametrize(
    ("title", "alphabet"),
    [("SUPPLEMENTARY,", "protein"), ("GFP,variants", "protein"), ("Version,2", "text")],
)
def test_a_title_as_wide_as_the_header_is_no_data(tmp_path, title, alphabet):
    warnings.filterwarnings("ignore", ".*taken for a title")
    content = f"{title}\nsequence,label\nMKV,{'1' if alphabet == 'text' else 'a'}\n"
    assert read(tmp_path, content, alphabet=alphabet, sequence_column="sequence")["train"] == [
        "MKV"
    ]


def test_a_header_of_numbers_is_still_a_header(tmp_path):
    assert read(tmp_path, "0,1\nACGT,0\n", sequence_column=0) == {"train": ["ACGT"]}


def test_a_header_that_differs_from_columns_stops_the_run(tmp_path):
    with pytest.raises(SeqmillError, match="row 1 looks like a header"):
        read(tmp_path, "sentence,kind\nhello,a\n", alphabet="text", columns=["text", "kind"])


@pytest.mark.parametrize(
    ("content", "alphabet"),
    [
        ("ACGTTG,0\nGGATCC,1\nsequence,label\nTTGACC,0\n", "dna"),
        ("\nACGTTG\nsequence\nTTGACC\n", "dna"),
        ("A title\np1;MKVLA\nid;sequence\np2;GSHM\n", "protein"),
        ("A title\na fine film\tgood\ntext\tlabel\nworth it\tgood\n", "text"),
        (xlsx([["ACGT", 0], ["GGAT", 1], ["sequence", "label"], ["TTGA", 0]]), "dna"),
    ],
    ids=range(5),
)
def test_rows_of_data_above_the_header_are_not_lost(tmp_path, content, alphabet):
    with pytest.raises(SeqmillError, match="rows of data stand above the header, at line 3"):
        read(tmp_path, content, alphabet=alphabet)


@pytest.mark.parametrize("separator", "\t,")
def test_a_bare_quote_mark_puts_other_quotes_in_doubt(tmp_path, separator):
    content = 'text|label\n"Never again."|0\nHe said "fine" twice|1\n'.replace("|", separator)
    with pytest.raises(SeqmillError, match=r"line 3 has a bare quote .* line 2 .* `quoted: false`"):
        read(tmp_path, content, alphabet="text")
    assert read(tmp_path, content, alphabet="text", quoted=False)["train"][0] == '"Never again."'
    needed = content.replace("Never ", f"Never{separator}")
    assert read(tmp_path, needed, alphabet="text")["train"][0] == f"Never{separator}again."


FLIP = "sequence,target,Set\nMKV,1.5,train\nGSH,0.2, Test\nMAD,0.9,train\n"
SPLIT_FORMS = {
    "table": FLIP,
    "fasta": ">a SET=train\nMKV\n>b x SET=Test\nGSH\n>c set=train\nMAD\n",
    "pickle": pickle.dumps(
        {
            s: {"sequence": s, "set": "test" if s == "GSH" else "train"}
            for s in ("MKV", "GSH", "MAD")
        }
    ),
}


@pytest.mark.parametrize("format", SPLIT_FORMS)
def test_a_split_in_a_column_is_used(tmp_path, format):
    given = (tmp_path, SPLIT_FORMS[format], format, "protein")
    assert read(*given, split={"column": "SET"}) == {"train": ["MKV", "MAD"], "test": ["GSH"]}
    values = {"train": "test", "dev": ["train", "other"]}
    assert read(*given, split={"column": "set", "values": values})["dev"] == ["MKV", "MAD"]
    with pytest.raises(SeqmillError, match=r"in, (row 3|record 'b'|entry 2).* is ' ?[Tt]est'"):
        read(*given, split={"column": "set", "values": {"train": "train"}})


def test_fractions_divide_only_what_the_column_calls_train(tmp_path):
    rows = [(random_dna(30, n), "test" if n < 50 else "train") for n in range(250)]
    content = "sequence,set\n" + "".join(f"{sequence},{split}\n" for sequence, split in rows)
    found = read(tmp_path, content, split={"column": "set", "fractions": {"validation": 0.25}})
    assert found["test"] == [sequence for sequence, _ in rows[:50]]
    assert 30 < len(found["validation"]) == 200 - len(found["train"]) < 70


@pytest.mark.parametrize(
    ("description", "fields"),
    [
        ("Tumor antigen OS=Homo sapiens GN=TP53", {"os": "Homo sapiens", "gn": "TP53"}),
        (
            "[gene=thrL] [protein=leader [x] peptide]",
            {"gene": "thrL", "protein": "leader [x] peptide"},
        ),
        ("TARGET=0,1,0;size=3; a= a=2", {"target": "0,1,0", "size": "3", "a": "", "a_5": "2"}),
        ("[gene=x] [Homo sapiens]", {"gene": "x"}),
        ("2+2=4, plain words", {}),
    ],
)
def test_header_fields(description, fields):
    assert parse_fields(description) == {"description": description, **fields}


def test_a_header_gives_labels_and_metadata(tmp_path):
    content = ">p1 TARGET=membrane ss=CCH\nMKV\n>p2 TARGET=soluble ss=HHC\nGSH\n"
    given = (tmp_path, content, "fasta", "protein")
    assert read(*given, "label", label_column="Target") == {"train": [0, 1]}
    by_letter = read(*given, "base_labels", label_column="ss", label_type="per_letter")
    assert by_letter["train"][1].tolist() == [1, 1, 0]
    with pytest.raises(
        SeqmillError, match=r"no header has `label=` .* They have: description, target"
    ):
        read(*given, label_column="label")
    found = read(tmp_path, ">a\nAC\n>b of n=2\nACGT\n", "fasta", key="metadata", window=2)
    assert found["train"] == [{}] + [{"description": "of n=2", "n": "2"}] * 2


@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_comments_are_skipped_wherever_blocks_end(size):
    text = b"; made > by hand\n>a b;c #d\nAC\n # mid\r\nGT\n#>no\n\n>b\nGG\n;end"
    blocks = (text[start : start + size] for start in range(0, len(text), size))
    found = [(h.name, h.description, h.line, b"".join(p)) for h, p in parser.parse("in", blocks)]
    assert found == [("a", "b;c #d", 2, b"ACGT"), ("b", "", 8, b"GG")]


def test_comments_in_text_and_tables_are_counted(tmp_path):
    assert read(tmp_path, "# one\nAC\n", "text") == {"train": ["AC"]}
    assert read(tmp_path, "sequence,n\nAC,1\n# two\nGT,2\n") == {"train": ["AC", "GT"]}
    assert stats_of(tmp_path / "results")["reading"] == {"comment_lines": 1}


@pytest.mark.parametrize("shard_size", [1, 1000])
@pytest.mark.parametrize(
    ("format", "content"), [("fasta", ">chr1\nAC\n"), ("table", "id,sequence\nchr1,AC\n")]
)
def test_one_name_in_two_files(tmp_path, format, content, shard_size):
    paths = [source(tmp_path, name, content, format, "dna")["path"] for name in "ab"]
    dataset = {"format": format, "alphabet": "dna", "path": paths}
    with pytest.warns(UserWarning, match="record names repeat in its files, such as 'chr1'"):
        results = run_steps(tmp_path, dataset, CHAR, shard_size=shard_size)
    assert [row["metadata"] for row in rows_of(results)] == [{"file": "a"}, {"file": "b"}]


@pytest.mark.slow
def test_names_from_a_file_are_exact_and_an_input_of_the_run(tmp_path):
    (tmp_path / "test.txt").write_bytes(b"\xef\xbb\xbfr[1]\r\n\r\n")
    (tmp_path / "bad.txt").write_text("r*\n")
    dataset = fasta(tmp_path, {"r1": "AC", "r[1]": "GG", "r*": "TT"}, exclude={"file": "bad.txt"})
    config = {
        "datasets": {"d": dataset | {"split": {"records": {"test": {"file": "test.txt"}}}}},
        "tokenizers": {"t": LETTERS},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t"}},
    }
    seqmill_run(tmp_path, config)
    results = tmp_path / "results"
    assert [rows_of(results, split)[0]["id"] for split in ("train", "test")] == ["r1", "r[1]"]
    assert '"bad.txt": "' in (results / "manifest.json").read_text()
    (tmp_path / "test.txt").write_text("r1\nr2\n")
    assert "is named 'r2'" in seqmill_run(tmp_path, config, check=False).stdout


def test_the_tail_of_a_text_is_held_out_as_nanogpt_does(tmp_path):
    text = "".join(f"é line {n}\n" for n in range(100)) + "end"
    split, cut = {"tail": {"val": 0.1}}, int(len(text) * 0.9)
    found = read(tmp_path, text, "text", "text", document="file", split=split)
    assert found == {"train": [text[:cut]], "val": [text[cut:]]}
    found = read(tmp_path, text, "text", "text", split={"tail": {"val": 0.1, "test": 0.2}})
    assert found["train"] + found["test"] + found["val"] == text.splitlines()
    assert (len(found["test"]), len(found["val"])) == (20, 10)


@pytest.mark.parametrize("compressed", [False, True])
def test_deepseas_matlab_5_files(tmp_path, compressed):
    sequences, labels = [random_dna(50, n) for n in range(7)], np.eye(7, 9, dtype=np.uint8)
    arrays = {"validxdata": one_hot_dna(sequences, "AGCT").transpose(0, 2, 1), "validdata": labels}
    path = tmp_path / "valid.mat"
    scipy.io.savemat(path, arrays, do_compression=compressed)
    dataset = {"format": "hdf5", "alphabet": "dna", "path": str(path), "channels": "AGCT"}
    dataset |= {"x": "validxdata", "y": "validdata"}
    rows = rows_of(run_steps(tmp_path, dataset, CHAR, shard_size=120))
    assert [row["sequence"] for row in rows] == sequences
    assert [row["label"].tolist() for row in rows] == labels.tolist()
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(SeqmillError, match=r"valid\.mat: this MATLAB file is truncated"):
        run_steps(tmp_path, dataset)


def bgzip_block(data):
    deflated = zlib.compress(data, wbits=-15)
    head = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
    return head + deflated + struct.pack("<II", zlib.crc32(data), len(data))


@pytest.mark.parametrize(
    ("format", "text"), [("fasta", b">a\nAC\n"), ("table", b"sequence\nAC\n"), ("text", b"AC\n")]
)
def test_a_bgzip_file_that_was_cut_between_blocks(tmp_path, format, text):
    with pytest.raises(SeqmillError, match="this bgzip file lacks its end block"):
        read(tmp_path, bgzip_block(text), format)
    for end in (bgzip_block(b""), gzip.compress(b"")):
        assert read(tmp_path, bgzip_block(text) + end, format) == {"train": ["AC"]}


@pytest.mark.parametrize("format", ["hdf5", "fasta", "table", "text", "pickle"])
def test_a_git_lfs_pointer_is_named(tmp_path, format):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"
    with pytest.raises(SeqmillError, match=r"in is a Git LFS pointer.*`git lfs pull`"):
        read(tmp_path, pointer, format)


def test_an_xlsx_that_is_damaged_within_a_sheet(tmp_path):
    whole = zipfile.ZipFile(io.BytesIO(xlsx([["sequence"], *[["ACGT"]] * 3000])))
    damaged = io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, whole.read(name)[: -500 if "sheet2" in name else None])
    with pytest.raises(SeqmillError, match=r"a damaged one\. Download or save it again"):
        read(tmp_path, damaged.getvalue())


def test_an_hdf5_filter_that_is_lacking_is_named(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        options = {"chunks": (1,), "compression": 32001, "allow_unknown_filter": True}
        file.create_dataset("X0", (1,), "S4", **options).id.write_direct_chunk((0,), b"packed")
    with pytest.raises(SeqmillError, match=r"filter Blosc \(32001\).* again with gzip"):
        run_steps(tmp_path, {"format": "hdf5", "alphabet": "dna", "path": str(tmp_path / "in.h5")})


@pytest.mark.parametrize("linkage", ["a9-b1", "a4-b7", "a0-b1", "b1-a4|a9", "a9-b1*OPO*/3O/3=O~n"])
def test_a_linkage_at_a_position_that_its_residue_lacks(tmp_path, linkage):
    with pytest.raises(SeqmillError, match=r"residue '[ab]' has no position [790]"):
        read(tmp_path, f"WURCS=2.0/1,2,1/[a2122h-1b_1-5]/1-1/{linkage}", "text", "glycan")


@pytest.mark.parametrize(
    ("format", "keys", "message"),
    [
        ("table", {"columns": ["seq", "label"]}, "`columns` has no 'sequence'"),
        ("fasta", {"label_ignore": "X"}, "needs `label_column`"),
        ("fasta", {"label_type": "class"}, "needs `label_column`"),
        ("table", {"split": {"values": {"test": "a"}}}, "`split.values` needs `split.column`"),
        ("table", {"split": {"column": "s", "values": {"a": "x", "b": "X"}}}, "under both a and b"),
        ("text", {"split": {"column": "set"}}, "which the format text lacks"),
        ("table", {"split": {"tail": {"test": 0.1}}}, "is for the format text"),
        ("table", {"include": {"file": "none.txt"}}, "none.txt does not exist"),
    ],
)
def test_mistakes_in_these_keys(tmp_path, format, keys, message):
    with pytest.raises(SeqmillError, match=message):
        read(tmp_path, "sequence\nAC\n", format, **keys)
