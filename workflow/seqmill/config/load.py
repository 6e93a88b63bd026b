"""Checking and completing the config that Snakemake gives, into the one that the rules use."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from seqmill.base.bundle import ROOT
from seqmill.base.errors import SeqmillError
from seqmill.config.checks import complete_and_check
from seqmill.config.keys.output import RowKeys
from seqmill.config.keys.tokenizers import TokenizerKeys
from seqmill.config.model import Config
from seqmill.config.resolve import REFUSED, resolve
from seqmill.config.yaml_file import as_typed, read_nodes, require_shallow


def load_config(given: Mapping[str, Any], files: Iterable[Path] = ()) -> Config:
    """Give the config with every default filled in, or raise one error with all its mistakes."""
    problems: list[str] = []
    require_shallow(given)
    for path in files:  # those that it was read from
        given = as_typed(given, read_nodes(path), path, problems)
    if "datasets" not in given:
        given = _merged(_example(), given)
    config: Config = resolve(given, Config, "", problems)
    if config is not REFUSED:
        problems += complete_and_check(config)
    _raise_any(problems, "the config")
    return config


def load_tokenizer(given: Mapping[str, object], alphabet: str | None) -> TokenizerKeys:
    """Check and complete one tokenizer's keys, as `Tokenizer.train` gets them."""
    problems: list[str] = []
    given = {key: str(v) if isinstance(v, os.PathLike) else v for key, v in given.items()}
    keys: TokenizerKeys = resolve(given, TokenizerKeys, "Tokenizer.train", problems)
    if keys is not REFUSED:
        keys.alphabet = alphabet or keys.alphabets[-1]
        if keys.alphabet not in keys.alphabets:
            suits = " or ".join(keys.alphabets)
            problems.append(f"the type {keys.type} is for {suits}, not {alphabet}.")
        problems += keys.problems()
    _raise_any(problems, "the call")
    return keys


@lru_cache(maxsize=16)
def load_row_keys(alphabet: str, **given: object) -> RowKeys:
    """Check and complete the keys that shape rows, outside any config. None is the default."""
    problems: list[str] = []
    stated = {key: value for key, value in given.items() if value is not None}
    keys: RowKeys = resolve(stated, RowKeys, "", problems)
    _raise_any(problems, "the call")
    keys.fill_in_defaults_of(alphabet)
    return keys


def _raise_any(problems: list[str], where: str) -> None:
    problems = list(dict.fromkeys(problems))
    if len(problems) == 1:
        raise SeqmillError(problems[0])
    if problems:
        raise SeqmillError(f"{where} has these mistakes:" + "".join(f"\n  - {p}" for p in problems))


def _example() -> Any:
    """Give the example's config, with paths that work from the current folder."""

    def relocated(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: relocated(item) for key, item in value.items()}
        return str(ROOT / value) if str(value).startswith("config/example/") else value

    example = yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes())
    return example if Path.cwd().resolve() == ROOT else relocated(example)


def _merged(base: Any, update: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(update, Mapping)):
        return update
    return dict(base) | {key: _merged(base.get(key), value) for key, value in update.items()}
