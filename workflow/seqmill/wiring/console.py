"""What `seqmill run` prints in place of Snakemake's lines: progress, and the cause of a failure."""

import logging
import os
import re
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich import progress as bars
from rich.console import Console, RenderableType
from snakemake.logging import logger

from seqmill.base import job_messages
from seqmill.base.job_titles import job_title
from seqmill.base.progress import QUIET_JOBS_VARIABLE, SECONDS_BETWEEN_LINES

# Of Snakemake's notices, those that a user needs; of its errors, those that only echo a job's.
_WORTH_SHOWING = re.compile(r"Nothing to be done|Creating conda")
_ECHOES = re.compile(r"CalledProcessError|Exiting because a job|At least one job did not complete")
_STOPPING = re.compile(r"Will exit after|Terminating proc")
_TRACEBACK_LINES = re.compile(r'(?m)^(  File ".*|Traceback.*|\w+ in file ".*", line \d+:)\n?')
_JOB_PROGRESS = re.compile(r"\((\d+)%\)(?:, (about .* left))?$")

MOST_BARS = 12

_live_bars: list[bars.Progress] = []


def say(*paragraphs: str) -> None:
    """Take down any progress bars, and print these paragraphs."""
    while _live_bars:
        _live_bars.pop().stop()
    for paragraph in filter(None, paragraphs):
        print(f"\n{paragraph}", file=sys.stderr, flush=True)


class QuietConsole:
    """Prints progress and errors in place of Snakemake's lines, which still go to its log file."""

    def __init__(self) -> None:
        self.stopped_by_user = False
        self._started = False
        self._running: dict[int, Path] = {}  # logs, by Snakemake's number for the job
        self._unexplained: dict[int, str] = {}  # failures that left no message
        self._explained = False
        self._last_echo = ""
        self._last_line = 0.0
        self._bars = _Bars(self._running) if Console(stderr=True).is_interactive else None
        if self._bars:
            os.environ[QUIET_JOBS_VARIABLE] = "1"
        logger.addFilter(self._note)

    def close(self, failed: bool) -> None:
        logger.removeFilter(self._note)
        os.environ.pop(QUIET_JOBS_VARIABLE, None)
        say()
        if failed and not (self._explained or self.stopped_by_user):
            say(*list(self._unexplained.values())[:1])

    def _note(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "workflow_started":  # read-only commands never get here
            self._started = True
            for handler in [h for h in logger.handlers if h.name == "DefaultStreamHandler"]:
                logger.removeHandler(handler)
        if self._started:
            self._follow(event, record.getMessage(), vars(record))
        return not record.getMessage().startswith("Assuming unrestricted")

    def _follow(self, event: str, text: str, fields: dict[str, Any]) -> None:
        if event == "run_info":
            self._show_progress(0, fields["stats"]["total"])
        elif event == "progress":
            self._show_progress(fields["done"], fields["total"])
        elif event == "job_info" and fields["log"] and fields["rule_name"] != "settings":
            self._running[fields["jobid"]] = Path(fields["log"][0])
        elif event == "job_finished":
            self._running.pop(fields["job_id"], None)
            self._unexplained.pop(fields["job_id"], None)  # a retry has succeeded
        elif event == "job_error":
            self._note_failure(fields)
        elif isinstance(sys.exception(), SystemExit):  # seqmill's, which Snakemake takes for Ctrl-C
            self._explained = True
        elif _ECHOES.search(text):
            self._last_echo = text
        elif fields["levelno"] >= logging.ERROR:
            self._explained = True
            say(_TRACEBACK_LINES.sub("", text).strip())
        elif _STOPPING.match(text):
            self.stopped_by_user = True
            print(text, file=sys.stderr, flush=True)
        elif fields["levelno"] >= logging.WARNING or _WORTH_SHOWING.match(text):
            print(text, file=sys.stderr, flush=True)

    def _note_failure(self, fields: dict[str, Any]) -> None:
        log = self._running.pop(fields["jobid"], None)
        # A job that cannot store its message prints it, and ends with the status 1.
        if (log and job_messages.has_left_an_error(log)) or "exit status 1." in self._last_echo:
            self._explained = True
        elif log:
            cause = " ".join(str(fields["rule_msg"] or "").split())
            self._unexplained[fields["jobid"]] = (
                f"Error: the job for {job_title(log)} ended without a message, as when "
                f"it is killed for its memory or time. See {' and '.join(fields['log'])}. {cause}"
            ).strip()

    def _show_progress(self, done: int, total: int) -> None:
        """Show how many jobs are done. The total grows once extraction has made the shards."""
        if self._bars:
            self._bars.show_jobs(done, total)
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            line = f"{done:,} of {total:,} jobs done" if done else "Running"
            print(line, file=sys.stderr, flush=True)


class _Bars(bars.Progress):
    """A progress bar for the whole run, and one for each job that logs its progress."""

    def __init__(self, running: dict[int, Path]) -> None:
        self._running = running
        super().__init__(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TextColumn("{task.fields[detail]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
        )
        self._whole_run = self.add_task("jobs", detail="")

    def show_jobs(self, done: int, total: int) -> None:
        steps = ", ".join(sorted({log.parent.name for log in list(self._running.values())}))
        detail = f"{done:,} of {total:,}  {steps}"
        self.update(self._whole_run, completed=done, total=total, detail=detail)
        if not done:
            _live_bars.append(self)
            self.start()

    def get_renderables(self) -> Iterable[RenderableType]:
        tasks = self.tasks
        for log in list(self._running.values())[:MOST_BARS]:
            with suppress(OSError, ValueError):  # a short job writes no line
                if found := _JOB_PROGRESS.search(log.read_text(encoding="utf-8")):
                    title, detail = job_title(log), {"detail": found[2] or ""}
                    percent = int(found[1])
                    tasks.append(
                        bars.Task(bars.TaskID(0), title, 100, percent, time.time, fields=detail)
                    )
        yield self.make_tasks_table(tasks)
