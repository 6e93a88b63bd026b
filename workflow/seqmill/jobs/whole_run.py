"""The last jobs of a run, which look at all its results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from seqmill.base.demand import Demand
from seqmill.config.keys.tokenizers import MergingKeys
from seqmill.config.model import Config
from seqmill.jobs.job import Job, at_start
from seqmill.store.indexes import read_index


@dataclass(frozen=True, kw_only=True)
class WholeRun(Job):
    """A job that waits for every tokenizer and for every output's rows."""

    used_splits: dict[str, list[str]]  # by dataset
    tokenizers: list[str]
    outputs: list[str]

    def inputs(self) -> Iterator[str]:
        yield from self._record_indexes()
        # The receipts are rewritten whenever a tokenizer or an output's rows change.
        for name in self.tokenizers:
            yield from (*self.paths.tokenizer_files(name), self.paths.receipt(f"train/{name}"))
        for name in self.outputs:
            yield from (self.paths.stats(name), self.paths.receipt(f"stats/{name}"))

    def _record_indexes(self) -> list[str]:
        used = self.used_splits
        return [self.paths.record_index(name, split) for name in used for split in used[name]]

    def _shard_symbols(self) -> list[int]:
        indexes = (read_index(Path(path)) for path in self._record_indexes())
        return [shard["symbols"] for index in indexes for shard in index["shards"]]


@dataclass(frozen=True, kw_only=True)
class Report(WholeRun, step="report"):
    title = "the report"

    bpe: dict[str, MergingKeys]
    alphabets: dict[str, str]  # by dataset
    compared: list[str]  # the datasets whose splits are checked for leakage
    unmeasured: list[str]  # those where `fractions` may put homologous proteins in two splits
    jobs_that_warn: dict[str, list[str]]  # the keys of those whose warnings a dataset's part lists

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.report(), f"{self.paths.plots()}/.snakemake_timestamp"]

    def demand(self, config: Config) -> Demand:
        largest = max(self._shard_symbols(), default=0)
        return Demand(10 * largest, largest)


@dataclass(frozen=True, kw_only=True)
class Cleanup(WholeRun, step="cleanup"):
    title = "the removal of outdated files"

    config: Config
    extraction_jobs: dict[str, dict[str, int]]  # by dataset and source


@dataclass(frozen=True, kw_only=True)
class Manifest(WholeRun, step="manifest"):
    title = "the manifest"

    config: Config
    versions: str = at_start("{}")  # of the libraries, as JSON

    def inputs(self) -> Iterator[str]:
        yield from (*super().inputs(), self.paths.report())
        yield from (self.paths.receipt(step.key_pattern()) for step in (Report, Cleanup))

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.manifest()]

    def demand(self, config: Config) -> Demand:
        """Estimate for hashing every copy of the data, at ten times the other steps' speed."""
        copies = 2 + sum(1 + 3 * len(output.export) for output in config.outputs.values())
        return Demand(0, copies * sum(self._shard_symbols()) / 10)
