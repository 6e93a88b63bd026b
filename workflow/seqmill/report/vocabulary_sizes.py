"""What each smaller vocabulary of a BPE would give, worked out from its one training."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.files import read_json
from seqmill.config.keys.tokenizers import MergingKeys

RARE = 100  # a token that `train` has less often is hard to learn


@dataclass(frozen=True)
class Training:
    """A BPE's figures at each size of its vocabulary, from no merge to all."""

    name: str
    type: str
    asked_size: int
    sizes: Array
    symbols_per_token: dict[str, Array]  # in `train`, and maybe in a held-out split
    rare_share: Array  # of the merged tokens


def read_training(folder: Path, keys: MergingKeys, held_out: dict[str, Array]) -> Training:
    """Read a tokenizer's folder. `held_out` has, by split, how often each id occurs there."""
    record, model = (
        read_json(folder / "training.json"),
        read_json(folder / "tokenizer.json")["model"],
    )
    section, ids = read_json(folder / "tokenizer_config.json")["seqmill"], model["vocab"]
    merges = [(ids[left], ids[right], ids[left + right]) for left, right in model["merges"]]
    size, replaced = section["vocab_size"], record["replaced"]
    base = section.get("first_new_id", size - len(merges))
    curves = {"train": _symbols_per_token(record["symbols"], replaced)}
    for split, counts in held_out.items():
        made = _times_made(counts.tolist(), merges)
        curves[split] = _symbols_per_token(int(counts.sum()) + sum(made), made)
    sizes, asked = np.arange(size - len(merges), size + 1), base + keys.merges_wanted(base)
    return Training(folder.name, keys.type, asked, sizes, curves, _rare_share(merges, replaced))


def _symbols_per_token(symbols: int, replaced: list[int]) -> Array:
    ratios: Array = symbols / (symbols - np.cumsum([0, *replaced]))
    return ratios


def _times_made(counts: list[int], merges: list[tuple[int, int, int]]) -> list[int]:
    """Count each merge's tokens in a text: those that are left, and those within later ones."""
    for left, right, token in reversed(merges):
        counts[left] += counts[token]
        counts[right] += counts[token]
    return [counts[token] for _, _, token in merges]


def _rare_share(merges: list[tuple[int, int, int]], replaced: list[int]) -> Array:
    counts, rare, shares = dict[int, int](), 0, [0.0]
    for (*halves, token), made in zip(merges, replaced, strict=True):
        for half in filter(counts.__contains__, halves):
            rare += counts[half] - made < RARE <= counts[half]
            counts[half] -= made
        counts[token] = made
        rare += made < RARE
        shares.append(rare / len(counts))
    return np.array(shares)
