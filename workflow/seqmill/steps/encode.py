"""Turn one record shard into a token shard."""

from pathlib import Path

from seqmill.base.arrays import Ragged
from seqmill.encoding.shard_encoder import ShardEncoder
from seqmill.jobs.outputs import Encode
from seqmill.store import indexes
from seqmill.store.array_file import write_arrays
from seqmill.store.records import Records, read_records

FEWEST_PRELOADED = 4  # shards; no job starts meanwhile, so fewer would gain nothing


def preload(job: Encode) -> None:
    """Load the tokenizer and its kernels, for the jobs that are forked from this process."""
    index = indexes.read_index(Path(job.paths.record_index(job.dataset, job.split)))
    if len(index["shards"]) >= FEWEST_PRELOADED:
        letters = Ragged.of_bytes([b"ACGT" * 8])
        letters = Ragged(letters.values.copy(), letters.bounds)  # writable, as a shard's are
        ShardEncoder(job, job.dataset, job.encoding).encode(Records.whole(letters, letters))


def run(job: Encode) -> None:
    built = ShardEncoder(job, job.dataset, job.encoding).encode(read_records(Path(job.records)))
    indexes.mark_outdated(Path(job.tokens).parent)
    write_arrays(Path(job.tokens), built.header, built.arrays)
