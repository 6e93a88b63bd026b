"""Write an output's `stats.json`."""

from collections import Counter
from pathlib import Path

import numpy as np

from seqmill.base.errors import SeqmillError, count_of, warn
from seqmill.base.files import write_json
from seqmill.config.registry import Settings
from seqmill.data import indexes, statistics
from seqmill.data.leakage import read_leakage
from seqmill.data.statistics import LONG_ROW, Totals


def run(settings: Settings, splits: list[Path], stats: Path) -> None:
    listed = {path.parent.name: indexes.read_index(path) for path in splits}
    label_names = _common_label_names(settings, listed)
    tallies = {path.parent.name: Totals.of_split(path) for path in splits}
    total = Totals()
    for tally in tallies.values():
        total.add(tally)
    # Splits that `split` cuts from one path share that path's account of its reading.
    readings = {
        source: Counter[str](counts)
        for index in listed.values()
        for source, counts in index.get("readings", {index["source"]: index["reading"]}).items()
    }
    _require_known_tokens(settings, total)

    figures = {split: tally.figures(label_names) for split, tally in tallies.items()}
    for split, of_split in figures.items():
        _warn(settings, split, of_split)
    for dataset in settings["measured"]:
        for split, own in read_leakage(settings["outdir"], dataset)["figures"].items():
            if isinstance(settings["dataset"], list):
                figures[split].setdefault("leakage_by_dataset", {})[dataset] = own
            else:
                figures[split]["leakage"] = own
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


def _common_label_names(settings: Settings, listed: dict[str, indexes.Index]) -> list[str] | None:
    """A split may have no labels, but those that have must agree."""
    labelled = {
        split: index["label_names"] for split, index in listed.items() if index["label_names"]
    }
    if len(set(map(len, labelled.values()))) > 1:
        found = ", ".join(f"{split} has {len(names)}" for split, names in labelled.items())
        raise SeqmillError(f"outputs.{settings['name']}: the splits' classes differ: {found}.")
    return next(iter(labelled.values()), None)


def _warn(settings: Settings, split: str, figures: Settings) -> None:
    where = f"outputs.{settings['name']}, split '{split}'"
    if settings["max_length"] is None and figures["length"]["max"] > LONG_ROW:
        warn(
            f"{where}: a row has {figures['length']['max']:,} tokens, since each record is one "
            "row. Set `max_length` to cut records into rows that a model can take."
        )
    if missing := figures.get("records_without_label"):
        warn(f"{where}: {missing:,} of {figures['records']:,} records have no label.")
    if cut := figures.get("labelled_records_in_several_rows"):
        warn(
            f"{where}: `max_length` cuts {count_of(cut, 'labelled record')} into several rows, "
            "each with the whole record's label. For one row a record, set `overflow: truncate`."
        )
    if figures["records"] and not figures["rows"]:
        warn(f"{where}: no rows are left, since every record is too short or has only empty rows.")
