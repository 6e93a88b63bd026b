import bz2
import gzip
import lzma
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from helpers import LETTERS, fasta, random_dna, rows_of, stats_of
from seqmill import SeqmillError
from seqmill.sources.fasta import parser
from seqmill.store.records import read_records
from step_calls import run_steps

CLEAN = b">one\nACGTAC\nGTNNAC\n>two\nTTGACA\n"
RECORDS = [("one", "ACGTACGTNNAC"), ("two", "TTGACA")]


def records(tmp_path, dataset, split="train", **top):
    results = run_steps(tmp_path, dataset, LETTERS, {"drop_empty": False}, **top)
    return [(row["id"], row["sequence"]) for row in rows_of(results, split)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.rstrip(),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b">", b"\xef\xbb\xbf>"),
        b"\n; a comment\n\n" + CLEAN.replace(b"\n", b" \t\n\n"),
        b">one first record > longest\nA\nCGTACGTNNAC\n>empty\n> two\tcaf\xe9\nTTG ACA\n>last",
        b">one\nacguacguRyac\n>two\nuugaca\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert records(tmp_path, fasta(tmp_path, content)) == RECORDS


def test_a_header_after_letters_draws_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="line 3: a '>' after letters starts the record 'two'"):
        assert records(tmp_path, fasta(tmp_path, CLEAN.replace(b"\n>", b">"))) == RECORDS


def test_a_skipped_window_is_named(tmp_path):
    dataset = fasta(tmp_path, {"a": "ACGTAC?TGG"}, window=4, on_error="skip")
    with pytest.warns(UserWarning, match=r"window a:4-8: '\?' at position 7"):
        assert records(tmp_path, dataset) == [("a:0-4", "ACGT"), ("a:8-10", "GG")]


@given(st.lists(st.integers(0, len(CLEAN)), max_size=6))
def test_parsing_ignores_where_blocks_end(cuts):
    edges = [0, *sorted(cuts), len(CLEAN)]
    blocks = [CLEAN[start:end] for start, end in pairwise(edges) if end > start]
    parsed = [(h.name, h.line, b"".join(p)) for h, p in parser.parse("in.fa", blocks)]
    assert parsed == [("one", 1, b"ACGTACGTNNAC"), ("two", 4, b"TTGACA")]


def packed(tmp_path, suffix, content):
    if suffix == "zst":
        with xopen(tmp_path / "packed.zst", "wb", threads=0) as file:
            file.write(content)
        return (tmp_path / "packed.zst").read_bytes()
    if suffix == "bgz":  # gzip members, one after another
        return gzip.compress(content[:9]) + gzip.compress(content[9:])
    return {"gz": gzip, "xz": lzma, "bz2": bz2}[suffix].compress(content)


@pytest.mark.parametrize("suffix", ["gz", "bgz", "xz", "zst", "bz2"])
def test_compressed_files_read_and_cut_ones_are_named(tmp_path, suffix):
    name = f"in.fa.{suffix}"
    assert records(tmp_path, fasta(tmp_path, packed(tmp_path, suffix, CLEAN), name)) == RECORDS
    content = packed(tmp_path, suffix, b">a\n" + random_dna(50_000).encode())
    with pytest.raises(SeqmillError, match=f"{name}: .* truncated"):
        run_steps(tmp_path, fasta(tmp_path, content[:-100], name))
    with pytest.raises(SeqmillError, match=name):
        run_steps(tmp_path, fasta(tmp_path, content[:40] + bytes(99) + content[139:], name))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"@read\nACGT\n+\nIIII\n", "line 1: this is FASTQ"),
        (b"\nACGT\n", "line 2: FASTA starts with a '>' header"),
        (CLEAN + b">p\nMKVLE\n", r"'p' \(line 6\): 'L' at position 4 .* `alphabet: protein`"),
        (b">a\nAC-GT\n", "'a' .* alignment gap"),
        (CLEAN.decode().encode("utf-16"), "not utf-8 text"),
        (b"", "holds none"),
    ],
)
def test_other_content_is_named(tmp_path, content, message):
    with pytest.raises(SeqmillError, match=rf"in\.fa.*{message}"):
        run_steps(tmp_path, fasta(tmp_path, content))


def test_repeated_names_are_kept_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="2 records repeat an earlier one's name, such as 'one'"):
        assert records(tmp_path, fasta(tmp_path, CLEAN + CLEAN)) == RECORDS * 2


def test_a_late_fault_leaves_no_shard(tmp_path):
    content = {n: random_dna(100, n) for n in range(50)} | {"bad": "AC?T"}
    with pytest.raises(SeqmillError, match="'bad'"):
        run_steps(tmp_path, fasta(tmp_path, content), shard_size=200)
    assert not [path for path in (tmp_path / "results/records").rglob("*") if path.is_file()]


def test_lists_and_globs_keep_their_order(tmp_path):
    for name in ("b2", "b1", "a"):
        dataset = fasta(tmp_path, {name: "ACGT"}, f"{name}.fa")
    dataset["path"] = [str(tmp_path / "b*.fa"), str(tmp_path / "*.fa")]
    assert [name for name, _ in records(tmp_path, dataset, shard_size=20)] == ["b1", "b2", "a"]


@settings(max_examples=60)
@given(
    st.lists(st.text("ACgtNN", max_size=40), min_size=1, max_size=4),
    st.integers(1, 12),
    st.integers(1, 12),
    st.sampled_from([None, 0, 0.5]),
    st.sampled_from([5, 1000]),
)
def test_windows_follow_their_definition(tmp_path_factory, texts, window, stride, most, shard_size):
    folder = tmp_path_factory.mktemp("windows")
    texts.append("A")
    expected, training = [], ""
    for name, text in enumerate(texts):
        covered = set()
        for start in range(0, len(text), stride):
            letters = text[start : start + window]
            if most is None or letters.count("N") <= most * len(letters):
                expected.append((f"{name}:{start}-{start + len(letters)}", letters.upper()))
                covered |= set(range(start, start + len(letters)))
            if start + window >= len(text):
                break
        training += "".join(text[position] for position in sorted(covered))

    dataset = fasta(folder, dict(enumerate(texts)), window=window, stride=stride, max_unknown=most)
    assert records(folder, dataset, shard_size=shard_size) == expected
    shards = map(read_records, sorted(folder.glob("results/records/d/train/*.h5")))
    cores = b"".join(shard.sequence.within(shard.core).values.tobytes() for shard in shards)
    assert cores.decode() == training.upper()
    lower_case = stats_of(folder / "results")["reading"].get("lower_case", 0)
    assert lower_case == sum(map(str.islower, training))


def test_windows_never_hold_a_whole_record(tmp_path):
    line = random_dna(100_000).encode() + b"\n"
    dataset = fasta(tmp_path, b">long\n" + line * 400, window=10_000)
    tracemalloc.start()
    run_steps(tmp_path, dataset, shard_size=500_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15_000_000
