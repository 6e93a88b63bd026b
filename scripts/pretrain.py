"""Pretrain a small language model on an output, and save it with its tokenizer.

    python scripts/pretrain.py results/outputs/genome my_model

It trains a BERT if the tokenizer has a mask token, and else a Llama. Rows of DNA are drawn from
either strand, and lower case counts for less if the dataset has `soft_mask`.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
import transformers as hf

import seqmill

LONGEST_ROW = 8192
HEAD_SIZE = 32


class WeightedTrainer(hf.Trainer):  # type: ignore[misc]
    """Weights each token's loss by the batch's `loss_weight`, if it has one."""

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **_: Any) -> Any:
        inputs = dict(inputs)
        labels = inputs.pop("labels")
        weights = inputs.pop("loss_weight", 1.0) * (labels != -100)
        outputs = model(**inputs)
        logits = outputs.logits
        if isinstance(self.model, hf.LlamaForCausalLM):  # each token predicts the next
            logits, labels, weights = logits[:, :-1], labels[:, 1:], weights[:, 1:]
        losses = torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none")
        loss = (losses * weights).sum() / weights.sum().clamp(min=1e-6)
        return (loss, outputs) if return_outputs else loss


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a folder such as results/outputs/NAME")
    parser.add_argument("model", type=Path, help="a new or empty folder to save the model in")
    parser.add_argument("--causal", action="store_true", help="even if there is a mask token")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--heads", type=int, default=4, help=f"each adds {HEAD_SIZE} to the width")
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--reverse-complement", type=float, help="by default 0.5 for DNA")
    parser.add_argument("--crop", type=int, help="letters, for rows that are too long")
    parser.add_argument("--soft-mask-weight", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def batch_options(arguments: argparse.Namespace, row: dict[str, Any], can_mask: bool) -> Any:
    """Choose the collator's options from what the rows have."""
    options: dict[str, Any] = {"crop": arguments.crop}
    options |= {"masked": 0.15} if can_mask and not arguments.causal else {"causal": True}
    if "soft_mask" in row:
        options["soft_mask_weight"] = arguments.soft_mask_weight
    index = json.loads((arguments.output / "shards/train/index.json").read_text())
    usual = 0.5 * (index.get("alphabet") == "dna" and "position_ids" not in row)
    stated = arguments.reverse_complement
    return options | {"reverse_complement": usual if stated is None else stated}


def new_model(
    arguments: argparse.Namespace, stats: Any, row: Any, pad_id: int | None, masked: bool
) -> Any:
    # A turned row may have more tokens than any stored one.
    longest = stats["max_length"] or 2 * stats["total"]["length"]["max"]
    if arguments.crop and "core" not in row:  # then it has no flanks either
        longest = min(longest, arguments.crop + 2)
    if longest > 2 * LONGEST_ROW:
        raise seqmill.SeqmillError("the rows are too long. Set `max_length`, or pass --crop.")
    width = HEAD_SIZE * arguments.heads
    sizes = {
        "vocab_size": stats["vocab_size"],
        "max_position_embeddings": longest,
        "pad_token_id": pad_id,
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_attention_heads": arguments.heads,
        "num_hidden_layers": arguments.layers,
    }
    if masked:
        return hf.AutoModelForMaskedLM.from_config(hf.BertConfig(**sizes))
    return hf.AutoModelForCausalLM.from_config(hf.LlamaConfig(**sizes))


def main(arguments: argparse.Namespace) -> None:
    if any(arguments.model.glob("*")):
        raise seqmill.SeqmillError(f"{arguments.model} is not empty. Name a new folder.")
    train = seqmill.open_output(arguments.output)
    if not (arguments.output / "tokenizer").exists():
        raise seqmill.SeqmillError(f"{arguments.output} has no tokenizer. Run its config again.")
    stats = json.loads((arguments.output / "stats.json").read_text())
    tokenizer = hf.AutoTokenizer.from_pretrained(arguments.output / "tokenizer")
    options = batch_options(arguments, train[0], tokenizer.mask_token is not None)
    held_out = [name for name in stats["splits"] if name.startswith(("val", "dev"))]
    if not held_out:
        print("There is no split `validation`, so only the training loss is shown.")

    hf.set_seed(arguments.seed)
    trainer = WeightedTrainer(
        new_model(arguments, stats, train[0], tokenizer.pad_token_id, "masked" in options),
        hf.TrainingArguments(
            str(arguments.model),
            max_steps=arguments.steps,
            per_device_train_batch_size=arguments.batch_size,
            per_device_eval_batch_size=arguments.batch_size,
            learning_rate=arguments.learning_rate,
            warmup_steps=arguments.steps // 10,
            logging_steps=max(arguments.steps // 10, 1),
            eval_strategy="steps" if held_out else "no",
            eval_steps=max(arguments.steps // 3, 1),
            prediction_loss_only=True,
            save_strategy="no",
            remove_unused_columns=False,  # so that the collator reads only what it needs
            dataloader_pin_memory=torch.cuda.is_available(),
            seed=arguments.seed,
        ),
        train.collator(**options),
        train,
        seqmill.open_output(arguments.output, held_out[0]) if held_out else None,
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model()
    print(f"Saved the model and its tokenizer in {arguments.model}.")


if __name__ == "__main__":
    try:
        main(parse())
    except seqmill.SeqmillError as error:
        raise SystemExit(f"Error: {error}") from None
