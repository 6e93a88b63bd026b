"""Putting the results in order before a run, where Snakemake cannot know how."""

import shutil
from pathlib import Path

from seqmill.base.files import read_json, remove_partial_files
from seqmill.config import datasets
from seqmill.config.registry import EXPORTS, Settings
from seqmill.data import indexes
from seqmill.data.result_paths import ResultPaths


def forget_lost_files(config: Settings, layout: ResultPaths) -> None:
    """Have a deleted file made again that no rule declares, by deleting one that its rule does."""
    for name, dataset in config["datasets"].items():
        for source in datasets.sources(dataset):
            if not _extracted_whole(layout, name, source):
                for split in datasets.splits_from(dataset, source):
                    Path(layout.record_index(name, split)).unlink(missing_ok=True)
    for name in config["tokenizers"]:
        if not _saved_whole(Path(layout.tokenizer(name, "tokenizer_config.json"))):
            Path(layout.tokenizer(name)).unlink(missing_ok=True)
    for name, output in config["outputs"].items():
        for export in output["export"]:
            for split in datasets.splits(config["datasets"][output["dataset"]]):
                path = Path(layout.export(name, export, split, EXPORTS[export].suffix))
                companion = EXPORTS[export].companion_suffix
                if companion and not path.with_suffix(companion).exists():
                    path.unlink(missing_ok=True)


def _saved_whole(config_path: Path) -> bool:
    try:
        files = read_json(config_path)["seqmill"]["files"]
    except (FileNotFoundError, KeyError, ValueError):
        return True  # nothing tells, and it may not be seqmill's to delete
    return all(config_path.with_name(file).exists() for file in files)


def _extracted_whole(layout: ResultPaths, dataset: str, source: str) -> bool:
    """Also deletes each receipt that lists a lost shard, and a plan that lists a lost task."""
    plan = Path(layout.plan(dataset, source))
    whole = True
    for part in read_json(plan)["parts"] if plan.exists() else []:
        if not plan.with_name(f"{part}.json").exists():
            plan.unlink(missing_ok=True)
        path = Path(layout.receipt(dataset, source, part))
        receipt = read_json(path) if path.exists() else None
        if not receipt or not all(
            (path.parents[2] / split / shard["file"]).exists()
            for split, shards in receipt["shards"].items()
            for shard in shards
        ):
            path.unlink(missing_ok=True)
            whole = False
        elif receipt["skipped"] and not (path.parents[1] / "skipped.txt").exists():
            whole = False
    return whole


def remove_leftovers(config: Settings) -> None:
    """The scratch files of killed jobs, and the records of splits that a dataset no longer has."""
    outdir = Path(config["outdir"])
    remove_partial_files(outdir, "")
    for folder in ("plans", "records", "words", "downloads", "tokenizers", "outputs"):
        remove_partial_files(outdir / folder, "**/")
    for name, dataset in config["datasets"].items():
        for index in outdir.glob(f"records/{name}/*/{indexes.NAME}"):
            if index.parent.name not in datasets.splits(dataset):
                shutil.rmtree(index.parent)
