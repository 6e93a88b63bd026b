"""Make a tokenizer's folder, from the record shards or word counts that its type learns from."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from seqmill.base.memory_limit import usable_memory
from seqmill.base.progress import Progress
from seqmill.config.keys.tokenizers import PretrainedKeys
from seqmill.jobs.tokenizers import Train
from seqmill.store.word_counts import WordCounts, read_words, sum_word_counts
from seqmill.tokenizers import folder
from seqmill.tokenizers.interface import tokenizer_type
from seqmill.tokenizers.training.corpus import Corpus, TrainingText


def run(job: Train) -> None:
    keys, shards = job.keys, job.shards()
    if isinstance(keys, PretrainedKeys) and keys.model:
        keys = replace(keys, path=job.paths.download(job.tokenizer))
    corpus = Corpus(
        f"tokenizers.{job.tokenizer}",
        keys.alphabet or "text",
        lambda sample: TrainingText.of_shards(shards, sample),
        lambda: sum_word_counts(_counted_words(shards)),
        job.threads,
        # The rule can only guess how many words are distinct, so its figure is no limit for them.
        usable_memory(None if keys.counts_words else job.mem_mb),
        Path(job.paths.scratch(job.tokenizer)),
        _identity(job, shards),
    )
    trained = tokenizer_type(keys.type).train(keys, corpus)
    folder.save(trained, Path(job.paths.tokenizer(job.tokenizer)).parent)


def _identity(job: Train, shards: list[Path]) -> str:
    """Hash the job and the shards' sizes and times, to match a training to its checkpoint."""
    files = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, shards)]
    return hashlib.sha256(repr((job.origin, files)).encode()).hexdigest()


def _counted_words(shards: list[Path]) -> Iterator[WordCounts]:
    progress = Progress("shards' counts read", len(shards))
    for shard in shards:
        yield read_words(shard)
        progress.advance(1)
