"""Telling Snakemake which jobs are outdated in a way that files' times do not show.

Snakemake's own record of params lies in the working folder, under each path as it was spelt, so
it misses results that were moved or are run on from elsewhere. This module only reads.
`job_settings` decides what counts as a change.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError
from seqmill.base.files import damaged
from seqmill.base.run_lock import STATE_FOLDER
from seqmill.data.indexes import OUTDATED
from seqmill.data.receipts import read_receipt
from seqmill.data.result_paths import ResultPaths
from seqmill.wiring.inputs import Wildcards, stops_on_error
from seqmill.wiring.job_settings import SettingsByJob, as_text, entry_name
from seqmill.wiring.outdir_guard import OutdirGuard


class Reruns:
    def __init__(
        self, table: SettingsByJob, paths: ResultPaths, guard: OutdirGuard, workflow: Any
    ) -> None:
        self._guard = guard
        self._table = table
        self._paths = paths
        self._workflow = workflow

    @cached_property
    def _checking(self) -> bool:
        """Whether to look for outdated jobs. The first look comes after the guard's."""
        self._guard.check()
        if not self._workflow.is_main_process:
            return False  # a job on a node runs as it was told to
        # In a new folder every job runs anyway.
        return any(path.name != STATE_FOLDER for path in Path(self._paths.outdir).glob("*"))

    @stops_on_error
    def check_settings(self, wildcards: Wildcards) -> list[str]:
        """An input function that gives no file, but forces a settings file that is not current."""
        path = self._paths.settings(wildcards.entry)
        text = as_text(self._table[wildcards.entry]).encode()
        if self._checking and not (Path(path).exists() and Path(path).read_bytes() == text):
            self._workflow.dag.forcefiles.add(path)
        return []

    def settings_for(self, step: str, **fixed: str) -> Callable[[Wildcards], str]:
        """Give the input function for a step's settings. It also forces jobs that lost a file."""

        @stops_on_error
        def settings_file(wildcards: Wildcards) -> str:
            values = dict(wildcards.items()) | fixed
            receipt = self._paths.receipt(step, **values)
            if self._checking and not _is_intact(Path(receipt)):
                self._workflow.dag.forcefiles.add(receipt)
            return self._paths.settings(entry_name(step, values))

        return settings_file


def _is_intact(receipt: Path) -> bool:
    """Tell whether a job has run, and its files still stand. Raises for an emptied JSON file."""
    try:
        found = {file: file.stat() for file in read_receipt(receipt)}
    except (OSError, SeqmillError):
        return False
    for file, status in found.items():
        if file.suffix == ".json" and not status.st_size:
            raise damaged(file)
    if receipt.parent.name == "index_tokens":
        return not any(index.with_name(OUTDATED).exists() for index in found)
    # Under another config, another extraction job may have written shards of the same names.
    written = receipt.stat().st_mtime
    return receipt.parent.name != "extract" or all(s.st_mtime <= written for s in found.values())
