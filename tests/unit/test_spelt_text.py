"""A byte-level model's shards store no text or offsets, and its rows have those of `tokenizers`."""

import json
import pickle
from itertools import accumulate

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import seqmill
from helpers import source
from step_calls import run_steps
from test_foreign_bpe import TEXTS, spec_like


@pytest.mark.parametrize(
    ("kind", "is_spelt"), [("gpt2", True), ("llama3", True), ("qwen", False), ("roberta", False)]
)
@settings(max_examples=6)
@given(st.lists(TEXTS.filter(str.strip), max_size=8), st.integers(4, 7))
def test_rows_that_cut_characters_equal_tokenizers(
    tmp_path_factory, kind, is_spelt, texts, max_length
):
    folder, texts = tmp_path_factory.mktemp("spelt"), ["plain", "𝄞語𝄞é𝄞 a𝄞", *texts]
    spec = spec_like(kind)
    spec = spec | {"added_tokens": [token for token in spec["added_tokens"] if token["special"]]}
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    results = run_steps(
        folder,
        source(folder, "in.jsonl", lines, "table", "text"),
        {"type": "pretrained", "path": str(folder / "tokenizer.json")},
        {"max_length": max_length, "add_special_tokens": False, "export": ["parquet"]},
        shard_size=40,
    )
    for shard in results.glob("outputs/o/shards/train/*.h5"):
        with h5py.File(shard) as file:
            assert ("sequence" in file, "offsets" in file) == (not is_spelt, not is_spelt)

    library, expected = tokenizers.Tokenizer.from_str(json.dumps(spec)), []
    library.encode_special_tokens = True
    for text in texts:
        spans = library.encode(text, add_special_tokens=False).offsets
        in_bytes = [0, *accumulate(len(character.encode()) for character in text)]
        for own in (spans[at : at + max_length] for at in range(0, len(spans), max_length)):
            expected.append(
                (text[own[0][0] : own[-1][1]], [[in_bytes[a], in_bytes[b]] for a, b in own])
            )
    rows = seqmill.open_output(results / "outputs/o", "train")
    for found in (
        list(rows),
        [rows[i] for i in range(len(rows))],
        rows.__getitems__(range(len(rows))),
    ):
        assert [(row["sequence"], row["offsets"].tolist()) for row in found] == expected
    table = pq.read_table(results / "outputs/o/parquet/train-00000.parquet").to_pylist()
    assert [(row["sequence"], row["offsets"]) for row in table] == expected


def test_nanogpts_meta_spells_a_special_token_that_was_added_to_the_vocabulary(tmp_path):
    model = tokenizers.ByteLevelBPETokenizer()
    model.train_from_iterator(["a text"], show_progress=False)
    model.add_special_tokens(["<|end|>"])
    model.save(str(tmp_path / "model.json"))
    keys = {"type": "pretrained", "path": str(tmp_path / "model.json"), "eos_token": "<|end|>"}
    dataset = source(tmp_path, "in.txt", "a text\nmore", "text", "text")
    folder = run_steps(tmp_path, dataset, keys, {"export": ["nanogpt"]}) / "outputs/o/nanogpt"
    texts = pickle.loads((folder / "meta.pkl").read_bytes())["itos"]
    ids = np.fromfile(folder / "train.bin", "<u2").tolist()
    assert "".join(map(texts.get, ids)) == "a text<|end|>more<|end|>"
