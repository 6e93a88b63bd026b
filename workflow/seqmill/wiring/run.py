"""One run of the workflow: all that the Snakefile needs, worked out from the config alone."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from snakemake.io import ancient, sourcecache_entry

from seqmill.base.bundle import PACKAGE, ROOT
from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_json
from seqmill.config import datasets
from seqmill.config.load import load_config
from seqmill.config.registry import EXPORTS, Settings, source_of
from seqmill.data.result_paths import JOB_WILDCARDS, ResultPaths
from seqmill.wiring import odd_paths
from seqmill.wiring.handlers import FROZEN_TABLE_VARIABLE, Handlers
from seqmill.wiring.inputs import Inputs, Wildcards, stops_on_error
from seqmill.wiring.job_settings import JobSettings, SettingsByJob, as_text
from seqmill.wiring.outdir_guard import OutdirGuard
from seqmill.wiring.reruns import Reruns
from seqmill.wiring.resources import Resources
from seqmill.wiring.versions import versions


class Run:
    @stops_on_error
    def __init__(self, config: Mapping[str, Any], workflow: Any, checkpoints: Any) -> None:
        frozen = None if workflow.is_main_process else _frozen_by_main_process(workflow)
        self.config = frozen["manifest"]["config"] if frozen else _load(config, workflow)
        self.paths = ResultPaths(odd_paths.spelling_for_snakemake(self.config["outdir"]))
        self._table = table = frozen or JobSettings(self.config, self.paths).table
        guard = OutdirGuard(table, self.paths, workflow)

        self.inputs = Inputs(self.config, table, self.paths, checkpoints)
        self.reruns = Reruns(table, self.paths, guard, workflow)
        self.resources = Resources(self.config, table)
        methods = workflow.deployment_settings.deployment_method
        self._in_conda = any(method.name == "CONDA" for method in methods)
        python = ["python", "-I"] if self._in_conda else [sys.executable, "-P"]
        self._script = [*python, str(PACKAGE / "run_step.py")]
        self.handlers = Handlers(table, self.paths, guard, workflow)

    def command(self, wildcards: Wildcards, input: Any, output: Any) -> str:
        """Give the start of a job's command line.

        Snakemake does not track a param that takes `input`, so moving the install reruns nothing.
        """
        options = ["--settings", input.settings, "--receipt", output.receipt]
        return shlex.join([*self._script, *options])

    def settings_text(self, wildcards: Wildcards, input: Any) -> str:
        """Give a settings file's content, untracked, since `Reruns` compares it with the file."""
        return as_text(self._table[wildcards.entry])

    def versions(self, wildcards: Wildcards, input: Any) -> str:
        """Give the libraries' versions as JSON, untracked, so that an upgrade reruns nothing."""
        return json.dumps(versions(self._in_conda))

    def settings_template(self) -> Any:
        """Return the settings template, flagged so that its time and location cause no rerun."""
        name = "workflow/templates/settings.jinja"
        return ancient(sourcecache_entry(str(ROOT / name), name))

    def environment(self, name: str) -> str:
        return str(ROOT / "envs" / f"{name}.yaml")

    def source_environment(self, wildcards: Wildcards) -> str:
        source = source_of(self.config["datasets"][wildcards.dataset])
        return self.environment(source.environment)

    def export_environment(self, wildcards: Wildcards) -> str:
        return self.environment(EXPORTS[wildcards.export].environment)

    def names(self, section: str) -> str:
        """Give a pattern for a section's names, so that a mistyped target matches no rule."""
        return _any_of(self.config[section])

    def settings_entries(self) -> str:
        return f"({_any_of(JOB_WILDCARDS)})(,[^/]+)?"

    def split_names(self) -> str:
        return _any_of(s for d in self.config["datasets"].values() for s in datasets.splits(d))

    def tokenizer_names(self, learned: bool) -> str:
        entries = self.config["tokenizers"].items()
        return _any_of(name for name, entry in entries if ("train_on" in entry) == learned)

    def output_names(self, packed: bool) -> str:
        return _any_of(
            name for name, output in self.config["outputs"].items() if output["pack"] == packed
        )

    def export_names(self, companion: str | None) -> str:
        """Give a pattern for the exports that write a second file with this suffix, or none."""
        return _any_of(name for name, e in EXPORTS.items() if e.companion_suffix == companion)

    def export_suffixes(self) -> str:
        return _any_of(s for e in EXPORTS.values() for s in (e.suffix, e.labelled_suffix) if s)


def _frozen_by_main_process(workflow: Any) -> SettingsByJob | None:
    """Read the settings that the main process saved for jobs on other nodes, if any.

    Snakemake reads the workflow again on each node, by when the config may have been edited.
    """
    path = workflow.modifier.is_main_snakefile() and os.environ.get(FROZEN_TABLE_VARIABLE)
    return read_json(Path(path)) if path else None


def _load(given: Mapping[str, Any], workflow: Any) -> Settings:
    if workflow.modifier.path_modifier.prefix:
        raise SeqmillError("seqmill as a module takes no `prefix`. Set `outdir` in its config.")
    config_files = workflow.overwrite_configfiles if workflow.modifier.is_main_snakefile() else []
    return load_config(given, map(Path, config_files))


def _any_of(names: Iterable[str]) -> str:
    return "|".join(sorted(set(map(re.escape, names)))) or "(?!)"
