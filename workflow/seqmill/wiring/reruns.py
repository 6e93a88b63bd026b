"""Telling Snakemake which jobs are outdated in a way that modification times do not show.

Snakemake keeps its record of params in the working folder, under each path as it was spelt. So it
misses results that were moved, or a run from another folder. Receipts travel with the results.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

from seqmill.base.run_lock import STATE_FOLDER
from seqmill.jobs.job import Job
from seqmill.jobs.plan import Plan
from seqmill.outdir.outdated import Change, changes_since
from seqmill.store.receipts import replace_origin
from seqmill.wiring import snakemake_private
from seqmill.wiring.outdir_guard import OutdirGuard


class Reruns:
    """Forces the jobs that are outdated, while Snakemake builds its DAG."""

    def __init__(self, plan: Plan, guard: OutdirGuard, workflow: Any) -> None:
        self._plan = plan
        self._guard = guard
        self._workflow = workflow

    def force_if_outdated(self, job: Job) -> None:
        if not self._checking:
            return
        changes = changes_since(job)
        if changes & self._triggers:
            snakemake_private.force(self._workflow, self._plan.paths.receipt(job.key))
        if self._workflow.touch and changes - {Change.FILES}:
            replace_origin(job.receipt, job.origin)

    @cached_property
    def _checking(self) -> bool:
        """Whether to look for outdated jobs. The first access runs the guard's check."""
        self._guard.check()
        if not self._workflow.is_main_process:
            return False  # a job on a node runs as it was told to
        # In a new folder every job runs anyway.
        return any(path.name != STATE_FOLDER for path in Path(self._plan.paths.outdir).glob("*"))

    @cached_property
    def _triggers(self) -> set[Change]:
        """The kinds of change that rerun a job, as `--rerun-triggers` allows."""
        allowed = {trigger.name.lower() for trigger in self._workflow.dag_settings.rerun_triggers}
        return {Change.FILES} | {change for change in Change if change.value in allowed}
