"""Checking a dataset's keys against each other and against its files."""

import codecs
from collections.abc import Iterator

from seqmill.base.errors import SeqmillError
from seqmill.config import schema
from seqmill.config.datasets import TRAIN, sources
from seqmill.config.input_files import files_of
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
    if dataset["path"]:
        yield from _check_paths(dataset)
    if dataset["split"]:
        yield from _check_split(dataset, written["split"])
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
    for patterns in sources(dataset).values():
        for pattern in patterns or []:
            try:
                files_of(pattern)
            except SeqmillError as error:
                yield str(error)


def _check_split(dataset: Settings, written: Settings) -> Iterator[str]:
    if dataset["path"] and list(sources(dataset)) != [TRAIN]:
        yield "`split` divides one path, but `path` already names the splits."
    if (written.get("fractions") is None) == (written.get("records") is None):
        yield "`split` takes either `fractions` or `records`."
    fractions = dataset["split"]["fractions"]
    if fractions and None not in fractions.values():
        total = sum(fractions.values())
        if TRAIN in fractions and abs(total - 1) > 1e-6:
            yield f"`fractions` add up to {total:g}. Leave out {TRAIN}, which gets the rest."
        elif TRAIN not in fractions and total > 1 - 1e-9:
            yield f"`fractions` add up to {total:g}, which leaves nothing for {TRAIN}."


def _check_hdf5(dataset: Settings, written: Settings) -> Iterator[str]:
    if dataset["y"] and written.get("x") is None:
        yield "`y` needs `x`."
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
