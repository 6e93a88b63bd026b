"""Finish an output: check it as a whole, and write its `stats.json` and its tokenizer's copy."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.errors import SeqmillError, count_of, warn
from seqmill.base.files import atomic_path, write_json
from seqmill.config.keys.split import TRAIN
from seqmill.glycans.notations import require_one_notation
from seqmill.jobs.outputs import Stats
from seqmill.labels.doubts import Doubts
from seqmill.labels.scheme import LabelNames
from seqmill.labels.truncation import label_conflicts
from seqmill.store import indexes
from seqmill.store.figures import statistics
from seqmill.store.figures.leakage import read_leakage
from seqmill.store.figures.statistics import LONG_ROW, Totals
from seqmill.store.token_shards import open_shard


def run(job: Stats) -> None:
    splits = {split: Path(job.paths.token_index(job.output, split)) for split in job.splits}
    listed = {split: indexes.read_index(path) for split, path in splits.items()}
    label_names = _common_label_names(job, listed)
    classes = label_names if isinstance(label_names, list) else None
    notations = (pair for index in listed.values() for pair in index.get("notations", {}).items())
    require_one_notation(f"outputs.{job.output}", dict(notations))
    tallies = {split: Totals.of_split(path) for split, path in splits.items()}
    total = Totals()
    for tally in tallies.values():
        total.add(tally)
    # Splits that `split` cuts from one path share that path's `reading` counts.
    readings = {
        source: Counter[str](counts)
        for index in listed.values()
        for source, counts in index.get("readings", {index["source"]: index["reading"]}).items()
    }
    _require_known_tokens(job, total)
    _require_some_label(job, total)
    _require_classes_from_0(job, total)
    _require_whole_records(job, total)
    _require_distinct_rows(job, total, list(splits.values()))

    figures = {split: tally.figures(classes) for split, tally in tallies.items()}
    for split, of_split in figures.items():
        _check_split(job, split, of_split)
    for dataset in job.measured:
        for split, leakage in read_leakage(job.outdir, dataset)["figures"].items():
            if not isinstance(job.keys.dataset, str):
                figures[split].setdefault("leakage_by_dataset", {})[dataset] = leakage
            else:
                figures[split]["leakage"] = leakage
    copies = job.paths.output_tokenizer_files(job.output)
    for source, copy in zip(job.paths.tokenizer_files(job.keys.tokenizer), copies, strict=True):
        with atomic_path(Path(copy)) as scratch:
            shutil.copyfile(source, scratch)
    write_json(
        Path(job.paths.stats(job.output)),
        {
            "format_version": statistics.VERSION,
            "dataset": job.keys.dataset,
            "tokenizer": job.keys.tokenizer,
            "vocab_size": next(iter(listed.values()))["vocab_size"],
            "max_length": job.keys.max_length,
            "label_names": label_names,
            "reading": dict(sorted(sum(readings.values(), Counter[str]()).items())),
            "total": total.figures(classes),
            **({"mix": listed[TRAIN]["mix"]} if job.keys.shares else {}),
            "splits": figures,
        },
    )


def _require_known_tokens(job: Stats, total: Totals) -> None:
    unknown = total.counts["unexplained_tokens"]
    judged = int(np.sum(total.ids)) - total.counts["unknown_tokens"] + unknown
    if unknown > job.keys.max_unknown_tokens * judged:
        raise SeqmillError(
            f"outputs.{job.output}: {unknown:,} of {count_of(judged, 'token')} are unknown "
            f"to the tokenizer '{job.keys.tokenizer}', more than `max_unknown_tokens` "
            f"({job.keys.max_unknown_tokens}) allows. It may be for another alphabet or letter "
            "case, or expect its input cut up in a way that seqmill cannot tell."
        )


def _require_some_label(job: Stats, total: Totals) -> None:
    """Raise if no record has a label, as from a wrong column, unless `label_ignore` is set."""
    keys = job.label_keys
    if 0 < total.counts["records_without_label"] == total.counts["records"] and not keys.ignore:
        raise SeqmillError(
            f"outputs.{job.output}: not one record has a label. Check the column or array "
            f"that the config names. If they are only to be predicted, set {keys.ignoring([''])}."
        )


def _require_classes_from_0(job: Stats, total: Totals) -> None:
    """Raise if a negative label among the classes may stand for "no label".

    Table cells have had this check already, but HDF5's labels are first seen together here.
    """
    try:
        Doubts({}, job.label_keys).refuse_negative_mark(total.labels)
    except SeqmillError as error:
        raise SeqmillError(f"outputs.{job.output}: in its dataset, {error}") from None


def _require_whole_records(job: Stats, total: Totals) -> None:
    """Raise if `max_length` cuts a labelled record and the user has not set `overflow`.

    A record's label need not hold for each piece of it, so the user must choose.
    """
    cut = total.counts["labelled_records_in_several_rows"]
    if cut and not job.overflow_stated:
        raise SeqmillError(
            f"outputs.{job.output}: `max_length` cuts {count_of(cut, 'labelled record')} "
            "into several rows. For one row per record, set `overflow: truncate`. To give each of "
            "its rows the whole record's label, set `overflow: window`."
        )


def _require_distinct_rows(job: Stats, total: Totals, splits: list[Path]) -> None:
    if not (total.counts["truncated_rows"] and job.keys.max_length):
        return
    shards = [path for index in splits for path in indexes.shard_paths(index)]
    added = sum(map(len, open_shard(shards[0]).header["template"]))
    found = label_conflicts(shards, job.keys.max_length - added)
    if found and found.records > job.keys.max_label_conflicts:
        raise SeqmillError(
            f"outputs.{job.output}: `overflow: truncate` leaves {found.records:,} records "
            f"with the same row as one of another label, such as {found.example[0]!r} and "
            f"{found.example[1]!r}, which differ only past the cut. To keep them apart, set "
            f"`max_length: {found.longest + added}`. To keep them as they are, set "
            f"`max_label_conflicts: {found.records}`."
        )


def _common_label_names(job: Stats, listed: dict[str, indexes.Index]) -> LabelNames:
    """Return the splits' class names. Raise if labelled splits differ in how many they have."""
    labelled = {
        split: index["label_names"] for split, index in listed.items() if index["label_names"]
    }
    if len(set(map(len, labelled.values()))) > 1:
        found = ", ".join(f"{split} has {len(names)}" for split, names in labelled.items())
        raise SeqmillError(f"outputs.{job.output}: the splits' classes differ: {found}.")
    return next(iter(labelled.values()), None)


def _check_split(job: Stats, split: str, figures: dict[str, Any]) -> None:
    where = f"outputs.{job.output}, split '{split}'"
    if job.keys.max_length is None and figures["length"]["max"] > LONG_ROW:
        warn(
            f"{where}: a row has {figures['length']['max']:,} tokens, since each record is one "
            "row. Set `max_length` to cut records into rows that a model can take."
        )
    if missing := figures.get("records_without_label"):
        warn(f"{where}: {missing:,} of {figures['records']:,} records have no label.")
    if figures["records"] and not figures["rows"]:
        advice = (
            "has only unknown letters, or only labels of -100. To keep such rows, set "
            "`drop_empty: false`"
            if figures["dropped_rows"]
            else "is too short for a token. Use shorter tokens, as a smaller `k` gives"
        )
        raise SeqmillError(f"{where}: no rows are left, since every record {advice}.")
