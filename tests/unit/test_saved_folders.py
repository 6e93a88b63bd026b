"""A saved tokenizer folder: what `AutoTokenizer` makes of it, and whose files saving may touch."""

import copy
import inspect
import json

import pytest
import transformers
from transformers import AutoTokenizer, PreTrainedTokenizerFast
from transformers.models.auto.tokenization_auto import (
    MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS,
    TOKENIZER_MAPPING_NAMES,
)

from helpers import fasta, rows_of, source, stats_of
from seqmill import SeqmillError, Tokenizer
from seqmill.config.load import load_config
from seqmill.tokenizers.pretrained import transformers_classes as classes
from shared_data import REPOSITORY
from step_calls import run_steps
from test_foreign_bpe import spec_like
from test_model_folders import ESM, KMERS, PROTBERT, WORDS, model_folder, pretrained, saved_again

TEXTS = ["The cafés, isn't it ? 語語!", " the <mask> [MASK] </s> <|endoftext|> 12345", "a\t\tb \n"]
PROTEINS = ["M K U V L B A", "M <mask> V [MASK] K", "L"]
ATTRIBUTES = (
    *("special_tokens_map", "model_input_names", "model_max_length", "padding_side"),
    *("truncation_side", "chat_template", "pad_token_type_id", "clean_up_tokenization_spaces"),
)


def behaviour(tokenizer, texts):
    """All that a program can see of a tokenizer, on these texts."""
    seen = {name: getattr(tokenizer, name) for name in ATTRIBUTES}
    seen |= {"vocabulary": tokenizer.get_vocab(), "specials": set(tokenizer.all_special_ids)}
    seen["alone"] = dict(tokenizer(texts))
    if tokenizer.eos_token or tokenizer.is_fast:  # ESM's class refuses pairs without one
        seen["pairs"] = dict(tokenizer(texts, texts[::-1]))
    if tokenizer.pad_token:
        seen["padded"] = dict(tokenizer(texts, padding=True, truncation=True, max_length=8))
    for skip in (True, False):
        ids = seen["alone"]["input_ids"]
        seen[f"decoded {skip}"] = tokenizer.batch_decode(ids, skip_special_tokens=skip)
    return seen


def assert_same_as_the_model(saved, model, texts, **options):
    ours, theirs = (
        behaviour(AutoTokenizer.from_pretrained(path, **options), texts) for path in (saved, model)
    )
    assert not ours.pop("vocabulary").items() ^ theirs.pop("vocabulary").items()
    assert {key: ours[key] for key in theirs} == theirs


def byte_level(*specials):
    spec = copy.deepcopy(spec_like("gpt2"))
    first = spec["added_tokens"][0]
    spec["model"]["vocab"] = {t: n for t, n in spec["model"]["vocab"].items() if n < first["id"]}
    spec["added_tokens"] = [
        first | {"id": number, "content": token}
        for number, token in enumerate(specials, first["id"])
    ]
    return spec


