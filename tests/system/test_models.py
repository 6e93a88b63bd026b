"""What real models of `transformers` make of the collator's batches."""

import math
from itertools import pairwise

import pytest

import seqmill
from genome_files import tabbed, written
from helpers import LETTERS, fasta, labelled, random_dna, source
from step_calls import run_steps

pytestmark = [
    pytest.mark.system,
    pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning"),
]
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


@pytest.fixture(autouse=True, scope="module")
def libraries():
    """Late, since the quick tests collect this file too."""
    global torch, transformers
    import torch
    import transformers


def tiny(name, task, vocab_size=9, **keys):
    transformers.set_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    keys = {"intermediate_size": 64, "pad_token_id": 0} | sizes | keys
    if name == "esm":
        keys["position_embedding_type"] = "rotary"
    config = transformers.AutoConfig.for_model(name, vocab_size=vocab_size, **keys)
    return getattr(transformers, f"AutoModelFor{task}").from_config(config)


def trainer_of(folder, model, rows, collator, compute_loss_func=None, **keys):
    keys = {"max_steps": 60, "learning_rate": 5e-3, "logging_steps": 1} | keys
    arguments = transformers.TrainingArguments(
        folder, save_strategy="no", use_cpu=True, disable_tqdm=True, **keys
    )
    return transformers.Trainer(
        model, arguments, collator, train_dataset=rows, compute_loss_func=compute_loss_func
    )


def losses(trainer):
    trainer.train()
    assert all(weights.isfinite().all() for weights in trainer.model.parameters())
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def splits(folder, dataset, tokenizer=LETTERS, output=None, names=("train",)):
    results = run_steps(folder, dataset, tokenizer, output)
    return [seqmill.open_output(results / "outputs/o", name) for name in names]


@pytest.mark.network
def test_esm_cannot_predict_random_proteins(tmp_path):
    proteins = {f"p{n}": random_dna(40, n, RESIDUES) for n in range(400)}
    tokenizer = {"type": "pretrained", "model": "facebook/esm2_t6_8M_UR50D"}
    (rows,) = splits(tmp_path, fasta(tmp_path, proteins, alphabet="protein"), tokenizer)
    model = tiny("esm", "MaskedLM", 33, pad_token_id=1, mask_token_id=32, token_dropout=True)
    trainer = trainer_of(tmp_path, model, rows, rows.collator(masked=0.15), max_steps=150)
    # A tenth of the chosen tokens stay as they are, which is all there is to learn.
    assert math.log(20) - 0.35 < sum(losses(trainer)[-30:]) / 30 < math.log(20) + 0.1


@pytest.fixture(scope="module")
def train_and_test(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masked")
    paths = {
        split: fasta(folder, {n: random_dna(60, n) for n in numbers}, f"{split}.fa")["path"]
        for split, numbers in (("train", range(4)), ("test", range(4, 10)))
    }
    return splits(folder, {"format": "fasta", "alphabet": "dna", "path": paths}, names=paths)


@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (2, False), (2, True)])
def test_epochs_differ_while_runs_and_evaluations_repeat(
    tmp_path, train_and_test, workers, persistent
):
    train, test = train_and_test

    def run():
        model, seen = tiny("bert", "MaskedLM"), []
        model.register_forward_pre_hook(
            lambda _, __, batch: seen.append(sorted(batch["labels"].tolist())), with_kwargs=True
        )
        loading = {"dataloader_num_workers": workers, "dataloader_persistent_workers": persistent}
        collator = train.collator(masked=0.15)
        trainer = trainer_of(tmp_path, model, train, collator, max_steps=3, **loading)
        trainer.train()
        return trainer, seen.copy()

    (trainer, epochs), (_, again) = run(), run()
    assert epochs == again and epochs[0] != epochs[1] != epochs[2] != epochs[0]
    forms = [test, test, test[:], torch.utils.data.ConcatDataset([test])]
    assert len({trainer.predict(rows).metrics["test_loss"] for rows in forms}) == 1


