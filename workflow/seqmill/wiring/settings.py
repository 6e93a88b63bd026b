"""The settings that each job gets, as JSON.

Snakemake reruns a job when they change. So each holds only the keys that its result depends
on, and a hash of the code that makes that result.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seqmill.base.code_hash import PACKAGE, code_hash
from seqmill.config import datasets
from seqmill.config.input_files import matching_files, stamp, tokenizer_files
from seqmill.config.registry import EXPORTS, SOURCES, TOKENIZERS, Settings
from seqmill.data.result_paths import ResultPaths
from seqmill.wiring.inputs import Wildcards


class JobSettings:
    def __init__(self, config: Settings, layout: ResultPaths) -> None:
        self._config = config
        self._layout = layout

    def plan(self, wildcards: Wildcards) -> str:
        dataset = self._config["datasets"][wildcards.dataset]
        patterns = datasets.sources(dataset)[wildcards.source]
        return _settings(
            "plan",
            "seqmill.steps.extract",  # so that whatever reruns extraction first clears the indexes
            SOURCES[dataset["format"]].module,
            options=_reading_options(dataset),
            splits=datasets.splits_from(dataset, wildcards.source),
            patterns=patterns,
            files=_stamp(matching_files(patterns)),
            shard_size=self._config["shard_size"],
        )

    def extract(self, wildcards: Wildcards) -> str:
        dataset = self._config["datasets"][wildcards.dataset]
        return _settings(
            "extract",
            SOURCES[dataset["format"]].module,
            options=_reading_options(dataset),
            source=wildcards.source,
            splits=datasets.splits_from(dataset, wildcards.source),
            shard_size=self._config["shard_size"],
        )

    def index_records(self, wildcards: Wildcards) -> str:
        dataset = self._config["datasets"][wildcards.dataset]
        together = datasets.checked_together(dataset, wildcards.split)
        return _settings(
            "index_records",
            name=wildcards.dataset,
            options=_reading_options(dataset),
            patterns=[path for source in together for path in datasets.sources(dataset)[source]],
            source=datasets.splits(dataset)[wildcards.split],
            split=wildcards.split,
        )

    def count(self, wildcards: Wildcards) -> str:
        return _settings("count", TOKENIZERS[wildcards.type].module, type=wildcards.type)

    def train(self, wildcards: Wildcards) -> str:
        tokenizer = self._config["tokenizers"][wildcards.tokenizer]
        if tokenizer.get("model"):
            download = self._layout.download(wildcards.tokenizer)
            tokenizer = tokenizer | {"path": str(Path(download).parent)}
        elif tokenizer.get("path"):
            tokenizer = tokenizer | {"files": _stamp(map(str, tokenizer_files(tokenizer["path"])))}
        return _settings("train", *_modules(tokenizer), name=wildcards.tokenizer, **tokenizer)

    def fetch(self, wildcards: Wildcards) -> str:
        """With no hash of the code: a new seqmill must not fetch a newer commit."""
        tokenizer = self._config["tokenizers"][wildcards.tokenizer]
        return json.dumps({key: tokenizer[key] for key in ("model", "revision")})

    def encode(self, wildcards: Wildcards) -> str:
        output = self._config["outputs"][wildcards.name]
        return _settings(
            "encode",
            *_modules(self._config["tokenizers"][output["tokenizer"]]),
            alphabet=self._config["datasets"][output["dataset"]]["alphabet"],
            **_without(output, "export"),
        )

    def index_tokens(self, wildcards: Wildcards) -> str:
        name = self._config["outputs"][wildcards.name]["dataset"]
        label_names = self._config["datasets"][name].get("label_names")
        return _settings("index_tokens", dataset=name, label_names=label_names)

    def stats(self, wildcards: Wildcards) -> str:
        output = self._config["outputs"][wildcards.name]
        return _settings("stats", name=wildcards.name, **_without(output, "export"))

    def export(self, wildcards: Wildcards) -> str:
        output = self._config["outputs"][wildcards.name]
        return _settings(
            "export",
            EXPORTS[wildcards.export].module,
            name=wildcards.name,
            **output | {"export": wildcards.export},
        )

    def report(self, wildcards: Wildcards) -> str:
        bpe = [(name, t) for name, t in self._config["tokenizers"].items() if "vocab_size" in t]
        page = stamp(str(PACKAGE / "report/page.html"))
        return _settings("report", outputs=list(self._config["outputs"]), bpe=bpe, page=page)

    def manifest(self, wildcards: Wildcards) -> str:
        entries = self._config["datasets"].values()
        lists = (patterns for entry in entries for patterns in datasets.sources(entry).values())
        files = _stamp(file for patterns in lists for file in matching_files(patterns))
        return _settings("manifest", config=self._config, files=files)


def _settings(step: str, *modules: str, **settings: Any) -> str:
    code = code_hash(f"seqmill.steps.{step}", *modules)
    # Sorted, so that moving keys around in the config reruns nothing.
    return json.dumps({**settings, "code": code}, sort_keys=True, separators=(",", ":"))


def _without(entry: Settings, key: str) -> Settings:
    return {name: value for name, value in entry.items() if name != key}


def _reading_options(dataset: Settings) -> Settings:
    """Extraction checks how many classes have names, but renaming one must not run it again."""
    options = _without(dataset, "path")
    names = options.pop("label_names", None)
    return options | {"named_classes": names and len(names)}


def _modules(tokenizer: Settings) -> list[str]:
    """A pretrained file may turn out to be of any type."""
    types = TOKENIZERS if tokenizer["type"] == "pretrained" else [tokenizer["type"]]
    return [TOKENIZERS[name].module for name in types]


def _stamp(files: Iterable[str]) -> str:
    stamps = json.dumps([(file, stamp(file)) for file in files])
    return hashlib.sha256(stamps.encode()).hexdigest()[:16]
