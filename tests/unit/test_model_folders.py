"""`pretrained` reads a model's folder as `transformers.AutoTokenizer` does."""

import json
import pickle
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, product

import numpy as np
import pytest
import tokenizers
from transformers import AutoTokenizer

from helpers import fasta, labelled, random_dna, rows_of, run, source, stats_of
from seqmill import SeqmillError, Tokenizer
from shared_data import shared_file
from step_calls import run_steps
from test_foreign_bpe import spec_like

PROTBERT = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"LAGVESIKRDTPNQFYMHCWXUBZO"]
ESM = ["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTIDPKQNFYMHWCXBUZO.-", "<null_1>", "<mask>"]
KMERS = ["".join(letters) for letters in product("ATCG", repeat=6)]
BERT_CONFIG = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
PROTEIN = "MKULAAGIVJ" * 12


def model_folder(tmp_path, tokens=None, spec=None, name="model", **config):
    (folder := tmp_path / name).mkdir()
    if tokens:
        (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    else:
        (folder / "tokenizer.json").write_text(json.dumps(spec))
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


def saved_again(folder):
    AutoTokenizer.from_pretrained(folder).save_pretrained(again := folder.with_name("again"))
    return again


def model_ids(folder, text):
    return AutoTokenizer.from_pretrained(folder)(text, split_special_tokens=True)["input_ids"]


def pretrained(folder, **keys):
    return {"type": "pretrained", "path": str(folder), **keys}


def spaced(text, k):
    return " ".join(text[at : at + k] for at in range(len(text) - k + 1))


@pytest.mark.parametrize("kind", ["protbert", "protbert as JSON", "esm"])
@pytest.mark.parametrize("rare", ["keep", "replace"])
def test_protein_models_get_a_token_a_residue(tmp_path, kind, rare):
    if kind == "esm":
        folder = model_folder(tmp_path, ESM, tokenizer_class="EsmTokenizer")
    else:
        folder = model_folder(tmp_path, PROTBERT, **BERT_CONFIG)
        folder = saved_again(folder) if "JSON" in kind else folder
    labels = "0000000010" * 12
    table = source(tmp_path, "t.csv", f"sequence,label\n{PROTEIN},{labels}", "table", "protein")
    dataset = table | {"rare_residues": rare, "label_type": "per_letter"}
    results = run_steps(tmp_path, dataset, pretrained(folder))
    (row,) = rows_of(results)
    read = PROTEIN.replace("J", "X").replace("U", "U" if rare == "keep" else "X")
    assert row["input_ids"].tolist() == model_ids(folder, spaced(read, 1))
    assert row["labels"].tolist() == [-100, *map(int, labels), -100]
    assert row["sequence"] == (PROTEIN if rare == "keep" else read)
    saved = results / "tokenizers/t"
    assert model_ids(saved, read) == row["input_ids"].tolist()
    assert Tokenizer.load(saved).tokenize(PROTEIN.lower())["input_ids"].tolist() == model_ids(
        saved, read
    )


@pytest.mark.parametrize("config", [{}, {"do_lower_case": False}])
def test_a_bare_vocabulary_is_read_by_its_special_tokens(tmp_path, config):
    for number, (tokens, first, last) in enumerate(
        [(PROTBERT, "[CLS]", "[SEP]"), (ESM, "<cls>", "<eos>")]
    ):
        tokenizer = Tokenizer.load(model_folder(tmp_path, tokens, name=str(number), **config))
        names = map(tokenizer.id_to_token, tokenizer.tokenize("MKULAAGIV")["input_ids"])
        assert list(names) == [first, *"MKULAAGIV", last]


@pytest.mark.parametrize("kind", ["dnabert", "dnabert as JSON", "reordered", "our own"])
def test_spaced_kmer_models_keep_labels_on_their_bases(tmp_path, kind):
    tokens = shared_file("tokenizers/dnabert_vocab_6.txt").read_text().split()
    if kind == "our own":
        Tokenizer.train([], type="kmer", k=6).save(folder := tmp_path / "model")
    else:
        folder = model_folder(
            tmp_path, sorted(tokens) if kind == "reordered" else tokens, **BERT_CONFIG
        )
    folder = saved_again(folder) if kind in ("dnabert as JSON", "our own") else folder
    text, classes = random_dna(150) + "N" + random_dna(49, 1), np.zeros((1, 200), int)
    classes[0, [15, 170]] = 1, 2
    results = run_steps(tmp_path, labelled(tmp_path, [text], classes), pretrained(folder))
    (row,) = rows_of(results)
    assert row["input_ids"].tolist() == model_ids(folder, spaced(text, 6))
    assert row["labels"].tolist() == [-100, *classes[0, :195], -100]
    again = Tokenizer.load(results / "tokenizers/t")
    assert again.decode(again.encode(text[:150])) == text[:150]


@pytest.mark.parametrize(
    "tokens",
    [
        ["<unk>", "<pad>", "<mask>", "<cls>", "<eos>", "<bos>", *KMERS, *"ATCGN"],
        ["<unk>", "<pad>", "<mask>", "<cls>", *KMERS, *"NACGT", "<eos>", "<bos>"],
    ],
    ids=["v2", "other ids"],
)
def test_nucleotide_transformer(tmp_path, tokens):
    folder = model_folder(tmp_path, tokens, tokenizer_class="EsmTokenizer", eos_token=None)
    text = random_dna(100) + "NN" + random_dna(50, 1)
    (row,) = rows_of(run_steps(tmp_path, fasta(tmp_path, {"a": text}), pretrained(folder)))
    assert row["input_ids"].tolist() == AutoTokenizer.from_pretrained(folder)(text)["input_ids"]
    assert row["sequence"] == text and row["offsets"][1].tolist() == [0, 6]


@pytest.mark.parametrize("letters", ["", "ACGTN"])
def test_a_file_that_cuts_kmers_itself_keeps_its_way(tmp_path, letters):
    tokens = ["[UNK]", *map("".join, product("ACGT", repeat=3)), *letters]
    library = tokenizers.Tokenizer(tokenizers.models.WordLevel(dict(zip(tokens, count())), "[UNK]"))
    library.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex(".{1,3}"), "isolated")
    library.add_special_tokens(["[UNK]"])
    library.save(str(tmp_path / "tokenizer.json"))
    (row,) = rows_of(run_steps(tmp_path, fasta(tmp_path, {"a": "ANGTTGCAA"}), pretrained(tmp_path)))
    assert row["input_ids"].tolist() == library.encode("ANGTTGCAA").ids


