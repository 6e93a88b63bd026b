"""The text source."""

import gzip
import json
import re
import tracemalloc
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import rows_of, source, stats_of
from seqmill import SeqmillError
from seqmill.extraction import shard_writer
from seqmill.sources import text as text_source
from step_calls import run_steps

CHAR = {"type": "char"}
BOUNDARIES = {
    ("document", "line"): "\n",
    ("document", "paragraph"): "\n(?:[ \t]*\n)+",
    ("separator", "<s>"): "\n?<s>\n?",
    ("separator", "\n\n"): "\n\n",
}
TEXT = "one\n  two \n\n \n\nthrée\n"


def documents(tmp_path, content, name="in.txt", shard_size=10**6, **keys):
    dataset = source(tmp_path, name, content, "text", "text", **keys)
    results = run_steps(tmp_path, dataset, CHAR, shard_size=shard_size)
    return [(int(row["id"].removeprefix(f"{name}:")), row["sequence"]) for row in rows_of(results)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [(1, "one"), (2, "  two "), (4, " "), (6, "thrée")]),
        ({"document": "paragraph"}, [(1, "one\n  two "), (6, "thrée")]),
        ({"document": "file"}, [(1, TEXT[:-1])]),
        ({"separator": "  two "}, [(1, "one"), (3, "\n \n\nthrée")]),
        ({"separator": "\n\n"}, [(1, "one\n  two "), (4, " "), (6, "thrée")]),
    ],
)
@pytest.mark.parametrize("form", ["clean", "windows", "no final newline", "gzip", "utf-16"])
def test_documents(tmp_path, keys, expected, form):
    content = {
        "clean": TEXT,
        "windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
        "no final newline": TEXT[:-1],
        "gzip": gzip.compress(TEXT.encode()),
        "utf-16": TEXT.encode("utf-16"),
    }[form]
    keys = keys | ({"encoding": "UTF-16"} if form == "utf-16" else {})
    assert documents(tmp_path, content, **keys) == expected


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["a", "é", "\n", "\n", " ", "\t", "<s>", "<"]), max_size=20).map(
        "".join
    ),
    st.sampled_from(list(BOUNDARIES)),
    st.integers(1, 4),
)
def test_documents_are_those_of_a_regex_wherever_blocks_end(tmp_path_factory, content, key, size):
    folder, content = tmp_path_factory.mktemp("text"), f"a{content}a{content}a"
    pieces = re.split(f"({BOUNDARIES[key]})", content)
    lines = accumulate((piece.count("\n") for piece in pieces), initial=1)
    expected = [(line, text) for line, text in list(zip(lines, pieces, strict=False))[::2] if text]
    assert documents(folder, content, shard_size=size, **dict([key])) == expected


def test_empty_documents_and_special_tokens_are_counted(tmp_path):
    dataset = source(tmp_path, "in.txt", "a <|endoftext|> b<|u\n\nnk|>\n\n", "text", "text")
    results = run_steps(tmp_path, dataset, {"type": "byte_bpe", "num_merges": 3})
    assert stats_of(results)["reading"] == {"empty_records": 2}
    assert stats_of(results)["total"]["special_tokens_as_text"] == 1
    assert min(min(row["input_ids"]) for row in rows_of(results)) > 1


def test_documents_in_json_lines_keep_their_white_space(tmp_path):
    texts = [" a\r\n", "\u2028b"]
    content = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    results = run_steps(tmp_path, source(tmp_path, "in.jsonl", content, "table", "text"), CHAR)
    assert [row["sequence"] for row in rows_of(results)] == texts


def test_another_encoding_is_asked_for(tmp_path):
    with pytest.raises(SeqmillError, match=r"in\.txt, line 6 .* `encoding`"):
        documents(tmp_path, TEXT.encode("latin-1"))


def test_a_document_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(text_source, "LONGEST_TEXT", 100_000)
    dataset = source(tmp_path, "in.gz", gzip.compress(b"a" * 50_000_000, 1), "text", "text")
    tracemalloc.start()
    with pytest.raises(SeqmillError, match="past the limit of 100,000"):
        run_steps(tmp_path, dataset, shard_size=10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_tiny_records_fill_a_shard_by_their_number(tmp_path, monkeypatch):
    monkeypatch.setattr(shard_writer, "LEAST_OVERHEAD_ALLOWED", 0)
    dataset = source(tmp_path, "in.txt", "a\n" * 90, "text", "text")
    results = run_steps(tmp_path, dataset, {"type": "char"}, shard_size=1000)
    index = json.loads((results / "records/d/train/index.json").read_text())
    assert [shard["records"] for shard in index["shards"]] == [37, 37, 16]
    assert [row["id"] for row in rows_of(results)] == [f"in.txt:{n}" for n in range(1, 91)]
