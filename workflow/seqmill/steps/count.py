"""Count the words of one record shard, for the tokenizer types that learn from counts."""

from pathlib import Path

from seqmill.base.errors import RecordError, SeqmillError
from seqmill.glycans.notations import TOKENIZER_OF, require_one_notation
from seqmill.jobs.tokenizers import CountWords
from seqmill.store import indexes
from seqmill.store.records import read_records
from seqmill.store.word_counts import write_words
from seqmill.tokenizers import folder
from seqmill.tokenizers.training.any_type import count_words


def run(job: CountWords) -> None:
    source = read_records(Path(job.records))
    if job.keys.type in TOKENIZER_OF.values():
        index = indexes.read_index(Path(job.paths.record_index(job.dataset, job.split)))
        require_one_notation(f"datasets.{job.dataset}", index["facts"], job.keys.type)
    base = folder.read(Path(job.paths.tokenizer(job.keys.base))) if job.keys.base else None
    try:
        write_words(
            Path(job.words), count_words(source, job.keys, base, f"tokenizers.{job.keys.base}")
        )
    except RecordError as error:
        name = source.names[error.record].tobytes().decode()
        raise SeqmillError(f"a `pattern` of your own cannot cut '{name}': {error}") from error
