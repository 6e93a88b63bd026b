"""Make a tokenizer's folder, from the record shards or word counts that its type learns from."""

import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from seqmill.base.memory_limit import usable_memory
from seqmill.config.keys.tokenizers import PretrainedKeys
from seqmill.jobs.tokenizers import Train
from seqmill.store.word_counts import read_words
from seqmill.tokenizers import folder
from seqmill.tokenizers.training.any_type import train
from seqmill.tokenizers.training.corpus import Corpus, TrainingText


def run(job: Train) -> None:
    keys, shards = job.keys, job.shards()
    if isinstance(keys, PretrainedKeys) and keys.model:
        keys = replace(keys, path=job.paths.download(job.tokenizer))
    corpus = Corpus(
        f"tokenizers.{job.tokenizer}",
        keys.alphabet or "text",
        lambda sample: TrainingText.of_shards(shards, sample),
        lambda: [partial(read_words, shard) for shard in shards],
        job.threads,
        # The rule can only guess how many words are distinct, so its figure is no limit for them.
        usable_memory(None if keys.counts_words else job.mem_mb),
        Path(job.paths.scratch(job.tokenizer)),
        _identity(job, shards),
    )
    base = folder.read_whole(Path(job.paths.tokenizer(keys.base))) if keys.base else None
    trained = train(keys, corpus, base)
    folder.save(trained, Path(job.paths.tokenizer(job.tokenizer)).parent)


def _identity(job: Train, shards: list[Path]) -> str:
    """Hash the job and its files' sizes and times, to match a training to its checkpoint."""
    base = [Path(job.paths.tokenizer(job.keys.base))] if job.keys.base else []
    files = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, [*shards, *base])]
    return hashlib.sha256(repr((job.origin, files)).encode()).hexdigest()
