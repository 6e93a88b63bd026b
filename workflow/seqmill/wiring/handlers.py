"""Snakemake's `onstart`, `onsuccess` and `onerror` handlers, which run with the lock held."""

import os
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError, describe_os_error
from seqmill.jobs.plan import Plan
from seqmill.report.summary import summary
from seqmill.runner import messages
from seqmill.runner.fork_client import ADDRESS_VARIABLE
from seqmill.wiring import fork_server_process, snakemake_private
from seqmill.wiring.outdir_guard import OutdirGuard
from seqmill.wiring.terminal import STATE, say, stops_on_error, watch_for_stop

OUTDIR_VARIABLE = "SEQMILL_OUTDIR"  # tells Snakemake on a node where the run's settings are


class Handlers:
    def __init__(self, plan: Plan, guard: OutdirGuard, workflow: Any) -> None:
        self._plan = plan
        self._outdir = Path(plan.paths.outdir)
        self._guard = guard
        self._workflow = workflow

    @stops_on_error
    def on_start(self) -> None:
        self._guard.spare_edited_results()
        try:
            messages.start_collecting(self._outdir)
        except OSError as error:
            raise SeqmillError(describe_os_error(error)) from error
        watch_for_stop()
        os.environ.pop(ADDRESS_VARIABLE, None)  # that of a run which started this one
        if self._workflow.local_exec:
            snakemake_private.keep_scheduling_cheap(self._workflow)
        else:
            os.environ[OUTDIR_VARIABLE] = self._plan.paths.outdir
        if self._workflow.local_exec and not self._workflow.deployment_settings.deployment_method:
            fork_server_process.start()
            fork_server_process.send_jobs_to_it()
        else:
            fork_server_process.stop()

    @stops_on_error
    def on_success(self) -> None:
        wanted = {str(file) for job in self._workflow.dag.jobs for file in job.output}
        say(summary(self._plan.config, self._plan.paths, wanted), *self._finish().warnings)

    def on_error(self) -> None:
        warnings, errors, some_printed_theirs = self._finish()
        STATE.is_explained |= bool(errors) or some_printed_theirs
        # Jobs that ran side by side may each have met a fault. The first one is enough.
        more = f"\nOther jobs failed too: see {self._plan.paths.logs()}" if errors[1:] else ""
        say(*warnings, "".join(errors[:1]) + more)

    def _finish(self) -> messages.Collected:
        fork_server_process.stop()
        return messages.finish_collecting(self._outdir)
