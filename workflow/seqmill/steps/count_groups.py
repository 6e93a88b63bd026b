"""Read one job's share of a dataset's files, and count its records by group or by name."""

import warnings
from pathlib import Path

from seqmill.base.errors import SeqmillWarning
from seqmill.config.registry import Settings, source_of
from seqmill.extraction.groups.keys import KeyCounts
from seqmill.extraction.job_input import new_state, own_parts
from seqmill.extraction.record_filter import RecordFilter
from seqmill.extraction.splits import Splitter


def run(settings: Settings, counts: Path) -> None:
    parts, progress = own_parts(settings)
    source, counted = source_of(settings["options"]).load(), []
    splitter = Splitter(settings["options"], settings["source"])
    state = new_state(settings, splitter, progress)
    with warnings.catch_warnings(action="ignore", category=SeqmillWarning):  # `extract` gives them
        for infile in (infile for part in parts.values() for infile in part):
            record_filter = RecordFilter(infile, state, splitter)
            for batch in source.read(infile, state):
                batch, kept = record_filter.clean(batch)
                counted.append(KeyCounts.of_batch(batch, kept, infile.name, state.options))
                del batch  # or a chromosome would be held while the next one is read
    KeyCounts.join(counted).write(counts)
