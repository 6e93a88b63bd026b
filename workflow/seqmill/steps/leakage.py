"""Compare a dataset's held-out splits with the other splits of its outputs, and drop what leaks."""

from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.files import write_json
from seqmill.config.datasets import TRAIN
from seqmill.config.registry import Settings
from seqmill.data.leakage import BINS, KMER_LENGTHS, NEAR_COPY, VERSION, Figures
from seqmill.data.records import read_column
from seqmill.extraction.leakage.copies import Copies
from seqmill.extraction.leakage.dropping import droppable, threshold_of, to_drop, write_the_rest
from seqmill.extraction.leakage.extracted import ExtractedSplit, extracted_splits
from seqmill.extraction.leakage.shares import found_shares, sampled_shards, whole_shards


def run(settings: Settings, figures: Path) -> None:
    name, alphabet = settings["name"], settings["alphabet"]
    every = list(extracted_splits(settings["outdir"], settings["datasets"]))
    train = [path for split in every if split.name == TRAIN for path in split.paths]
    held_out = [split for split in every if split.name != TRAIN]
    ours = [split for split in held_out if split.dataset == name]
    copies = Copies(held_out, train, alphabet)
    is_measured = train and alphabet in KMER_LENGTHS and settings["action"] != "ignore"
    measured = _kmer_shares(ours, train, settings) if is_measured else {}

    by_split, dropped, shards = {}, {}, {}
    for split in ours:
        # Only a sample may have been measured, which then drops no record.
        is_whole = split in measured and len(measured[split]) == len(split)
        shares = measured[split] if is_whole else np.full(len(split), np.nan)
        shares[copies.in_train(split)] = 1  # also one that is too short for a k-mer
        leaks = droppable(split, settings) & (shares >= threshold_of(split, settings))
        dropped[split] = to_drop(split, leaks, copies.belonging_elsewhere(split), settings)
        if split.name in settings["datasets"][name]["staged"]:
            shards[split.name] = write_the_rest(split, dropped[split], shares, settings)
        if split in measured:
            found = shares if is_whole else measured[split]
            by_split[split.name] = _figures(split, found, dropped[split], settings)
    duplicates = [pair for pair in copies.duplicates(dropped) if train or TRAIN not in pair.splits]
    write_json(
        figures,
        {
            "format_version": VERSION,
            "figures": by_split,
            "dropped": {split.name: int(mask.sum()) for split, mask in dropped.items()},
            "duplicates": duplicates,
            "shards": shards,
        },
    )


def _kmer_shares(
    splits: list[ExtractedSplit], train: list[Path], settings: Settings
) -> dict[ExtractedSplit, Array]:
    """Return, for each record, the fraction of its letters in k-mers that `train` has too.

    A split from which no record can be dropped is only sampled.
    """
    has_mask, alphabet = settings["soft_mask"], settings["alphabet"]
    pieces = {
        split: whole_shards(split.paths, has_mask)
        if droppable(split, settings).any()
        else sampled_shards(split.paths, has_mask, alphabet)
        for split in splits
    }
    readers = [partial(read_column, path, "sequence") for path in train]
    found = iter(found_shares([p for some in pieces.values() for p in some], readers, alphabet))
    return {s: np.concatenate([[], *islice(found, len(some))]) for s, some in pieces.items()}


def _figures(split: ExtractedSplit, shares: Array, dropped: Array, settings: Settings) -> Figures:
    symbols = sum(shard["symbols"] for shard in split.shards)
    known, threshold = shares[~np.isnan(shares)], threshold_of(split, settings)
    return {
        "records": len(split),
        "mean_length": round(symbols / max(len(split), 1)),
        "threshold": threshold,
        "measured": len(shares),
        "leaked": int((known >= threshold).sum()),
        "near_copies": int((known >= NEAR_COPY).sum()),
        "unmeasurable": len(shares) - len(known),
        "dropped": int(dropped.sum()),
        "histogram": np.histogram(known, np.arange(BINS + 1) / BINS)[0].tolist(),
    }
