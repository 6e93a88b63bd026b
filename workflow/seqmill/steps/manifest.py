"""Write `manifest.json` last, after checking that each result is as its job wrote it."""

import json
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list, warn
from seqmill.base.files import write_json
from seqmill.base.ledger import note_checksums
from seqmill.base.run_lock import lock_path
from seqmill.base.typed_json import to_plain
from seqmill.jobs.whole_run import Manifest
from seqmill.store.manifest import VERSION, checksums, result_files
from seqmill.store.receipts import all_receipts, read_receipt

CLOCK_TOLERANCE = 0.001  # seconds


def run(job: Manifest) -> None:
    outdir, used = job.outdir, job.used_splits
    covers = [
        *(f"records/{dataset}/{split}" for dataset in used for split in used[dataset]),
        *(f"tokenizers/{name}" for name in sorted(job.tokenizers)),
        *(f"outputs/{name}" for name in sorted(job.outputs)),
        "report.html",
    ]
    results, fresh = result_files(outdir, covers), _hashed_by_this_run(outdir)
    found = checksums({name: file for name, file in results.items() if file not in fresh})
    found = {name: found.get(name) or fresh[file] for name, file in results.items()}
    write_json(
        Path(job.paths.manifest()),
        {
            "format_version": VERSION,
            "versions": json.loads(job.versions),
            "config": to_plain(job.config),
            "inputs": checksums({file: Path(file) for file in job.signatures}),
            "covers": covers,
            "results": _as_written(outdir, found),
        },
    )


def _hashed_by_this_run(outdir: Path) -> dict[Path, str]:
    """Give the checksums of the files that this run wrote, and that nothing has touched since."""
    lock, fresh = lock_path(outdir), {}
    for receipt in all_receipts(outdir) if lock.exists() else ():
        if (status := receipt.stat()).st_mtime_ns > lock.stat().st_mtime_ns:
            for file, checksum in read_receipt(receipt).items():
                # No program can set this time back.
                if file.is_file() and file.stat().st_ctime_ns <= status.st_ctime_ns:
                    fresh[file] = checksum
    return fresh


def _as_written(outdir: Path, found: dict[str, str]) -> dict[str, str]:
    """Compare the results' checksums with their jobs' receipts, and give those of the receipts.

    A result that differs stops the run. One that is newer than its receipt and is no shard counts
    as edited, and only draws a warning. A file that no job wrote is taken as it is.
    """
    written: dict[Path, list[tuple[float, str]]] = {}
    for receipt in all_receipts(outdir):
        for file, checksum in read_receipt(receipt).items():
            written.setdefault(file, []).append((receipt.stat().st_mtime, checksum))
    edited, damaged = {}, []
    # Snakemake has touched these since their jobs ended. This spares the next run hashing them.
    unchanged = ((outdir / name, checksum) for name, checksum in found.items())
    note_checksums(
        {f: c for f, c in unchanged if any(c == noted for _, noted in written.get(f, ()))}
    )
    for name, checksum in found.items():
        file = outdir / name
        if file in written and all(checksum != noted for _, noted in written[file]):
            time, original = max(written[file])
            if file.suffix != ".h5" and file.stat().st_mtime > time + CLOCK_TOLERANCE:
                edited[name] = original
            else:
                damaged.append(name)
    if damaged:
        raise SeqmillError(
            f"damaged in {outdir}, and no longer as written: {comma_list(damaged)}. Delete each "
            "and run again, which also makes anew what was made from it."
        )
    if edited:
        warn(
            f"something else has changed {comma_list(edited)} in {outdir}, so `seqmill verify` "
            "will name it. Unless you meant that, delete each and run again."
        )
    return found | edited
