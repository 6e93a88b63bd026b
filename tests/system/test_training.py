import re
import sys
from pathlib import Path

import pytest
import yaml

import seqmill
from helpers import LETTERS, random_dna, residue_table, run, seqmill_run, source
from shared_data import REPOSITORY
from step_calls import run_steps
from test_exports import NOTES

pytestmark = pytest.mark.system
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}


def test_a_tiny_classifier_learns_the_examples_sites(example):
    script = REPOSITORY / "scripts/train_token_classifier.py"
    said = run(example, sys.executable, script, "outputs/splice_bpe").stdout
    recall, precision = map(float, re.findall(r"recall (\S+), precision (\S+)", said)[-1])
    assert recall > 0.9
    assert precision > 0.2  # calling every token a site would give 0.01


def test_the_manuals_table_with_a_class_for_each_residue_trains(tmp_path):
    residue_table(tmp_path / "residues.csv")
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/python.md").read_text())
    seqmill_run(tmp_path, yaml.safe_load(blocks[0]))
    script = REPOSITORY / "scripts/train_token_classifier.py"
    said = run(tmp_path, sys.executable, script, "results/outputs/structure").stdout
    first, *_, last = map(float, re.findall(r"loss (\S+),", said))
    assert last < first / 2


def trainer_losses(folder, model, rows, **options):
    from transformers import Trainer, TrainingArguments

    arguments = TrainingArguments(
        folder, max_steps=30, learning_rate=5e-3, logging_steps=1, save_strategy="no", use_cpu=True
    )
    trainer = Trainer(model, arguments, train_dataset=rows, data_collator=rows.collator(**options))
    trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def test_trainer_takes_packed_rows_for_a_causal_model(tmp_path):
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    output = {"pack": True, "shuffle": True, "max_length": 96}
    results = run_steps(tmp_path, NOTES, {"type": "byte_bpe", "vocab_size": 300}, output)
    rows = seqmill.open_output(results / "outputs/o")
    model = LlamaForCausalLM(LlamaConfig(vocab_size=300, **TINY))
    first, *_, last = trainer_losses(tmp_path, model, rows)
    assert last < 0.8 * first

    # A record's logits are those that it would have alone.
    row = next(row for row in rows if (row["position_ids"][1:] == 0).sum() == 1)
    start, batch = 1 + row["position_ids"][1:].argmin(), rows.collator()([row])
    assert batch["labels"][0, start] == -100 != batch["labels"][0, start + 1]
    alone = model(batch["input_ids"][:, start:]).logits
    assert torch.allclose(model(**batch).logits[:, start:], alone, atol=1e-4)


@pytest.mark.parametrize(
    ("label", "task"), [("per_letter", "Token"), ("class", "Sequence"), ("number", "Sequence")]
)
def test_trainer_takes_labelled_rows_for_a_classifier(tmp_path, label, task):
    import transformers

    texts = [random_dna(20 + n, n, "AC" if n % 2 else "GT") for n in range(32)]
    digits = str.maketrans("ACGT", "0011")
    lines = (f"{t},{t.translate(digits)[: None if task == 'Token' else 1]}" for t in texts)
    table = "\n".join(["sequence,label", *lines])
    results = run_steps(
        tmp_path, source(tmp_path, "t.csv", table, "table", "dna", label_type=label), LETTERS
    )
    config = transformers.BertConfig(vocab_size=9, num_labels=1 if label == "number" else 2, **TINY)
    model = getattr(transformers, f"BertFor{task}Classification")(config)
    first, *_, last = trainer_losses(tmp_path, model, seqmill.open_output(results / "outputs/o"))
    assert last < first / 2


@pytest.mark.network
def test_datasets_before_4_7_loads_our_parquet(example, tmp_path):
    uv = [Path(sys.executable).with_name("uv"), "run", "--isolated", "--no-project", "--quiet"]
    load = (
        "import datasets; print(datasets.load_dataset('parquet', cache_dir='cache', split='test', "
        f"data_dir='{example}/outputs/splice_bpe/parquet')[0]['id'])"
    )
    said = run(tmp_path, *uv, "--with", "datasets==4.0.0", "python", "-c", load).stdout
    assert said.splitlines()[-1] == "X0:0"
