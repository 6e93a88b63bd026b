"""The jobs that turn a dataset's files into the record shards of its splits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from seqmill.base.demand import LONGEST_CHROMOSOME, UNPACKED, Demand
from seqmill.base.typed_json import Typed
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.split import LeakageKeys
from seqmill.config.model import Config
from seqmill.jobs.job import Job, at_start, size_of
from seqmill.store.figures import leakage
from seqmill.store.parts import extracted_folder, extraction_receipts


@dataclass(frozen=True, kw_only=True)
class ReadFiles(Job):
    """A job that reads its share of the files under one key of a dataset's `path`."""

    dataset: str
    source: str  # that key
    number: int  # among the jobs of that source
    keys: DatasetKeys
    files: list[InputFile]
    sharing_jobs: int  # how many jobs read these same files, in parts
    shard_size: int
    several_files: bool  # under this source
    several_sources: bool  # told only where files may differ in having label cells
    files_at_least: int  # under this source
    threads: int = at_start(1)

    def inputs(self) -> Iterable[str]:
        return self.signatures

    def demand(self, config: Config) -> Demand:
        return self.keys.demand(self.files, self.sharing_jobs, self.shard_size)

    def modules(self, config: Config) -> Iterable[str]:
        return [self.keys.reader[0]]


@dataclass(frozen=True, kw_only=True)
class CountGroups(ReadFiles, step="count_groups"):
    wildcards = "{dataset},{number}"
    title = "the sizes of {dataset}'s groups"

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.group_counts(self.dataset)]


@dataclass(frozen=True, kw_only=True)
class OfGroupCounts(Job):
    """A job that reads what `count_groups` has found in all a dataset's files."""

    dataset: str
    counting_jobs: int

    @property
    def counts(self) -> list[str]:
        return [self.paths.group_counts(self.dataset, str(n)) for n in range(self.counting_jobs)]


@dataclass(frozen=True, kw_only=True)
class Cluster(OfGroupCounts, step="cluster"):
    wildcards = "{dataset}"
    title = "the protein families of {dataset}"

    identity: float
    coverage: float
    threads: int = at_start(1)

    def inputs(self) -> Iterable[str]:
        return self.counts

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.clusters(self.dataset)]

    def demand(self, config: Config) -> Demand:
        return _demand_of_mmseqs(sum(map(size_of, self.counts)))


def _demand_of_mmseqs(residues: float) -> Demand:
    """Estimate for its table of k-mers. A residue takes it as long as a thousand symbols."""
    return Demand(1.2e9 + 16 * residues, 1000 * residues)


@dataclass(frozen=True, kw_only=True)
class AssignGroups(OfGroupCounts, step="assign_groups"):
    wildcards = "{dataset}"
    title = "the splits of {dataset}'s groups"

    group_file: str | None
    is_clustered: bool
    fractions: dict[str, float]
    seed: int

    def inputs(self) -> Iterable[str]:
        clusters = [self.paths.clusters(self.dataset)] * self.is_clustered
        return [*self.signatures, *self.counts, *clusters]

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.group_splits(self.dataset)]

    def demand(self, config: Config) -> Demand:
        size = sum(map(size_of, self.inputs()))
        return Demand(10 * size, size)


@dataclass(frozen=True, kw_only=True)
class Extract(ReadFiles, step="extract"):
    wildcards = "{dataset},{source},{number}"
    title = "the records of {dataset} ({source}, part {number})"

    splits: list[str]  # that its records may go to
    staged: list[str]  # the splits whose records wait for the step `leakage`

    def inputs(self) -> Iterable[str]:
        by_group = [self.paths.group_splits(self.dataset)] if self.keys.split.groups else []
        return [*self.signatures, *by_group]

    def writes(self, config: Config) -> Iterator[str]:
        yield self.paths.part(self.dataset, self.source)
        for split in self.splits:
            yield f"{extracted_folder(self.outdir, self.dataset, split, self.staged)}/{{shard}}.h5"


