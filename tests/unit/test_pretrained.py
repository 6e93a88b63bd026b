import json
import re

import h5py
import numpy as np
import pytest
import tokenizers

from helpers import (
    fasta,
    labelled,
    random_dna,
    rows_of,
    snakemake,
    source,
    spec_of,
    stats_of,
    unpacked,
)
from seqmill import SeqmillError, Tokenizer
from shared_data import REPOSITORY, shared_file
from step_calls import run_steps


def pretrained(path):
    return {"type": "pretrained", "path": str(path)}


def test_the_word_bpe_pickle_keeps_its_ids(tmp_path):
    expected = json.loads(shared_file("text/word_bpe.expected.json").read_text())
    dataset = source(tmp_path, "in.txt", expected["text"], "text", "text", document="file")
    with pytest.warns(UserWarning, match=r"had no id for (\d+) tokens") as caught:
        results = run_steps(tmp_path, dataset, pretrained(shared_file("text/word_bpe.pkl")))
    added = int(re.search(r"for (\d+) tokens", str(caught[0].message))[1])
    tokenizer = Tokenizer.load(results / "tokenizers/t")
    assert tokenizer.vocab_size == 377 + added
    assert (tokenizer.token_to_id("}</w>"), tokenizer.eos_id, tokenizer.unk_id) == (375, 0, 1)

    ids = rows_of(results)[0]["input_ids"].tolist()
    assert [1 if number >= 377 else number for number in ids] == expected["ids"]
    assert ids == tokenizer.encode(expected["text"])
    known = " ".join(expected["trained_on"].split())
    assert tokenizer.decode(tokenizer.encode(known)) == known


def test_gena_lm_gives_its_ids_and_labels_stay_across_its_gaps(tmp_path):
    file = unpacked("tokenizers/gena_lm_32k.json.gz", tmp_path)
    windows = unpacked("dna/onehot_windows.h5.gz", tmp_path)
    dataset = {"format": "hdf5", "alphabet": "dna", "path": str(windows)}
    results = run_steps(
        tmp_path, dataset, pretrained(file), {"export": ["conll"], "drop_empty": False}
    )
    reference = tokenizers.Tokenizer.from_file(str(file))
    with h5py.File(windows) as data:
        x, y = data["X0"][:], data["Y0"][0]

    gaps = 0
    for row, one_hot, labels in zip(rows_of(results), x, y, strict=True):
        text = "".join(np.array(list("ACGTN"))[np.where(one_hot.any(1), one_hot.argmax(1), 4)])
        assert row["input_ids"].tolist() == reference.encode(text).ids
        starts, ends = row["offsets"][1:-1].T
        gaps += (starts != np.r_[0, ends[:-1]]).sum()
        assert row["sequence"] == text[starts[0] : ends[-1]]
        for site, label in zip(*np.nonzero(labels[:, 1:]), strict=True):
            over = (starts <= site + 5000) & (site + 5000 < ends)
            assert row["labels"][1:-1][over].tolist() == [label + 1]
            assert row["base_labels"][site + 5000 - starts[0]] == label + 1
    assert gaps > 0
    assert sum(s["kept"] for s in stats_of(results)["total"]["sites"].values()) == y[..., 1:].sum()

    lowering = json.loads(file.read_text()) | {"normalizer": {"type": "Lowercase"}}
    file.write_text(json.dumps(lowering))  # which only `tokenizers` can do
    with pytest.raises(SeqmillError, match=r"record 'long'.* `window`"):
        run_steps(tmp_path, fasta(tmp_path, {"long": "ACGT" * 1_300_000}), pretrained(file))


@pytest.mark.parametrize("affixes", [("", ""), ("##", "</w>")])
def test_labels_stay_where_a_bpe_drops_letters(tmp_path, affixes):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE())
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=40, continuing_subword_prefix=affixes[0], end_of_word_suffix=affixes[1]
    )
    reference.train_from_iterator([random_dna(50, seed) for seed in range(40)], trainer)
    reference.save(str(tmp_path / "tokenizer.json"))
    text = "NNNNNN" + random_dna(20) + "N" + random_dna(20, 1) + "NNA"
    classes = np.zeros((1, len(text)), int)
    classes[0, [15, 40]] = 1, 2
    dataset = labelled(tmp_path, [text], classes)
    with pytest.raises(SeqmillError, match=r"no token for 'N'.*\n  drop_unknown_letters: true"):
        run_steps(tmp_path, dataset, pretrained(tmp_path))
    strict = Tokenizer.load(tmp_path)
    for read in (strict.encode, strict.tokenize, lambda text: strict.encode_batch([text])):
        with pytest.raises(SeqmillError, match="no token for 'N'"):
            read(text)
    assert strict.encode("ACG\x04TA") == reference.encode("ACG\x04TA").ids

    results = run_steps(tmp_path, dataset, pretrained(tmp_path) | {"drop_unknown_letters": True})
    (row,) = rows_of(results)
    for lenient in (
        Tokenizer.load(results / "tokenizers/t"),
        Tokenizer.load(tmp_path, drop_unknown_letters=True),
    ):
        assert lenient.encode(text) == row["input_ids"].tolist()
    expected = reference.encode(text)
    assert row["input_ids"].tolist() == expected.ids
    spelt = [text[start:end].replace("N", "") for start, end in row["offsets"]]
    assert spelt == [token.strip("#</w>") for token in expected.tokens]
    assert row["labels"].tolist() == [classes[0, start:end].max() for start, end in row["offsets"]]


