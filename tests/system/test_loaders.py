"""The collator under `DataLoader`, `Trainer` and `torchrun`, and other collators on our rows."""

import json
import sys

import numpy as np
import pytest

import seqmill
from helpers import fasta, random_dna, run
from step_calls import run_steps

pytestmark = pytest.mark.system
DRAWN = {"masked": 0.15, "reverse_complement": 0.5, "crop": 80}


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder, split = tmp_path_factory.mktemp("loaders"), {"records": {"validation": ["b"]}}
    dataset = fasta(
        folder, {"a": random_dna(3200), "b": random_dna(800, 1)}, window=100, split=split
    )
    return run_steps(folder, dataset, {"type": "bpe", "vocab_size": 60}) / "outputs/o"


def trainer_of(folder, output, collator=None, **arguments):
    """Gives a `Trainer`, and the list of the batches that its model has been given."""
    import transformers as hf

    hf.set_seed(0)
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 8,
    }
    model, seen = hf.BertForMaskedLM(hf.BertConfig(vocab_size=60, **sizes)), []
    model.register_forward_pre_hook(lambda _, __, batch: seen.append(batch), with_kwargs=True)
    train, validation = (seqmill.open_output(output, split) for split in ("train", "validation"))
    arguments = {"num_train_epochs": 2, "save_strategy": "no", "use_cpu": True} | arguments
    collator = collator or train.collator(**DRAWN)
    return hf.Trainer(
        model, hf.TrainingArguments(folder, **arguments), collator, train, validation
    ), seen


def drawn_rows(batches):
    return [tuple(ids[ids != 3].tolist()) for batch in batches for ids in batch["input_ids"]]


@pytest.mark.parametrize(
    ("workers", "persistent", "strips"), [(0, False, True), (2, False, False), (2, True, True)]
)
def test_epochs_differ_while_seeded_runs_and_evaluations_repeat(
    tmp_path, output, workers, persistent, strips
):
    arguments = {"dataloader_num_workers": workers, "dataloader_persistent_workers": persistent}
    runs = []
    for _ in range(2):
        trainer, seen = trainer_of(tmp_path, output, remove_unused_columns=strips, **arguments)
        trainer.train()
        runs.append(drawn_rows(seen))
    assert runs[0] == runs[1] and len(set(runs[0])) == len(runs[0]) == 64
    assert trainer.evaluate()["eval_loss"] == trainer.evaluate()["eval_loss"]


def test_the_shares_are_those_of_hugging_faces_collator(tmp_path, output):
    import torch
    import transformers as hf

    rows, tokenizer = (
        seqmill.open_output(output),
        hf.AutoTokenizer.from_pretrained(output / "tokenizer"),
    )
    theirs = hf.DataCollatorForLanguageModeling(tokenizer, mlm_probability=0.15)
    torch.manual_seed(0)
    shares, batch = [], [{"input_ids": row["input_ids"]} for row in rows]
    for collator in (rows.collator(masked=0.15), theirs):
        ids, labels = (
            torch.cat(own)
            for own in zip(
                *((b["input_ids"], b["labels"]) for b in map(collator, [batch] * 300)), strict=True
            )
        )
        chosen = labels != -100
        fates = (ids[chosen] == tokenizer.mask_token_id, ids[chosen] == labels[chosen])
        shares.append([mask.float().mean().item() for mask in (chosen, *fates)])
    assert shares[0] == pytest.approx(shares[1], abs=0.006)

    trainer, seen = trainer_of(tmp_path, output, theirs)  # which goes on working on our rows
    assert np.isfinite(trainer.train().training_loss) and len(drawn_rows(seen)) == 64


TWO_PROCESSES = """
import json, os, sys, torch, seqmill
from pathlib import Path
sys.path[:0] = sys.argv[2:]
from test_loaders import DRAWN, trainer_of

def places(resume=None):
    rows, starts = seqmill.open_output(sys.argv[1]), []
    collator = rows.collator(keys=["id"], **DRAWN)

    def noting(asked):
        batch = collator(asked)
        starts.extend(batch.pop("id"))
        return batch

    arguments = {"save_strategy": "steps", "save_steps": 6, "per_device_train_batch_size": 4}
    trainer_of("saved", sys.argv[1], noting, ddp_backend="gloo", **arguments)[0].train(resume)
    return starts

whole, resumed = places(), places("saved/checkpoint-6")
rows = seqmill.open_output(sys.argv[1])
sampler = torch.utils.data.DistributedSampler(rows)
collator = rows.collator(keys=["id"], **DRAWN)
loader = torch.utils.data.DataLoader(rows, 4, sampler=sampler, collate_fn=collator)
sampled = [name for batch in loader for name in batch["id"]]
Path(os.environ["RANK"]).write_text(json.dumps([whole, resumed, sampled]))
"""


def test_two_processes_share_the_rows_and_resume(tmp_path, output, request):
    (tmp_path / "train.py").write_text(TWO_PROCESSES)
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    run(tmp_path, *launch, "train.py", output, *request.path.parents[:2])
    one, other = (json.loads((tmp_path / rank).read_text()) for rank in "01")
    names = sorted(row["id"] for row in seqmill.open_output(output))
    assert sorted(one[0][:16] + other[0][:16]) == sorted(one[2] + other[2]) == names
    for whole, resumed, _ in (one, other):
        assert whole[:16] != whole[16:] and resumed == whole[24:]
