"""Where results go. With no arguments, each method gives the pattern that a rule declares."""

from dataclasses import dataclass

from seqmill.base.run_lock import STATE_FOLDER

# The wildcards that tell a step's jobs apart, from the widest to the narrowest. A job is known
# by its step and their values, as ("encode", "splice_bpe", "train", "00000-00003").
JOB_WILDCARDS = {
    "settings": ("entry",),
    "count_groups": ("dataset", "job"),
    "assign_groups": ("dataset",),
    "extract": ("dataset", "source", "job"),
    "leakage": ("dataset",),
    "index_records": ("dataset", "split"),
    "count": ("type", "dataset", "split", "shard"),
    "fetch": ("tokenizer",),
    "train": ("tokenizer",),
    "encode": ("name", "split", "shard"),
    "index_tokens": ("name", "split"),
    "stats": ("name",),
    "export": ("name", "export", "split", "suffix"),
    "dataset_card": ("name",),
    "report": (),
    "cleanup": (),
    "manifest": (),
}

SCRATCH = "seqmill_scratch"


@dataclass(frozen=True)
class ResultPaths:
    outdir: str

    def settings(self, entry: str = "{entry}") -> str:
        return self._at("settings", f"{entry}.json")

    def group_counts(self, dataset: str = "{dataset}", job: str = "{job}") -> str:
        return self._at("groups", dataset, f"counts-{job}.h5")

    def group_splits(self, dataset: str = "{dataset}") -> str:
        return self._at("groups", dataset, "splits.h5")

    def scratch(self, tokenizer: str = "") -> str:
        return self._at(SCRATCH, tokenizer)

    def leakage(self, dataset: str = "{dataset}") -> str:
        return self._at("leakage", f"{dataset}.json")

    def record_shard(
        self, dataset: str = "{dataset}", split: str = "{split}", shard: str = "{shard}"
    ) -> str:
        return self._at("records", dataset, split, f"{shard}.h5")

    def record_index(self, dataset: str = "{dataset}", split: str = "{split}") -> str:
        return self._at("records", dataset, split, "index.json")

    def words(
        self,
        type: str = "{type}",
        dataset: str = "{dataset}",
        split: str = "{split}",
        shard: str = "{shard}",
    ) -> str:
        return self._at("words", type, dataset, split, f"{shard}.h5")

    def download(self, tokenizer: str = "{tokenizer}") -> str:
        return self._at("downloads", tokenizer, "source.json")

    def tokenizer(self, tokenizer: str = "{tokenizer}", file: str = "tokenizer.json") -> str:
        return self._at("tokenizers", tokenizer, file)

    def token_shard(
        self,
        name: str = "{name}",
        split: str = "{split}",
        shard: str = "{shard}",
        unpacked: bool = False,
    ) -> str:
        """Give a token shard's path. With `pack`, the `unpacked` shards are packing's input."""
        folder = ("unpacked", name) if unpacked else ("outputs", name, "shards")
        return self._at(*folder, split, f"{shard}.h5")

    def token_index(self, name: str = "{name}", split: str = "{split}") -> str:
        return self._at("outputs", name, "shards", split, "index.json")

    def stats(self, name: str = "{name}") -> str:
        return self._at("outputs", name, "stats.json")

    def export(
        self,
        name: str = "{name}",
        export: str = "{export}",
        split: str = "{split}",
        suffix: str = "{suffix}",
    ) -> str:
        return self._at("outputs", name, export, split + suffix)

    def dataset_card(self, name: str = "{name}") -> str:
        return self._at("outputs", name, "parquet", ".huggingface.yaml")

    def report(self) -> str:
        return self._at("report.html")

    def plots(self) -> str:
        return self._at(STATE_FOLDER, "plots")

    def manifest(self) -> str:
        return self._at("manifest.json")

    def receipt(self, step: str, **values: str) -> str:
        return self._at("receipts", step, f"{_job_name(step, values)}.json")

    def state(self, name: str) -> str:
        return self._at(STATE_FOLDER, name)

    def logs(self) -> str:
        return self._at("logs")

    def log(self, step: str, **values: str) -> str:
        return self._at("logs", step, f"{_job_name(step, values)}.log")

    def _at(self, *parts: str) -> str:
        return "/".join(parts if self.outdir == "." else (self.outdir, *parts))


def _job_name(step: str, values: dict[str, str]) -> str:
    """Join a job's wildcard values with commas. No value holds one, so names are unique."""
    return ",".join(values.get(name, f"{{{name}}}") for name in JOB_WILDCARDS[step]) or step