def test_held_out_rows_get_one_mask_in_any_batch_and_worker(train_and_test):
    train, test = train_and_test
    expected = test.batch(range(len(test)), masked=0.15)["input_ids"].tolist()
    collator, state = train.collator(masked=0.15), torch.get_rng_state()
    assert collator(test[:])["input_ids"].tolist() == expected
    assert torch.equal(torch.get_rng_state(), state)
    assert collator([train[0], test[2]])["input_ids"][1].tolist() == expected[2]
    loader = torch.utils.data.DataLoader(
        test, 4, collate_fn=collator, num_workers=1, multiprocessing_context="spawn"
    )
    assert torch.cat([batch["input_ids"] for batch in loader]).tolist() == expected


def test_another_collator_still_takes_the_rows_under_trainer(tmp_path, train_and_test):
    train, _ = train_and_test
    folder = run_steps(tmp_path, fasta(tmp_path, {"a": "ACGT"}), LETTERS) / "tokenizers/t"
    collator = transformers.DataCollatorForLanguageModeling(
        transformers.AutoTokenizer.from_pretrained(folder)
    )
    trainer = trainer_of(tmp_path, tiny("bert", "MaskedLM"), train, collator, max_steps=2)
    assert min(losses(trainer)) > 0


def test_a_forked_worker_notices_a_rebuild(tmp_path):
    dataset = fasta(tmp_path, {n: random_dna(60, n) for n in range(4)})
    (rows,) = splits(tmp_path, dataset)
    loader = torch.utils.data.DataLoader(
        rows, 2, collate_fn=rows.collator(masked=0.15), num_workers=2, persistent_workers=True
    )
    assert len(list(loader)) == 2
    splits(tmp_path, dataset, {"type": "kmer", "k": 2})
    with pytest.raises(seqmill.SeqmillError, match="the output was rebuilt"):
        list(loader)


SEQUENCES = [random_dna(20, n, "AC" if n % 2 else "GT") for n in range(32)]


@pytest.mark.parametrize("name", ["bert", "llama"])
@pytest.mark.parametrize(
    ("cells", "label_type", "outputs", "problem"),
    [
        (("neg", "pos"), None, 2, "single_label_classification"),
        (("0.5", "1.5"), None, 1, "regression"),
        (("1", "3"), None, 1, "regression"),
        (("-2", "-3"), None, 1, "regression"),
        (("a; b", "c"), "multi", 3, "multi_label_classification"),
        (("0.5 2", "1 0"), "multi", 2, "regression"),
    ],
)
def test_a_model_learns_record_labels_of_which_some_are_missing(
    tmp_path, name, cells, label_type, outputs, problem
):
    missing = "NA" if label_type else ""
    lines = [(text, cells[n % 2] if n % 7 else missing) for n, text in enumerate(SEQUENCES)]
    keys = {"label_type": label_type, "label_ignore": ["NA"]} if label_type else {}
    table = source(tmp_path, "t.tsv", tabbed(("sequence", "label"), *lines), "table", "dna", **keys)
    (rows,) = splits(tmp_path, table)
    rows = rows if problem.startswith("single") else rows.labelled()
    stated = {"problem_type": problem} if problem == "regression" and outputs > 1 else {}
    model = tiny(name, "SequenceClassification", num_labels=outputs, **stated)
    first, *_, last = losses(trainer_of(tmp_path, model, rows, rows.collator()))
    assert last < first / 2 and model.config.problem_type == problem


def genome(folder, names, **labels):
    peaks = (("c", 20 * n, 20 * n + 20) for n in range(1, len(SEQUENCES), 2))
    beds = dict.fromkeys(names, written(folder, "peaks.bed", tabbed(*peaks)))
    return fasta(folder, {"c": "".join(SEQUENCES)}, window=20, labels={"bed": beds, **labels})


@pytest.mark.parametrize(
    ("task", "keys"), [("Sequence", {"per": "record"}), ("Token", {"multi": True})]
)
def test_one_class_is_a_choice_between_two(tmp_path, task, keys):
    (rows,) = splits(tmp_path, genome(tmp_path, "a", **keys))
    model = tiny("bert", f"{task}Classification", num_labels=2)
    first, *_, last = losses(trainer_of(tmp_path, model, rows, rows.collator()))
    assert last < first / 2


