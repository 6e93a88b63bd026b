"""Checks that involve several config keys, and defaults that depend on other keys.

A value that the schema has refused is None here, and is not reported twice.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from seqmill.config.checks.dataset import check_dataset
from seqmill.config.checks.output import check_output
from seqmill.config.checks.tokenizer import check_its_datasets, check_tokenizer
from seqmill.config.registry import Settings

SECTIONS = {"datasets": check_dataset, "tokenizers": check_tokenizer, "outputs": check_output}


def complete_and_check(config: Settings, given: Mapping[str, Any]) -> list[str]:
    """Fill into `config` the defaults that follow from other keys, and return the problems found.

    `config` has been through the schema, and `given` is the same as the user wrote it.
    """
    for section in SECTIONS:
        config[section] = config[section] or {}
    problems = list(_check_outdir(config))
    for section, check in SECTIONS.items():
        if not config[section]:
            continue
        for name, written in given[section].items():
            if (entry := config[section][str(name)]) is not None:
                problems += [f"{section}.{name}: {p}" for p in check(entry, written, config)]
    for name, tokenizer in config["tokenizers"].items():
        if tokenizer:
            problems += [f"tokenizers.{name}: {p}" for p in check_its_datasets(name, config)]
    return problems


def _check_outdir(config: Settings) -> Iterator[str]:
    if config["outdir"] is not None:
        config["outdir"] = os.path.normpath(os.path.expanduser(config["outdir"]))  # noqa: PTH111
        outdir = Path(config["outdir"])
        for file in filter(Path.is_file, (outdir, *outdir.parents)):
            yield f"outdir: {file} is a file, not a folder."
