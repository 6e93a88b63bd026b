"""What `seqmill run` prints in place of Snakemake's lines: progress, and the cause of a failure."""

import logging
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from seqmill.base.progress import QUIET_JOBS_VARIABLE, SECONDS_BETWEEN_LINES
from seqmill.jobs.job import STEPS
from seqmill.wiring.terminal import STATE, say


class QuietConsole:
    """Follows Snakemake's events, which its logger plugin passes on from another thread."""

    def __init__(self, format: Callable[[logging.LogRecord], str]) -> None:
        self._format = format
        self._started = self._has_jobs = False
        self._held: list[logging.LogRecord] = []  # to be printed if nothing explains them better
        self._running: dict[int, tuple[str, Path]] = {}  # title and log, by Snakemake's number
        self._failures: dict[int, str] = {}
        self._last_line = 0.0
        self._bars = None
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            from seqmill.wiring.bars import Bars  # late, as most logs go to no terminal

            self._bars = Bars(self._running)
            os.environ[QUIET_JOBS_VARIABLE] = "1"

    def note(self, record: logging.LogRecord) -> None:
        event, fields = str(getattr(record, "event", "")), vars(record)
        if event == "workflow_started":  # commands that only look never get here
            self._started = True
            self._held = [held for held in self._held if held.levelno >= logging.WARNING]
            self._print_held()
        elif event == "run_info" and self._started:
            self._show_progress(0, fields["stats"]["total"])
        elif event == "progress":
            self._show_progress(fields["done"], fields["total"])
        elif event == "job_info" and fields["log"]:
            log = Path(fields["log"][0])
            if step := STEPS.get(log.parent.name):
                self._running[fields["jobid"]] = step.title.format_map(fields["wildcards"]), log
        elif event == "job_finished":
            self._running.pop(fields["job_id"], None)
            self._failures.pop(fields["job_id"], None)  # a retry has succeeded
        elif event == "job_error":
            self._note_failure(fields)
        elif record.levelno >= logging.ERROR or not self._started:
            self._held.append(record)
        elif record.levelno >= logging.WARNING or record.module == "conda":
            print(record.getMessage(), file=sys.stderr, flush=True)

    def close(self) -> None:
        """Say why the run failed, unless a job's own message or the user's stop has."""
        os.environ.pop(QUIET_JOBS_VARIABLE, None)
        say()
        if STATE.is_explained or STATE.stopped_by_user:
            return
        STATE.is_explained = True
        if self._failures:
            say(next(iter(self._failures.values())))
        elif self._started and not (self._has_jobs or self._held):
            print("Nothing to be done: every result is up to date.", file=sys.stderr)
        else:
            self._print_held()

    def _print_held(self) -> None:
        while self._held:
            print(self._format(self._held.pop(0)).strip(), file=sys.stderr, flush=True)

    def _note_failure(self, fields: dict[str, Any]) -> None:
        if job := self._running.pop(fields["jobid"], None):
            self._held.clear()  # Snakemake has logged the failed command just before
            cause = " ".join(str(fields["rule_msg"] or "").split())
            self._failures[fields["jobid"]] = (
                f"Error: the job for {job[0]} ended without a message, as when it is killed for "
                f"its memory or time. See {' and '.join(fields['log'])}. {cause}"
            ).strip()

    def _show_progress(self, done: int, total: int) -> None:
        """Show how many jobs are done. The total grows once extraction has made the shards."""
        self._has_jobs = True
        if STATE.has_ended:
            return
        if self._bars:
            self._bars.show_jobs(done, total)
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            line = f"{done:,} of {total:,} jobs done" if done else "Running"
            print(line, file=sys.stderr, flush=True)