def test_the_manuals_loss_for_several_classes_per_token(tmp_path):
    def loss(outputs, labels, num_items_in_batch=None):
        known = labels >= 0
        return torch.nn.functional.binary_cross_entropy_with_logits(
            outputs.logits[known], labels[known]
        )

    (rows,) = splits(tmp_path, genome(tmp_path, "ab", multi=True))
    model = tiny("bert", "TokenClassification", num_labels=2)
    first, *_, last = losses(trainer_of(tmp_path, model, rows, rows.collator(), loss))
    assert 0 < last < first / 2


def test_trainer_predicts_a_split_with_no_labels(tmp_path):
    paths = {
        "train": written(tmp_path, "train.csv", "sequence,label\nACGT,0.5\nGGTA,1.5\n"),
        "test": written(tmp_path, "test.csv", "sequence\nTTTT\nCCAC\nGAG\n"),
    }
    dataset = {"format": "table", "alphabet": "dna", "path": paths}
    train, test = splits(tmp_path, dataset, names=paths)
    model = tiny("bert", "SequenceClassification", num_labels=1)
    predicted = trainer_of(tmp_path, model, train, train.collator()).predict(test)
    assert (predicted.predictions.shape, predicted.label_ids) == ((3, 1), None)


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """Three rows, each with parts of several records. The last is short."""
    folder = tmp_path_factory.mktemp("packed")
    dataset = labelled(folder, [random_dna(6, n) for n in range(6)], [[0, 1, 2, 0, 0, 1]] * 6)
    return splits(folder, dataset, output={"pack": True, "max_length": 16})[0]


def keeps_records_apart(model, rows, batch):
    """Tell whether each record of a packed batch has the logits that it would have alone."""
    logits, same = model.eval()(**batch).logits, []
    for number, row in enumerate(rows):
        starts = (row["position_ids"] == 0).nonzero()[0].tolist()
        for start, stop in pairwise([*starts, len(row["input_ids"])]):
            alone = model(batch["input_ids"][number : number + 1, start:stop]).logits[0]
            same.append(torch.allclose(logits[number, start:stop], alone, atol=1e-5))
    return all(same)


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize(
    ("name", "task", "options"),
    [
        *((name, "TokenClassification", {}) for name in ("llama", "gpt2", "bert", "esm")),
        *((name, "CausalLM", {"causal": True}) for name in ("llama", "gpt2")),
        *((name, "MaskedLM", {"masked": 0.15}) for name in ("bert", "esm")),
    ],
)
def test_packed_records_do_not_attend_to_each_other(packed, name, task, options, attention):
    model = tiny(name, task, num_labels=3, initializer_range=0.2)
    model.set_attn_implementation(attention)
    batch = packed.collator(**options)(packed[:])
    assert keeps_records_apart(model, packed, batch)
    with_mask = batch | {"attention_mask": torch.ones_like(batch["input_ids"])}
    assert not keeps_records_apart(model, packed, with_mask)


def test_flash_attention_keeps_packed_records_apart_only_in_a_batch_of_one_row(packed, monkeypatch):
    """The kernels need a GPU, so PyTorch's attention stands in. `transformers` picks which."""

    def whole(query, key, value):
        heads_first = (part.transpose(-3, -2) for part in (query, key, value))
        attention = torch.nn.functional.scaled_dot_product_attention
        return attention(*heads_first, is_causal=True).transpose(-3, -2)

    def by_record(query, key, value, cu_seqlens_q, cu_seqlens_k):
        parts = (part.split(cu_seqlens_q.diff().tolist()) for part in (query, key, value))
        return torch.cat(list(map(whole, *parts)))

    kernels = (whole, by_record, None, None, None), (lambda **_: {}, None)
    monkeypatch.setattr(
        "transformers.modeling_flash_attention_utils.lazy_import_flash_attention",
        lambda *_: kernels,
    )
    model = tiny("llama", "CausalLM", initializer_range=0.2)
    model.config._attn_implementation = "flash_attention_2"
    collator = packed.collator(causal=True)
    assert keeps_records_apart(model, packed[:1], collator(packed[:1]))
    assert not keeps_records_apart(model, packed[:2], collator(packed[:2]))
