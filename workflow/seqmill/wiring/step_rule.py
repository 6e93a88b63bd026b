"""The functions that a rule needs, each of which asks the job that its wildcards name."""

import shlex
import sys
from typing import Any

from seqmill.base.bundle import PACKAGE
from seqmill.config.keys.exports import EXPORTS
from seqmill.jobs.job import IndexOf, Job
from seqmill.jobs.plan import Plan
from seqmill.wiring.odd_paths import snakemake_can_spell
from seqmill.wiring.reruns import Reruns
from seqmill.wiring.terminal import stops_on_error

Wildcards = Any


class StepRule:
    """Gives the rules of one step their inputs, log, resources and command."""

    def __init__(
        self, step: type[Job], plan: Plan, reruns: Reruns, index_of: IndexOf, in_conda: bool
    ) -> None:
        self.receipt = plan.paths.receipt(step.key_pattern())
        self.log = plan.paths.log(step.key_pattern())
        self._step = step
        self._plan = plan
        self._reruns = reruns
        self._index_of = index_of
        self._script = (
            ["python", "-I", str(PACKAGE / "run_step.py")]
            if in_conda
            else [sys.executable, "-PS", str(PACKAGE / "runner" / "fork_client.py")]
        )

    @stops_on_error
    def inputs(self, wildcards: Wildcards) -> list[str]:
        """Give the files that the job waits for, and force it if it is outdated."""
        job = self._job(wildcards)
        self._reruns.force_if_outdated(job)
        return list(filter(snakemake_can_spell, job.inputs()))  # its receipt tracks the others

    @stops_on_error
    def shard_inputs(self, wildcards: Wildcards) -> list[str]:
        return list(self._job(wildcards).shard_inputs(self._index_of))

    # Snakemake calls these two before the inputs exist, too. It takes a `FileNotFoundError` on one
    # of `input` to mean "not known yet", and asks again later.
    @stops_on_error
    def mem_mb(self, wildcards: Wildcards, input: Any, attempt: int) -> int:
        return self._job(wildcards).demand(self._plan.config).mem_mb(attempt)

    @stops_on_error
    def runtime(self, wildcards: Wildcards, input: Any, attempt: int) -> int:
        return self._job(wildcards).demand(self._plan.config).minutes(attempt)

    def command(self, wildcards: Wildcards, input: Any) -> str:
        """Give the job's command line, as `run_step.py` describes it.

        Snakemake does not track a param that takes `input`, so moving the install reruns nothing.
        """
        values = self._values(wildcards)
        late = [f"{name}={values[name]}" for name in self._step.late_fields() if name in values]
        key = self._step.planned_key(values)
        return shlex.join([*self._script, self._plan.paths.outdir, key, *late])

    def _job(self, wildcards: Wildcards) -> Job:
        return self._plan.job(self._step, **self._values(wildcards))

    def _values(self, wildcards: Wildcards) -> dict[str, str]:
        values = dict(wildcards.items())
        if "export" in values:  # the rules of the formats with two files have no `suffix`
            values.setdefault("suffix", EXPORTS[values["export"]].suffix)
        return values
