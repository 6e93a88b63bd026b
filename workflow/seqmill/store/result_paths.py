"""Where results go. With no arguments, each method gives the pattern that a rule declares."""

from dataclasses import dataclass

from seqmill.base.run_lock import STATE_FOLDER

SCRATCH = "seqmill_scratch"

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")


@dataclass(frozen=True)
class ResultPaths:
    outdir: str

    def settings(self) -> str:
        return self._at(STATE_FOLDER, "jobs.jsonl")

    def group_counts(self, dataset: str = "{dataset}", number: str = "{number}") -> str:
        return self._at("groups", dataset, f"counts-{number}.h5")

    def group_splits(self, dataset: str = "{dataset}") -> str:
        return self._at("groups", dataset, "splits.h5")

    def clusters(self, dataset: str = "{dataset}") -> str:
        return self._at("groups", dataset, "clusters.tsv")

    def homologues(self, dataset: str = "{dataset}") -> str:
        return self._at("groups", dataset, "homologues.txt")

    def scratch(self, tokenizer: str = "") -> str:
        return self._at(SCRATCH, tokenizer)

    def leakage(self, dataset: str = "{dataset}") -> str:
        return self._at("leakage", f"{dataset}.json")

    def records(self, dataset: str, split: str, file: str = "") -> str:
        """Give the folder of a split's records, or a file in it."""
        return self._at("records", dataset, split, file)

    def part(self, dataset: str, source: str, part: str = "{part}") -> str:
        """Give the file that lists the shards from one part of a source's files."""
        return self.records(dataset, source, f"parts/{part}.json")

    def record_shard(self, dataset: str, split: str, shard: str = "{shard}") -> str:
        return self.records(dataset, split, f"{shard}.h5")

    def record_index(self, dataset: str = "{dataset}", split: str = "{split}") -> str:
        return self.records(dataset, split, "index.json")

    def words(
        self,
        counting: str = "{counting}",
        dataset: str = "{dataset}",
        split: str = "{split}",
        shard: str = "{shard}",
    ) -> str:
        return self._at("words", counting, dataset, split, f"{shard}.h5")

    def download(self, tokenizer: str) -> str:
        return self._at("downloads", tokenizer)

    def tokenizer(self, tokenizer: str, file: str = "tokenizer.json") -> str:
        return self._at("tokenizers", tokenizer, file)

    def tokenizer_files(self, tokenizer: str = "{tokenizer}") -> list[str]:
        """Give the files that every tokenizer has."""
        return [self.tokenizer(tokenizer, file) for file in TOKENIZER_FILES]

    def output_tokenizer_files(self, output: str = "{output}") -> list[str]:
        """Give the copies of those that let an output's folder stand alone."""
        return [self._at("outputs", output, "tokenizer", file) for file in TOKENIZER_FILES]

    def token_shard(
        self,
        output: str = "{output}",
        split: str = "{split}",
        shard: str = "{prefix}{shard}",
        unpacked: bool = False,
    ) -> str:
        """Give a token shard's path. With `pack`, the `unpacked` shards are packing's input."""
        folder = ("unpacked", output) if unpacked else ("outputs", output, "shards")
        return self._at(*folder, split, f"{shard}.h5")

    def token_index(self, output: str = "{output}", split: str = "{split}") -> str:
        return self._at("outputs", output, "shards", split, "index.json")

    def stats(self, output: str = "{output}") -> str:
        return self._at("outputs", output, "stats.json")

    def export(
        self,
        output: str = "{output}",
        export: str = "{export}",
        split: str = "{split}",
        suffix: str = "{suffix}",
    ) -> str:
        return self._at("outputs", output, export, split + suffix)

    def dataset_card(self, output: str = "{output}") -> str:
        return self._at("outputs", output, "parquet", ".huggingface.yaml")

    def report(self) -> str:
        return self._at("report.html")

    def plots(self) -> str:
        return self._at(STATE_FOLDER, "plots")

    def manifest(self) -> str:
        return self._at("manifest.json")

    def receipt(self, job_key: str) -> str:
        return self._at("receipts", f"{job_key}.json")

    def logs(self) -> str:
        return self._at("logs")

    def log(self, job_key: str) -> str:
        return self._at("logs", f"{job_key}.log")

    def _at(self, *parts: str) -> str:
        return "/".join(parts if self.outdir == "." else (self.outdir, *parts))
