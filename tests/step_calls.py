"""Calling the steps as functions, on one dataset `d`, one tokenizer `t` and one output `o`.

There may be `others`, further datasets by name.

What runs when, and with which files, is the rules' business and is tested through Snakemake.
"""

import json
from pathlib import Path

from seqmill.config import datasets
from seqmill.config.load import load_config
from seqmill.config.outputs import shard_prefix
from seqmill.config.registry import EXPORTS, counting
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths
from seqmill.steps.job import run_job
from seqmill.wiring.job_settings import JobSettings, as_text


class Steps:
    def __init__(self, folder, dataset, tokenizer=None, output=None, others=None, **top):
        every = {"d": dataset, **(others or {})}
        config = {"outdir": str(folder / "results"), "datasets": every, **top}
        if tokenizer:
            config["tokenizers"] = {"t": tokenizer}
            config["outputs"] = {"o": {"dataset": "d", "tokenizer": "t", **(output or {})}}
        self.config = load_config(config)
        self.results = Path(self.config["outdir"])
        self.paths = ResultPaths(self.config["outdir"])
        self.table = JobSettings(self.config, self.paths).table
        self.indexes = {
            name: {s: Path(self.paths.record_index(name, s)) for s in datasets.splits(own)}
            for name, own in self.config["datasets"].items()
        }
        self.records = self.indexes["d"]
        splits = dict.fromkeys(split for own in self.indexes.values() for split in own)
        self.tokens = {s: self.results / f"outputs/o/shards/{s}/index.json" for s in splits}
        self.tokenizer = self.results / "tokenizers/t/tokenizer.json"

    def call(self, entry, **files):
        step, _, name = entry.partition(",")
        receipt = self.results / "receipts" / step / f"{name}.json"
        run_job(json.loads(as_text(self.table[entry])), receipt, **files)

    def extract(self):
        for name in (name for name in self.indexes if f"assign_groups,{name}" in self.table):
            jobs = range(self.table[f"assign_groups,{name}"]["jobs"])
            counts = [Path(self.paths.group_counts(name, str(job))) for job in jobs]
            for job in jobs:
                self.call(f"count_groups,{name},{job}", counts=counts[job])
            splits = Path(self.paths.group_splits(name))
            self.call(f"assign_groups,{name}", counts=counts, splits=splits)
        for entry in self.table:
            if entry.startswith("extract,"):
                self.call(entry)
        for name, own in self.indexes.items():
            if f"leakage,{name}" in self.table:
                self.call(f"leakage,{name}", figures=Path(self.paths.leakage(name)))
            for split, index in own.items():
                self.call(f"index_records,{name},{split}", index=index)

    def train(self, mem_mb=10**6):
        tokenizer = self.config["tokenizers"]["t"]
        if "fetch,t" in self.table:
            self.call("fetch,t")
        records = [self.indexes[d][s] for d, s in datasets.training_splits(self.config, tokenizer)]
        if (entry := f"count,{(way := counting(tokenizer)[0])}") in self.table:
            for shard in (shard for index in records for shard in indexes.shard_paths(index)):
                words = self.results.joinpath("words", way, *shard.parts[-3:])
                self.call(entry, records=shard, words=words)
        self.call("train,t", records=records, tokenizer=self.tokenizer, threads=1, mem_mb=mem_mb)

    def encode(self):
        output = self.config["outputs"]["o"]
        names = datasets.of_output(output)
        with_cells = (n for n in names if datasets.label_column(self.config["datasets"][n]))
        labels = [index for name in with_cells for index in self.indexes[name].values()]
        shared = {"labels": labels, "tokenizer": self.tokenizer}
        for split, index in self.tokens.items():
            sources = {n: self.indexes[n][split] for n in names if split in self.indexes[n]}
            for name, source in sources.items():
                for records in indexes.shard_paths(source):
                    stem = shard_prefix(output, name) + records.stem
                    shard = Path(self.paths.token_shard("o", split, stem, output["pack"]))
                    self.call("encode,o", records=records, shard=shard, **shared)
            self.call("index_tokens,o", records=[*sources.values()], index=index, **shared)
        stats = self.results / "outputs/o/stats.json"
        self.call("stats,o", splits=list(self.tokens.values()), stats=stats)

    def export(self, name, suffix=None):
        receipts = []
        for split, index in self.tokens.items():
            path = self.results / "outputs/o" / name / (split + (suffix or EXPORTS[name].suffix))
            self.call(f"export,o,{name}", index=index, export=path)
            receipt = self.results / f"receipts/export/o,{name}.json"
            receipts.append(receipt.replace(receipt.with_stem(f"o,{name},{split}")))
        if name == "parquet":
            self.call("dataset_card,o", exported=receipts, card=Path(self.paths.dataset_card("o")))


def run_steps(folder, dataset, tokenizer=None, output=None, suffix=None, **top):
    """Gives the outdir. `suffix` is for an export whose file is named by the data."""
    steps = Steps(folder, dataset, tokenizer, output, **top)
    steps.extract()
    if tokenizer:
        steps.train()
        steps.encode()
        for name in steps.config["outputs"]["o"]["export"]:
            steps.export(name, suffix if EXPORTS[name].labelled_suffix else None)
    return steps.results
