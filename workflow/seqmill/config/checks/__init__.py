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
from seqmill.config.datasets import of_output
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
    _infer_pretrained_alphabets(config)
    return problems


def _infer_pretrained_alphabets(config: Settings) -> None:
    """Give each pretrained tokenizer the alphabet of its outputs' datasets, if they agree on one.

    `Tokenizer.tokenize` then reads text as those outputs do.
    """
    for name, tokenizer in config["tokenizers"].items():
        users = (o for o in config["outputs"].values() if o and o["tokenizer"] == name)
        read = [config["datasets"].get(own) or {} for user in users for own in of_output(user)]
        alphabets = {dataset.get("alphabet") for dataset in read}
        if tokenizer and tokenizer["type"] == "pretrained" and len(alphabets) == 1:
            tokenizer["alphabet"] = alphabets.pop()
            if all(dataset.get("rare_residues") == "keep" for dataset in read):
                tokenizer["rare_residues"] = "keep"


def _check_outdir(config: Settings) -> Iterator[str]:
    if config["outdir"] is not None:
        config["outdir"] = os.path.normpath(os.path.expanduser(config["outdir"]))  # noqa: PTH111
        outdir = Path(config["outdir"])
        for file in filter(Path.is_file, (outdir, *outdir.parents)):
            yield f"outdir: {file} is a file, not a folder."
