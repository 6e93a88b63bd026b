"""One run of the workflow: all that the Snakefile needs, worked out from the config alone."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from seqmill.base.bundle import ROOT
from seqmill.base.errors import SeqmillError
from seqmill.base.programs import mmseqs_version
from seqmill.config.keys.exports import EXPORTS
from seqmill.config.load import load_config
from seqmill.jobs.job import STEPS
from seqmill.jobs.plan import Plan
from seqmill.jobs.tokenizers import Train
from seqmill.jobs.whole_run import Manifest
from seqmill.store.indexes import Index, read_index
from seqmill.store.result_paths import ResultPaths
from seqmill.wiring import odd_paths
from seqmill.wiring.handlers import OUTDIR_VARIABLE, Handlers
from seqmill.wiring.outdir_guard import OutdirGuard
from seqmill.wiring.reruns import Reruns
from seqmill.wiring.step_rule import StepRule, Wildcards
from seqmill.wiring.terminal import stops_on_error
from seqmill.wiring.versions import versions


class Run:
    @stops_on_error
    def __init__(self, config: Mapping[str, Any], workflow: Any, checkpoints: Any) -> None:
        self._plan = plan = _plan(config, workflow)
        self._config, self.paths, self._checkpoints = plan.config, plan.paths, checkpoints
        methods = workflow.deployment_settings.deployment_method
        self._in_conda = any(method.name == "CONDA" for method in methods)
        guard = OutdirGuard(plan, workflow)
        shared = plan, Reruns(plan, guard, workflow), self._index_of, self._in_conda
        self.steps = SimpleNamespace(**{name: StepRule(STEPS[name], *shared) for name in STEPS})
        self.handlers = Handlers(plan, guard, workflow)

    def results(self, wildcards: Wildcards) -> list[str]:
        """Give every result that the config asks for and can name."""
        return [*self._plan.job(Manifest).inputs(), *self._plan.exports(), self.paths.manifest()]

    def exports(self, wildcards: Wildcards) -> list[str]:
        return list(self._plan.exports())

    @stops_on_error
    def exports_named_by_labels(self, wildcards: Wildcards) -> list[str]:
        return list(self._plan.exports_named_by_labels(self._index_of))

    def extraction_threads(self, wildcards: Wildcards) -> int:
        return self._config.datasets[wildcards.dataset].threads

    @stops_on_error
    def training_threads(self, wildcards: Wildcards, input: Any) -> int:
        return self._plan.job(Train, tokenizer=wildcards.tokenizer).threads_wanted()

    def versions(self, wildcards: Wildcards, input: Any) -> str:
        """Give the libraries' versions as JSON, untracked, so that an upgrade reruns nothing."""
        clusters = any(dataset.split.identity for dataset in self._config.datasets.values())
        return json.dumps(
            versions(self._in_conda) | ({"mmseqs2": mmseqs_version()} if clusters else {})
        )

    def environment(self, name: str) -> str:
        return str(ROOT / "envs" / f"{name}.yaml")

    def source_environment(self, wildcards: Wildcards) -> str:
        return self.environment(self._config.datasets[wildcards.dataset].reader[1])

    def export_environment(self, wildcards: Wildcards) -> str:
        return self.environment(EXPORTS[wildcards.export].environment)

    def names(self, section: str) -> str:
        """Give a pattern for a section's names, so that a mistyped target matches no rule."""
        return _any_of(getattr(self._config, section))

    def split_names(self) -> str:
        return _any_of(split for keys in self._config.datasets.values() for split in keys.splits)

    def tokenizer_names(self, learned: bool) -> str:
        tokenizers = self._config.tokenizers
        return _any_of(name for name in tokenizers if bool(tokenizers[name].train_on) == learned)

    def output_names(self, packed: bool) -> str:
        """Match the outputs whose index step packs or repeats records, or else the others."""
        outputs = self._config.outputs.items()
        return _any_of(name for name, keys in outputs if bool(keys.pack or keys.shares) == packed)

    def export_names(self, but: Collection[str]) -> str:
        return _any_of(EXPORTS.keys() - but)

    def export_suffixes(self) -> str:
        return _any_of(s for e in EXPORTS.values() for s in (e.suffix, e.labelled_suffix) if s)

    def _index_of(self, dataset: str, split: str) -> Index:
        """Read a split's index. If its checkpoint has not run yet, Snakemake asks again later."""
        job = self._checkpoints.index_records.get(dataset=dataset, split=split)
        return read_index(Path(job.output[0]))


def _plan(given: Mapping[str, Any], workflow: Any) -> Plan:
    """Plan the config's jobs or, on a node, read the plan that the run started with.

    Snakemake reads the workflow again on each node, by when the config may have been edited.
    """
    is_main_snakefile = workflow.modifier.is_main_snakefile()
    if is_main_snakefile and not workflow.is_main_process and OUTDIR_VARIABLE in os.environ:
        paths = ResultPaths(os.environ[OUTDIR_VARIABLE])
        return Plan.of_settings(Path(paths.settings()).read_text(), paths)
    if workflow.modifier.path_modifier.prefix:
        raise SeqmillError("seqmill as a module takes no `prefix`. Set `outdir` in its config.")
    files = workflow.overwrite_configfiles if is_main_snakefile else []
    config = load_config(given, map(Path, files))
    return Plan.of_config(config, ResultPaths(odd_paths.spelling_for_snakemake(config.outdir)))


def _any_of(names: Iterable[str]) -> str:
    return "|".join(sorted(set(map(re.escape, names)))) or "(?!)"
