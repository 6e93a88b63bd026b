"""The progress bars that a terminal gets."""

import time
from collections.abc import Iterable
from pathlib import Path

from rich import progress
from rich.console import Console, RenderableType

from seqmill.runner.messages import read_progress
from seqmill.wiring.terminal import STATE

MOST_BARS = 12


class Bars(progress.Progress):
    """A bar for the whole run, and one for each running job that reports its progress."""

    def __init__(self, running: dict[int, tuple[str, Path]]) -> None:
        self._running = running
        super().__init__(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
        )
        self._whole_run = self.add_task("jobs", detail="")

    def show_jobs(self, done: int, total: int) -> None:
        steps = ", ".join(sorted({log.parent.name for _, log in list(self._running.values())}))
        detail = f"{done:,} of {total:,}  {steps}"
        self.update(self._whole_run, completed=done, total=total, detail=detail)
        if not done:
            STATE.take_down_bars = self.stop
            self.start()

    def get_renderables(self) -> Iterable[RenderableType]:
        tasks = self.tasks
        for title, log in list(self._running.values())[:MOST_BARS]:
            if status := read_progress(log):
                detail, number = {"detail": status.time_left}, progress.TaskID(0)
                tasks.append(
                    progress.Task(number, title, 1, status.share, time.time, fields=detail)
                )
        yield self.make_tasks_table(tasks)
