"""The formats that `export` takes: their files, what they cannot hold, and their memory."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar

from seqmill.base.demand import SORTING_BYTES, Demand
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.section import LETTERED
from seqmill.config.keys.split import TRAIN
from seqmill.config.keys.tokenizers import TokenizerKeys

if TYPE_CHECKING:
    from seqmill.config.keys.output import OutputKeys

EXPORTS: dict[str, "ExportFormat"] = {}

LONGEST_PARQUET_ROW = 10_000_000  # tokens
PARQUET_LINKS, PARQUET_LINKS_NOTE = "data", "data/README.txt"  # in the export's folder
NANOGPT_VAL, NANOGPT_META = "val.bin", "meta.pkl"
_VALIDATION_NAMES = ("val", "validation", "valid", "dev", "eval")
_TEST_NAME = re.compile("(?<![a-z])test", re.IGNORECASE)


class ExportFormat:
    """A value of `export`. Each format subclasses it, and overrides what differs."""

    module: ClassVar[str]  # which is an `exports.interface.Exporter`
    suffix: ClassVar[str]  # follows the split's name
    labelled_suffix: ClassVar[str | None] = None  # in place of that, if records have a label each
    companion_suffix: ClassVar[str | None] = None  # of a second file for each split
    environment: ClassVar[str] = "tables"  # in `envs/`
    memory_per_token: ClassVar[int] = 0  # of the longest row, if it builds rows whole

    def __init_subclass__(cls, name: str) -> None:
        EXPORTS[name] = cls()

    def refusal(
        self, output: "OutputKeys", dataset: DatasetKeys, tokenizer: TokenizerKeys
    ) -> str | None:
        """Give the reason why the format cannot hold this output's rows, if there is one."""
        return None

    def demand(self, shard_sizes: list[int], longest_row: int) -> Demand:
        """Estimate what it takes to export token shards of these sizes, in bytes."""
        held = SORTING_BYTES + 6 * max(shard_sizes, default=0) + self.memory_per_token * longest_row
        return Demand(held, 5 * sum(shard_sizes))

    def extra_files(self, splits: Collection[str]) -> dict[str, str]:
        """Give the files that no split names, each with the split that it is made from."""
        return {}

    @property
    def suffixes(self) -> list[str]:
        return list(filter(None, (self.suffix, self.labelled_suffix, self.companion_suffix)))


class Conll(ExportFormat, name="conll"):
    module = "seqmill.exports.conll"
    suffix = ".txt"
    environment = "tokenize"

    def refusal(
        self, output: "OutputKeys", dataset: DatasetKeys, tokenizer: TokenizerKeys
    ) -> str | None:
        if not dataset.has_base_labels:
            return (
                "needs a label for each base, which a genome's `labels`, HDF5 chunks (X0, Y0, ...) "
                "and `label_type: per_letter` give."
            )
        if isinstance(dataset, FastaKeys) and dataset.labels and dataset.labels.multi:
            return "takes one class per token. Use the `parquet` export."
        if dataset.alphabet == "text" and tokenizer.type in ("char", "word_bpe"):
            return f"puts a space after each token, and those of {tokenizer.type} hold spaces."
        return None


class Dnabert(ExportFormat, name="dnabert"):
    module = "seqmill.exports.dnabert"
    suffix = ".txt"
    labelled_suffix = ".tsv"
    environment = "tokenize"
    memory_per_token = 20

    def refusal(
        self, output: "OutputKeys", dataset: DatasetKeys, tokenizer: TokenizerKeys
    ) -> str | None:
        if dataset.alphabet not in LETTERED:
            return "is for DNA and protein, whose tokens a space can separate."
        if dataset.label_type == "multi" or dataset.genome_labels == "record":
            return "takes one label per record. Use the `parquet` export."
        return None


class Parquet(ExportFormat, name="parquet"):
    module = "seqmill.exports.parquet"
    suffix = "-00000.parquet"
    memory_per_token = 400

    def demand(self, shard_sizes: list[int], longest_row: int) -> Demand:
        return super().demand(shard_sizes, min(longest_row, LONGEST_PARQUET_ROW))


class Nanogpt(ExportFormat, name="nanogpt"):
    module = "seqmill.exports.nanogpt"
    environment = "tokenize"
    suffix = ".bin"
    companion_suffix = ".json"

    def extra_files(self, splits: Collection[str]) -> dict[str, str]:
        """Give `meta.pkl` and, if a split can serve as it, `val.bin`.

        A test split cannot, since nanoGPT chooses its checkpoint by that file.
        """
        held_out = sorted(set(splits) - {TRAIN})
        named = [split for name in _VALIDATION_NAMES for split in held_out if split.lower() == name]
        able = named + [split for split in held_out if not _TEST_NAME.search(split)]
        return {NANOGPT_META: TRAIN} | ({NANOGPT_VAL: able[0]} if able else {})


class Megatron(ExportFormat, name="megatron"):
    module = "seqmill.exports.megatron"
    environment = "tokenize"
    suffix = ".bin"
    companion_suffix = ".idx"


class GlycanPickle(ExportFormat, name="pickle"):
    module = "seqmill.exports.pickled"
    suffix = ".pkl"

    def refusal(
        self, output: "OutputKeys", dataset: DatasetKeys, tokenizer: TokenizerKeys
    ) -> str | None:
        if dataset.alphabet != "glycan":
            return "is for glycans."
        if output.overflow == "window" and output.max_length:
            return "has one row under each key, so it needs `overflow: truncate`."
        return None

    def demand(self, shard_sizes: list[int], longest_row: int) -> Demand:
        # It is held whole, with a matrix for each glycan.
        return Demand(25 * sum(shard_sizes), 10 * sum(shard_sizes))


def parquet_name(split: str) -> str:
    """Give a split's name in Hugging Face `datasets`, which cannot hold some of seqmill's.

    It takes no `-`, `+` or `..`, and keeps `all` for itself: `test-hard` becomes `test_hard`, and
    `all` becomes `all_`.
    """
    return f"{split}_" if split.lower() == "all" else re.sub(r"[-+]|\.(?=\.)", "_", split)


def parquet_links(splits: Collection[str]) -> dict[str, str]:
    """Return a link's path for each split's Parquet file, if `datasets` would misname a split.

    `load_dataset("parquet", data_dir=...)` reads no dataset card, and takes splits' names as they
    are only from paths of this form. The suffix keeps a search for `*.parquet` from finding them.
    """
    if set(splits) <= {TRAIN, "validation", "test"}:
        return {}
    return {s: f"{PARQUET_LINKS}/{parquet_name(s)}-00000-of-00001.link" for s in splits}