def test_a_vocabulary_of_an_unknown_class_is_read_only_as_a_class_that_the_user_names(tmp_path):
    folder = model_folder(tmp_path, WORDS)
    (folder / "config.json").write_text('{"tokenizer_class": "BertJapaneseTokenizer"}')
    with pytest.raises(SeqmillError, match=r"BertJapanese.*\n  tokenizer_class: BertTokenizer"):
        Tokenizer.load(folder)
    assert Tokenizer.load(folder, tokenizer_class="BertTokenizer").encode("The cafes") == [6, 7, 9]
    with pytest.raises(SeqmillError, match="Did you mean 'berttokenizer'"):
        Tokenizer.load(folder, tokenizer_class="BertTokeniser")


def test_through_transformers_a_kmer_of_1_needs_no_spaces(tmp_path):
    (own := Tokenizer.train([], type="kmer", k=1)).save(tmp_path)
    expected = own.tokenize("ACGTNacgu")["input_ids"].tolist()
    assert (
        model_ids(tmp_path, "ACGTNacgu") == model_ids(tmp_path, spaced("ACGTNacgu", 1)) == expected
    )


WORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "the",
    "The",
    "cafe",
    "café",
    "##s",
    "語",
    "語語",
    "!",
]
NEW_TOKEN = {"content": "<new>", "special": False, "lstrip": True, "normalized": False}


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("bert", {"do_lower_case": True}),
        ("bert", {"do_lower_case": True, "strip_accents": False}),
        ("bert", {"do_lower_case": False, "tokenize_chinese_chars": False}),
        ("bert as JSON", {"do_lower_case": True}),
        ("gpt2", {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True}),
        ("gpt2", {"tokenizer_class": "PreTrainedTokenizerFast", "add_prefix_space": True}),
        ("gpt2", {"tokenizer_class": "GPT2Tokenizer", "add_bos_token": True}),
        ("gpt2", {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}),
        (
            "gpt2",
            {
                "tokenizer_class": "PreTrainedTokenizerFast",
                "added_tokens_decoder": {702: NEW_TOKEN},
            },
        ),
    ],
)
def test_what_the_config_sets_holds_and_the_saved_folder_keeps_it(tmp_path, kind, config):
    kept = {
        "chat_template": "{{ messages[0].content }}!",
        "model_max_length": 77,
        "padding_side": "left",
    }
    if kind == "gpt2":
        roles = {f"{role}_token": "<|end|>" for role in ("bos", "eos", "unk")}
        folder = model_folder(tmp_path, spec=spec_like("gpt2"), **roles, **kept, **config)
    elif kind == "bert":
        folder = model_folder(tmp_path, WORDS, **BERT_CONFIG | kept | config)
    else:  # it has `chat_template.jinja`, and a `tokenizer.json` that the config overrules
        folder = saved_again(model_folder(tmp_path, WORDS, **BERT_CONFIG | kept))
        path = folder / "tokenizer_config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | config))
    text = "The cafés 語語! the <new> <pad> <|end|> [SEP]"
    results = run_steps(
        tmp_path, source(tmp_path, "in.txt", text, "text", "text"), pretrained(folder)
    )
    ours, theirs = (
        AutoTokenizer.from_pretrained(own) for own in (results / "tokenizers/t", folder)
    )
    assert rows_of(results)[0]["input_ids"].tolist() == model_ids(folder, text)
    assert ours(text)["input_ids"] == theirs(text)["input_ids"]
    assert Tokenizer.load(folder).encode(text) == theirs.encode(text, add_special_tokens=False)
    assert (len(ours), ours.pad_token_id) == (len(theirs), theirs.pad_token_id)
    assert {key: getattr(ours, key) for key in kept} == kept


