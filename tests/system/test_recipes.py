"""The manual's recipes on human DNA and UniProt's proteins, through a few steps of a tiny model."""

import gzip
import re
import runpy
import sys

import pytest
import yaml

import seqmill
from helpers import seqmill_run, stats_of
from manual import blocks, configs_by_page, write_inputs
from shared_data import REPOSITORY, shared_file

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("recipes")]
TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "intermediate_size": 16,
}
CALLS = {
    re.search(r"outputs/(\w+)", block.values[0])[1]: block.values[0]
    for block in blocks("python")
    if "recipes" in block.id
}
# Without the batch's axis. None is a length that varies.
SHAPES = {
    "dnabert2": {"input_ids": (128,), "attention_mask": (128,), "labels": (128,)},
    "nt": {"input_ids": (1001,), "attention_mask": (1001,), "labels": (1001,)},
    "gpn": dict.fromkeys(("input_ids", "attention_mask", "labels", "loss_weight"), (512,)),
    "esm2": dict.fromkeys(("input_ids", "attention_mask", "labels")),
    "coding": dict.fromkeys(("input_ids", "attention_mask", "labels")),
    "spliceai": {"one_hot": (15000, 4), "labels": (5000,)},
    "bpnet": {"one_hot": (2114, 4), "labels": (), "targets": (1000, 2)},
    "borzoi": {"one_hot": (524288, 4), "targets": (6144, 2)},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("recipes"), configs_by_page()["docs/recipes.md"]
    with gzip.open(shared_file("dna/chrX_70Mb.fa.gz"), "rt") as file:
        write_inputs(folder, "".join(file.read(4_000_000).split()[1:])[-500_000:])
    proteins = gzip.decompress(shared_file("protein/uniprot_500.fa.gz").read_bytes())
    (folder / "proteins.fa").write_bytes(proteins)
    seqmill_run(folder, config)
    for name in config["outputs"]:
        assert all(split["rows"] for split in stats_of(folder / "results", name)["splits"].values())
    return folder


def tiny_model(name, vocab_size):
    """Gives a model, and its loss on a batch."""
    import torch
    import transformers as hf

    if "input_ids" in SHAPES[name]:
        sizes = TINY | {"vocab_size": vocab_size, "max_position_embeddings": 1024}
        is_causal = "causal" in CALLS[name]
        model = (
            hf.LlamaForCausalLM(hf.LlamaConfig(**sizes))
            if is_causal
            else hf.BertForMaskedLM(hf.BertConfig(**sizes))
        )
        return (
            model,
            lambda batch: (
                model(**{k: batch[k] for k in ("input_ids", "attention_mask", "labels")}).loss
            ),
        )

    model = torch.nn.Conv1d(4, 2 if "targets" in SHAPES[name] else 3, 5, padding="same")

    def loss(batch):
        aim, size = batch.get("targets", batch.get("labels")), 32 if name == "borzoi" else 1
        flank = (batch["one_hot"].shape[1] - size * aim.shape[1]) // 2
        scores = torch.nn.functional.avg_pool1d(model(batch["one_hot"].mT)[..., flank:-flank], size)
        if "targets" in batch:
            return torch.nn.functional.poisson_nll_loss(scores.mT, aim)
        return torch.nn.functional.cross_entropy(scores, aim)

    return model, loss


@pytest.mark.parametrize("name", SHAPES | CALLS)
def test_a_recipes_batches_train_a_model(folder, name, monkeypatch):
    import torch

    monkeypatch.chdir(folder)
    torch.manual_seed(0)
    made = {"seqmill": seqmill}
    exec(CALLS[name], made)
    held_out = made["collator"](seqmill.open_output(f"results/outputs/{name}", "validation")[:2])
    assert list(held_out) == list(SHAPES[name])
    model, loss = tiny_model(name, stats_of(folder / "results", name)["vocab_size"])
    optimizer, before = torch.optim.Adam(model.parameters(), 0.01), loss(held_out).item()
    sampler = torch.utils.data.RandomSampler(made["rows"], num_samples=40)
    for batch in torch.utils.data.DataLoader(
        made["rows"], 4, sampler=sampler, collate_fn=made["collator"]
    ):
        assert all(shape in (None, batch[key].shape[1:]) for key, shape in SHAPES[name].items())
        optimizer.zero_grad()
        loss(batch).backward()
        optimizer.step()
    assert loss(held_out).item() < before


@pytest.mark.parametrize(("options", "kind"), [([], "BertModel"), (["--causal"], "LlamaModel")])
def test_the_readmes_two_commands_give_a_model(tmp_path, folder, options, kind, monkeypatch, capfd):
    import transformers as hf

    if not (folder / "my_results").exists():
        seqmill_run(folder, yaml.safe_load(blocks("yaml")[0].values[0]))
    small = [
        "--steps=18",
        "--heads=1",
        "--layers=1",
        "--batch-size=4",
        "--crop=200",
        "--learning-rate=0.02",
    ]
    script, output = REPOSITORY / "scripts/pretrain.py", folder / "my_results/outputs/genome"
    monkeypatch.setattr(sys, "argv", ["", str(output), str(tmp_path / "model"), *small, *options])
    runpy.run_path(str(script), run_name="__main__")  # here, where PyTorch is already imported
    said = capfd.readouterr().out
    first, _, last = map(float, re.findall(r"'eval_loss': '?([\d.]+)", said))
    assert last < first
    tokenizer, model = (
        auto.from_pretrained(tmp_path / "model") for auto in (hf.AutoTokenizer, hf.AutoModel)
    )
    row = seqmill.open_output(output)[0]
    inputs = tokenizer(row["sequence"], return_tensors="pt")
    assert inputs["input_ids"][0].tolist() == row["input_ids"].tolist()
    assert type(model).__name__ == kind and model(inputs["input_ids"][:, :100])[0].isfinite().all()


@pytest.mark.network
def test_gpt2_grows_by_the_recipe(tmp_path, monkeypatch):
    import torch
    import transformers as hf

    write_inputs(tmp_path)
    seqmill_run(tmp_path, configs_by_page()["docs/training.md"])
    assert " in validation" in (tmp_path / "results/report.html").read_text()
    assert stats_of(tmp_path / "results", "chosen")["vocab_size"] == 512
    monkeypatch.chdir(tmp_path)
    model = hf.GPT2LMHeadModel(hf.GPT2Config(n_embd=8, n_layer=1, n_head=1))
    (code,) = (block.values[0] for block in blocks("python") if ".parts(" in block.values[0])
    exec(code, {"seqmill": seqmill, "model": model})
    rows = seqmill.open_output("results/outputs/manuals")
    batch = rows.collator(causal=True)(rows[:])
    assert batch["input_ids"].max() == 50256 + 20 and torch.isfinite(model(**batch).loss)
    theirs = hf.AutoTokenizer.from_pretrained("results/tokenizers/grown")
    assert all(theirs(row["sequence"])["input_ids"] == row["input_ids"].tolist() for row in rows)
