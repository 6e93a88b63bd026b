"""Which of a dataset's files one job reads, and the state that it reads them with."""

from typing import cast

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.base.progress import Progress
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.jobs.records import ReadFiles
from seqmill.sources.base import LARGEST_BATCH, DivisibleSource, ReadState, source_of
from seqmill.splits.splitter import Splitter


def parts_to_read(job: ReadFiles) -> tuple[dict[int, list[InputFile]], Progress]:
    """Return the parts that this job reads, by number, and one `Progress` for all of them."""
    parts = {job.number: job.files}
    if job.keys.divisible:
        source = cast(DivisibleSource, source_of(job.keys))
        if not (divided := source.divide(job.files, job.keys, job.shard_size)):
            raise SeqmillError(f"{comma_list(f.path for f in job.files)}: there are no records.")
        parts = dict(list(enumerate(divided))[job.number :: job.sharing_jobs])
    return parts, Progress("bytes of input", sum(f.size for part in parts.values() for f in part))


def new_state(job: ReadFiles, splitter: Splitter, progress: Progress) -> ReadState[DatasetKeys]:
    return ReadState(
        job.keys,
        min(job.shard_size, LARGEST_BATCH),
        progress,
        job.source,
        job.several_files,
        job.several_sources,
        job.files_at_least,
        wants=splitter.wants,
        split_of=splitter.split_of,
        threads=job.threads,
    )
