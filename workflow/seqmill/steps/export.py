"""Write one split of an output in a trainer's format."""

from seqmill.exports.interface import exporter_of
from seqmill.jobs.outputs import Export


def run(job: Export) -> None:
    exporter_of(job).write(job)
