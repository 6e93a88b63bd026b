"""Sorting the files at a run's paths into seqmill's own, edited results, and the user's."""

import posixpath
from pathlib import Path
from typing import NamedTuple

from seqmill.base.ledger import Ledger, in_the_way, size_and_time
from seqmill.jobs.plan import Plan
from seqmill.outdir import signatures
from seqmill.outdir.needed_paths import taken_paths


class Survey(NamedTuple):
    ledger: Ledger
    edited: list[Path]  # the results that have changed since seqmill wrote them


def survey(plan: Plan) -> Survey:
    """Look at every path that the plan needs. Raise if one holds a user's file."""
    outdir = Path(plan.config.outdir)
    ledger, taken = Ledger(outdir), taken_paths(outdir, plan)
    _recognise_earlier_results(ledger, taken)
    foreign, edited = [], []
    for name in taken:
        path = outdir / name
        if name not in ledger.marks:
            if signatures.belongs_in_ledger(name) or not signatures.has_signature(outdir, name):
                foreign.append(path)
        elif not path.is_file():
            foreign.append(path)
        elif not ledger.has(path):
            edited.append(path)
    if foreign:
        raise in_the_way(foreign)
    return Survey(ledger, edited)


def _recognise_earlier_results(ledger: Ledger, taken: list[str]) -> None:
    """Add to the ledger's marks the results that it lacks, such as an earlier release's."""
    outdir, is_new = ledger.outdir, not ledger.marks
    # Beside results that the ledger has, a file that only looks like one is the user's copy.
    known_folders = {posixpath.dirname(name) for name in ledger.marks} - {""}
    ledger.remember(signatures.noted_checksums(outdir))
    if is_new:
        # A job of 0.2.0 that failed has lost the receipt of what it wrote the time before.
        has_receipts, unknown = bool(ledger.marks), set(taken) - ledger.marks.keys()
        listed = signatures.checksums_in_manifest(outdir)
        ledger.remember(entry for entry in listed if not has_receipts or entry[0] in unknown)
    for name in filter(signatures.belongs_in_ledger, taken):
        if name in ledger.marks or posixpath.dirname(name) in known_folders:
            continue
        if signatures.has_signature(outdir, name) or signatures.is_as_old_as_its_job(outdir, name):
            ledger.remember([(name, size_and_time(outdir / name))])
