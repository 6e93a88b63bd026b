"""The rules' input functions: which files each job waits for."""

import sys
from collections.abc import Callable
from functools import wraps
from itertools import product, starmap
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from seqmill.base.errors import SeqmillError, describe_os_error
from seqmill.config import datasets
from seqmill.config.outputs import shard_prefix, splits_of
from seqmill.config.registry import EXPORTS, TOKENIZERS, Settings, counting
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths
from seqmill.wiring import console
from seqmill.wiring.job_settings import SettingsByJob, entry_name
from seqmill.wiring.odd_paths import snakemake_can_spell

Wildcards = Any
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def stops_on_error(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a function print a user's error and exit, since Snakemake would add a traceback."""

    @wraps(function)
    def stopping(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except SeqmillError as error:
            console.say(f"Error: {error}")
        except PermissionError as error:
            console.say(f"Error: {describe_os_error(error)}")
        sys.exit(1)

    return stopping


read_index = stops_on_error(indexes.read_index)


class Inputs:
    def __init__(
        self, config: Settings, table: SettingsByJob, paths: ResultPaths, checkpoints: Any
    ) -> None:
        self._config = config
        self._table = table
        self._paths = paths
        self._checkpoints = checkpoints

    def tokenizers(self, wildcards: Wildcards) -> list[str]:
        files = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")
        return list(starmap(self._paths.tokenizer, product(self._config["tokenizers"], files)))

    def statistics(self, wildcards: Wildcards) -> list[str]:
        return list(map(self._paths.stats, self._config["outputs"]))

    def result_receipts(self, wildcards: Wildcards) -> list[str]:
        """Give the receipts that are rewritten whenever a tokenizer or an output's rows change."""
        trained = (self._paths.receipt("train", tokenizer=t) for t in self._config["tokenizers"])
        return [*trained, *(self._paths.receipt("stats", name=o) for o in self._config["outputs"])]

    def all_record_indexes(self, wildcards: Wildcards) -> list[str]:
        return list(starmap(self._paths.record_index, datasets.extracted(self._config)))

    def exports(self, wildcards: Wildcards) -> list[str]:
        outputs = self._config["outputs"].items()
        cards = (self._paths.dataset_card(n) for n, o in outputs if "parquet" in o["export"])
        return [*self._exports(named_by_data=False), *cards]

    def parquet_files(self, wildcards: Wildcards) -> list[str]:
        return [self._paths.export(**job) for job in self._parquet_jobs(wildcards)]

    def parquet_receipts(self, wildcards: Wildcards) -> list[str]:
        return [self._paths.receipt("export", **job) for job in self._parquet_jobs(wildcards)]

    def exports_named_by_labels(self, wildcards: Wildcards) -> list[str]:
        """Give the exports whose suffix depends on whether the records turn out to have labels."""
        return self._exports(named_by_data=True)

    def files_read_by(self, step: str) -> Callable[[Wildcards], list[str]]:
        """Give the input function for the user's files that a step reads."""

        def files(wildcards: Wildcards) -> list[str]:
            every = self._table[entry_name(step, wildcards)]["inputs"]
            return list(filter(snakemake_can_spell, every))  # the job's settings track the others

        return files

    def group_counts(self, wildcards: Wildcards) -> list[str]:
        jobs = self._table[entry_name("assign_groups", wildcards)]["jobs"]
        return [self._paths.group_counts(wildcards.dataset, str(job)) for job in range(jobs)]

    def group_splits(self, wildcards: Wildcards) -> list[str]:
        has_groups = entry_name("assign_groups", wildcards) in self._table
        return [self._paths.group_splits(wildcards.dataset)] * has_groups

    def extractions(self, wildcards: Wildcards) -> list[str]:
        """Give the receipts of the extraction jobs that a split's index builds on."""
        settings = self._table[entry_name("index_records", wildcards)]
        return self._extraction_receipts(wildcards.dataset, settings["extraction_jobs"])

    def compared_extractions(self, wildcards: Wildcards) -> list[str]:
        """Give the extraction receipts of a dataset and of those that share an output with it."""
        mix = self._table[entry_name("leakage", wildcards)]["datasets"]
        return [
            receipt
            for name, dataset in mix.items()
            for receipt in self._extraction_receipts(name, dataset["extraction_jobs"])
        ]

    def dropped_leaks(self, wildcards: Wildcards) -> list[str]:
        name = wildcards.dataset
        if wildcards.split not in datasets.staged_splits(self._config["datasets"][name]):
            return []
        return [self._paths.leakage(name), self._paths.receipt("leakage", dataset=name)]

    def leakage(self, wildcards: Wildcards) -> list[str]:
        measured = self._table[entry_name("stats", wildcards)]["measured"]
        return list(map(self._paths.leakage, measured))

    def training_indexes(self, wildcards: Wildcards) -> list[str]:
        return list(starmap(self._paths.record_index, self._training_splits(wildcards)))

    def training_shards(self, wildcards: Wildcards) -> list[str]:
        """Give the shards of records or of word counts, whichever the type learns from."""
        tokenizer = self._config["tokenizers"][wildcards.tokenizer]
        return [
            self._paths.words(counting(tokenizer)[0], dataset, split, shard)
            if TOKENIZERS[tokenizer["type"]].counts_words
            else self._paths.record_shard(dataset, split, shard)
            for dataset, split in self._training_splits(wildcards)
            for shard in self._shards(dataset, split)
        ]

    def download(self, wildcards: Wildcards) -> list[str]:
        from_hub = self._config["tokenizers"][wildcards.tokenizer].get("model")
        return [self._paths.receipt("fetch", tokenizer=wildcards.tokenizer)] if from_hub else []

    def label_indexes(self, wildcards: Wildcards) -> list[str]:
        """Give the record indexes of all splits with label cells, which share their classes."""
        return [
            self._paths.record_index(name, split)
            for name in datasets.of_output(self._output(wildcards))
            if datasets.label_column(self._config["datasets"][name])
            for split in self._splits(name)
        ]

    def record_shard(self, wildcards: Wildcards) -> str:
        *place, part, number = wildcards.shard.split("-")  # see `outputs.shard_prefix`
        dataset = datasets.of_output(self._output(wildcards))[int(place[0]) if place else 0]
        return self._paths.record_shard(dataset, wildcards.split, f"{part}-{number}")

    def record_indexes(self, wildcards: Wildcards) -> list[str]:
        names = self._output_splits(wildcards)[wildcards.split]
        return [self._paths.record_index(name, wildcards.split) for name in names]

    def tokenizer(self, wildcards: Wildcards) -> str:
        return self._paths.tokenizer(self._config["outputs"][wildcards.name]["tokenizer"])

    def tokenizer_config(self, wildcards: Wildcards) -> str:
        return self.tokenizer(wildcards).removesuffix(".json") + "_config.json"

    def token_shards(self, wildcards: Wildcards) -> list[str]:
        name, split, output = wildcards.name, wildcards.split, self._output(wildcards)
        return [
            self._paths.token_shard(
                name, split, shard_prefix(output, dataset) + shard, output["pack"]
            )
            for dataset in self._output_splits(wildcards)[split]
            for shard in self._shards(dataset, split)
        ]

    def token_indexes(self, wildcards: Wildcards) -> list[str]:
        splits = self._output_splits(wildcards)
        return [self._paths.token_index(wildcards.name, split) for split in splits]

    def token_index_receipts(self, wildcards: Wildcards) -> list[str]:
        splits = self._output_splits(wildcards)
        return [self._paths.receipt("index_tokens", name=wildcards.name, split=s) for s in splits]

    def _extraction_receipts(self, dataset: str, jobs: dict[str, int]) -> list[str]:
        return [
            self._paths.receipt("extract", dataset=dataset, source=source, job=str(job))
            for source, count in jobs.items()
            for job in range(count)
        ]

    def _exports(self, named_by_data: bool) -> list[str]:
        return [
            self._paths.export(name, export, split, self._suffix(output, export))
            for name, output in self._config["outputs"].items()
            for export in output["export"]
            if bool(EXPORTS[export].labelled_suffix) == named_by_data
            for split in splits_of(self._config, output)
        ]

    def _parquet_jobs(self, wildcards: Wildcards) -> list[dict[str, str]]:
        job = {"name": wildcards.name, "export": "parquet", "suffix": EXPORTS["parquet"].suffix}
        return [job | {"split": split} for split in self._output_splits(wildcards)]

    def _suffix(self, output: Settings, export: str) -> str:
        entry, names = EXPORTS[export], datasets.of_output(output)
        if (
            entry.labelled_suffix
            and not output["pack"]
            and any(map(self._has_record_labels, names))
        ):
            return entry.labelled_suffix
        return entry.suffix

    def _has_record_labels(self, name: str) -> bool:
        dataset = self._config["datasets"][name]
        if not datasets.label_column(dataset):
            return bool(dataset.get("y"))
        # Imported late, as it brings NumPy.
        from seqmill.data.labels.facts import has_record_labels

        return any(has_record_labels(self._index(name, s)["facts"]) for s in self._splits(name))

    def _output(self, wildcards: Wildcards) -> Settings:
        output: Settings = self._config["outputs"][wildcards.name]
        return output

    def _output_splits(self, wildcards: Wildcards) -> dict[str, list[str]]:
        return splits_of(self._config, self._output(wildcards))

    def _splits(self, dataset: str) -> dict[str, str]:
        return datasets.splits(self._config["datasets"][dataset])

    def _training_splits(self, wildcards: Wildcards) -> list[tuple[str, str]]:
        return datasets.training_splits(
            self._config, self._config["tokenizers"][wildcards.tokenizer]
        )

    def _shards(self, dataset: str, split: str) -> list[str]:
        return [Path(shard["file"]).stem for shard in self._index(dataset, split)["shards"]]

    def _index(self, dataset: str, split: str) -> indexes.Index:
        """Read a split's index. If its checkpoint has not run yet, Snakemake asks again later."""
        job = self._checkpoints.index_records.get(dataset=dataset, split=split)
        return read_index(Path(job.output[0]))
