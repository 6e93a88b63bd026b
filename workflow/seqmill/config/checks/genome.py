"""Checking the keys that make a FASTA dataset a genome, and completing its `labels`."""

from collections import Counter
from collections.abc import Iterator
from os.path import expanduser
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.config.keys.fasta import BedKeys, FastaKeys, GenomeLabelKeys
from seqmill.config.sample_sheet import read_sample_sheet
from seqmill.labels.names import NO_CLASS

MOST_CLASSES = 10_000


def check_genome(dataset: FastaKeys) -> Iterator[str]:
    """Yield a message for each problem in a dataset's genome keys, and complete it in place."""
    given = dataset.genome_keys | set(filter(dataset.states, ("where", "aliases")))
    if given and dataset.alphabet == "protein":
        yield f"`{min(given)}` is for the alphabet dna."
    _expand_home(dataset)
    if dataset.labels and not dataset.labels.classes:  # `splice_sites` has them already
        yield from _complete_classes(dataset.labels)
    several = dataset.genome_labels == "record"
    if dataset.labels and dataset.label_column and (several or dataset.label_type != "number"):
        yield (
            "`labels` and `label_column` would both name classes. Only a `label_type: number` goes "
            "beside labels for each base."
        )
    if dataset.samples:
        yield from _read_samples(dataset, dataset.samples)
    yield from _check_annotation(dataset)
    if dataset.tracks:
        yield from _check_tracks(dataset)
    if dataset.variants:
        if not dataset.window:
            yield "`variants` needs `window`, the length of the records around each variant."
        for key in filter(dataset.states, ("regions", "stride")):
            yield f"`variants` takes no `{key}`, since each variant gives one window."
    moving = given & {"regions", "variants", "flank", "strands", "labels"}
    if moving and dataset.label_type == "per_letter":
        yield f"`label_type: per_letter` takes no `{min(moving)}`."
    for path in dataset.side_files:
        if not Path(path).exists() and any(mark in path for mark in "*?["):
            yield f"{path} must name one file. Only `path` takes a glob."


def _expand_home(dataset: FastaKeys) -> None:
    home = expanduser  # a Path would respell the rest
    for key in filter(dataset.states, ("annotation", "variants", "samples")):
        setattr(dataset, key, home(getattr(dataset, key)))
    if isinstance(dataset.regions, BedKeys):
        dataset.regions.bed = home(dataset.regions.bed)
    beds = dataset.labels.bed if dataset.labels else {}
    for paths in (beds, dataset.tracks, dataset.aliases if dataset.alias_file else {}):
        paths.update({name: home(path) for name, path in paths.items()})


def _complete_classes(labels: GenomeLabelKeys) -> Iterator[str]:
    """List the classes of `features` and `bed` under `classes`, in their written order."""
    by_key = {"features": labels.features, "bed": list(labels.bed)}
    names = [name for key in labels.written for name in by_key.get(key, ())]
    labels.classes = names if labels.multi or labels.per == "record" else [NO_CLASS, *names]
    if not names:
        yield "`labels` takes `splice_sites`, or a mapping with `features` or `bed`."
    for name, count in Counter(map(str.casefold, labels.classes)).items():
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
    users = [f"`regions: {dataset.regions}`"] if isinstance(dataset.regions, str) else []
    if isinstance(dataset.written.get("labels"), str):
        users.append("`labels: splice_sites`")
    elif dataset.labels and dataset.labels.features:
        users.append("`labels.features`")
    lacking = [row.name for row in dataset.sample_rows if not row.annotation]
    if users and not dataset.annotation and (lacking or not dataset.samples):
        which = f" The sample sheet has none for {comma_list(lacking)}." if lacking else ""
        yield f"{users[0]} needs `annotation`.{which}"
    if not users:
        for key in filter(dataset.states, ("annotation", "where")):
            yield (
                f"`{key}` would have no effect. It serves `regions: transcripts`, "
                "`labels: splice_sites` and `labels: {features: [...]}`."
            )
        for row in dataset.sample_rows:  # a sheet may serve several datasets
            row.annotation = None


def _check_tracks(dataset: FastaKeys) -> Iterator[str]:
    from seqmill.store.fields import FIELDS  # late, as it brings NumPy

    taken = set(FIELDS) | {"base_labels_bounds", "base_soft_mask_bounds"}
    for name in dataset.tracks:
        row_keys = {name, f"base_{name}", f"base_{name}_bounds"}
        if clashes := row_keys & taken:
            yield f"the track '{name}' clashes with the key `{min(clashes)}` of rows. Rename it."
        taken |= row_keys
