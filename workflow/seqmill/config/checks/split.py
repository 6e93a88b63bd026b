"""Checking the keys that say which split each record goes to."""

from collections.abc import Iterator

from seqmill.base.errors import SeqmillError
from seqmill.config.datasets import TRAIN, sources
from seqmill.config.input_files import file_identity, matching_files
from seqmill.config.registry import Settings
from seqmill.config.yaml_line import yaml_line

MOST_SHOWN_FILES = 20
_WAYS = ("fractions", "records", "column", "where", "tail")
_WAYS_THAT_COMBINE = ({"column", "where", "fractions"}, {"where", "records"}, {"tail"})


def check_split(dataset: Settings, written: Settings) -> Iterator[str]:
    """Yield the problems of a dataset's `split`, given as `written`, and complete it in place."""
    split, format = dataset["split"], dataset["format"]
    if split["column"]:
        split["column"] = split["column"].strip().lower()
    ways = {key for key in _WAYS if written.get(key) is not None and split[key] != ""}
    if not any(ways <= allowed for allowed in _WAYS_THAT_COMBINE) or (
        not ways and split["column"] != ""
    ):
        yield (
            "`split` takes either `fractions` or `records`, or else `column`, `where` or `tail`. "
            "`column` and `where` also go with `fractions`, and `where` with `records`."
        )
    if dataset["path"] and list(sources(dataset)) != [TRAIN]:
        yield from _check_beside_named_paths(dataset, ways)
    if "tail" in ways and format != "text":
        yield f"`split.tail` is for the format text, not {format}."
    for key in sorted(ways & {"column", "where"}) if format in ("text", "hdf5") else ():
        yield f"`split.{key}` needs columns or header fields, which the format {format} lacks."
    if "column" in ways:
        yield from _check_values(split, written)
    elif written.get("values") is not None:
        yield "`split.values` needs `split.column`."
    yield from _check_where(split["where"] or {})
    for key in ("fractions", "tail"):
        if split[key] and None not in split[key].values():
            total = sum(split[key].values())
            if TRAIN in split[key] and abs(total - 1) > 1e-6:
                yield f"`{key}` add up to {total:g}. Leave out {TRAIN}, which gets the rest."
            elif TRAIN not in split[key] and total > 1 - 1e-9:
                yield f"`{key}` add up to {total:g}, which leaves nothing for {TRAIN}."


def _check_beside_named_paths(dataset: Settings, ways: set[str]) -> Iterator[str]:
    paths = sources(dataset)
    if ways - {"where"} or (ways and TRAIN not in paths):
        yield (
            "`split` divides one path, but `path` already names the splits. Only `split.where` "
            f"can take further splits out of its {TRAIN}."
        )
    for name in sorted(paths.keys() & (dataset["split"]["where"] or {}).keys() - {TRAIN}):
        yield f"both `path` and `split.where` name the split '{name}'. Rename one."


def _check_values(split: Settings, written: Settings) -> Iterator[str]:
    if written.get("values") is None:
        split["values"] = {name: [name] for name in (TRAIN, "test")}
    owners: dict[str, str] = {}
    for name, values in (split["values"] or {}).items():
        for value in values or []:
            if (owner := owners.setdefault(value.strip().casefold(), name)) != name:
                yield f"`split.values` lists {value!r} under both {owner} and {name}."


def _check_where(where: Settings) -> Iterator[str]:
    for name, fields in where.items():
        where[name] = {key.strip().lower(): values for key, values in (fields or {}).items()}
        if len(where[name]) < len(fields or {}):
            yield f"`split.where.{name}` names a field twice."


def check_files_in_one_split(dataset: Settings) -> Iterator[str]:
    """Refuse a file that `path` gives to two splits, by whatever glob, spelling or link."""
    if len(sources(dataset)) < 2:
        return
    try:
        files = {split: matching_files(paths or []) for split, paths in sources(dataset).items()}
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
