"""Checking and completing the config that Snakemake gives, into the one that the rules use."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from seqmill.base.bundle import ROOT
from seqmill.base.errors import SeqmillError
from seqmill.config import schema
from seqmill.config.checks import complete_and_check
from seqmill.config.checks.tokenizer import check_without_datasets
from seqmill.config.datasets import sources
from seqmill.config.registry import TOKENIZERS, Settings
from seqmill.config.yaml_file import as_typed, read_nodes, require_shallow


def load_config(given: Mapping[str, Any], files: Iterable[Path] = ()) -> Settings:
    """Give the config with every default filled in, or raise one error with all its mistakes."""
    problems: list[str] = []
    require_shallow(given)
    for path in files:  # those that it was read from
        given = as_typed(given, read_nodes(path), path, problems)
    if "datasets" not in given:
        given = _merged(_example(), given)
    config: Settings = schema.resolve(given, schema.root(), "", problems)
    problems += complete_and_check(config, given)
    _raise_any(problems, "the config")
    return config


def load_tokenizer(given: Settings, alphabet: str | None) -> Settings:
    """Check and complete one tokenizer's keys, as `Tokenizer.train` gets them."""
    problems: list[str] = []
    given = {key: str(v) if isinstance(v, os.PathLike) else v for key, v in given.items()}
    entry = schema.root()["properties"]["tokenizers"]["additionalProperties"]
    tokenizer: Settings = schema.resolve(given, entry, "Tokenizer.train", problems)
    if tokenizer is not None:
        suits = TOKENIZERS[tokenizer["type"]].alphabets
        tokenizer["alphabet"] = alphabet or suits[-1]
        if tokenizer["alphabet"] not in suits:
            problems.append(
                f"the type {tokenizer['type']} is for {' or '.join(suits)}, not {alphabet}."
            )
        problems += check_without_datasets(tokenizer, given)
    _raise_any(problems, "the call")
    return tokenizer


@lru_cache(maxsize=16)
def load_output(alphabet: str, **keys: Any) -> Settings:
    """Check and complete one output's keys, outside any config. None stands for the default."""
    problems: list[str] = []
    given = {key: value for key, value in keys.items() if value is not None}
    unnamed = {"dataset": "-", "tokenizer": "-"}
    output: Settings = schema.resolve(unnamed | given, schema.definition("output"), "", problems)
    _raise_any(problems, "the call")
    schema.default_by_alphabet(output, given, alphabet)
    return output | {"alphabet": alphabet}


def _raise_any(problems: list[str], where: str) -> None:
    problems = list(dict.fromkeys(problems))
    if len(problems) == 1:
        raise SeqmillError(problems[0])
    if problems:
        raise SeqmillError(f"{where} has these mistakes:" + "".join(f"\n  - {p}" for p in problems))


def _example() -> Settings:
    """Give the example's config, with paths that work from the current folder."""
    example: Settings = yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes())
    if Path.cwd().resolve() != ROOT:
        for dataset in example["datasets"].values():
            dataset["path"] = {
                split: [str(ROOT / path) for path in paths]
                for split, paths in sources(dataset).items()
            }
        example["datasets"]["genes"]["annotation"] = str(
            ROOT / example["datasets"]["genes"]["annotation"]
        )
    return example


def _merged(base: Any, update: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(update, Mapping)):
        return update
    return dict(base) | {key: _merged(base.get(key), value) for key, value in update.items()}
