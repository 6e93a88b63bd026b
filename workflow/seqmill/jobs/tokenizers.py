"""The jobs that make a tokenizer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from seqmill.base.demand import Demand
from seqmill.config.input_files import CONFIG_FILES, EXTRA_FILES, MAIN_FILES, SOURCE_FILE
from seqmill.config.keys.tokenizers import MergingKeys, PretrainedKeys, TokenizerKeys
from seqmill.config.model import Config
from seqmill.jobs.job import IndexOf, Job, at_start, shard_names, size_of
from seqmill.store.indexes import Index, read_index
from seqmill.store.result_paths import ResultPaths

SYMBOLS_PER_THREAD = 4_000_000
MOST_THREADS = 8
LEFT_AFTER_A_ROUND = {"dna": 0.45, "protein": 0.9}  # tokens per letter
LARGE_VOCABULARY = 65_536  # stands for the size of `from`, which only its file tells
ROUNDS_BYTES = 100_000_000
MOST_TO_TRAIN = 16_000_000_000  # bytes, which most nodes have. More rounds make up for the rest.
_SCRATCH_FILES = ("checkpoint.json", "{number}-{part}.tokens", "guessed/{number}-{part}.tokens")


def _base_files(paths: ResultPaths, keys: TokenizerKeys) -> list[str]:
    return [paths.tokenizer(keys.base)] if keys.base else []


@dataclass(frozen=True, kw_only=True)
class CountWords(Job, step="count"):
    wildcards = "{counting},{dataset},{split},{shard}"
    title = "the word counts of {dataset} ({split}, shard {shard})"

    counting: str  # as `TokenizerKeys.counting` names it
    dataset: str
    split: str
    shard: str = at_start("{shard}")
    keys: TokenizerKeys

    @property
    def records(self) -> str:
        return self.paths.record_shard(self.dataset, self.split, self.shard)

    @property
    def words(self) -> str:
        return self.paths.words(self.counting, self.dataset, self.split, self.shard)

    def inputs(self) -> Iterable[str]:
        return [self.records, *_base_files(self.paths, self.keys)]

    def writes(self, config: Config) -> Iterable[str]:
        return [self.words]

    def demand(self, config: Config) -> Demand:
        return Demand(self.keys.memory_per_byte * size_of(self.records), size_of(self.records))

    def modules(self, config: Config) -> Iterable[str]:
        return self.keys.modules


@dataclass(frozen=True, kw_only=True)
class Fetch(Job, step="fetch"):
    wildcards = "{tokenizer}"
    title = "the download of {tokenizer}"

    tokenizer: str
    model: str
    revision: str | None

    def writes(self, config: Config) -> Iterable[str]:
        files = (*MAIN_FILES, *CONFIG_FILES, SOURCE_FILE)
        return (f"{self.paths.download(self.tokenizer)}/{file}" for file in files)


@dataclass(frozen=True, kw_only=True)
class Train(Job, step="train"):
    wildcards = "{tokenizer}"
    title = "the tokenizer {tokenizer}"

    tokenizer: str
    keys: TokenizerKeys
    splits: dict[str, list[str]]  # that it learns from, by dataset
    threads: int = at_start(1)
    mem_mb: int = at_start(0)

    def inputs(self) -> Iterator[str]:
        yield from (self.paths.record_index(*pair) for pair in self._dataset_splits())
        yield from _base_files(self.paths, self.keys)
        if isinstance(self.keys, PretrainedKeys) and self.keys.model:
            yield self.paths.receipt(f"fetch/{self.tokenizer}")

    def shard_inputs(self, index_of: IndexOf) -> Iterator[str]:
        """Give the shards of records or of word counts, whichever the type learns from."""
        for dataset, split in self._dataset_splits():
            for shard in shard_names(index_of(dataset, split)):
                if self.keys.counts_words:
                    yield self.paths.words(self.keys.counting, dataset, split, shard)
                else:
                    yield self.paths.record_shard(dataset, split, shard)

    def shards(self) -> list[Path]:
        """Give the shards that it learns from, once they are made."""
        return list(map(Path, self.shard_inputs(self._index)))

    def writes(self, config: Config) -> Iterator[str]:
        yield from self.paths.tokenizer_files(self.tokenizer)
        for file in set(self.keys.extra_files).intersection(EXTRA_FILES):
            yield self.paths.tokenizer(self.tokenizer, file)
        if isinstance(self.keys, MergingKeys):
            yield from (f"{self.paths.scratch(self.tokenizer)}/{file}" for file in _SCRATCH_FILES)

    def threads_wanted(self) -> int:
        """Give the number of threads that the corpus is worth, or 1 while its size is unknown."""
        indexes = (self.paths.record_index(*pair) for pair in self._dataset_splits())
        if not all(Path(index).exists() for index in indexes):
            return 1
        return min(1 + self._total("training_symbols") // SYMBOLS_PER_THREAD, MOST_THREADS)

    def demand(self, config: Config) -> Demand:
        """Estimate what training asks for. The step lowers it to the limits in force."""
        keys = self.keys
        merges = keys.merges_wanted(0) if isinstance(keys, MergingKeys) else 0
        if keys.counts_words:
            # By Heaps' law, distinct words grow about as the corpus's size to this power.
            sizes = [size_of(words) for words in self.shards() if words.exists()]
            distinct = max(sizes, default=0) * len(sizes) ** 0.7
            return Demand(40 * distinct + 4000 * merges, distinct)
        symbols = self._total("training_symbols")
        if not isinstance(keys, MergingKeys):
            return Demand(keys.memory_per_byte * symbols, symbols)
        # Imported late, as it brings NumPy, which most starts of Snakemake do without.
        from seqmill.bpe.sizing import least_memory, memory_needed

        symbols = int(min(1.05 * keys.sampling.fraction, 1) * symbols) if keys.sampling else symbols
        records = self._total("records") + symbols // 10_000
        vocabulary = keys.vocab_size or merges + (LARGE_VOCABULARY if keys.base else 256)
        left = int(symbols * LEFT_AFTER_A_ROUND.get(keys.alphabet or "", 1))
        at_once = memory_needed(left, records, vocabulary, False) + ROUNDS_BYTES
        most = max(MOST_TO_TRAIN, 2 * least_memory(symbols, vocabulary))
        return Demand(min(at_once, most), symbols)

    def modules(self, config: Config) -> Iterable[str]:
        return self.keys.modules

    def _dataset_splits(self) -> list[tuple[str, str]]:
        return [(name, split) for name in self.keys.train_on for split in self.splits[name]]

    def _index(self, dataset: str, split: str) -> Index:
        return read_index(Path(self.paths.record_index(dataset, split)))

    def _total(self, count: str) -> int:
        indexes = (self._index(*pair) for pair in self._dataset_splits())
        return sum(shard[count] for index in indexes for shard in index["shards"])
