"""Checking the keys that say which split each record goes to, and that keep the splits apart."""

import os
import shutil
from collections.abc import Iterator

from seqmill.base.errors import SeqmillError
from seqmill.base.programs import HOW_TO_GET_MMSEQS, MMSEQS
from seqmill.config.input_files import file_identity, matching_files
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.section import LETTERED, in_lower_case
from seqmill.config.keys.split import TRAIN, GroupKeys, SplitKeys
from seqmill.config.model import Config
from seqmill.config.yaml_line import yaml_line

MOST_SHOWN_FILES = 20
_WAYS = ("fractions", "records", "column", "where", "tail")
_WAYS_THAT_COMBINE = ({"column", "where", "fractions"}, {"where", "records"}, {"tail"})


def check_split(dataset: DatasetKeys) -> Iterator[str]:
    """Yield the problems of a dataset's `split`, and complete it in place."""
    split, format = dataset.split, dataset.format
    split.column = split.column and split.column.strip().lower()
    ways = {key for key in _WAYS if getattr(split, key)}
    if not any(ways <= allowed for allowed in _WAYS_THAT_COMBINE) or (
        not ways and split.column != ""
    ):
        yield (
            "`split` takes either `fractions` or `records`, or else `column`, `where` or `tail`. "
            "`column` and `where` also go with `fractions`, and `where` with `records`."
        )
    if list(dataset.sources) != [TRAIN]:
        yield from _check_beside_named_paths(dataset, ways)
    if split.tail and format != "text":
        yield f"`split.tail` is for the format text, not {format}."
    for key in () if dataset.has_fields else sorted(ways & {"column", "where"}):
        yield f"`split.{key}` needs columns or header fields, which the format {format} lacks."
    if split.column:
        yield from _check_values(split)
    elif split.values:
        yield "`split.values` needs `split.column`."
    for name, fields in split.where.items():
        split.where[name] = {key.strip().lower(): values for key, values in fields.items()}
        if len(split.where[name]) < len(fields):
            yield f"`split.where.{name}` names a field twice."
    for key, shares in (("fractions", split.fractions), ("tail", split.tail)):
        total = sum(shares.values())
        if TRAIN in shares and abs(total - 1) > 1e-6:
            yield f"`{key}` add up to {total:g}. Leave out {TRAIN}, which gets the rest."
        elif TRAIN not in shares and total > 1 - 1e-9:
            yield f"`{key}` add up to {total:g}, which leaves nothing for {TRAIN}."
    if split.groups:
        yield from _check_groups(dataset, split.groups)


def _check_beside_named_paths(dataset: DatasetKeys, ways: set[str]) -> Iterator[str]:
    if ways - {"where"} or (ways and TRAIN not in dataset.sources):
        yield (
            "`split` divides one path, but `path` already names the splits. Only `split.where` "
            f"can take further splits out of its {TRAIN}."
        )
    for name in sorted(dataset.sources.keys() & dataset.split.where.keys() - {TRAIN}):
        yield f"both `path` and `split.where` name the split '{name}'. Rename one."


def _check_values(split: SplitKeys) -> Iterator[str]:
    split.values = split.values or {name: [name] for name in (TRAIN, "test")}
    owners: dict[str, str] = {}
    for name, values in split.values.items():
        for value in values:
            if (owner := owners.setdefault(value.strip().casefold(), name)) != name:
                yield f"`split.values` lists {value!r} under both {owner} and {name}."


def _check_groups(dataset: DatasetKeys, groups: GroupKeys) -> Iterator[str]:
    if not dataset.split.fractions:
        yield "`split.groups` needs `split.fractions`."
    if bool(groups.column) + bool(groups.file) + bool(groups.identity) != 1:
        yield "`split.groups` takes either `column` or `file`, or for proteins `identity`."
    if len(dataset.split.group_columns) > 1 + dataset.has_pairs:
        yield "`split.groups.column` is one column or, for pairs, one for each partner."
    if groups.states("coverage") and not groups.identity:
        yield "`split.groups.coverage` needs `identity`."
    if groups.identity and (dataset.alphabet != "protein" or dataset.window):
        yield "`split.groups.identity` is for whole proteins, with no `window`."
    elif groups.identity and not shutil.which(MMSEQS):
        yield f"`split.groups.identity` needs `{MMSEQS}` on the PATH. {HOW_TO_GET_MMSEQS}"
    if groups.column and not dataset.has_fields:
        yield (
            f"the format {dataset.format} has no columns or header fields. Give its groups as "
            "`split.groups: {file: PATH}`."
        )
    groups.column = in_lower_case(groups.column)
    groups.file = groups.file and os.path.expanduser(groups.file)  # noqa: PTH111 (a Path would respell it)


def check_leakage(name: str, config: Config) -> Iterator[str]:
    """Yield the problems in a dataset's `leakage`."""
    dataset = config.datasets[name]
    if dataset.leakage.threshold and dataset.alphabet not in LETTERED:
        yield "`leakage.threshold` is for dna and protein. Other alphabets are compared whole."
    if dataset.leakage.action == "drop" and (dataset.path or dataset.sample_rows):
        has_train = any(TRAIN in other.splits for other in config.mixed_with(name).values())
        if not (dataset.held_out and has_train):
            yield f"`leakage: drop` needs a split named {TRAIN}, and another to drop records from."


def check_files_in_one_split(dataset: DatasetKeys) -> Iterator[str]:
    """Refuse a file that `path` gives to two splits, by whatever glob, spelling or link."""
    if len(dataset.sources) < 2:
        return
    try:
        files = {split: matching_files(paths) for split, paths in dataset.sources.items()}
    except SeqmillError:  # `_check_paths` reports it
        return
    # A file stays with the split that has the fewest, since a glob has likely swept it up.
    owners: dict[tuple[int, int], tuple[str, str]] = {}
    kept: dict[str, list[str]] = {split: [] for split in files}
    clashes = []
    for split in sorted(files, key=lambda split: len(files[split])):
        for file in files[split]:
            owner, spelling = owners.setdefault(file_identity(file), (split, file))
            if owner == split:
                kept[split].append(file)
            else:
                both = " and ".join(name for name in files if name in (owner, split))
                alias = f", which is also {spelling}," * (spelling != file)
                clashes.append(f"{file}{alias} is in both {both}, so they would leak.")
    if not clashes:
        return
    if not all(kept.values()):
        line = yaml_line("split", {"fractions": {"test": 0.1}})
        yield f"{clashes[0]} To divide a file, give it as the only `path`, with:\n    {line}"
    elif sum(map(len, kept.values())) <= MOST_SHOWN_FILES:
        yield f"{clashes[0]} Give each file to one split:\n    {yaml_line('path', kept)}"
    else:
        yield f"{clashes[0]} Narrow the glob in `path`, or move the file to another folder."
