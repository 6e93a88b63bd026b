"""One run of the workflow: its checked config, the command for its steps, and its last words."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from seqmill.base import job_messages
from seqmill.base.bundle import ROOT
from seqmill.base.code_hash import PACKAGE
from seqmill.base.errors import SeqmillError, describe_os_error
from seqmill.config import datasets
from seqmill.config.load import load_config
from seqmill.config.registry import EXPORTS, SOURCES, Settings
from seqmill.data.result_paths import ResultPaths, spelt_for_snakemake
from seqmill.wiring import cautions, frozen, tidying
from seqmill.wiring.inputs import Inputs, Wildcards
from seqmill.wiring.resources import Resources
from seqmill.wiring.settings import JobSettings
from seqmill.wiring.stamps import Stamps
from seqmill.wiring.summary import summary
from seqmill.wiring.versions import versions


class Run:
    def __init__(self, config: Mapping[str, Any], workflow: Any, checkpoints: Any) -> None:
        try:
            self.config = _config_of(config, workflow)
        except SeqmillError as error:
            sys.exit(f"Error: {error}")  # raised, Snakemake would add a traceback
        self.paths = ResultPaths(spelt_for_snakemake(self.config["outdir"]))
        self.inputs = Inputs(self.config, self.paths, checkpoints)
        self.settings = JobSettings(self.config, self.paths)
        self.stamps = Stamps(self.config, self.paths, self.settings)
        self.needs = Resources(self.config, self.paths)
        self.suffixes = _any_of(
            s for e in EXPORTS.values() for s in (e.suffix, e.labelled_suffix) if s
        )
        methods = workflow.deployment_settings.deployment_method
        self._in_conda = any(method.name == "CONDA" for method in methods)
        if workflow.is_main_process and not workflow.output_settings.dryrun:
            try:
                frozen.freeze(self.config)
                self.stamps.update()
                tidying.forget_lost_files(self.config, self.paths)
            except OSError as error:
                sys.exit(f"Error: {describe_os_error(error)}")

    def step(self, wildcards: Wildcards, input: Any) -> str:
        """The command that runs a step.

        Snakemake does not track a param that takes `input`, so moving the install reruns nothing.
        """
        python = ["python", "-I"] if self._in_conda else [sys.executable, "-P"]
        return shlex.join([*python, str(PACKAGE / "run_step.py")])

    def versions(self, wildcards: Wildcards, input: Any) -> str:
        """Not tracked either: an upgrade alone does not change what made the results."""
        return json.dumps(versions(self._in_conda))

    def environment(self, name: str) -> str:
        return str(ROOT / "envs" / f"{name}.yaml")

    def tokenizer_names(self, learned: bool) -> str:
        """A pattern for those that learn from data, or for the others."""
        entries = self.config["tokenizers"].items()
        return _any_of(name for name, entry in entries if ("train_on" in entry) == learned)

    def names(self, section: str) -> str:
        """A pattern, so that a mistyped target matches no rule."""
        return _any_of(self.config[section])

    def split_names(self) -> str:
        return _any_of(s for d in self.config["datasets"].values() for s in datasets.splits(d))

    def source_environment(self, wildcards: Wildcards) -> str:
        source = SOURCES[self.config["datasets"][wildcards.dataset]["format"]]
        return self.environment(source.environment)

    def export_environment(self, wildcards: Wildcards) -> str:
        return self.environment(EXPORTS[wildcards.export].environment)

    def started(self) -> None:
        tidying.remove_leftovers(self.config)
        job_messages.start(Path(self.paths.logs()))
        job_messages.leave(
            Path(self.paths.log("start")), cautions.at_start(self.config, self.paths)
        )

    def succeeded(self) -> None:
        cautions.note_end(self.paths)
        _say(summary(self.config), *job_messages.finish(Path(self.paths.logs())))

    def failed(self) -> None:
        cautions.note_end(self.paths)
        messages = job_messages.finish(Path(self.paths.logs()))
        errors = [message for message in messages if message.startswith("Error")]
        # Jobs that ran side by side may each have met a fault. The first one is enough.
        more = f"Other jobs failed too: see {self.paths.logs()}" if errors[1:] else ""
        _say(*(message for message in messages if message not in errors), *errors[:1], more)


def _config_of(given: Mapping[str, Any], workflow: Any) -> Settings:
    if not workflow.is_main_process and (config := frozen.thaw()):
        return config
    if workflow.modifier.path_modifier.prefix:
        raise SeqmillError("seqmill as a module takes no `prefix`. Set `outdir` in its config.")
    own = workflow.overwrite_configfiles if workflow.modifier.is_main_snakefile() else []
    return load_config(given, map(Path, own))


def _any_of(names: Iterable[str]) -> str:
    return "|".join(sorted(set(map(re.escape, names)))) or "(?!)"


def _say(*paragraphs: str) -> None:
    for paragraph in filter(None, paragraphs):
        print(f"\n{paragraph}", file=sys.stderr, flush=True)
