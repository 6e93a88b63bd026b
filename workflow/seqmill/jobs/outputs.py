"""The jobs that make an output's rows, statistics and exports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from seqmill.base.demand import SORTING_BYTES, Demand
from seqmill.base.typed_json import Typed
from seqmill.config.keys.dataset import LabelPlace
from seqmill.config.keys.exports import EXPORTS, PARQUET_LINKS_NOTE, ExportFormat, parquet_links
from seqmill.config.keys.output import OutputKeys, RowKeys
from seqmill.config.model import Config
from seqmill.jobs.job import IndexOf, Job, at_start, shard_names, size_of
from seqmill.labels.matching import LabelKeys
from seqmill.store import indexes
from seqmill.store.row_facts import TrackFacts

PART_OF_A_PASS = "-again"  # ends the name of a shard with some records of another


@dataclass(frozen=True)
class Encoding(Typed):
    """All that decides how a tokenizer's ids for a dataset's records become a token shard."""

    rows: RowKeys
    alphabet: str
    keeps_rare_residues: bool = False
    flank: int = 0
    genome_labels: LabelPlace | None = None
    dataset_in_mix: str | None = None  # the name that rows get, if the output has a list
    stranded_labels: bool = False
    tracks: TrackFacts = field(default_factory=TrackFacts)
    has_pairs: bool = False


@dataclass(frozen=True, kw_only=True)
class SplitOfOutput(Job):
    """A job that needs an output's tokenizer, and the classes that all its splits share."""

    output: str
    split: str
    tokenizer: str
    pack: bool
    label_keys: LabelKeys
    splits_with_cells: dict[str, list[str]]  # those of each dataset that may have label cells

    @property
    def label_indexes(self) -> dict[str, list[Path]]:
        """The record indexes that give label cells their meaning, by dataset."""
        return {
            name: [Path(self.paths.record_index(name, split)) for split in splits]
            for name, splits in self.splits_with_cells.items()
        }

    def inputs(self) -> Iterator[str]:
        yield from self.paths.tokenizer_files(self.tokenizer)[:2]
        yield from (str(index) for listed in self.label_indexes.values() for index in listed)


@dataclass(frozen=True, kw_only=True)
class Encode(SplitOfOutput, step="encode"):
    version = 2
    wildcards = "{output},{split},{prefix}{shard}"
    title = "the rows of {output} ({split}, shard {prefix}{shard})"

    dataset: str
    prefix: str  # as `OutputKeys.shard_prefix` gives it
    shard: str = at_start("{shard}")
    encoding: Encoding

    @property
    def records(self) -> str:
        return self.paths.record_shard(self.dataset, self.split, self.shard)

    @property
    def tokens(self) -> str:
        return self.paths.token_shard(self.output, self.split, self.prefix + self.shard, self.pack)

    def inputs(self) -> Iterator[str]:
        yield from (self.records, *super().inputs())

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.token_shard(self.output, self.split, "{shard}", self.pack)]

    def demand(self, config: Config) -> Demand:
        keys, size = config.tokenizers[self.tokenizer], size_of(self.records)
        # A glycan's features, if it has a token per character.
        by_character = self.encoding.alphabet == "glycan" and keys.alphabets != ("glycan",)
        held = keys.encoding_memory(size) + 30 * size * by_character
        if self.dataset in self.splits_with_cells:
            from seqmill.labels.scheme import label_memory_per_byte  # late, as it brings h5py

            held += size * label_memory_per_byte(config.datasets[self.dataset].label_type)
        return Demand(held, size)

    def modules(self, config: Config) -> Iterable[str]:
        return config.tokenizers[self.tokenizer].modules


