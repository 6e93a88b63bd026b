"""Measure how far a DNA dataset's held-out splits leak, and drop the leaks if asked."""

import json
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, count_of, warn
from seqmill.base.files import write_json, write_text
from seqmill.config.datasets import TRAIN
from seqmill.config.registry import Settings
from seqmill.data.leakage import BINS, DROPPED_LIST, NEAR_COPY, VERSION, Figures, K
from seqmill.data.parts import extracted_folder, extracted_shards, read_parts
from seqmill.data.records import read_column, read_records, write_records
from seqmill.extraction.leakage.shares import found_shares, sampled_shards, whole_shards
from seqmill.extraction.shard_writer import shard_entry

Entries = list[dict[str, Any]]  # of shards, as an index lists them


def run(settings: Settings, figures: Path) -> None:
    outdir, name, staged = settings["outdir"], settings["name"], settings["staged"]
    parts = read_parts(outdir, name, settings["extraction_jobs"])
    listed = {split: extracted_shards(parts, split) for split in (TRAIN, *settings["splits"])}
    paths = {
        split: [extracted_folder(outdir, name, split, staged) / shard["file"] for shard in own]
        for split, own in listed.items()
    }
    choose = whole_shards if staged else sampled_shards
    held_out = {split: choose(paths[split], settings["soft_mask"]) for split in settings["splits"]}
    train = [partial(read_column, path, "sequence") for path in paths[TRAIN]]
    found = iter(found_shares([own for split in held_out.values() for own in split], train))
    shares = {s: np.concatenate([[], *islice(found, len(own))]) for s, own in held_out.items()}

    by_split = {split: _figures(own, listed[split], settings) for split, own in shares.items()}
    dropped = {split: _to_drop(shares[split], split, settings) for split in staged}
    shards = {}
    for split, mask in dropped.items():
        folder = outdir / "records" / name / split
        shards[split] = _write_the_rest(paths[split], mask, shares[split], folder)
        by_split[split]["dropped"] = count = int(mask.sum())
        if count:
            warn(
                f"datasets.{name}: `leakage: drop` left {count:,} of "
                f"{count_of(len(mask), 'record')} out of {split}, which {folder / DROPPED_LIST} "
                "lists. Repeat-rich records go first, so the rest have fewer repeats than the "
                "data as a whole."
            )
    write_json(figures, {"format_version": VERSION, "figures": by_split, "shards": shards})


def _figures(shares: Array, shards: Entries, settings: Settings) -> Figures:
    records, symbols = (sum(shard[key] for shard in shards) for key in ("records", "symbols"))
    known = shares[~np.isnan(shares)]
    return {
        "records": records,
        "mean_length": round(symbols / max(records, 1)),
        "threshold": settings["threshold"],
        "measured": len(shares),
        "leaked": int((known >= settings["threshold"]).sum()),
        "near_copies": int((known >= NEAR_COPY).sum()),
        "unmeasurable": len(shares) - len(known),
        "dropped": 0,
        "histogram": np.histogram(known, np.arange(BINS + 1) / BINS)[0].tolist(),
    }


def _to_drop(shares: Array, split: str, settings: Settings) -> Array:
    """Mark the records that leak, with the alleles and reverse complements next to them."""
    companions = np.arange(len(shares)) // settings["together"]
    dropped: Array = np.bincount(companions, shares >= settings["threshold"])[companions] > 0
    if len(dropped) and dropped.all():
        raise SeqmillError(
            f"datasets.{settings['name']}: `leakage: drop` would leave the split '{split}' empty. "
            f"Every one of its {count_of(len(dropped), 'record')}, or its other allele, has "
            f"{settings['threshold']:.0%} of its bases or more in {K}-mers that {TRAIN} has too. "
            "Hold out data that is less alike, or raise `leakage.threshold`."
        )
    return dropped


def _write_the_rest(staged: list[Path], dropped: Array, shares: Array, folder: Path) -> Entries:
    """Copy the shards without the dropped records, and list those with their share and fields."""
    shards, lines, first = [], [], 0
    for path in staged:
        records = read_records(path)
        mask, own = (values[first : first + len(records)] for values in (dropped, shares))
        first += len(records)
        gone = records.select(mask).with_metadata()
        assert gone.metadata is not None
        columns = (gone.names.to_strings(), own[mask].tolist(), gone.metadata.to_strings())
        for name, share, fields in zip(*columns, strict=True):
            lines.append(
                f"{name if name.isprintable() else json.dumps(name)}\t{share:.3f}\t{fields}\n"
            )
        if len(kept := records.select(~mask)):
            write_records(folder / path.name, kept, "dna")
            shards.append(shard_entry(path.name, kept))
    write_text(folder / DROPPED_LIST, "".join(lines))
    return shards
