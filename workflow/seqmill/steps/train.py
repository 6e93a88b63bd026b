"""Make a tokenizer's folder, from the record shards or word counts that its type learns from."""

from collections.abc import Iterator
from pathlib import Path

from seqmill.base.memory_limit import usable_memory
from seqmill.base.progress import Progress
from seqmill.config.registry import TOKENIZERS, Settings
from seqmill.data import indexes
from seqmill.data.word_counts import WordCounts, read_words, sum_word_counts
from seqmill.tokenizers import folder
from seqmill.tokenizers.corpus import Corpus, TrainingText


def run(
    settings: Settings, records: list[Path], tokenizer: Path, threads: int, mem_mb: int
) -> None:
    shards = [shard for index in records for shard in indexes.shard_paths(index)]
    corpus = Corpus(
        f"tokenizers.{settings['name']}",
        settings["alphabet"],
        lambda: TrainingText.of_shards(shards, settings.get("sample")),
        lambda: sum_word_counts(_counted_words(shards, settings["type"])),
        threads,
        # The rule can only guess how many words are distinct, so its figure is no limit for them.
        usable_memory(None if TOKENIZERS[settings["type"]].counts_words else mem_mb),
    )
    trained = TOKENIZERS[settings["type"]].load().train(settings, corpus)
    folder.save(trained, tokenizer.parent)


def _counted_words(shards: list[Path], type_name: str) -> Iterator[WordCounts]:
    """Yield each shard's counts. Those of `records/D/S/N.h5` are in `words/TYPE/D/S/N.h5`."""
    progress = Progress("shards' counts read", len(shards))
    for shard in shards:
        yield read_words(shard.parents[3].joinpath("words", type_name, *shard.parts[-3:]))
        progress.advance(1)
