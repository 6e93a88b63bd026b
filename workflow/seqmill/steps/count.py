"""Count the words of one record shard, for the tokenizer types that learn from counts."""

from pathlib import Path

from seqmill.base.errors import RecordError, SeqmillError
from seqmill.glycans.notations import require_one_notation
from seqmill.jobs.tokenizers import CountWords
from seqmill.store import indexes
from seqmill.store.records import read_records
from seqmill.store.word_counts import write_words
from seqmill.tokenizers.interface import counting_type


def run(job: CountWords) -> None:
    source = read_records(Path(job.records))
    facts = indexes.read_index(Path(job.paths.record_index(job.dataset, job.split)))["facts"]
    require_one_notation(f"datasets.{job.dataset}", facts, job.keys.type)
    try:
        write_words(Path(job.words), counting_type(job.keys.type).count(source, job.keys))
    except RecordError as error:
        name = source.names[error.record].tobytes().decode()
        raise SeqmillError(f"a `pattern` of your own cannot cut '{name}': {error}") from error