@dataclass(frozen=True, kw_only=True)
class IndexTokens(SplitOfOutput, step="index_tokens"):
    wildcards = "{output},{split}"
    title = "the list of {output}'s rows ({split})"

    datasets: list[str]  # that have this split
    prefixes: dict[str, str]  # of their shards. Only a mix has any.
    class_names: dict[str, list[str] | None]  # by dataset
    only_packed: list[str]  # the datasets that ask for labels and are in no unpacked output
    alphabet: str
    track_names: list[str]  # in the order of `targets`
    shares: dict[str, float]  # of a weighted mix's `train`
    encodings: dict[str, Encoding]  # with which it encodes part of a dataset once more
    max_length: int | None
    shuffle_seed: int | None

    def inputs(self) -> Iterator[str]:
        yield from (self.paths.record_index(name, self.split) for name in self.datasets)
        yield from super().inputs()

    def shard_inputs(self, index_of: IndexOf) -> Iterator[str]:
        for name in self.datasets:
            yield from self.shards_of(name, index_of(name, self.split))

    def shards_of(self, dataset: str, record_index: indexes.Index) -> list[str]:
        """Give the token shards that `encode` makes of one of the datasets."""
        names = (self.prefixes[dataset] + shard for shard in shard_names(record_index))
        return [self.paths.token_shard(self.output, self.split, name, self.pack) for name in names]

    def writes(self, config: Config) -> Iterable[str]:
        index = Path(self.paths.token_index(self.output, self.split))
        files = (index.name, indexes.OUTDATED, *["packed-{part}.h5"] * self.pack)
        parts = [self.paths.token_shard(self.output, self.split, "{shard}", self.pack)]
        return [*(str(index.with_name(file)) for file in files), *parts * bool(self.shares)]

    def demand(self, config: Config) -> Demand:
        def index_of(dataset: str, split: str) -> indexes.Index:
            return indexes.read_index(Path(self.paths.record_index(dataset, split)))

        sizes = [size_of(shard) for shard in self.shard_inputs(index_of) if Path(shard).exists()]
        held = SORTING_BYTES + 4 * max(sizes, default=0) + 40 * (self.max_length or 0)
        return Demand(held + 40 * config.shard_size * bool(self.shares), sum(sizes))


@dataclass(frozen=True, kw_only=True)
class Stats(Job, step="stats"):
    wildcards = "{output}"
    title = "the statistics of {output}"

    output: str
    keys: OutputKeys
    splits: list[str]
    measured: list[str]  # the datasets with figures on leakage
    label_keys: LabelKeys
    overflow_stated: bool  # which it must be before a labelled record is cut into several rows

    def inputs(self) -> Iterator[str]:
        yield from map(self.paths.leakage, self.measured)
        yield from self.paths.tokenizer_files(self.keys.tokenizer)
        for split in self.splits:
            yield self.paths.token_index(self.output, split)
            yield self.paths.receipt(f"index_tokens/{self.output},{split}")

    def writes(self, config: Config) -> Iterable[str]:
        return [self.paths.stats(self.output), *self.paths.output_tokenizer_files(self.output)]


@dataclass(frozen=True, kw_only=True)
class Export(Job, step="export"):
    wildcards = "{output},{export},{split},{suffix}"
    title = "the {export} export of {output} ({split})"

    output: str
    export: str
    split: str
    suffix: str = at_start("{suffix}")
    keys: OutputKeys
    extra_files: list[str]  # those of `ExportFormat.extra_files` that this split makes

    @property
    def format(self) -> ExportFormat:
        return EXPORTS[self.export]

    @property
    def index(self) -> Path:
        """The index of the token shards to export."""
        return Path(self.paths.token_index(self.output, self.split))

    @property
    def path(self) -> Path:
        """The file to write."""
        return Path(self.paths.export(self.output, self.export, self.split, self.suffix))

    def inputs(self) -> Iterator[str]:
        yield self.paths.token_index(self.output, self.split)
        yield self.paths.receipt(f"index_tokens/{self.output},{self.split}")
        yield self.paths.tokenizer(self.keys.tokenizer)

    def writes(self, config: Config) -> Iterable[str]:
        names = [*(self.split + suffix for suffix in self.format.suffixes), *self.extra_files]
        return (str(self.path.with_name(name)) for name in names)

    def demand(self, config: Config) -> Demand:
        shards = indexes.read_index(self.index)["shards"]
        sizes = [size_of(self.index.with_name(shard["file"])) for shard in shards]
        return self.format.demand(sizes, max((shard["longest_row"] for shard in shards), default=0))

    def modules(self, config: Config) -> Iterable[str]:
        return [self.format.module]


@dataclass(frozen=True, kw_only=True)
class DatasetCard(Job, step="dataset_card"):
    wildcards = "{output}"
    title = "the dataset card of {output}"

    output: str
    splits: list[str]

    def parquet_file(self, split: str) -> str:
        return self.paths.export(self.output, "parquet", split, EXPORTS["parquet"].suffix)

    def parquet_receipt(self, split: str) -> str:
        return self.paths.receipt(
            f"export/{self.output},parquet,{split},{EXPORTS['parquet'].suffix}"
        )

    def inputs(self) -> Iterable[str]:
        return [*map(self.parquet_file, self.splits), *map(self.parquet_receipt, self.splits)]

    def writes(self, config: Config) -> Iterable[str]:
        card, links = Path(self.paths.dataset_card(self.output)), parquet_links(self.splits)
        files = (card.name, *links.values(), *[PARQUET_LINKS_NOTE] * bool(links))
        return (str(card.parent / file) for file in files)
