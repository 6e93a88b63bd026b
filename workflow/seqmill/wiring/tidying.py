"""Putting the results in order before a run, where Snakemake cannot know how."""

import shutil
from pathlib import Path

from seqmill import indexes
from seqmill.config import datasets
from seqmill.files import read_json, remove_partial_files
from seqmill.registry import Settings
from seqmill.wiring.layout import Layout


def forget_lost_shards(config: Settings, layout: Layout) -> None:
    """Have a deleted record shard extracted again.

    The rule declares only its receipt, since the number of shards is not known beforehand.
    """
    for name, dataset in config["datasets"].items():
        for source in datasets.sources(dataset):
            for receipt in Path(layout.receipt(name, source, "any")).parent.glob("*.json"):
                for split, shards in read_json(receipt)["shards"].items():
                    folder = receipt.parents[2] / split
                    if not all((folder / shard["file"]).exists() for shard in shards):
                        (folder / indexes.NAME).unlink(missing_ok=True)
                        receipt.unlink(missing_ok=True)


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