def test_a_tokenizer_that_knows_nothing_of_its_input_stops_the_run(tmp_path):
    words = pretrained(model_folder(tmp_path, WORDS))
    dataset = fasta(tmp_path, {"a": random_dna(200) + "N", "b": "ACGT"})
    with pytest.raises(SeqmillError, match=r"2 of 2 tokens are unknown .* `max_unknown_tokens`"):
        run_steps(tmp_path, dataset, words)
    allowed = run_steps(tmp_path, dataset, words, {"max_unknown_tokens": 1})
    assert stats_of(allowed)["total"]["unknown_tokens"] == 2

    mostly_n = fasta(tmp_path, {"a": "N" * 500 + "ACGTAC"})
    letters = pretrained(model_folder(tmp_path, [*WORDS[:5], *"ACGT", "."], name="letters"))
    for tokenizer in (letters, {"type": "kmer", "k": 3}):
        results = run_steps(tmp_path, mostly_n, tokenizer, {"max_unknown_tokens": 0})
        assert stats_of(results)["total"]["unknown_tokens"] == 500


def test_eos_token_names_the_end_of_a_document(tmp_path):
    folder = model_folder(tmp_path, spec=spec_like("gpt2"))
    dataset = source(tmp_path, "in.txt", "a\nb", "text", "text")
    output = {"export": ["megatron", "nanogpt"]}
    with pytest.raises(SeqmillError, match=r"(?s)no end token .* `eos_token`"):
        run_steps(tmp_path, dataset, pretrained(folder), output)
    results = run_steps(tmp_path, dataset, pretrained(folder, eos_token="<|end|>"), output)
    assert np.fromfile(results / "outputs/o/megatron/train.bin", "<u2")[1::2].tolist() == [700] * 2
    assert AutoTokenizer.from_pretrained(results / "tokenizers/t").eos_token == "<|end|>"
    meta = pickle.loads((results / "outputs/o/nanogpt/meta.pkl").read_bytes())
    assert [meta["itos"][spec_like("gpt2")["model"]["vocab"][name]] for name in "ĠĊ"] == [" ", "\n"]
    with pytest.raises(SeqmillError, match=r"its vocabulary lacks. Did you mean '<\|end\|>'"):
        run_steps(tmp_path, dataset, pretrained(folder, eos_token="<end>"))


class Refusing(BaseHTTPRequestHandler):
    """A Hub or a proxy that answers every request with its server's `status`."""

    def do_HEAD(self):
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_CONNECT = do_HEAD

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (403, "a gated model"),
        (503, "the Hub is down"),
        (407, "a proxy refused"),
        (404, "has no tokenizer.json"),
    ],
)
def test_each_refusal_of_the_hub_has_its_own_message(tmp_path, status, cause):
    fetch = (
        "import time; time.sleep = lambda seconds: None\n"  # the client waits between its retries
        "import pathlib, seqmill.tokenizers.pretrained.hub as hub\n"
        "hub.fetch('a/b', None, pathlib.Path())"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.status, address = status, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://{address}"}
        if status == 407:
            env |= {"HF_ENDPOINT": f"https://{address}", "HTTPS_PROXY": f"http://{address}"}
        said = run(tmp_path, sys.executable, "-c", fetch, env=env, check=False).stdout
        server.shutdown()
    assert cause in said.splitlines()[-1] and "SeqmillError" in said.splitlines()[-1]
