"""Every kind of file that users write is decoded, and cut into columns, in the same way."""

import gzip
import shutil
import subprocess
import tracemalloc

import pytest

from helpers import fasta
from seqmill import SeqmillError
from seqmill.base.user_files.decoding import read_text
from seqmill.base.user_files.separators import split_rows
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.split import NameFile
from seqmill.config.sample_sheet import read_sample_sheet
from seqmill.config.yaml_file import read_nodes
from seqmill.genome.files.aliases import read_aliases
from seqmill.splits.groups.group_file import GroupFile
from seqmill.splits.record_names import listed_names
from seqmill.store.records import read_records
from seqmill.tokenizers.pretrained.from_files import import_tokenizer
from step_calls import run_steps

VOCABULARY = "[PAD]\n[UNK]\né\n[CLS]\n[SEP]\n"


def dataset(kind, alphabet, **keys):
    given = {"format": kind, "alphabet": alphabet, **keys}
    return lambda path: run_steps(path.parent, given | {"path": str(path)})


def genome(keys):
    def read(path):
        return run_steps(path.parent, fasta(path.parent, {"c": "ACGTACGT"}) | keys(str(path)))

    return read


def beside_vocabulary(path):
    path.with_name("vocab.txt").write_text(VOCABULARY, "utf-8")
    return import_tokenizer(path.parent)


# Each file has its one letter outside ASCII on line 3.
FILES = {
    "in.csv": ("sequence,note\nAC,a\nGT,é\n", dataset("table", "dna")),
    "in.jsonl": ('{"text": "a"}\n\n{"text": "é"}\n', dataset("table", "text")),
    "in.txt": ("a\nb\né\n", dataset("text", "text")),
    "name.fa": (">a\nAC\n>é\nGT\n", dataset("fasta", "dna")),
    "note.fa": (">a\nAC\n>b note=é\nGT\n", dataset("fasta", "dna")),
    "names.txt": ("a\nb\né\n", lambda path: listed_names(NameFile(file=str(path)))),
    "groups.tsv": ("g\ta\ng\tb\ng\té\n", lambda path: GroupFile(str(path))),
    "aliases.tsv": ("1\tc\n2\td\né\te\n", lambda path: aliases_in(path)),
    "sheet.csv": ("name,path\n\né,sheet.csv\n", lambda path: read_sample_sheet(str(path))),
    "in.bed": ("#\n\nc\t1\t4\té\n", genome(lambda path: {"regions": {"bed": path}})),
    "in.gff": (
        "#\n\nc\t.\tmRNA\t1\t4\t.\t+\t.\tID=é\n",
        genome(lambda path: {"annotation": path, "regions": "transcripts"}),
    ),
    "in.vcf": ("#\n\nc\t1\té\tA\tG\n", genome(lambda path: {"variants": path, "window": 2})),
    "vocab.txt": (VOCABULARY, import_tokenizer),
    "tokenizer_config.json": ('{\n\n"note": "é"}', beside_vocabulary),
    "config.yaml": ("a: 1\n\nb: é\n", read_nodes),
}


WITH_NOTES = ["name.fa", "note.fa", "in.bed", "in.gff", "in.vcf"]


@pytest.mark.parametrize("name", WITH_NOTES)
def test_a_stray_byte_in_a_genomes_files_is_kept_as_an_escape(tmp_path, name):
    (text, read), path = FILES[name], tmp_path / name
    path.write_text(text, "cp1252")
    records = read_records(read(path) / "records/d/train/00000-00000.h5").with_metadata()
    assert "\\xe9" in "".join(records.names.to_strings() + records.metadata.to_strings())
    path.write_text(text, "utf-16")
    with pytest.raises(SeqmillError, match="in UTF-8"):
        read(path)


