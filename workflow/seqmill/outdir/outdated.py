"""Deciding from a job's receipt whether the job must run again. This module only reads."""

from enum import Enum
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.files import damaged
from seqmill.jobs.job import Job
from seqmill.store.indexes import OUTDATED
from seqmill.store.receipts import read_origin, read_receipt


class Change(Enum):
    """A reason to run a job. The values of the last two are Snakemake's `--rerun-triggers`."""

    FILES = "files"  # it has never run, or has lost a file
    SETTINGS = "params"
    STEP_VERSION = "code"


def changes_since(job: Job) -> set[Change]:
    """Give what has changed since the job wrote its receipt. Raise for an emptied JSON file."""
    if not _files_still_stand(job.receipt):
        return {Change.FILES}
    then, now = read_origin(job.receipt), job.origin
    differs = {
        Change.SETTINGS: then.settings_digest != now.settings_digest,
        Change.STEP_VERSION: then.step_version != now.step_version,
    }
    return {change for change, has_happened in differs.items() if has_happened}


def _files_still_stand(receipt: Path) -> bool:
    try:
        found = {file: file.stat() for file in read_receipt(receipt)}
    except (OSError, SeqmillError):
        return False
    for file, status in found.items():
        if file.suffix == ".json" and not status.st_size:
            raise damaged(file)
    if receipt.parent.name == "index_tokens":
        return not any(index.with_name(OUTDATED).exists() for index in found)
    # Under another config, another extraction job may have written shards of the same names.
    written = receipt.stat().st_mtime
    return receipt.parent.name != "extract" or all(s.st_mtime <= written for s in found.values())
