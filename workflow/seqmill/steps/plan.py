"""Divide one `path` of a dataset into parts, and write a task file for each."""

import os
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_json, write_json
from seqmill.config.input_files import matching_files, stamp
from seqmill.config.registry import SOURCES, Settings
from seqmill.data import indexes
from seqmill.sources.base import InputFile


def run(settings: Settings, plan: Path) -> None:
    options = settings["options"]
    paths = matching_files(settings["patterns"])
    common = os.path.commonpath([Path(path).absolute().parent for path in paths])
    files = [InputFile(p, os.path.relpath(p, common), Path(p).stat().st_size) for p in paths]
    parts = SOURCES[options["format"]].load().plan(files, options, settings["shard_size"])
    if not parts:
        raise SeqmillError(f"{', '.join(settings['patterns'])}: there are no records.")

    # An index that exists must be current: it must not vouch for a mix of old and new shards,
    # and Snakemake may take it for a finished checkpoint and start jobs on the old ones.
    records = plan.parents[3] / "records" / plan.parents[1].name
    for split in settings["splits"]:
        (records / split / indexes.NAME).unlink(missing_ok=True)

    stamps = {path: stamp(path) for path in paths}
    names = [f"{number:05d}" for number in range(len(parts))]
    for name, infiles in zip(names, parts, strict=True):
        task = {
            "stretches": [vars(infile) for infile in infiles],
            "stamps": [stamps[infile.path] for infile in infiles],
        }
        # A task file that stays as it is keeps its part from being extracted again.
        path = plan.with_name(f"{name}.json")
        if not path.exists() or read_json(path) != task:
            write_json(path, task)
    indexes.remove_others(plan.parent, "*.json", {f"{name}.json" for name in names})
    write_json(plan, {"parts": names})