@pytest.mark.parametrize("name", sorted(FILES.keys() - set(WITH_NOTES)))
@pytest.mark.parametrize(("encoding", "place"), [("cp1252", "3 .byte 0xe9"), ("utf-16", "1 ")])
def test_another_encoding_gets_the_line_and_what_to_type(tmp_path, name, encoding, place):
    (text, read), path = FILES[name], tmp_path / name
    path.write_text(text, encoding, newline="\r\n")
    advice = "`encoding: cp1252`" if name in ("in.csv", "in.jsonl", "in.txt") else "iconv -f"
    message = rf"(?s){name}, line {place}.*: this is not utf-8 text\. .*{advice}"
    with pytest.raises(SeqmillError, match=message):
        read(path)
    path.write_text(text, "utf-8-sig", newline="\r\n")
    read(path)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_line_is_found_far_into_a_compressed_file(tmp_path, end):
    path = tmp_path / "names.gz"
    path.write_bytes(gzip.compress(f"\ufffd{end}".encode() * 99_999 + b"caf\xc3"))
    with pytest.raises(SeqmillError, match=r"line 100,000 \(byte 0xc3\)"):
        read_text(path)


@pytest.mark.parametrize(
    ("content", "line"),
    [("\u010a\nb\n".encode("utf-16") + b"\x00\xdca\x00", 3), ("a\n".encode("utf-16-le"), 1)],
)
def test_the_line_is_counted_in_the_datasets_encoding(tmp_path, content, line):
    (tmp_path / "in.txt").write_bytes(content)
    with pytest.raises(SeqmillError, match=f"line {line}.*: this is not utf-16 text"):
        dataset("text", "text", encoding="utf-16")(tmp_path / "in.txt")


@pytest.mark.skipif(not shutil.which("iconv"), reason="needs iconv")
def test_the_command_in_the_message_converts_the_file(tmp_path):
    path = tmp_path / "Zoe's names.txt"
    path.write_text("café\n", "cp1252")
    with pytest.raises(SeqmillError) as caught:
        read_text(path)
    subprocess.run(["sh", "-c", str(caught.value).splitlines()[-1]], check=True)
    assert read_text(f"{path}.utf8") == "café\n"


def test_joined_lists_of_names_lose_each_byte_order_mark(tmp_path):
    (tmp_path / "names").write_bytes("a\r\n".encode("utf-8-sig") + "b\r".encode("utf-8-sig"))
    assert listed_names(NameFile(file=str(tmp_path / "names"))) == ["a", "b"]


def aliases_in(path):
    return read_aliases(FastaKeys(format="fasta", alphabet="dna", aliases={"file": str(path)}))


def test_aliases_may_mix_their_separators(tmp_path):
    (tmp_path / "aliases").write_text('# "old new\n1\tc1\n2 c2\n\n"3","c3"\n4;\tc4;\n')
    aliases = aliases_in(tmp_path / "aliases")
    assert aliases == {"1": "c1", "2": "c2", "3": "c3", "4": "c4"}


@pytest.mark.parametrize("mark", ["\t", ",", ";", "|", " ", " | "])
def test_groups_and_sheets_take_any_separator(tmp_path, mark):
    path = tmp_path / "file"
    path.write_text(f"g{mark}a\nh{mark}b\n")
    assert GroupFile(str(path)).groups.to_strings() == ["g", "h"]
    title = "# name and path are needed\n" * 2 if mark != " " else ""
    path.write_text(f'{title}name{mark}path{mark}note\na{mark}file{mark}"x,\ny"\nb{mark}file\n')
    rows = [(row.name, row.fields["note"]) for row in read_sample_sheet(str(path))]
    assert rows == [("a", "x,\ny"), ("b", "")]


def test_a_bar_within_names_is_no_separator(tmp_path):
    (tmp_path / "groups").write_text("g lcl|a\nh lcl|b\n")
    assert GroupFile(str(tmp_path / "groups")).groups.to_strings() == ["g", "h"]


@pytest.mark.parametrize("rest", ["", "\nb,sheet,\n"])
def test_an_open_quote_mark_swallows_no_samples(tmp_path, rest):
    (tmp_path / "sheet").write_text(f'name,path,note\na,sheet,"tall{rest}')
    with pytest.raises(SeqmillError, match='row 2: a cell that starts with " must end'):
        read_sample_sheet(str(tmp_path / "sheet"))


def test_rows_are_not_held_after_the_separator_is_found():
    lines = (f"group,name{number}\n" for number in range(50_000))
    tracemalloc.start()
    count = sum(map(bool, split_rows("file", lines, ",", len)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 50_000
    assert peak < 1_000_000
