"""Compare a dataset's held-out splits with the other splits of its outputs, and drop what leaks."""

from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.files import write_json
from seqmill.config.keys.split import TRAIN
from seqmill.jobs.records import CheckLeakage
from seqmill.splits.leakage.copies import Copies, digests_of
from seqmill.splits.leakage.dropping import droppable, threshold_of, to_drop, write_the_rest
from seqmill.splits.leakage.extracted import ExtractedSplit, extracted_splits
from seqmill.splits.leakage.shares import found_shares, sampled_shards, whole_shards
from seqmill.store.figures.leakage import BINS, KMER_LENGTHS, NEAR_COPY, VERSION, Figures
from seqmill.store.records import read_column


def run(job: CheckLeakage) -> None:
    name, alphabet = job.dataset, job.alphabet
    every = list(extracted_splits(job))
    train = [path for split in every if split.name == TRAIN for path in split.paths]
    held_out = [split for split in every if split.name != TRAIN]
    ours = [split for split in held_out if split.dataset == name]
    copies = Copies(held_out, train, alphabet, job.are_pairs)
    singly = Copies(ours, train, alphabet, False) if job.are_pairs else copies
    hits = Path(job.paths.homologues(name)).read_text().split() if job.identity else []
    homologues = np.array(list(map(bytes.fromhex, hits)), "S16")
    is_measured = train and alphabet in KMER_LENGTHS and job.keys.action != "ignore"
    measured = _kmer_shares(ours, train, job) if is_measured else {}

    by_split, dropped, shards = {}, {}, {}
    for split in ours:
        # Only a sample may have been measured, which then drops no record.
        is_whole = split in measured and len(measured[split]) == len(split)
        shares = measured[split] if is_whole else np.full(len(split), np.nan)
        shares[singly.in_train(split)] = 1  # also one that is too short for a k-mer
        leaks = droppable(split, job) & (shares >= threshold_of(split, job))
        is_homologue = (
            np.isin(digests_of(split, alphabet), homologues) if hits else np.zeros(len(split), bool)
        )
        leaks |= is_homologue & split.is_drawn
        dropped[split] = to_drop(split, leaks, copies.belonging_elsewhere(split), job)
        if split.name in job.mix[name].staged:
            shards[split.name] = write_the_rest(split, dropped[split], shares, job)
        if split in measured:
            found = shares if is_whole else measured[split]
            by_split[split.name] = _figures(split, found, dropped[split], job)
            by_split[split.name] |= {"homologues": int(is_homologue.sum())} if job.identity else {}
    duplicates = [pair for pair in copies.duplicates(dropped) if train or TRAIN not in pair.splits]
    write_json(
        Path(job.paths.leakage(name)),
        {
            "format_version": VERSION,
            "figures": by_split,
            "dropped": {split.name: int(mask.sum()) for split, mask in dropped.items()},
            "duplicates": duplicates,
            "shards": shards,
        },
    )


def _kmer_shares(
    splits: list[ExtractedSplit], train: list[Path], job: CheckLeakage
) -> dict[ExtractedSplit, Array]:
    """Return, for each record, the fraction of its letters in k-mers that `train` has too.

    A split from which no record can be dropped is only sampled.
    """
    has_mask, alphabet = job.soft_mask, job.alphabet
    pieces = {
        split: whole_shards(split.paths, has_mask)
        if droppable(split, job).any()
        else sampled_shards(split.paths, has_mask, alphabet)
        for split in splits
    }
    readers = [partial(read_column, path, "sequence") for path in train]
    found = iter(found_shares([p for some in pieces.values() for p in some], readers, alphabet))
    return {s: np.concatenate([[], *islice(found, len(some))]) for s, some in pieces.items()}


def _figures(split: ExtractedSplit, shares: Array, dropped: Array, job: CheckLeakage) -> Figures:
    symbols = sum(shard["symbols"] for shard in split.shards)
    known, threshold = shares[~np.isnan(shares)], threshold_of(split, job)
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
