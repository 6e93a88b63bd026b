"""Write `manifest.json`, once everything else is there."""

import json
from pathlib import Path

from seqmill.base.files import write_json
from seqmill.config import datasets
from seqmill.config.input_files import matching_files, tokenizer_files
from seqmill.config.registry import Settings
from seqmill.data.manifest import VERSION, checksums, result_files


def run(settings: Settings, versions: str, manifest: Path) -> None:
    config = settings["config"]
    inputs = [
        file
        for dataset in config["datasets"].values()
        for patterns in datasets.sources(dataset).values()
        for file in matching_files(patterns)
    ]
    for tokenizer in config["tokenizers"].values():
        inputs += map(str, tokenizer_files(tokenizer["path"])) if tokenizer.get("path") else []
    covers = [
        *(f"records/{dataset}/{split}" for dataset, split in datasets.extracted(config)),
        *(f"{section}/{name}" for section in ("tokenizers", "outputs") for name in config[section]),
        "report.html",
    ]
    write_json(
        manifest,
        {
            "format_version": VERSION,
            "versions": json.loads(versions),
            "config": config,
            "inputs": checksums({file: Path(file) for file in inputs}),
            "covers": covers,
            "results": checksums(result_files(manifest.parent, covers)),
        },
    )
