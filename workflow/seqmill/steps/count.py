"""Count the words of one record shard, for the tokenizer types that learn from counts."""

from pathlib import Path

from seqmill.base.errors import RecordError, SeqmillError
from seqmill.config.registry import TOKENIZERS, Settings
from seqmill.data.records import read_records
from seqmill.data.word_counts import write_words


def run(settings: Settings, records: Path, words: Path) -> None:
    source = read_records(records)
    try:
        write_words(words, TOKENIZERS[settings["type"]].load().count(source, settings))
    except RecordError as error:
        name = source.names[error.record].tobytes().decode()
        raise SeqmillError(f"a `pattern` of your own cannot cut '{name}': {error}") from error
