"""Calling the steps as functions, on one dataset `d`, one tokenizer `t` and one output `o`.

There may be `others`, further datasets by name.

What runs when is the rules' business and is tested through Snakemake.
"""

from pathlib import Path

from seqmill.config.load import load_config
from seqmill.jobs.job import shard_names
from seqmill.jobs.outputs import DatasetCard, Export
from seqmill.jobs.plan import Plan
from seqmill.runner.job import run_job
from seqmill.store import indexes

EXTRACTING = (
    "count_groups",
    "cluster",
    "assign_groups",
    "extract",
    "leakage",
    "homologues",
    "index_records",
)


class Steps:
    def __init__(self, folder, dataset, tokenizer=None, output=None, others=None, **top):
        every = {"d": dataset, **(others or {})}
        config = {"outdir": str(folder / "results"), "datasets": every, **top}
        if tokenizer:
            config["tokenizers"] = {"t": tokenizer}
            if isinstance(base := tokenizer.get("from"), dict):
                config["tokenizers"] = {"base": base, "t": tokenizer | {"from": "base"}}
            config["outputs"] = {"o": {"dataset": "d", "tokenizer": "t", **(output or {})}}
        self.config = load_config(config)
        planned = Plan.of_config(self.config)
        self.plan = Plan.of_settings(planned.settings, planned.paths)  # as a job reads them
        self.results, self.paths = Path(self.config.outdir), planned.paths
        self.indexes = {
            name: {split: Path(self.paths.record_index(name, split)) for split in keys.splits}
            for name, keys in self.config.datasets.items()
        }
        self.records = self.indexes["d"]
        self.tokenizer = self.results / "tokenizers/t/tokenizer.json"

    def run(self, job):
        run_job(job)

    def index_of(self, dataset, split):
        return indexes.read_index(self.indexes[dataset][split])

    def jobs(self, *steps, **values):
        """The jobs of these steps in order, with one for each shard."""
        for job in (job for job in self.plan.jobs.values() if job.step in steps):
            if isinstance(job, Export):
                yield job.started({"suffix": self.plan.suffix_of(job, self.index_of)})
            elif "shard" in job.late_fields():
                shards = shard_names(self.index_of(job.dataset, job.split))
                yield from (job.started({"shard": shard}) for shard in shards)
            else:
                yield job.started(values)

    def call(self, *steps, **values):
        for job in self.jobs(*steps, **values):
            self.run(job)

    def extract(self):
        self.call(*EXTRACTING)

    def train(self, mem_mb=10**6):
        self.call("fetch", "count", "train", mem_mb=mem_mb)

    def encode(self):
        self.call("encode", "index_tokens", "stats")

    def export(self, name):
        for job in self.jobs("export", "dataset_card"):
            if name == ("parquet" if isinstance(job, DatasetCard) else job.export):
                self.run(job)


def run_steps(folder, dataset, tokenizer=None, output=None, **top):
    """Gives the outdir."""
    steps = Steps(folder, dataset, tokenizer, output, **top)
    steps.extract()
    steps.train()
    steps.encode()
    steps.call("export", "dataset_card")
    return steps.results
