"""Turn one record shard into a token shard."""

from pathlib import Path

from seqmill.encoding.shard_encoder import ShardEncoder
from seqmill.jobs.outputs import Encode
from seqmill.store import indexes
from seqmill.store.array_file import write_arrays
from seqmill.store.records import read_records


def run(job: Encode) -> None:
    built = ShardEncoder(job, job.dataset, job.encoding).encode(read_records(Path(job.records)))
    indexes.mark_outdated(Path(job.tokens).parent)
    write_arrays(Path(job.tokens), built.header, built.arrays)
