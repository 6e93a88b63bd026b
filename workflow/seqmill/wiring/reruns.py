"""Telling Snakemake which jobs are outdated in a way that modification times do not show.

Snakemake keeps its record of params in the working folder, under each path as it was spelt. So it
misses results that were moved, or a run from another folder. Receipts travel with the results.
"""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from seqmill.base.files import atomic_path
from seqmill.base.run_lock import STATE_FOLDER
from seqmill.data.receipts import Origin, replace_origin
from seqmill.data.result_paths import ResultPaths
from seqmill.wiring import snakemake_private
from seqmill.wiring.inputs import Wildcards, stops_on_error
from seqmill.wiring.job_settings import SettingsByJob, as_text, entry_name
from seqmill.wiring.outdated import Change, changes_since
from seqmill.wiring.outdir_guard import OutdirGuard


class Reruns:
    """Gives the rules their input functions, which also force the jobs that are outdated."""

    def __init__(
        self, table: SettingsByJob, paths: ResultPaths, guard: OutdirGuard, workflow: Any
    ) -> None:
        self._table = table
        self._paths = paths
        self._guard = guard
        self._workflow = workflow

    @stops_on_error
    def check_settings(self, wildcards: Wildcards) -> list[str]:
        """Renew a settings file that is outdated. This is an input function that gives no file."""
        name, text = self._paths.settings(wildcards.entry), as_text(self._table[wildcards.entry])
        path = Path(name)
        if not self._checking or (path.exists() and path.read_bytes() == text.encode()):
            return []
        if self._triggers == set(Change) and not self._workflow.touch:
            snakemake_private.force(self._workflow, name)
        elif self._guard.is_run and path.exists():
            _rewrite_at_its_old_time(path, text)  # for the jobs that run for other reasons
        return []

    def settings_for(self, step: str, **fixed: str) -> Callable[[Wildcards], str]:
        """Give the input function for a step's settings file."""

        @stops_on_error
        def settings_file(wildcards: Wildcards) -> str:
            values = dict(wildcards.items()) | fixed
            entry, receipt = entry_name(step, values), self._paths.receipt(step, **values)
            if self._checking and entry in self._table:
                self._force_if_outdated(receipt, entry)
            return self._paths.settings(entry)

        return settings_file

    def _force_if_outdated(self, receipt: str, entry: str) -> None:
        changes = changes_since(Path(receipt), self._table[entry])
        if changes & self._triggers:
            snakemake_private.force(self._workflow, receipt)
        if self._workflow.touch and changes - {Change.FILES}:
            replace_origin(Path(receipt), Origin.of(self._table[entry]))

    @cached_property
    def _checking(self) -> bool:
        """Whether to look for outdated jobs. The first access runs the guard's check."""
        self._guard.check()
        if not self._workflow.is_main_process:
            return False  # a job on a node runs as it was told to
        # In a new folder every job runs anyway.
        return any(path.name != STATE_FOLDER for path in Path(self._paths.outdir).glob("*"))

    @cached_property
    def _triggers(self) -> set[Change]:
        """The kinds of change that rerun a job, as `--rerun-triggers` allows."""
        allowed = {trigger.name.lower() for trigger in self._workflow.dag_settings.rerun_triggers}
        return {Change.FILES} | {change for change in Change if change.value in allowed}


def _rewrite_at_its_old_time(path: Path, text: str) -> None:
    status = path.stat()
    with atomic_path(path, is_result=False) as scratch:
        scratch.write_text(text, encoding="utf-8")
        os.utime(scratch, ns=(status.st_atime_ns, status.st_mtime_ns))
