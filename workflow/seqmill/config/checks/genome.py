"""Checking the keys that make a FASTA dataset a genome, and completing its `labels`."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.config import schema
from seqmill.config.datasets import alias_file, samples, side_files
from seqmill.config.registry import GENOME_KEYS, Settings, genome_labels
from seqmill.config.sample_sheet import read_sample_sheet
from seqmill.data.labels.names import NO_CLASS, SPLICE_CLASSES
from seqmill.rows.fields import FIELDS

MOST_CLASSES = 10_000


def check_genome(dataset: Settings, written: Settings) -> Iterator[str]:
    """Yield a message for each problem in a dataset's genome keys, and complete it in place."""
    given = {key for key in (*GENOME_KEYS, "where", "aliases") if written.get(key) and dataset[key]}
    given |= {"strands"} if dataset["strands"] == "both" else set()
    if given and dataset["alphabet"] == "protein":
        yield f"`{min(given)}` is for the alphabet dna."
    _expand_home(dataset)
    if dataset["labels"]:
        yield from _complete_labels(dataset, written["labels"])
    if dataset["samples"]:
        yield from _read_samples(dataset, written)
    yield from _check_annotation(dataset, written)
    yield from _check_tracks(dataset)
    if dataset["variants"]:
        if written.get("window") is None:
            yield "`variants` needs `window`, the length of the records around each variant."
        for key in ("regions", "stride"):
            if dataset[key]:
                yield f"`variants` takes no `{key}`, since each variant gives one window."
    moving = given & {"regions", "variants", "flank", "strands", "labels"}
    if moving and dataset["label_type"] == "per_letter":
        yield f"`label_type: per_letter` takes no `{min(moving)}`."
    for path in side_files(dataset):
        if not Path(path).exists() and any(mark in path for mark in "*?["):
            yield f"{path} must name one file. Only `path` takes a glob."


def _expand_home(dataset: Settings) -> None:
    regions: Settings = dataset["regions"] if isinstance(dataset["regions"], dict) else {}
    labels: Settings = dataset["labels"] if isinstance(dataset["labels"], dict) else {}
    for paths, keys in (
        (dataset, ["annotation", "variants", "samples"]),
        (regions, ["bed"]),
        (dataset["aliases"] if alias_file(dataset) else {}, ["file"]),
        *((files or {}, files or {}) for files in (labels.get("bed"), dataset["tracks"])),
    ):
        paths.update({k: os.path.expanduser(paths[k]) for k in keys if paths.get(k)})  # noqa: PTH111


def _complete_labels(dataset: Settings, written: Settings | str) -> Iterator[str]:
    """Make `labels` a mapping, and list its classes in order under `classes`.

    The list keeps their order, since jobs get their settings with sorted keys.
    """
    if isinstance(written, str):
        defaults = schema.resolve({}, schema.definition("fasta")["properties"]["labels"], "", [])
        dataset["labels"] = defaults | {"classes": SPLICE_CLASSES}
    else:
        yield from _complete_classes(dataset["labels"], written)
    several = genome_labels(dataset) == "record"
    if dataset["label_column"] and (several or dataset["label_type"] != "number"):
        yield (
            "`labels` and `label_column` would both name classes. Only a `label_type: number` goes "
            "beside labels for each base."
        )


def _complete_classes(labels: Settings, written: Settings) -> Iterator[str]:
    keys = [key for key in written if key in ("features", "bed") and written[key] is not None]
    names = [name for key in keys for name in labels[key] or ()]
    labels["classes"] = (
        names if labels["multi"] or labels["per"] == "record" else [NO_CLASS, *names]
    )
    if not keys:
        yield "`labels` takes `splice_sites`, or a mapping with `features` or `bed`."
    for name, count in Counter(map(str.casefold, labels["classes"])).items():
        if count > 1:
            why = ", which class 0 always has" if name == NO_CLASS else " twice"
            yield f"`labels` gives a class the name {name!r}{why}."
    if len(names) > MOST_CLASSES:
        yield f"`labels` has {len(names):,} classes, and the limit is {MOST_CLASSES:,}."
    if written.get("min_overlap") is not None and labels["per"] != "record":
        yield "`labels.min_overlap` needs `per: record`."


def _read_samples(dataset: Settings, written: Settings) -> Iterator[str]:
    if written.get("path") is not None:
        yield "give either `path` or `samples`, not both."
    elif Path(dataset["samples"]).is_file():  # else the check of all paths says so
        try:
            dataset["sample_rows"] = read_sample_sheet(dataset["samples"])
        except SeqmillError as error:
            yield str(error)
    split = dataset["split"] or {}
    if (split.get("column") or split.get("where")) and any(r["split"] for r in samples(dataset)):
        used = [split["column"] or "", *chain(*filter(None, (split["where"] or {}).values()))]
        if "split" not in (name.strip().lower() for name in used):
            yield (
                "`split.column` and `split.where` cannot stand beside the sample sheet's column "
                "`split`, unless they use it, as in `where: {test: {split: test}}`."
            )
        for row in samples(dataset):  # it is then a field like any other
            row["fields"]["split"], row["split"] = row["split"], None
    dataset["sample_splits"] = sorted({row["split"] for row in samples(dataset) if row["split"]})


def _check_annotation(dataset: Settings, written: Settings) -> Iterator[str]:
    users = [f"`regions: {dataset['regions']}`"] if isinstance(dataset["regions"], str) else []
    if isinstance(written.get("labels"), str) and dataset["labels"]:
        users.append("`labels: splice_sites`")
    elif dataset["labels"] and dataset["labels"]["features"]:
        users.append("`labels.features`")
    lacking = [row["name"] for row in samples(dataset) if not row["annotation"]]
    in_sheet = len(lacking) < len(samples(dataset))
    unread = dataset["samples"] and not samples(dataset)
    if users and written.get("annotation") is None and not unread and (lacking or not in_sheet):
        which = f" The sample sheet has none for {comma_list(lacking)}." if lacking else ""
        yield f"{users[0]} needs `annotation`.{which}"
    refused = any(written.get(key) and not dataset[key] for key in ("regions", "labels"))
    for key in ("annotation", "where"):
        if dataset[key] and not users and not refused:
            yield (
                f"`{key}` would have no effect. It serves `regions: transcripts`, "
                "`labels: splice_sites` and `labels: {features: [...]}`."
            )
    for row in samples(dataset) if not users else ():  # a sheet may serve several datasets
        row["annotation"] = None


def _check_tracks(dataset: Settings) -> Iterator[str]:
    taken = set(FIELDS) | {"base_labels_bounds", "base_soft_mask_bounds"}
    for name in dataset["tracks"] or {}:
        row_keys = {name, f"base_{name}", f"base_{name}_bounds"}
        if clashes := row_keys & taken:
            yield f"the track '{name}' clashes with the key `{min(clashes)}` of rows. Rename it."
        taken |= row_keys
