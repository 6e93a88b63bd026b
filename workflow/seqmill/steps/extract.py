"""Turn one job's share of a dataset's files into record shards.

The files are divided into numbered parts. Part 3 gives the shards `00003-00000.h5` and so on in
each split, and `parts/00003.json`, which lists them and accounts for what was left out.
"""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from seqmill.base.files import write_json
from seqmill.base.progress import Progress
from seqmill.config.input_files import InputFile
from seqmill.config.keys.split import TRAIN
from seqmill.extraction.job_input import new_state, parts_to_read
from seqmill.extraction.record_filter import RecordFilter
from seqmill.extraction.shard_writer import ShardWriter
from seqmill.jobs.records import Extract
from seqmill.labels.facts import merged_facts
from seqmill.sources.base import source_of
from seqmill.splits.groups.keys import KeySplits
from seqmill.splits.held_out_marks import MarkTally
from seqmill.splits.splitter import Splitter
from seqmill.store import indexes
from seqmill.store.parts import extracted_folder


def run(job: Extract) -> None:
    parts, progress = parts_to_read(job)
    by_group = None
    if job.keys.split.groups:
        by_group = KeySplits.read(Path(job.paths.group_splits(job.dataset)))
    for number, infiles in parts.items():
        splitter = Splitter(job.keys, job.source, by_group)
        _extract_part(job, f"{number:05d}", infiles, splitter, progress)


def _extract_part(
    job: Extract, part: str, infiles: list[InputFile], splitter: Splitter, progress: Progress
) -> None:
    state = new_state(job, splitter, progress)
    watched = job.source == TRAIN and job.keys.split.column != ""
    marks = MarkTally() if watched else None
    is_named: dict[str, str] = {}
    source = source_of(job.keys)
    whole_records: Counter[str] = Counter()

    with ExitStack() as pending:
        writers = {
            split: ShardWriter(
                folder, part, job.keys.alphabet, job.shard_size, pending, job.keys.has_pairs
            )
            for split in job.splits
            for folder in [extracted_folder(job.outdir, job.dataset, split, job.staged)]
        }
        for infile in infiles:
            record_filter = RecordFilter(infile, state, splitter, marks)
            for batch in source.read(infile, state):
                for split, records in record_filter.apply(batch):
                    writers[split].add(records)
                    del records
                del batch  # or a chromosome would be held while the next one is read
            whole_records += record_filter.whole_records
            for split, flags in record_filter.is_named.items():
                is_named[split] = is_named.get(split, "") + "".join("01"[flag] for flag in flags)
        for writer in writers.values():
            writer.flush()

    write_json(
        Path(job.paths.part(job.dataset, job.source, part)),
        {
            "format_version": indexes.VERSION,
            "shards": {split: writer.shards for split, writer in writers.items()},
            "whole_records": dict(sorted(whole_records.items())),
            "counts": dict(sorted((+state.counts).items())),
            "matched": {key: sorted(names.matched) for key, names in splitter.patterns.items()},
            "skipped": state.skipped,
            "facts": merged_facts([state.facts]),
        }
        | ({"marks": marks.as_json()} if marks else {})
        | ({"gc_content": state.gc_content} if state.gc_content else {})
        | ({"is_named": is_named} if is_named else {})
        | ({"chromosome_names": state.chromosome_names} if state.chromosome_names else {}),
    )