@dataclass(frozen=True)
class ComparedDataset(Typed):
    """What the check for leakage knows of each dataset in a mix."""

    extraction_jobs: dict[str, int]  # by source
    input_bytes: int
    splits: list[str]
    drawn: list[str]
    staged: list[str]


@dataclass(frozen=True, kw_only=True)
class CompareSplits(Job):
    """A job that compares a dataset's held-out splits with the others of its mix."""

    dataset: str
    mix: dict[str, ComparedDataset]  # the dataset, and all that share an output with it

    def inputs(self) -> Iterator[str]:
        for name, dataset in self.mix.items():
            yield from extraction_receipts(self.paths, name, dataset.extraction_jobs)


@dataclass(frozen=True, kw_only=True)
class SearchHomologues(CompareSplits, step="homologues"):
    wildcards = "{dataset}"
    title = "the homologues in train of {dataset}'s held-out proteins"

    identity: float
    coverage: float
    threads: int = at_start(1)

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.homologues(self.dataset)]

    def demand(self, config: Config) -> Demand:
        return _demand_of_mmseqs(UNPACKED * sum(d.input_bytes for d in self.mix.values()))


@dataclass(frozen=True, kw_only=True)
class CheckLeakage(CompareSplits, step="leakage"):
    wildcards = "{dataset}"
    title = "the leakage of {dataset}"

    keys: LeakageKeys
    alphabet: str
    soft_mask: bool
    records_together: int
    are_pairs: bool
    identity: float | None  # at which `homologues` has searched

    def inputs(self) -> Iterator[str]:
        yield from super().inputs()
        yield from [self.paths.homologues(self.dataset)] * bool(self.identity)

    def writes(self, config: Config) -> Iterator[str]:
        yield self.paths.leakage(self.dataset)
        for split in self.mix[self.dataset].staged:
            yield self.paths.record_shard(self.dataset, split)
            yield self.paths.records(self.dataset, split, leakage.DROPPED_LIST)

    def demand(self, config: Config) -> Demand:
        """Estimate for a k-mer index, a hash per held-out record, and a few copies of one shard."""
        compared = self.mix[self.dataset]
        symbols = UNPACKED * sum(d.input_bytes for d in self.mix.values()) * self.records_together
        sampled = leakage.SAMPLED_BASES * len(compared.splits)
        indexed = min(symbols, leakage.MOST_INDEXED if compared.staged else sampled)
        kmers = leakage.BYTES_PER_KMER * indexed * (self.alphabet in leakage.KMER_LENGTHS)
        are_cut = all(config.datasets[name].window for name in self.mix)
        shard = min(symbols, config.shard_size + LONGEST_CHROMOSOME * (not are_cut))
        return Demand(kmers + symbols / 50 + 6 * shard, symbols)


@dataclass(frozen=True, kw_only=True)
class IndexRecords(Job, step="index_records"):
    wildcards = "{dataset},{split}"
    title = "the index of {dataset}'s records ({split})"

    dataset: str
    split: str
    source: str  # the key of `path` that its records come from
    sources: list[str]  # all the dataset's
    keys: DatasetKeys
    # Of its source, and of the others if a name in the config may match there instead.
    extraction_jobs: dict[str, int]
    patterns: list[str]  # the paths and globs of those sources
    several_files: bool
    staged: list[str]

    def inputs(self) -> Iterator[str]:
        yield from extraction_receipts(self.paths, self.dataset, self.extraction_jobs)
        if self.split in self.staged:
            yield self.paths.leakage(self.dataset)
            yield self.paths.receipt(f"leakage/{self.dataset}")

    def writes(self, config: Config) -> Iterator[str]:
        yield self.paths.record_index(self.dataset, self.split)
        if self.keys.on_error == "skip":
            yield self.paths.records(self.dataset, self.split, "skipped.txt")
