"""Delete what earlier runs left and no job of this config makes: surplus shards, dropped splits.

Whole datasets, tokenizers and outputs that the config no longer has are left alone. So is every
file that seqmill did not write, or that was changed since.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from seqmill.base.ledger import is_written, remove_written, written_under
from seqmill.config.keys.exports import EXPORTS
from seqmill.config.keys.output import OutputKeys
from seqmill.config.keys.split import TRAIN
from seqmill.jobs.outputs import PART_OF_A_PASS
from seqmill.jobs.whole_run import Cleanup
from seqmill.store import indexes
from seqmill.store.figures.leakage import DROPPED_LIST
from seqmill.store.parts import part_files
from seqmill.store.receipts import is_receipt, read_receipt


def run(job: Cleanup) -> None:
    outdir, config, scratch = job.outdir, job.config, Path(job.paths.scratch())
    remove_written(scratch)
    with suppress(OSError):
        scratch.rmdir()
    for name, dataset in config.datasets.items():
        for folder in (outdir / "records" / name, *outdir.glob(f"words/*/{name}")):
            _remove_other_splits(folder, dataset.splits)
    for name, used in job.used_splits.items():
        for split in used:
            _clean_records(job, name, split)
        _clean_staged(outdir, name, config.datasets[name].staged_splits)
    for name, output in config.outputs.items():
        splits = config.splits_of(output)
        _clean_exports(outdir / "outputs" / name, output.export, splits)
        _clean_token_shards(outdir / "outputs" / name / "shards", splits)
        _clean_unpacked(outdir, name, output, splits if output.pack else {})


def _clean_records(job: Cleanup, dataset: str, split: str) -> None:
    folder = Path(job.paths.records(dataset, split))
    shards = indexes.shard_paths(folder / indexes.NAME)
    for copy in (folder, *job.outdir.glob(f"words/*/{dataset}/{split}")):
        _remove_others(copy.glob("*.h5"), shards)
    parts = part_files(job.paths, dataset, split, job.extraction_jobs[dataset].get(split, 0))
    _remove_others(folder.glob("parts/*.json"), parts)


def _clean_staged(outdir: Path, dataset: str, staged: list[str]) -> None:
    """Remove what the step `leakage` made for splits, or from shards, that are no longer staged."""
    for listing in outdir.glob(f"records/{dataset}/*/{DROPPED_LIST}"):
        if listing.parent.name not in staged:
            remove_written(listing)
    _remove_other_splits(outdir / "staged" / dataset, staged)
    receipts = outdir.glob(f"receipts/extract/{dataset},*.json") if staged else ()
    written = {file for receipt in filter(is_receipt, receipts) for file in read_receipt(receipt)}
    for shard in set(outdir.glob(f"staged/{dataset}/*/*.h5")) - written:
        remove_written(shard)


def _clean_exports(folder: Path, exports: list[str], splits: Collection[str]) -> None:
    """Remove the exports of dropped splits, and unwanted exports that are older than their rows."""
    indexed = {
        path.parent.name: path.stat().st_mtime
        for path in written_under(folder / "shards")
        if path.name == indexes.NAME
    }
    for export, format in EXPORTS.items():
        written = written_under(folder / export)
        # The dataset card and its links describe all the Parquet files, and so go with any of them.
        card = [path for path in written if export == "parquet" and path.suffix != ".parquet"]
        made_from = {split + suffix: split for split in splits for suffix in format.suffixes}
        made_from |= format.extra_files(splits)
        for path in set(written).difference(card):
            split = made_from.get(path.name, "")
            unwanted = export not in exports or _has_a_newer_form(path, export)
            if split not in splits or (unwanted and path.stat().st_mtime < indexed[split]):
                for stale in (path, *(card if unwanted else ())):
                    remove_written(stale)


def _clean_token_shards(folder: Path, splits: Collection[str]) -> None:
    _remove_other_splits(folder, splits)
    for split in splits:
        listed = indexes.shard_paths(folder / split / indexes.NAME)
        _remove_others((folder / split).glob("*.h5"), listed)


def _clean_unpacked(
    outdir: Path, name: str, output: OutputKeys, splits: dict[str, list[str]]
) -> None:
    _remove_other_splits(outdir / "unpacked" / name, splits)
    for split, datasets in splits.items():
        wanted = (
            Path(output.shard_prefix(dataset) + shard.name)
            for dataset in datasets
            for shard in indexes.shard_paths(outdir / "records" / dataset / split / indexes.NAME)
        )
        found = outdir.glob(f"unpacked/{name}/{split}/*.h5")
        is_weighted = output.shares and split == TRAIN
        _remove_others(
            (p for p in found if not (is_weighted and p.stem.endswith(PART_OF_A_PASS))), wanted
        )


def _has_a_newer_form(path: Path, export: str) -> bool:
    """Tell whether the export has another suffix now, as when its records have gained labels."""
    entry = EXPORTS[export]
    forms = (path.with_suffix(s) for s in (entry.suffix, entry.labelled_suffix) if s)
    return bool(entry.labelled_suffix) and any(
        form.exists() and form.stat().st_mtime > path.stat().st_mtime and is_written(form)
        for form in forms
    )


def _remove_other_splits(folder: Path, splits: Collection[str]) -> None:
    for split in {path.relative_to(folder).parts[0] for path in written_under(folder)}:
        if split not in splits:
            marker = folder / split / indexes.OUTDATED
            if marker.is_file() and not marker.stat().st_size:
                marker.unlink()
            remove_written(folder / split)


def _remove_others(found: Iterable[Path], kept: Iterable[Path]) -> None:
    names = {path.name for path in kept}
    for path in found:
        if path.name not in names and path.is_file():
            remove_written(path)
