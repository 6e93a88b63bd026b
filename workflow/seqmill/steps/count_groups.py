"""Read one job's share of a dataset's files, and count its records by group or by name."""

import warnings
from pathlib import Path

from seqmill.base.errors import SeqmillWarning
from seqmill.extraction.job_input import new_state, parts_to_read
from seqmill.extraction.record_filter import RecordFilter
from seqmill.jobs.records import CountGroups
from seqmill.sources.base import source_of
from seqmill.splits.groups.keys import KeyCounts
from seqmill.splits.splitter import Splitter


def run(job: CountGroups) -> None:
    parts, progress = parts_to_read(job)
    source, counted = source_of(job.keys), []
    splitter = Splitter(job.keys, job.source)
    state = new_state(job, splitter, progress)
    with warnings.catch_warnings(action="ignore", category=SeqmillWarning):  # `extract` gives them
        for infile in (infile for part in parts.values() for infile in part):
            record_filter = RecordFilter(infile, state, splitter)
            for batch in source.read(infile, state):
                batch, kept = record_filter.clean(batch)
                counted.append(KeyCounts.of_batch(batch, kept, infile.name, state.options))
                del batch  # or a chromosome would be held while the next one is read
    KeyCounts.join(counted).write(Path(job.paths.group_counts(job.dataset, str(job.number))))
