"""A run's jobs, and the settings file that tells each job what it is.

The file has a line of JSON for each job: its key, the modules that it imports, and its fields.
"""

import json
import mmap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from seqmill.base.errors import SeqmillError, describe_os_error
from seqmill.base.files import atomic_path, damaged
from seqmill.base.typed_json import from_json, to_json
from seqmill.config.model import Config
from seqmill.jobs.job import IndexOf, Job
from seqmill.jobs.outputs import DatasetCard, Export
from seqmill.jobs.planner import Planner
from seqmill.jobs.whole_run import Manifest
from seqmill.store.result_paths import ResultPaths

SomeJob = TypeVar("SomeJob", bound=Job)

HEADING = '{"format": "seqmill jobs", "format_version": 2}'


class Plan:
    """Every job of a run, by key. One job stands for all that differ only in `at_start` fields."""

    def __init__(self, jobs: Iterable[Job], paths: ResultPaths) -> None:
        self.paths = paths
        self.jobs = {job.key: replace(job, paths=paths) for job in jobs}
        self.config = self.job(Manifest).config

    @classmethod
    def of_config(cls, config: Config, paths: ResultPaths | None = None) -> "Plan":
        return cls(Planner(config).jobs(), paths or ResultPaths(config.outdir))

    @classmethod
    def of_settings(cls, text: str, paths: ResultPaths) -> "Plan":
        """Read a plan back from the text of its settings file."""
        return cls((from_json(line)[2] for line in text.splitlines()[1:]), paths)

    @cached_property
    def settings(self) -> str:
        """The text of the settings file."""
        lines = (
            "\n" + to_json([key, [f"seqmill.steps.{job.step}", *job.modules(self.config)], job])
            for key, job in self.jobs.items()
        )
        return HEADING + "".join(lines)

    def write_settings(self) -> None:
        try:
            with atomic_path(Path(self.paths.settings()), is_result=False) as scratch:
                scratch.write_text(self.settings)
        except OSError as error:
            raise SeqmillError(describe_os_error(error)) from error

    def job(self, step: type[SomeJob], **wildcards: str) -> SomeJob:
        """Give the job of a step that has these values of its wildcards."""
        if not isinstance(job := self.jobs.get(step.planned_key(wildcards)), step):
            raise SeqmillError(f"the config does not ask for {step.title.format_map(wildcards)}.")
        return job.started(wildcards)

    def all_of(self, step: type[SomeJob]) -> list[SomeJob]:
        return [job for job in self.jobs.values() if isinstance(job, step)]

    def exports(self) -> Iterator[str]:
        """Yield the exported files whose names the config tells."""
        for job in self.all_of(Export):
            if not job.format.labelled_suffix:
                yield self.paths.export(job.output, job.export, job.split, job.format.suffix)
        yield from (self.paths.dataset_card(job.output) for job in self.all_of(DatasetCard))

    def exports_named_by_labels(self, index_of: IndexOf) -> Iterator[str]:
        """Yield the exported files whose suffix depends on whether the records have labels."""
        for job in self.all_of(Export):
            if job.format.labelled_suffix:
                suffix = self.suffix_of(job, index_of)
                yield self.paths.export(job.output, job.export, job.split, suffix)

    def suffix_of(self, job: Export, index_of: IndexOf) -> str:
        """Give the suffix of an export's file, which may depend on the records' labels."""
        labelled = job.format.labelled_suffix
        for name in job.keys.datasets if labelled and not job.keys.pack else ():
            dataset = self.config.datasets[name]
            if dataset.label_field:
                from seqmill.labels.facts import has_record_labels  # late, as it brings NumPy

                if any(has_record_labels(index_of(name, s)["facts"]) for s in dataset.splits):
                    return str(labelled)
            elif dataset.has_record_labels:
                return str(labelled)
        return job.format.suffix


def read_job(paths: ResultPaths, key: str) -> tuple[Job, list[str]]:
    """Read one planned job and its modules from the settings file, and parse no other line."""
    path = Path(paths.settings())
    with path.open("rb") as file:
        try:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                text.seek(text.find(f"\n[{json.dumps(key)}, ".encode()) + 1)
                _, modules, job = from_json(text.readline())
        except ValueError:
            raise damaged(path) from None
    return replace(job, paths=paths), modules
