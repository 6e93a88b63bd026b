"""Checking a dataset's keys against each other and against its files."""

import codecs
import glob
from collections.abc import Iterator

from seqmill.base.errors import SeqmillError
from seqmill.config import schema
from seqmill.config.checks.genome import check_genome
from seqmill.config.checks.labels import check_labels
from seqmill.config.checks.leakage import check_groups, check_leakage
from seqmill.config.checks.split import check_files_in_one_split, check_split
from seqmill.config.datasets import (
    groups,
    name_files,
    required_columns,
    side_files,
    sources,
)
from seqmill.config.input_files import files_of, refuse_lfs_pointer
from seqmill.config.registry import SOURCES, Settings
from seqmill.data.alphabets import ALPHABETS


def check_dataset(dataset: Settings, written: Settings, config: Settings) -> Iterator[str]:
    """Yield a message for each problem in a dataset's entry, and complete the entry in place."""
    alphabet, allowed = dataset["alphabet"], SOURCES[dataset["format"]].alphabets
    if alphabet and alphabet not in allowed:
        yield f"the format {dataset['format']} holds {' or '.join(allowed)}, not {alphabet}."
    schema.default_by_alphabet(dataset, written, alphabet)
    for key in ("sequence_column", "id_column", "label_column", "sequence_field"):
        if dataset.get(key):
            dataset[key] = dataset[key].strip().lower()
    if dataset.get("encoding"):
        yield from _check_encoding(dataset)
    if dataset["format"] == "fasta":
        yield from check_genome(dataset, written)
    if written.get("path") is None and written.get("samples") is None:
        yield "`path` is missing."
    if dataset["split"]:
        yield from check_split(dataset, written["split"])
        yield from check_groups(dataset, written["split"])
    if dataset["path"] or dataset.get("samples"):
        yield from _check_paths(dataset)
        yield from check_files_in_one_split(dataset)
    if dataset["rare_residues"] == "keep" and dataset["alphabet"] not in ("protein", None):
        yield "`rare_residues` is for the alphabet protein."
    yield from check_leakage(dataset, written, config)
    if "label_column" in dataset:
        yield from check_labels(dataset, written)
    if dataset.get("columns"):
        yield from _check_columns(dataset)
    if dataset["format"] == "hdf5":
        yield from _check_hdf5(dataset, written)
    if dataset.get("separator") and written.get("document") is not None:
        yield "give either `document` or `separator`, not both."
    if dataset.get("stride") and written.get("window") is None:
        yield "`stride` needs `window`."


def _check_encoding(dataset: Settings) -> Iterator[str]:
    try:
        "".encode(dataset["encoding"])
        dataset["encoding"] = codecs.lookup(dataset["encoding"]).name
    except (LookupError, ValueError):
        yield f"the encoding '{dataset['encoding']}' is not known. Try cp1252, latin-1 or utf-16."


def _check_paths(dataset: Settings) -> Iterator[str]:
    patterns = [pattern for paths in sources(dataset).values() for pattern in paths or []]
    beside = (*name_files(dataset), *side_files(dataset), groups(dataset).get("file"))
    for pattern in (*patterns, *map(glob.escape, filter(None, beside))):
        try:
            for file in files_of(pattern):
                refuse_lfs_pointer(file)
        except SeqmillError as error:
            yield str(error)


def _check_columns(dataset: Settings) -> Iterator[str]:
    names = dataset["columns"] = [name.strip().lower() for name in dataset["columns"]]
    if len(set(filter(None, names))) < len(list(filter(None, names))):
        yield "`columns` repeats a name."
    for key, name in required_columns(dataset).items():
        if name not in names:
            yield f"`columns` has no '{name}'. Give a column that name, or set `{key}`."


def _check_hdf5(dataset: Settings, written: Settings) -> Iterator[str]:
    if dataset["y"] and written.get("x") is None:
        yield "`y` needs `x`."
    if dataset["label_type"] and written.get("y") is None:
        yield "`label_type` needs `y`."
    if dataset["axes"] and sorted(dataset["axes"]) != ["channel", "position", "record"]:
        yield "`axes` must name record, position and channel, once each."
    if dataset["context_label"] is not None and -100 < dataset["context_label"] < 0:
        yield "`context_label` must be -100 or a class."
    if dataset["label_names"] and len(set(dataset["label_names"])) < len(dataset["label_names"]):
        yield "`label_names` repeats a name."
    letters = ALPHABETS.get(dataset["alphabet"])
    if letters and dataset["channels"]:
        read = [letters.letter_of.get(channel) for channel in dataset["channels"]]
        if None in read or len(set(read)) < len(read):
            yield f"`channels` must be distinct {letters.name} letters, such as ACGT."
        else:
            dataset["channels"] = "".join(map(str, read))
