"""Write an output's `stats.json`."""

from collections import Counter
from pathlib import Path

import numpy as np

from seqmill.base.errors import SeqmillError, count_of, warn
from seqmill.base.files import write_json
from seqmill.config.registry import Settings
from seqmill.data import indexes, statistics
from seqmill.data.labels.doubts import Doubts
from seqmill.data.labels.matching import LabelKeys
from seqmill.data.labels.truncation import label_conflicts
from seqmill.data.leakage import read_leakage
from seqmill.data.statistics import LONG_ROW, Totals
from seqmill.data.token_shards import open_shard


def run(settings: Settings, splits: list[Path], stats: Path) -> None:
    listed = {path.parent.name: indexes.read_index(path) for path in splits}
    label_names = _common_label_names(settings, listed)
    tallies = {path.parent.name: Totals.of_split(path) for path in splits}
    total = Totals()
    for tally in tallies.values():
        total.add(tally)
    # Splits that `split` cuts from one path share that path's `reading` counts.
    readings = {
        source: Counter[str](counts)
        for index in listed.values()
        for source, counts in index.get("readings", {index["source"]: index["reading"]}).items()
    }
    _require_known_tokens(settings, total)
    _require_some_label(settings, total)
    _require_classes_from_0(settings, total)
    _require_whole_records(settings, total)
    _require_distinct_rows(settings, total, splits)

    figures = {split: tally.figures(label_names) for split, tally in tallies.items()}
    for split, of_split in figures.items():
        _check_split(settings, split, of_split)
    for dataset in settings["measured"]:
        for split, leakage in read_leakage(settings["outdir"], dataset)["figures"].items():
            if isinstance(settings["dataset"], list):
                figures[split].setdefault("leakage_by_dataset", {})[dataset] = leakage
            else:
                figures[split]["leakage"] = leakage
    write_json(
        stats,
        {
            "format_version": statistics.VERSION,
            "dataset": settings["dataset"],
            "tokenizer": settings["tokenizer"],
            "vocab_size": next(iter(listed.values()))["vocab_size"],
            "max_length": settings["max_length"],
            "label_names": label_names,
            "reading": dict(sorted(sum(readings.values(), Counter[str]()).items())),
            "total": total.figures(label_names),
            "splits": figures,
        },
    )


def _require_known_tokens(settings: Settings, total: Totals) -> None:
    unknown = total.counts["unexplained_tokens"]
    judged = int(np.sum(total.ids)) - total.counts["unknown_tokens"] + unknown
    if unknown > settings["max_unknown_tokens"] * judged:
        raise SeqmillError(
            f"outputs.{settings['name']}: {unknown:,} of {count_of(judged, 'token')} are unknown "
            f"to the tokenizer '{settings['tokenizer']}', more than `max_unknown_tokens` "
            f"({settings['max_unknown_tokens']}) allows. It may be for another alphabet or letter "
            "case, or expect its input cut up in a way that seqmill cannot tell."
        )


def _require_some_label(settings: Settings, total: Totals) -> None:
    """Raise if no record has a label, as from a wrong column, unless `label_ignore` is set."""
    keys = LabelKeys(**settings["label_keys"])
    if 0 < total.counts["records_without_label"] == total.counts["records"] and not keys.ignore:
        raise SeqmillError(
            f"outputs.{settings['name']}: not one record has a label. Check the column or array "
            f"that the config names. If they are only to be predicted, set {keys.ignoring([''])}."
        )


def _require_classes_from_0(settings: Settings, total: Totals) -> None:
    """Raise if a negative label among the classes may stand for "no label".

    Table cells have had this check already, but HDF5's labels are first seen together here.
    """
    try:
        Doubts({}, LabelKeys(**settings["label_keys"])).refuse_negative_mark(total.labels)
    except SeqmillError as error:
        raise SeqmillError(f"outputs.{settings['name']}: in its dataset, {error}") from None


def _require_whole_records(settings: Settings, total: Totals) -> None:
    """Raise if `max_length` cuts a labelled record and the user has not set `overflow`.

    A record's label need not hold for each piece of it, so the user must choose.
    """
    cut = total.counts["labelled_records_in_several_rows"]
    if cut and not settings["overflow_stated"]:
        raise SeqmillError(
            f"outputs.{settings['name']}: `max_length` cuts {count_of(cut, 'labelled record')} "
            "into several rows. For one row a record, set `overflow: truncate`. To give each of "
            "its rows the whole record's label, set `overflow: window`."
        )


def _require_distinct_rows(settings: Settings, total: Totals, splits: list[Path]) -> None:
    if not total.counts["truncated_rows"]:
        return
    shards = [path for index in splits for path in indexes.shard_paths(index)]
    added = sum(map(len, open_shard(shards[0]).header["template"]))
    found = label_conflicts(shards, settings["max_length"] - added)
    if found and found.records > settings["max_label_conflicts"]:
        raise SeqmillError(
            f"outputs.{settings['name']}: `overflow: truncate` leaves {found.records:,} records "
            f"with the same row as one of another label, such as {found.example[0]!r} and "
            f"{found.example[1]!r}, which differ only past the cut. To keep them apart, set "
            f"`max_length: {found.longest + added}`. To keep them as they are, set "
            f"`max_label_conflicts: {found.records}`."
        )


def _common_label_names(settings: Settings, listed: dict[str, indexes.Index]) -> list[str] | None:
    """Return the splits' class names. Raise if labelled splits differ in how many they have."""
    labelled = {
        split: index["label_names"] for split, index in listed.items() if index["label_names"]
    }
    if len(set(map(len, labelled.values()))) > 1:
        found = ", ".join(f"{split} has {len(names)}" for split, names in labelled.items())
        raise SeqmillError(f"outputs.{settings['name']}: the splits' classes differ: {found}.")
    return next(iter(labelled.values()), None)


def _check_split(settings: Settings, split: str, figures: Settings) -> None:
    where = f"outputs.{settings['name']}, split '{split}'"
    if settings["max_length"] is None and figures["length"]["max"] > LONG_ROW:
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
