"""Make a tokenizer's folder, from the record shards that its type learns from."""

from pathlib import Path

from seqmill import indexes
from seqmill.machine import usable_memory
from seqmill.registry import TOKENIZERS, Settings
from seqmill.tokenizers import folder
from seqmill.tokenizers.corpus import shard_corpus


def run(
    settings: Settings, records: list[Path], tokenizer: Path, threads: int, mem_mb: int
) -> None:
    shards = [shard for index in records for shard in indexes.shard_paths(index)]
    name = f"tokenizers.{settings['name']}"
    corpus = shard_corpus(name, shards, settings, threads, usable_memory(mem_mb))
    trained = TOKENIZERS[settings["type"]].load().train(settings, corpus)
    folder.save(trained, tokenizer.parent)
