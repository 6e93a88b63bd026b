"""Make a tokenizer's folder, from the record shards or word counts that its type learns from."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from seqmill.base.memory_limit import usable_memory
from seqmill.base.progress import Progress
from seqmill.config.registry import TOKENIZERS, Settings, counting
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths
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
        lambda: sum_word_counts(_counted_words(shards, counting(settings)[0])),
        threads,
        # The rule can only guess how many words are distinct, so its figure is no limit for them.
        usable_memory(None if TOKENIZERS[settings["type"]].counts_words else mem_mb),
        Path(ResultPaths(str(settings["outdir"])).scratch(settings["name"])),
        _identity(settings, shards),
    )
    trained = TOKENIZERS[settings["type"]].load().train(settings, corpus)
    folder.save(trained, tokenizer.parent)


def _identity(settings: Settings, shards: list[Path]) -> str:
    """Hash the settings and the shards' sizes and times, to match a training to its checkpoint."""
    files = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, shards)]
    described = json.dumps([settings | {"outdir": None}, files], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()


def _counted_words(shards: list[Path], way: str) -> Iterator[WordCounts]:
    """Yield each shard's counts. Those of `records/D/S/N.h5` are in `words/WAY/D/S/N.h5`."""
    progress = Progress("shards' counts read", len(shards))
    for shard in shards:
        yield read_words(shard.parents[3].joinpath("words", way, *shard.parts[-3:]))
        progress.advance(1)
