"""Checking that each split has records, and about as many as `fractions` asks for."""

from collections import Counter

from seqmill.base.errors import SeqmillError, comma_list, count_of, warn
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.split import TRAIN
from seqmill.config.yaml_line import yaml_line

FEWEST_RECORDS = 5  # expected in a split; with fewer, chance may miss its share by far


def empty_split_error(
    name: str, split: str, dataset: DatasetKeys, records: Counter[str], last_name: str
) -> SeqmillError:
    """Build the error that explains why a split has no records.

    `records` counts each split's records before they are cut into windows. `last_name` is a
    record's name to suggest for `split.records`.
    """
    keys, start = dataset.split, f"datasets.{name}: the split '{split}' has no records"
    drawn = dataset.split.drawn
    if split in drawn or (split == TRAIN and any(records[other] for other in drawn)):
        unit = "groups" if dataset.split.groups else "distinct records"
        line = yaml_line("split", {"records": {split if split in drawn else drawn[0]: last_name}})
        return SeqmillError(
            f"{start}: there are too few {unit} to meet `fractions`, with "
            f"{count_of(records.total(), 'record')} in all. {_whole_records_hint(dataset)} Change "
            f"the shares or `split.seed`, or choose with `split.records`, as in:\n    {line}"
        )
    if split == TRAIN and records.total():
        return SeqmillError(
            f"{start}: all of them are in {comma_list(sorted(+records))}. For a dataset with no "
            f"{TRAIN}, write `path: {{{min(+records)}: FILE}}` in place of `split`."
        )
    if conditions := keys.where.get(split):
        return SeqmillError(
            f"{start}: none that is left matches `{yaml_line(split, conditions)}`. Correct that "
            "entry of `split.where`, or remove it."
        )
    if split in keys.values:
        rest = {other: cells for other, cells in keys.values.items() if other != split}
        return SeqmillError(
            f"{start}: `{keys.column}` is never {comma_list(map(repr, keys.values[split]))}. "
            f"Correct `split.values`, or do without that split:\n    {yaml_line('values', rest)}"
        )
    if split in keys.tail:
        return SeqmillError(
            f"{start}: no document starts in its share of the text. Raise that share of "
            "`split.tail`, or cut the text anywhere with `document: file`."
        )
    return SeqmillError(
        f"{start}: those that the config names for it were all left out, as by `include`, "
        "`exclude` or `max_unknown`. Name others under `split.records` or `path`, or remove it."
    )


def warn_of_unmet_fraction(
    name: str, split: str, dataset: DatasetKeys, records: Counter[str]
) -> None:
    """Warn if chance has left a split far from its share. Groups have their own check."""
    stated = dataset.stated_splits
    if split in stated or dataset.split.groups:
        return
    fraction = dataset.split.fractions.get(split)
    # Beside a field that names splits, `fractions` divide only `train`.
    total = sum(n for other, n in records.items() if other == TRAIN or other not in stated)
    if fraction and (
        total * fraction < FEWEST_RECORDS or abs(records[split] / total - fraction) > fraction / 2
    ):
        warn(
            f"datasets.{name}: too few distinct records to meet `fractions`: the split '{split}' "
            f"asks for {fraction * 100:g}% and got {records[split]:,} of {total:,}. "
            f"{_whole_records_hint(dataset)} A few long ones are best named under `split.records`."
        )


def _whole_records_hint(dataset: DatasetKeys) -> str:
    has_regions = isinstance(dataset, FastaKeys) and bool(dataset.regions or dataset.variants)
    overlap = ", as do regions that overlap" * has_regions
    tail = " To hold out the end of a text, use `split.tail`." if dataset.format == "text" else ""
    return f"A record goes to one split whole{overlap}.{tail}"
