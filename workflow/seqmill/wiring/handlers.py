"""Snakemake's `onstart`, `onsuccess` and `onerror` handlers, which run with the lock held."""

import os
import sys
from pathlib import Path
from typing import Any

from seqmill.base import job_messages
from seqmill.base.errors import describe_os_error
from seqmill.base.files import write_json
from seqmill.base.fork_client import ADDRESS_VARIABLE
from seqmill.data.result_paths import ResultPaths
from seqmill.wiring import console, fork_server_process, snakemake_private
from seqmill.wiring.inputs import stops_on_error
from seqmill.wiring.job_settings import SettingsByJob
from seqmill.wiring.outdir_guard import OutdirGuard
from seqmill.wiring.summary import summary

FROZEN_TABLE_VARIABLE = "SEQMILL_SETTINGS"


class Handlers:
    def __init__(
        self, table: SettingsByJob, paths: ResultPaths, guard: OutdirGuard, workflow: Any
    ) -> None:
        self._guard = guard
        self._table = table
        self._config = table["manifest"]["config"]
        self._paths = paths
        self._workflow = workflow

    @stops_on_error
    def on_start(self) -> None:
        self._guard.spare_edited_results()
        try:
            job_messages.start_collecting(Path(self._paths.outdir))
            if not self._workflow.local_exec:
                frozen = Path(self._paths.state("frozen_settings.json"))
                write_json(frozen, self._table)
                os.environ[FROZEN_TABLE_VARIABLE] = str(frozen.absolute())
        except OSError as error:
            sys.exit(f"Error: {describe_os_error(error)}")
        os.environ.pop(ADDRESS_VARIABLE, None)  # that of a run which started this one
        if self._workflow.local_exec:
            snakemake_private.keep_scheduling_cheap(self._workflow)
        if self._workflow.local_exec and not self._workflow.deployment_settings.deployment_method:
            fork_server_process.start()
            fork_server_process.send_jobs_to_it()
        else:
            fork_server_process.stop()

    def on_success(self) -> None:
        wanted = {str(file) for job in self._workflow.dag.jobs for file in job.output}
        console.say(summary(self._config, self._paths, wanted), *self._finish())

    def on_error(self) -> None:
        messages = self._finish()
        errors = list(filter(job_messages.is_error, messages))
        # Jobs that ran side by side may each have met a fault. The first one is enough.
        more = f"\nOther jobs failed too: see {self._paths.logs()}" if errors[1:] else ""
        warnings = (message for message in messages if message not in errors)
        console.say(*warnings, "".join(errors[:1]) + more)

    def _finish(self) -> list[str]:
        fork_server_process.stop()
        return job_messages.finish_collecting(Path(self._paths.outdir))