def test_tokenize_reads_letters_as_the_workflow_did(tmp_path):
    file, text = unpacked("tokenizers/gena_lm_32k.json.gz", tmp_path), "acgtacguuugaccRNNacg"
    results = run_steps(tmp_path, fasta(tmp_path, {"a": text}), pretrained(file))
    row = Tokenizer.load(results / "tokenizers/t").tokenize(text)
    assert row["input_ids"].tolist() == rows_of(results)[0]["input_ids"].tolist()
    assert row["sequence"] == "ACGTACGTTTGACCNNNACG"


def test_a_file_of_seqmills_must_suit_the_alphabet(tmp_path):
    Tokenizer.train(["ACGTACGT"], type="bpe", num_merges=1).save(tmp_path / "dna")
    dataset = source(tmp_path, "in.txt", "café", "text", "text")
    with pytest.raises(SeqmillError, match="a bpe tokenizer for dna, but the dataset 'd' is text"):
        run_steps(tmp_path, dataset, pretrained(tmp_path / "dna"))


def test_a_dnabert_vocabulary_becomes_kmers(tmp_path):
    vocabulary = shared_file("tokenizers/dnabert_vocab_3.txt")
    dataset = fasta(tmp_path, {"a": "ATCGN"})
    results = run_steps(tmp_path, dataset, pretrained(vocabulary))
    tokens = vocabulary.read_text().split()
    assert [tokens[i] for i in rows_of(results)[0]["input_ids"]] == [
        "[CLS]",
        "ATC",
        "TCG",
        "[UNK]",
        "[SEP]",
    ]


def test_a_files_own_padding_and_truncation_are_off_and_its_roles_count(tmp_path):
    file = tokenizers.Tokenizer(
        tokenizers.models.Unigram([("?", 0), ("é", -1), ("b", -1), ("PAD", 0)], 0)
    )
    file.add_special_tokens(["END"])
    file.post_processor = tokenizers.processors.TemplateProcessing(
        "$A END END", special_tokens=[("END", 4)]
    )
    file.enable_truncation(2)
    file.enable_padding(length=50)
    file.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text(
        '{"eos_token": {"content": "END"}, "pad_token": "PAD"}'
    )
    results = run_steps(
        tmp_path, source(tmp_path, "in.txt", "ébé", "text", "text"), pretrained(tmp_path)
    )
    (row,) = rows_of(results)
    assert row["input_ids"].tolist() == [1, 2, 1, 4, 4]
    assert row["offsets"].tolist() == [[0, 2], [2, 3], [3, 5], [0, 0], [0, 0]]
    assert spec_of(results)["truncation"] is None
    loaded = Tokenizer.load(results / "tokenizers/t")
    assert (loaded.eos_id, loaded.pad_id, loaded.merges) == (4, 3, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"model": 1}', "cannot read this file"),
        (b"[PAD]\nhello\n", "like BERT's or ESM's, but this one lacks"),
        (b"\x80\x04K\x01.", "is no tokenizer"),
    ],
)
def test_other_files_are_named(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(SeqmillError, match=message):
        Tokenizer.load(tmp_path / "file")


@pytest.mark.network
def test_gpt2_is_fetched_once_by_name(tmp_path):
    from transformers import AutoTokenizer

    path = REPOSITORY / "config/example/notes.txt"
    config = {
        "datasets": {
            "d": {"format": "text", "alphabet": "text", "path": str(path), "document": "file"}
        },
        "tokenizers": {"t": {"type": "pretrained", "model": "openai-community/gpt2"}},
        "outputs": {"o": {"dataset": "d", "tokenizer": "t"}},
    }
    snakemake(tmp_path, config)
    expected = AutoTokenizer.from_pretrained("openai-community/gpt2")(path.read_text()[:-1])[
        "input_ids"
    ]
    assert rows_of(tmp_path / "results")[0]["input_ids"].tolist() == expected
    recorded = json.loads((tmp_path / "results/tokenizers/t/source.json").read_text())
    assert re.fullmatch("[0-9a-f]{40}", recorded["commit"])
    assert Tokenizer.load(tmp_path / "results/tokenizers/t").eos_id == 50256
    assert "Nothing to be done" in snakemake(tmp_path, config).stdout
