"""The workflow's steps, called in order in this process, with the settings that the rules give.

Benchmarks use it to time steps apart from start-up, and tests to skip Snakemake's seconds.
"""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from seqmill.base.files import read_json
from seqmill.config import datasets
from seqmill.config.load import load_config
from seqmill.config.registry import TOKENIZERS
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths
from seqmill.wiring.inputs import Inputs
from seqmill.wiring.settings import JobSettings


class InProcess:
    def __init__(self, config: Mapping[str, Any], threads: int = 1, mem_mb: int = 10**6) -> None:
        self.config = load_config(config)
        self.paths = ResultPaths(self.config["outdir"])
        self._threads = threads
        self._mem_mb = mem_mb
        self._settings = JobSettings(self.config, self.paths)
        self._inputs = Inputs(self.config, self.paths, SimpleNamespace(index_records=self))

    def everything(self) -> Path:
        for dataset in self.config["datasets"]:
            self.extract(dataset)
        for tokenizer in self.config["tokenizers"]:
            self.train(tokenizer)
        for output in self.config["outputs"]:
            self.encode(output)
            self.export(output)
        return Path(self.config["outdir"])

    def extract(self, dataset: str) -> None:
        entry = self.config["datasets"][dataset]
        for source in datasets.sources(entry):
            job = SimpleNamespace(dataset=dataset, source=source)
            plan = Path(self.paths.plan(dataset, source))
            self._run("plan", job, plan=plan)
            for part in read_json(plan)["parts"]:
                receipt = Path(self.paths.receipt(dataset, source, part))
                self._run("extract", job, task=plan.with_name(f"{part}.json"), receipt=receipt)
        for split in datasets.splits(entry):
            job = SimpleNamespace(dataset=dataset, split=split)
            plans = [Path(plan) for plan in self._inputs.plans(job)]
            index = Path(self.paths.record_index(dataset, split))
            self._run("index_records", job, plans=plans, index=index)

    def train(self, tokenizer: str) -> None:
        """With the counting of words, where the type has that."""
        job = SimpleNamespace(
            tokenizer=tokenizer, type=self.config["tokenizers"][tokenizer]["type"]
        )
        for source in self._inputs.download(job):
            self._run("fetch", job, source=Path(source))
        records = [Path(index) for index in self._inputs.training_indexes(job)]
        for index in records if TOKENIZERS[job.type].counts_words else []:
            for shard in indexes.shard_paths(index):
                dataset, split = index.parts[-3:-1]
                words = Path(self.paths.words(job.type, dataset, split, shard.stem))
                self._run("count", job, records=shard, words=words)
        self._run(
            "train",
            job,
            records=records,
            tokenizer=Path(self.paths.tokenizer(tokenizer)),
            threads=self._threads,
            mem_mb=self._mem_mb,
        )

    def encode(self, name: str) -> None:
        """To token shards, with their index and statistics."""
        job = SimpleNamespace(name=name)
        tokenizer = Path(self._inputs.tokenizer(job))
        labels = [Path(index) for index in self._inputs.label_indexes(job)]
        for job.split in self._splits(name):
            records = Path(self._inputs.record_index(job))
            for source in indexes.shard_paths(records):
                shard = Path(self.paths.token_shard(name, job.split, source.stem))
                self._run(
                    "encode", job, records=source, labels=labels, tokenizer=tokenizer, shard=shard
                )
            index = Path(self.paths.token_index(name, job.split))
            self._run(
                "index_tokens",
                job,
                records=records,
                labels=labels,
                tokenizer=tokenizer,
                index=index,
            )
        splits = [Path(index) for index in self._inputs.token_indexes(job)]
        stats = Path(self.paths.stats(name))
        self._run("stats", job, splits=splits, stats=stats)

    def export(self, name: str) -> None:
        for export in self.config["outputs"][name]["export"]:
            suffix = self._inputs.export_suffix(name, export)
            for split in self._splits(name):
                self._run(
                    "export",
                    SimpleNamespace(name=name, export=export),
                    index=Path(self.paths.token_index(name, split)),
                    export=Path(self.paths.export(name, export, split, suffix)),
                )

    def report(self) -> Path:
        page = Path(self.paths.report())
        self._run("report", SimpleNamespace(), report=page, plots=Path(self.paths.plots()))
        return page

    def get(self, dataset: str, split: str) -> SimpleNamespace:
        """Stands in for the checkpoint `index_records`, which has always run by then."""
        return SimpleNamespace(output=[self.paths.record_index(dataset, split)])

    def _splits(self, output: str) -> list[str]:
        dataset = self.config["outputs"][output]["dataset"]
        return list(datasets.splits(self.config["datasets"][dataset]))

    def _run(self, step: str, wildcards: SimpleNamespace, **files: Any) -> None:
        settings = json.loads(getattr(self._settings, step)(wildcards))
        import_module(f"seqmill.steps.{step}").run(settings, **files)
