"""Checks that involve several entries or the files, and the defaults that follow from those.

An entry with a refused value is not in the config here, and is not reported twice.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from seqmill.config.checks.dataset import check_dataset
from seqmill.config.checks.output import check_output
from seqmill.config.checks.tokenizer import check_its_datasets, check_tokenizer
from seqmill.config.model import Config


def complete_and_check(config: Config) -> Iterator[str]:
    """Fill into `config` the defaults that follow from other keys, and yield the problems found."""
    config.outdir = os.path.normpath(os.path.expanduser(config.outdir))  # noqa: PTH111
    for file in filter(Path.is_file, (Path(config.outdir), *Path(config.outdir).parents)):
        yield f"outdir: {file} is a file, not a folder."
    for section, names, check in (
        ("datasets", config.datasets, check_dataset),
        ("tokenizers", config.tokenizers, check_tokenizer),
        ("outputs", config.outputs, check_output),
        ("tokenizers", config.tokenizers, check_its_datasets),
    ):
        for name in names:
            yield from (f"{section}.{name}: {problem}" for problem in check(name, config))
