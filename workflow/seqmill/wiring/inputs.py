"""The rules' input functions: which files each job waits for."""

from itertools import product, starmap
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from seqmill.base.files import read_json
from seqmill.config import datasets
from seqmill.config.input_files import matching_files
from seqmill.config.registry import EXPORTS, TOKENIZERS, Settings
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths, snakemake_can_spell

Wildcards = Any


class Inputs:
    def __init__(self, config: Settings, layout: ResultPaths, checkpoints: Any) -> None:
        self._config = config
        self._layout = layout
        self._checkpoints = checkpoints

    def described(self, wildcards: Wildcards) -> list[str]:
        """Every tokenizer, and every output's statistics."""
        files = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")
        tokenizers = starmap(self._layout.tokenizer, product(self._config["tokenizers"], files))
        return [*tokenizers, *map(self._layout.stats, self._config["outputs"])]

    def shards(self, wildcards: Wildcards) -> list[str]:
        """What those were made from. As targets, they are made again if a failed job took one."""
        files = []
        for dataset, split in datasets.extracted(self._config):
            files.append(self._layout.record_index(dataset, split))
            files += self.receipts(SimpleNamespace(dataset=dataset, split=split))
        for name, output in self._config["outputs"].items():
            for split in self._splits(output["dataset"]):
                files.append(self._layout.token_index(name, split))
                files += self.token_shards(SimpleNamespace(name=name, split=split))
        return files

    def exports(self, wildcards: Wildcards) -> list[str]:
        return self._exports(named_by_data=False)

    def data_named_exports(self, wildcards: Wildcards) -> list[str]:
        """Apart from the others, since they are known only once the records are."""
        return self._exports(named_by_data=True)

    def export_suffix(self, name: str, export: str) -> str:
        entry, dataset = EXPORTS[export], self._config["outputs"][name]["dataset"]
        if entry.labelled_suffix and self._has_record_labels(dataset):
            return entry.labelled_suffix
        return entry.suffix

    def _exports(self, named_by_data: bool) -> list[str]:
        return [
            self._layout.export(name, export, split, self.export_suffix(name, export))
            for name, output in self._config["outputs"].items()
            for export in output["export"]
            if bool(EXPORTS[export].labelled_suffix) == named_by_data
            for split in self._splits(output["dataset"])
        ]

    def _has_record_labels(self, name: str) -> bool:
        if self._config["datasets"][name]["format"] != "table":
            return bool(self._config["datasets"][name].get("y"))
        listings = [indexes.read_index(self._index(name, split)) for split in self._splits(name)]
        return any(listing["facts"] for listing in listings)

    def source_files(self, wildcards: Wildcards) -> list[str]:
        patterns = datasets.sources(self._config["datasets"][wildcards.dataset])[wildcards.source]
        # The plan's settings track the others too.
        return list(filter(snakemake_can_spell, matching_files(patterns)))

    def plans(self, wildcards: Wildcards) -> list[str]:
        return [self._layout.plan(wildcards.dataset, s) for s in self._sources_to_index(wildcards)]

    def receipts(self, wildcards: Wildcards) -> list[str]:
        receipts = []
        for source in self._sources_to_index(wildcards):
            job = self._checkpoints.plan.get(dataset=wildcards.dataset, source=source)
            parts = read_json(Path(job.output[0]))["parts"]
            receipts += [self._layout.receipt(wildcards.dataset, source, part) for part in parts]
        return receipts

    def training_indexes(self, wildcards: Wildcards) -> list[str]:
        return [self._layout.record_index(*split) for split in self._learned_from(wildcards)]

    def training_shards(self, wildcards: Wildcards) -> list[str]:
        """Of records or of word counts, as the type learns."""
        type_name = self._config["tokenizers"][wildcards.tokenizer]["type"]
        return [
            self._layout.words(type_name, dataset, split, shard)
            if TOKENIZERS[type_name].counts_words
            else self._layout.record_shard(dataset, split, shard)
            for dataset, split in self._learned_from(wildcards)
            for shard in self._shards(dataset, split)
        ]

    def download(self, wildcards: Wildcards) -> list[str]:
        from_hub = self._config["tokenizers"][wildcards.tokenizer].get("model")
        return [self._layout.download(wildcards.tokenizer)] if from_hub else []

    def label_indexes(self, wildcards: Wildcards) -> list[str]:
        """A table's labels get their values from all its splits."""
        name = self._output(wildcards)["dataset"]
        if self._config["datasets"][name].get("label_column", "") == "":
            return []
        return [self._layout.record_index(name, split) for split in self._splits(name)]

    def record_shard(self, wildcards: Wildcards) -> str:
        dataset = self._output(wildcards)["dataset"]
        return self._layout.record_shard(dataset, wildcards.split, wildcards.shard)

    def record_index(self, wildcards: Wildcards) -> str:
        return self._layout.record_index(self._output(wildcards)["dataset"], wildcards.split)

    def tokenizer(self, wildcards: Wildcards) -> str:
        return self._layout.tokenizer(self._output(wildcards)["tokenizer"])

    def token_shards(self, wildcards: Wildcards) -> list[str]:
        shards = self._shards(self._output(wildcards)["dataset"], wildcards.split)
        return [self._layout.token_shard(wildcards.name, wildcards.split, s) for s in shards]

    def token_indexes(self, wildcards: Wildcards) -> list[str]:
        splits = self._splits(self._output(wildcards)["dataset"])
        return [self._layout.token_index(wildcards.name, split) for split in splits]

    def _output(self, wildcards: Wildcards) -> Settings:
        output: Settings = self._config["outputs"][wildcards.name]
        return output

    def _splits(self, dataset: str) -> dict[str, str]:
        return datasets.splits(self._config["datasets"][dataset])

    def _sources_to_index(self, wildcards: Wildcards) -> list[str]:
        return datasets.checked_together(
            self._config["datasets"][wildcards.dataset], wildcards.split
        )

    def _learned_from(self, wildcards: Wildcards) -> list[tuple[str, str]]:
        return datasets.learned_from(self._config, self._config["tokenizers"][wildcards.tokenizer])

    def _shards(self, dataset: str, split: str) -> list[str]:
        return [path.stem for path in indexes.shard_paths(self._index(dataset, split))]

    def _index(self, dataset: str, split: str) -> Path:
        """Until it is made, this has Snakemake ask again."""
        job = self._checkpoints.index_records.get(dataset=dataset, split=split)
        if not Path(job.output[0]).exists():
            # Snakemake counts a checkpoint as finished before it has seen the jobs behind it,
            # and does not take that back when one of them, say a forced one, has it run again.
            from snakemake.exceptions import IncompleteCheckpointException
            from snakemake.io import checkpoint_target

            raise IncompleteCheckpointException(job.rule, checkpoint_target(job.output[0]))
        return Path(job.output[0])
