"""Overfit a tiny BERT to a few rows of an output, to show the way from shards to a loss.

    pip install torch transformers
    python scripts/train_token_classifier.py results/outputs/splice_bpe

It takes any output with a label for each letter. A class may be as rare as splice sites, at about
one token in 500, so the loss weights each by its rarity. A model that cannot learn a few rows by
heart points to a fault in the data or in the training code.
"""

import argparse
import json
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Subset
from transformers import BertConfig, BertForTokenClassification

import seqmill

ROWS = 8
EPOCHS = 40


def main(output: Path) -> None:
    torch.manual_seed(0)
    rows = seqmill.open_output(output, split="train")
    stats = json.loads((output / "stats.json").read_text())
    with_sites = (index for index, row in enumerate(rows) if (row["labels"] > 0).any())
    loader = DataLoader(
        Subset(rows, list(islice(with_sites, ROWS))),
        batch_size=4,
        shuffle=True,
        num_workers=2,
        persistent_workers=True,
        collate_fn=rows.collator(),
    )

    counts = np.maximum(list(stats["splits"]["train"]["tokens_per_class"].values()), 1)
    weights = torch.tensor(counts.sum() / counts, dtype=torch.float32)
    config = BertConfig(
        vocab_size=stats["vocab_size"],
        max_position_embeddings=stats["total"]["length"]["max"],
        num_labels=len(counts),
        hidden_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=128,
    )
    model = BertForTokenClassification(config)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)

    for epoch in range(1, EPOCHS + 1):
        sites = called = found = 0
        for batch in loader:
            labels = batch.pop("labels")
            logits = model(**batch).logits
            # Tokens with the label -100 are skipped: special ones, padding and context.
            loss = torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, weights)
            if not loss.isfinite():
                raise SystemExit(f"The loss is {loss.item()} in epoch {epoch}.")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

            predicted = logits.argmax(dim=-1)
            sites += int((labels > 0).sum())
            called += int(((predicted > 0) & (labels >= 0)).sum())
            found += int(((predicted == labels) & (labels > 0)).sum())
        if epoch == 1 or epoch % 10 == 0:
            print(
                f"epoch {epoch}: loss {loss.item():.4f}, recall {found / sites:.2f}, "
                f"precision {found / max(called, 1):.2f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    main(parser.parse_args().output)
