"""A file in `outdir` for each job's settings, which is written anew when they change.

Snakemake tracks the settings too, but in the working folder and by the path's spelling. With
these files as inputs, a changed key also reaches results that were moved or named another way.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace

from seqmill.base.files import write_text
from seqmill.config import datasets
from seqmill.config.registry import TOKENIZERS, Settings
from seqmill.data.result_paths import ResultPaths
from seqmill.wiring.inputs import Wildcards
from seqmill.wiring.settings import JobSettings

# For each step, the wildcards that its settings depend on.
KEYS = {
    "plan": ("dataset", "source"),
    "extract": ("dataset", "source"),
    "index_records": ("dataset", "split"),
    "count": ("type",),
    "fetch": ("tokenizer",),
    "train": ("tokenizer",),
    "encode": ("name",),
    "index_tokens": ("name",),
    "stats": ("name",),
    "export": ("name", "export"),
    "report": (),
    "manifest": (),
}


class Stamps:
    def __init__(self, config: Settings, layout: ResultPaths, settings: JobSettings) -> None:
        self._config = config
        self._layout = layout
        self._settings = settings

    def of(self, step: str) -> Callable[[Wildcards], list[str]]:
        """An input function. A dry run writes no stamp, so one may be missing."""

        def existing(wildcards: Wildcards) -> list[str]:
            path = self._layout.stamp(step, *(wildcards[key] for key in KEYS[step]))
            return [path] if Path(path).exists() else []

        return existing

    def update(self) -> None:
        for step, *values in self._jobs():
            wildcards = SimpleNamespace(**dict(zip(KEYS[step], values, strict=True)))
            digest = hashlib.sha256(getattr(self._settings, step)(wildcards).encode()).hexdigest()
            path = Path(self._layout.stamp(step, *values))
            if not (path.exists() and path.read_text().startswith(digest)):
                # Never the same twice: Snakemake overlooks a newer file whose content it knows.
                write_text(path, f"{digest} {secrets.token_hex(8)}\n")

    def _jobs(self) -> Iterator[tuple[str, ...]]:
        for name, dataset in self._config["datasets"].items():
            for source in datasets.sources(dataset):
                yield from ((step, name, source) for step in ("plan", "extract"))
            yield from (("index_records", name, split) for split in datasets.splits(dataset))
        for name, tokenizer in self._config["tokenizers"].items():
            yield "train", name
            if TOKENIZERS[tokenizer["type"]].counts_words:
                yield "count", tokenizer["type"]
            if tokenizer.get("model"):
                yield "fetch", name
        for name, output in self._config["outputs"].items():
            yield from ((step, name) for step in ("encode", "index_tokens", "stats"))
            yield from (("export", name, export) for export in output["export"])
        yield from (("report",), ("manifest",))
