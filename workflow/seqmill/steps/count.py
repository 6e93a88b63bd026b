"""Count the words of one record shard, for the tokenizer types that learn from counts."""

from pathlib import Path

from seqmill.config.registry import TOKENIZERS, Settings
from seqmill.data.records import read_records
from seqmill.data.word_counts import write_words


def run(settings: Settings, records: Path, words: Path) -> None:
    write_words(words, TOKENIZERS[settings["type"]].load().count(read_records(records)))
