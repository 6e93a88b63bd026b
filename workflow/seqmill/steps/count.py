"""Count the words of one record shard, for the tokenizer types that learn from counts."""

from pathlib import Path

from seqmill.records import read_records
from seqmill.registry import TOKENIZERS, Settings
from seqmill.words import write_words


def run(settings: Settings, records: Path, words: Path) -> None:
    write_words(words, TOKENIZERS[settings["type"]].load().count(read_records(records)))