def made_up_model(tmp_path, kind):
    """A folder that leaves to its class all that it can, as the first models on the Hub do."""
    files = {
        "bert": {"tokens": WORDS, "do_lower_case": True, "model_max_length": 77},
        "bert, padded on the left": {"tokens": WORDS, "do_lower_case": False},
        "bert of letters": {"tokens": PROTBERT, "do_lower_case": False},
        "bert of k-mers": {"tokens": [*WORDS[:5], *KMERS], "do_lower_case": False},
        "esm": {"tokens": ESM},
        "esm of k-mers": {"tokens": [*ESM[:4], "<mask>", *KMERS, *"ACGTN"], "eos_token": None},
        "gpt2": {"spec": byte_level("<|endoftext|>")},
        "roberta": {"spec": byte_level("<s>", "<pad>", "</s>", "<unk>", "<mask>")},
        "gpt_neox": {"spec": byte_level("<|endoftext|>", "<|padding|>")},
        "llama": {"spec": byte_level("<s>", "<pad>"), "tokenizer_class": "PreTrainedTokenizerFast"},
    }
    folder = model_folder(tmp_path, **files[kind])
    model_type = kind.split()[0].rstrip(",")
    (folder / "config.json").write_text(json.dumps({"model_type": model_type, "vocab_size": 9}))
    if "padded" in kind:
        file = AutoTokenizer.from_pretrained(folder).backend_tokenizer
        file.enable_padding(direction="left")
        file.enable_truncation(5, direction="left")
        file.save(str(folder / "tokenizer.json"))
    return folder


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        *((kind, TEXTS) for kind in ("bert", "bert, padded on the left", "gpt2", "roberta")),
        *((kind, TEXTS) for kind in ("gpt_neox", "llama")),
        ("bert of letters", PROTEINS[::2]),
        ("bert of k-mers", ["ACGTAC CGTACG [MASK]", "AAAAAA"]),
        ("esm", PROTEINS[::2]),
        ("esm of k-mers", ["ACGTACCGTACGTNA", "AAAAAA<mask>"]),
    ],
)
def test_autotokenizer_gives_the_same_on_a_saved_folder_as_on_the_model(tmp_path, kind, texts):
    model = made_up_model(tmp_path, kind)
    Tokenizer.load(model).save(saved := tmp_path / "saved")
    assert_same_as_the_model(saved, model, texts)
    Tokenizer.load(saved).save(twice := tmp_path / "twice")
    assert_same_as_the_model(twice, model, texts)
    if kind != "bert of k-mers":  # which alone takes other input than seqmill does
        theirs = AutoTokenizer.from_pretrained(model)(texts[0])["input_ids"]
        raw = texts[0] if texts is TEXTS else texts[0].replace(" ", "")
        assert Tokenizer.load(saved).tokenize(raw)["input_ids"].tolist() == theirs


def test_the_options_of_a_models_class_work_on_the_saved_folder(tmp_path):
    model = made_up_model(tmp_path, "roberta")
    Tokenizer.load(model).save(tmp_path / "saved")
    assert_same_as_the_model(tmp_path / "saved", model, TEXTS, add_prefix_space=True)


def test_seqmill_keeps_its_roles_where_the_class_has_others(tmp_path):
    Tokenizer.load(made_up_model(tmp_path, "bert")).save(tmp_path / "bert")
    assert Tokenizer.load(tmp_path / "bert").eos_id == WORDS.index("[SEP]")

    (tmp_path / "gpt2").mkdir()
    gpt2 = pretrained(saved_again(made_up_model(tmp_path / "gpt2", "gpt2")))
    dataset = source(tmp_path, "in.txt", "a\nb\n", "text", "text")
    results = run_steps(tmp_path, dataset, gpt2, {"pack": True, "max_length": 4})
    assert stats_of(results)["total"]["unknown_tokens"] == 0  # though its `unk` ends each record


@pytest.mark.parametrize("kind", ["esm", "bert of letters"])
def test_seqmill_decodes_a_protein_without_spaces(tmp_path, kind):
    tokenizer = Tokenizer.load(made_up_model(tmp_path, kind))
    assert tokenizer.decode(tokenizer.tokenize("MKVL")["input_ids"]) == "MKVL"


def test_the_tables_of_classes_agree_with_transformers():
    for name, family in classes.FAMILY_OF.items():
        theirs = getattr(transformers, name)
        defaults = {
            key: parameter.default
            for base in theirs.__mro__
            for key, parameter in inspect.signature(base.__init__).parameters.items()
            if key.endswith("_token") and parameter.default
        }
        usual = {"model_input_names": ["input_ids", "attention_mask"]}
        assert usual | family.supplied == defaults | {"model_input_names": theirs.model_input_names}
    for name in classes.OTHER_CLASSES:
        assert issubclass(getattr(transformers, name), PreTrainedTokenizerFast)
    for model_type, name in (classes.DEFAULT_CLASS | classes.FORCED_CLASS).items():
        theirs = TOKENIZER_MAPPING_NAMES[model_type]
        assert theirs.replace("TokenizersBackend", classes.PLAIN) == name
        is_forced = model_type in MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS or name == classes.PLAIN
        assert is_forced == (model_type in classes.FORCED_CLASS)


