"""Dropping the records that leak from a split, or stopping where the user must decide."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, comma_list, count_of, warn
from seqmill.base.files import write_text
from seqmill.config.keys.split import TRAIN
from seqmill.config.yaml_line import yaml_line
from seqmill.jobs.records import CheckLeakage
from seqmill.splits.leakage.extracted import ExtractedSplit
from seqmill.store.figures.leakage import DROPPED_LIST, KMER_LENGTHS, LEAK, NEAR_COPY
from seqmill.store.records import read_records, shard_entry, write_records

MOST_DROPPED_UNASKED = 0.5  # of a split


def threshold_of(split: ExtractedSplit, job: CheckLeakage) -> float:
    """Return the share of a record's letters that must be found in `train` for it to leak."""
    by_default = job.keys.action is None and split.is_drawn.any()
    return float(job.keys.threshold or (NEAR_COPY if by_default else LEAK))


def droppable(split: ExtractedSplit, job: CheckLeakage) -> Array:
    """Mark the records that are dropped if they leak."""
    action = job.keys.action
    marked: Array = (split.is_drawn & (action is None)) | (action == "drop")
    return marked


def to_drop(split: ExtractedSplit, leaks: Array, copies: Array, job: CheckLeakage) -> Array:
    """Mark the records that leak or are copies, with their other alleles and strands.

    Raises where that is more of the split than the config has agreed to.
    """
    companions = np.arange(len(split)) // job.records_together
    dropped: Array = np.bincount(companions, leaks | copies)[companions] > 0
    if not dropped.any():
        return dropped
    # In a mix, one dataset's split may well be all in another's `train`.
    may_be_empty = len(job.mix) > 1
    if job.keys.action is None and dropped.sum() > MOST_DROPPED_UNASKED * split.is_drawn.sum():
        choices = [
            choice
            for choice, gone in zip(_choices(split, job), (dropped, copies), strict=True)
            if choice and (may_be_empty or not gone.all())
        ]
        raise SeqmillError(
            f"datasets.{split.dataset}: {dropped.sum():,} of the "
            f"{count_of(int(split.is_drawn.sum()), 'record')} that `fractions` drew for "
            f"'{split.name}' {_how_they_leak(split, job)}. That is too many to drop unasked. "
            "Keep related records together with `split.groups`, or name the splits with "
            "`split.records`, `split.where` or a `path` for each."
            + " Or give the dataset one of these lines:" * bool(choices)
            + "".join(f"\n    {choice}" for choice in choices)
        )
    if dropped.all() and not may_be_empty:
        raise SeqmillError(
            f"datasets.{split.dataset}: dropping what leaks would leave the split '{split.name}' "
            f"empty: its records{', or their other alleles,' * (job.records_together > 1)} "
            f"{_how_they_leak(split, job)}. Hold out data that is less alike"
            + ", or raise `leakage.threshold`" * (not copies.all())
            + "."
        )
    return dropped


def _choices(split: ExtractedSplit, job: CheckLeakage) -> tuple[str, str]:
    """Return two config lines: one drops all that leaks, the other only exact copies."""
    if job.alphabet not in KMER_LENGTHS:
        return (
            "leakage: drop  # leaves them out",
            "leakage: report  # keeps all but whole pairs' copies" * job.are_pairs,
        )
    drop = yaml_line("leakage", {"action": "drop", "threshold": threshold_of(split, job)})
    return f"{drop}  # leaves them out", "leakage: report  # keeps all but exact copies" * (
        not job.identity
    )


def _how_they_leak(split: ExtractedSplit, job: CheckLeakage) -> str:
    others = sorted(job.mix.keys() - {split.dataset})
    mix = f", counting the records of {comma_list(others)} in the same output" * bool(others)
    mix += ". A pair counts as two records, and goes if either leaks" * job.are_pairs
    k = KMER_LENGTHS.get(job.alphabet)
    hit = f"have a hit in {TRAIN} at {job.identity:.0%} identity, or " if job.identity else ""
    if not k or job.keys.action in ("report", "ignore"):
        return f"{hit}stand in another split too{mix}"
    return (
        f"{hit}have {threshold_of(split, job):.0%} of their "
        f"{'bases' if job.alphabet == 'dna' else 'residues'} or more in {k}-mers that "
        f"{TRAIN} has too, or stand whole in another split{mix}"
    )


def write_the_rest(
    split: ExtractedSplit, dropped: Array, shares: Array, job: CheckLeakage
) -> list[dict[str, Any]]:
    """Copy the staged shards without the dropped records, and list those in a file.

    Returns the index entries of the new shards.
    """
    folder = Path(job.paths.records(split.dataset, split.name))
    shards, lines, first = [], [], 0
    for path in split.paths:
        records = read_records(path)
        mask, found = (values[first : first + len(records)] for values in (dropped, shares))
        first += len(records)
        gone = records.select(mask).with_metadata()
        assert gone.metadata is not None
        columns = (gone.names.to_strings(), found[mask].tolist(), gone.metadata.to_strings())
        for name, share, fields in zip(*columns, strict=True):
            lines.append(
                f"{name if name.isprintable() else json.dumps(name)}\t{share:.3f}\t{fields}\n"
            )
        if len(kept := records.select(~mask)):
            write_records(folder / path.name, kept, job.alphabet)
            shards.append(shard_entry(path.name, kept))
    write_text(folder / DROPPED_LIST, "".join(lines))
    if lines:
        by_kmers = job.alphabet == "dna" and droppable(split, job).any()
        warn(
            f"datasets.{split.dataset}: the check for leakage left {len(lines):,} of "
            f"{count_of(len(split), 'record')} out of {split.name}, which {folder / DROPPED_LIST} "
            f"lists. They {_how_they_leak(split, job)}."
            + " Repeat-rich records go first, so the rest have fewer repeats than the whole."
            * bool(by_kmers)
        )
    return shards
