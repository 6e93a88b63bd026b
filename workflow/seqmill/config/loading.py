"""From the config that Snakemake gives to the one that the rules use."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from seqmill.bundle import ROOT
from seqmill.config import checks, schema
from seqmill.config.datasets import sources
from seqmill.errors import SeqmillError
from seqmill.registry import Settings


def load_config(given: Mapping[str, Any]) -> Settings:
    """The config with every default filled in, or one error with all its mistakes."""
    if "datasets" not in given:
        given = _merged(_example(), given)
    problems: list[str] = []
    config: Settings = schema.resolve(given, schema.root(), "", problems)
    problems += checks.complete_and_check(config, given)
    if len(problems) == 1:
        raise SeqmillError(f"config: {problems[0].removeprefix('config: ')}")
    if problems:
        lines = "".join(f"\n  - {problem}" for problem in dict.fromkeys(problems))
        raise SeqmillError(f"the config has these mistakes:{lines}")
    return config


def _example() -> Settings:
    """Its paths start at the clone, wherever the run does."""
    example: Settings = yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes())
    if Path.cwd().resolve() != ROOT:
        for dataset in example["datasets"].values():
            dataset["path"] = {
                split: [str(ROOT / path) for path in paths]
                for split, paths in sources(dataset).items()
            }
    return example


def _merged(base: Any, update: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(update, Mapping)):
        return update
    return dict(base) | {key: _merged(base.get(key), value) for key, value in update.items()}
