"""Checking a dataset's keys against each other and against its files."""

import glob
from collections.abc import Iterator
from os.path import expanduser

from seqmill.base.errors import SeqmillError
from seqmill.config.checks.genome import check_genome
from seqmill.config.checks.split import check_files_in_one_split, check_leakage, check_split
from seqmill.config.input_files import files_of, refuse_lfs_pointer
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.model import Config


def check_dataset(name: str, config: Config) -> Iterator[str]:
    """Yield a message for each problem in a dataset's entry, and complete the entry in place."""
    dataset = config.datasets[name]
    if dataset.alphabet not in dataset.alphabets:
        holds = " or ".join(dataset.alphabets)
        yield f"the format {dataset.format} holds {holds}, not {dataset.alphabet}."
    dataset.fill_in_defaults_of(dataset.alphabet)
    dataset.join = {name: expanduser(path) for name, path in dataset.join.items()}  # noqa: PTH111
    if isinstance(dataset, FastaKeys):
        yield from check_genome(dataset)
    if dataset.states("split"):
        yield from check_split(dataset)
    if dataset.path or dataset.states("samples"):
        yield from _check_paths(dataset)
        yield from check_files_in_one_split(dataset)
    else:
        yield "`path` is missing."
    if dataset.rare_residues == "keep" and dataset.alphabet != "protein":
        yield "`rare_residues` is for the alphabet protein."
    yield from check_leakage(name, config)
    yield from dataset.problems()


def _check_paths(dataset: DatasetKeys) -> Iterator[str]:
    patterns = [pattern for paths in dataset.sources.values() for pattern in paths]
    groups = dataset.split.groups
    beside = (*dataset.name_files, *dataset.side_files, groups.file if groups else None)
    for pattern in (*patterns, *map(glob.escape, filter(None, beside))):
        try:
            for file in files_of(pattern):
                refuse_lfs_pointer(file)
        except SeqmillError as error:
            yield str(error)
