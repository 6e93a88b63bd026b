"""The mistakes that show only between keys, and the defaults that follow from other keys.

A value that the schema has refused is None here, and draws no second complaint.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from seqmill.config.checks.dataset import check_dataset
from seqmill.config.checks.output import check_output
from seqmill.config.checks.tokenizer import check_tokenizer
from seqmill.registry import Settings

SECTIONS = {"datasets": check_dataset, "tokenizers": check_tokenizer, "outputs": check_output}


def complete_and_check(config: Settings, given: Mapping[str, Any]) -> list[str]:
    for section in SECTIONS:
        config[section] = config[section] or {}
    problems = list(_outdir(config))
    for section, check in SECTIONS.items():
        if not config[section]:
            continue
        for name, written in given[section].items():
            if (entry := config[section][str(name)]) is not None:
                problems += [f"{section}.{name}: {p}" for p in check(entry, written, config)]
    return problems


def _outdir(config: Settings) -> Iterator[str]:
    if config["outdir"] is not None:
        config["outdir"] = os.path.normpath(os.path.expanduser(config["outdir"]))  # noqa: PTH111
        if Path(config["outdir"]).is_file():
            yield f"outdir: {config['outdir']} is a file, not a folder."
