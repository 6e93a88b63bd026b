"""One run of the workflow: its checked config, the command for its steps, and its last words."""

import json
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seqmill import notes
from seqmill.bundle import ROOT
from seqmill.config.loading import load_config
from seqmill.errors import SeqmillError
from seqmill.fingerprint import PACKAGE
from seqmill.registry import EXPORTS, SOURCES
from seqmill.wiring import tidying
from seqmill.wiring.cautions import cautions
from seqmill.wiring.inputs import Inputs, Wildcards
from seqmill.wiring.layout import Layout, spelt_for_snakemake
from seqmill.wiring.resources import Resources
from seqmill.wiring.settings import JobSettings
from seqmill.wiring.summary import summary
from seqmill.wiring.versions import versions


class Run:
    def __init__(self, config: Mapping[str, Any], workflow: Any, checkpoints: Any) -> None:
        try:
            own = workflow.overwrite_configfiles if workflow.modifier.is_main_snakefile() else []
            self.config = load_config(config, map(Path, own))
        except SeqmillError as error:
            sys.exit(f"Error: {error}")  # raised, Snakemake would add a traceback
        self.paths = Layout(spelt_for_snakemake(self.config["outdir"]))
        self.inputs = Inputs(self.config, self.paths, checkpoints)
        self.settings = JobSettings(self.config, self.paths)
        self.needs = Resources(self.config, self.paths)
        suffixes = {s for e in EXPORTS.values() for s in (e.suffix, e.labelled_suffix) if s}
        self.suffixes = "|".join(sorted(map(re.escape, suffixes)))
        methods = workflow.deployment_settings.deployment_method
        self._in_conda = any(method.name == "CONDA" for method in methods)
        self._cautions: list[str] = []
        if workflow.is_main_process:
            tidying.forget_lost_files(self.config, self.paths)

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
        names = (
            n for n, entry in self.config["tokenizers"].items() if ("train_on" in entry) == learned
        )
        return "|".join(map(re.escape, names)) or "(?!)"

    def source_environment(self, wildcards: Wildcards) -> str:
        source = SOURCES[self.config["datasets"][wildcards.dataset]["format"]]
        return self.environment(source.environment)

    def export_environment(self, wildcards: Wildcards) -> str:
        return self.environment(EXPORTS[wildcards.export].environment)

    def started(self) -> None:
        tidying.remove_leftovers(self.config)
        notes.start(Path(self.paths.logs()))
        self._cautions = cautions(self.config, self.paths)

    def succeeded(self) -> None:
        _say(summary(self.config), *self._cautions, *notes.finish(Path(self.paths.logs())))

    def failed(self) -> None:
        messages = [*self._cautions, *notes.finish(Path(self.paths.logs()))]
        errors = [message for message in messages if message.startswith("Error")]
        # Jobs that ran side by side may each have met a fault. The first one is enough.
        more = f"Other jobs failed too: see {self.paths.logs()}" if errors[1:] else ""
        _say(*(message for message in messages if message not in errors), *errors[:1], more)


def _say(*paragraphs: str) -> None:
    for paragraph in filter(None, paragraphs):
        print(f"\n{paragraph}", file=sys.stderr, flush=True)
