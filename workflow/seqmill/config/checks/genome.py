"""Checking the keys that make a FASTA dataset a genome, and completing its `labels`."""

from collections import Counter
from collections.abc import Iterator
from os.path import expanduser
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.config.checks.tracks import check_tracks
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.genome import GenomeLabelKeys, LabelClassKeys, SetKeys, as_sets
from seqmill.config.sample_sheet import read_sample_sheet
from seqmill.labels.names import NO_CLASS

MOST_CLASSES = 10_000


def check_genome(dataset: FastaKeys) -> Iterator[str]:
    """Yield a message for each problem in a dataset's genome keys, and complete it in place."""
    given = dataset.genome_keys | set(filter(dataset.states, ("where", "aliases", "min_gt_ag")))
    if given and dataset.alphabet == "protein":
        yield f"`{min(given)}` is for the alphabet dna."
    if dataset.labels and not dataset.labels.names:  # `splice_sites` has them already
        yield from _complete_classes(dataset.labels)
    _expand_home(dataset)
    yield from _check_sets(dataset)
    yield from _check_kinds_of_records(dataset)
    several = dataset.genome_labels == "record"
    if dataset.labels and dataset.label_column and (several or dataset.label_type != "number"):
        yield (
            "`labels` and `label_column` would both name classes. Only a `label_type: number` goes "
            "beside labels for each base."
        )
    if dataset.samples:
        yield from _read_samples(dataset, dataset.samples)
    yield from _check_annotation(dataset)
    yield from check_tracks(dataset)
    if dataset.variants:
        if not dataset.window:
            yield "`variants` needs `window`, the length of the records around each variant."
        for key in filter(dataset.states, ("regions", "stride")):
            yield f"`variants` takes no `{key}`, since each variant gives one window."
    moving = given & {"regions", "avoid", "variants", "flank", "strands", "labels"}
    if moving and dataset.label_type == "per_letter":
        yield f"`label_type: per_letter` takes no `{min(moving)}`."
    for path in dataset.side_files:
        if not Path(path).exists() and any(mark in path for mark in "*?["):
            yield f"{path} must name one file. Only `path` takes a glob."


def _expand_home(dataset: FastaKeys) -> None:
    home = expanduser  # a Path would respell the rest
    for key in filter(dataset.states, ("annotation", "variants", "samples")):
        setattr(dataset, key, home(getattr(dataset, key)))
    if isinstance(dataset.tracks, str):
        dataset.tracks = home(dataset.tracks)
    if dataset.alias_file:
        dataset.aliases["file"] = home(dataset.alias_file)
    for _, keys in dataset.sets:
        keys.bed = keys.bed and home(keys.bed)


def _check_sets(dataset: FastaKeys) -> Iterator[str]:
    for key, keys in dataset.sets:
        if not keys.letters and bool(keys.bed) == bool(keys.features):
            yield f"a set under `{key}` takes either `bed` or `features`."
        if keys.width and keys.pad is not None:
            yield f"a set under `{key}` takes either `width` or `pad`, not both."
        if isinstance(keys.pad, list) and len(keys.pad) != 2:
            yield f"`pad` under `{key}` takes one number, or two: `[before, after]`."


def _check_kinds_of_records(dataset: FastaKeys) -> Iterator[str]:
    if dataset.spliced and not dataset.are_transcripts:
        yield "`spliced` needs `regions: transcripts` or `regions: longest_transcripts`."
    if dataset.background and not dataset.regions:
        yield "`background` needs `regions`, since it is drawn from what lies between them."
    if dataset.background and dataset.spliced:
        yield "`background` does not go with `spliced`, since it has no exons to join."


def _complete_classes(labels: GenomeLabelKeys) -> Iterator[str]:
    """List the classes of `features`, `bed` and `classes`, in their written order."""
    by_key = {
        "features": [(kind, [SetKeys(features=[kind])]) for kind in labels.features],
        "bed": [(name, [SetKeys(bed=path)]) for name, path in labels.bed.items()],
        "classes": [(name, as_sets(sets)) for name, sets in labels.classes.items()],
    }
    labels.class_list = [LabelClassKeys(*c) for key in labels.written for c in by_key.get(key, ())]
    names = [label_class.name for label_class in labels.class_list]
    labels.names = names if labels.multi or labels.per == "record" else [NO_CLASS, *names]
    if not names:
        yield "`labels` takes `splice_sites`, or a mapping with `classes`, `features` or `bed`."
    for name, count in Counter(map(str.casefold, labels.names)).items():
        if count > 1:
            why = ", which class 0 always has" if name == NO_CLASS else " twice"
            yield f"`labels` gives a class the name {name!r}{why}."
    if len(names) > MOST_CLASSES:
        yield f"`labels` has {len(names):,} classes, and the limit is {MOST_CLASSES:,}."
    if labels.states("min_overlap") and labels.per != "record":
        yield "`labels.min_overlap` needs `per: record`."


def _read_samples(dataset: FastaKeys, sheet: str) -> Iterator[str]:
    if dataset.path:
        yield "give either `path` or `samples`, not both."
    elif Path(sheet).is_file():  # else the check of all paths says so
        try:
            dataset.sample_rows = read_sample_sheet(sheet)
        except SeqmillError as error:
            yield str(error)
    split, rows = dataset.split, dataset.sample_rows
    if (split.column or split.where) and any(row.split for row in rows):
        used = [split.column or "", *(name for fields in split.where.values() for name in fields)]
        if "split" not in (name.strip().lower() for name in used):
            yield (
                "`split.column` and `split.where` cannot stand beside the sample sheet's column "
                "`split`, unless they use it, as in `where: {test: {split: test}}`."
            )
        for row in rows:  # it is then a field like any other
            row.fields["split"], row.split = row.split or "", None
    dataset.sample_splits = sorted({row.split for row in rows if row.split})


def _check_annotation(dataset: FastaKeys) -> Iterator[str]:
    users = [f"`regions: {dataset.regions}`"] if dataset.are_transcripts else []
    if isinstance(dataset.written.get("labels"), str):
        users.append("`labels: splice_sites`")
    users += ["`features`" for _, keys in dataset.sets if keys.features]
    lacking = [row.name for row in dataset.sample_rows if not row.annotation]
    if users and not dataset.annotation and (lacking or not dataset.samples):
        which = f" The sample sheet has none for {comma_list(lacking)}." if lacking else ""
        yield f"{users[0]} needs `annotation`.{which}"
    if not users:
        for key in filter(dataset.states, ("annotation", "where", "min_gt_ag")):
            yield (
                f"`{key}` would have no effect. It serves `regions: transcripts`, "
                "`labels: splice_sites` and `features`."
            )
        for row in dataset.sample_rows:  # a sheet may serve several datasets
            row.annotation = None