@pytest.mark.network
@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-uncased",
        "distilbert/distilbert-base-uncased",
        "dslim/bert-base-NER",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "FacebookAI/roberta-base",
        "facebook/bart-large-mnli",
        "openai-community/gpt2",
        "google-t5/t5-small",
        "openai/whisper-tiny",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "facebook/esm2_t6_8M_UR50D",
    ],
)
def test_real_models_give_the_same_as_autotokenizer(tmp_path, name):
    texts = (REPOSITORY / "docs/data.md").read_text().strip().split("\n\n")
    texts += ["  Café 語 </s> [SEP] <|im_end|>  12345  x ", "a\t\tb"]
    dataset = source(tmp_path, "in.txt", "~~".join(texts), "text", "text", separator="~~")
    if "esm" in name:
        texts = PROTEINS[:1]
        dataset = fasta(tmp_path, {"a": "MKUVLBA"}, alphabet="protein", rare_residues="keep")
    results = run_steps(tmp_path, dataset, {"type": "pretrained", "model": name})
    saved = results / "tokenizers/t"
    assert_same_as_the_model(saved, name, PROTEINS if "esm" in name else TEXTS)

    theirs, ours = (AutoTokenizer.from_pretrained(path) for path in (name, saved))
    if "SmolLM2" in name:  # its class drops the file's rule for digits
        theirs = PreTrainedTokenizerFast.from_pretrained(name)
    expected = theirs(texts, split_special_tokens=True)["input_ids"]
    assert [row["input_ids"].tolist() for row in rows_of(results)] == expected
    assert ours(texts, split_special_tokens=True)["input_ids"] == expected


def shared_by(tmp_path, tokenizer, first, second):
    datasets = {
        "a": fasta(tmp_path, {"rare": "MKUVLB"}, "a.fa", **{"alphabet": "protein"} | first),
        "b": fasta(tmp_path, {"plain": "MKVLAA"}, "b.fa", **{"alphabet": "protein"} | second),
    }
    outputs = {name: {"dataset": name, "tokenizer": "t"} for name in datasets}
    return load_config({"datasets": datasets, "tokenizers": {"t": tokenizer}, "outputs": outputs})


def test_datasets_that_share_a_tokenizer_must_read_letters_alike(tmp_path):
    esm, keep = pretrained(made_up_model(tmp_path, "esm")), {"rare_residues": "keep"}
    for tokenizer in (esm, {"type": "char", "train_on": ["a"]}):
        with pytest.raises(SeqmillError, match="dataset 'a' does, and as X, as 'b' does"):
            shared_by(tmp_path, tokenizer, keep, {})
    with pytest.raises(SeqmillError, match="its datasets are dna and protein"):
        shared_by(tmp_path, esm, {}, {"alphabet": "dna"})

    config = shared_by(tmp_path, esm, keep, keep)
    others = {"b": fasta(tmp_path, {"plain": "MKVLAA"}, "b.fa", alphabet="protein", **keep)}
    dataset = others["b"] | {"path": config.datasets["a"].path}
    results = run_steps(tmp_path, dataset, esm, {"dataset": ["d", "b"]}, others=others)
    expected = [ESM.index(token) for token in ("<cls>", *"MKUVLB", "<eos>")]
    assert rows_of(results)[0]["input_ids"].tolist() == expected
    saved = Tokenizer.load(results / "tokenizers/t")
    assert saved.tokenize("MKUVLB")["input_ids"].tolist() == expected


def test_save_replaces_an_earlier_tokenizer_and_leaves_other_files(tmp_path):
    mine = {"source.json": "[1]", "bpe_vocabulary.json": "mine", "config.json": "not JSON"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    Tokenizer.train(["ACGTACGT"], type="bpe", num_merges=1).save(tmp_path)
    assert (tmp_path / "training.json").exists()
    Tokenizer.train(["abc"], type="char").save(tmp_path)
    assert not (tmp_path / "training.json").exists()
    assert Tokenizer.load(tmp_path).encode("cab") == [2, 0, 1]
    assert {name: (tmp_path / name).read_text() for name in mine} == mine


@pytest.mark.parametrize(
    "name", ["tokenizer.json", "tokenizer_config.json", "vocab.txt", "training.json"]
)
def test_save_replaces_a_file_of_the_users_only_on_request(tmp_path, name):
    (tmp_path / name).write_text("{}")
    tokenizer = Tokenizer.train(["ACGTACGT"], type="bpe", num_merges=1)
    with pytest.raises(SeqmillError, match=f"holds {name}, .* `overwrite=True`"):
        tokenizer.save(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "{}"}
    tokenizer.save(tmp_path, overwrite=True)
    assert Tokenizer.load(tmp_path).merges == tokenizer.merges
