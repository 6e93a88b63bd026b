"""The rules' input functions: which files each job waits for."""

from pathlib import Path
from typing import Any

from seqmill import indexes
from seqmill.config import datasets
from seqmill.config.paths import matching_files
from seqmill.files import read_json
from seqmill.registry import EXPORTS, TOKENIZERS, Settings
from seqmill.wiring.layout import Layout

Wildcards = Any


class Inputs:
    def __init__(self, config: Settings, layout: Layout, checkpoints: Any) -> None:
        self._config = config
        self._layout = layout
        self._checkpoints = checkpoints

    def everything(self, wildcards: Wildcards) -> list[str]:
        targets = [self._layout.tokenizer(name) for name in self._config["tokenizers"]]
        for name, output in self._config["outputs"].items():
            targets.append(self._layout.stats(name))
            targets += [
                self._layout.export(name, export, split, EXPORTS[export].suffix)
                for export in output["export"]
                for split in self._splits(output["dataset"])
            ]
        return targets

    def source_files(self, wildcards: Wildcards) -> list[str]:
        patterns = datasets.sources(self._config["datasets"][wildcards.dataset])[wildcards.source]
        # Snakemake would take braces for wildcards. The plan's settings track every file anyway.
        return [file for file in matching_files(patterns) if "{" not in file and "}" not in file]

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
        tokenizer = self._config["tokenizers"][wildcards.tokenizer]
        every_split = TOKENIZERS[tokenizer["type"]].every_split
        return [
            (dataset, split)
            for dataset in tokenizer.get("train_on", [])
            for split in (self._splits(dataset) if every_split else [datasets.TRAIN])
        ]

    def _shards(self, dataset: str, split: str) -> list[str]:
        job = self._checkpoints.index_records.get(dataset=dataset, split=split)
        return [path.stem for path in indexes.shard_paths(Path(job.output[0]))]
