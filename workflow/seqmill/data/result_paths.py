"""Where results go. With no arguments, each method gives the pattern that a rule declares."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path


def snakemake_can_spell(path: str) -> bool:
    """It takes {this} for a wildcard and <this> for a variable, and has no escape for them."""
    return not re.search(r"[{}<>]|^-", path)


def spelt_for_snakemake(outdir: str) -> str:
    """The folder, or else a link to it."""
    if snakemake_can_spell(outdir):
        return outdir
    target = Path(outdir).absolute()
    link = Path(".snakemake", f"outdir-{hashlib.sha256(bytes(target)).hexdigest()[:12]}")
    target.mkdir(parents=True, exist_ok=True)
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(target)
    return str(link)


@dataclass(frozen=True)
class ResultPaths:
    outdir: str

    def plan(self, dataset: str = "{dataset}", source: str = "{source}") -> str:
        return self._at("plans", dataset, source, "plan.json")

    def task(self) -> str:
        return self._at("plans", "{dataset}", "{source}", "{part}.json")

    def receipt(
        self, dataset: str = "{dataset}", source: str = "{source}", part: str = "{part}"
    ) -> str:
        return self._at("records", dataset, source, "parts", f"{part}.json")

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
        self, name: str = "{name}", split: str = "{split}", shard: str = "{shard}"
    ) -> str:
        return self._at("outputs", name, "shards", split, f"{shard}.h5")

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

    def report(self) -> str:
        return self._at("report.html")

    def plots(self) -> str:
        return self._at("report_plots")

    def manifest(self) -> str:
        return self._at("manifest.json")

    def stamp(self, step: str, *values: str) -> str:
        return self._at("settings", ",".join((step, *values)))

    def logs(self) -> str:
        return self._at("logs")

    def log(self, step: str, *wildcards: str) -> str:
        # No name holds a comma, so no two jobs share a log.
        name = ",".join(f"{{{wildcard}}}" for wildcard in wildcards) or step
        return self._at("logs", step, f"{name}.log")

    def _at(self, *parts: str) -> str:
        return "/".join(parts if self.outdir == "." else (self.outdir, *parts))
