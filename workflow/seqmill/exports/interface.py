"""What the module of an export must have."""

from importlib import import_module
from typing import Protocol, cast

from seqmill.jobs.outputs import Export


class Exporter(Protocol):
    """The module that an `ExportFormat` names."""

    def write(self, job: Export) -> None:
        """Write the token shards that `job.index` lists to `job.path`, through `atomic_path`."""


def exporter_of(job: Export) -> Exporter:
    return cast(Exporter, import_module(job.format.module))
