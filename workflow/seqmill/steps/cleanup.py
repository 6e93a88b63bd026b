"""Delete what earlier runs left and no job of this config makes: surplus shards, dropped splits.

Whole datasets, tokenizers and outputs that the config no longer has are left alone. So is every
file that seqmill did not write, or that was changed since.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from seqmill.base.ledger import is_written, remove_written, written_under
from seqmill.config.datasets import TRAIN
from seqmill.config.outputs import NANOGPT_META, NANOGPT_VAL, shard_prefix
from seqmill.config.registry import EXPORTS, Settings
from seqmill.data import indexes
from seqmill.data.leakage import DROPPED_LIST
from seqmill.data.receipts import extracted_parts, is_receipt, read_receipt
from seqmill.data.result_paths import ResultPaths

_EXPORTED_FILE = re.compile(r"(?P<split>.+?)(-\d{5}\.parquet|\.(txt|tsv|bin|idx|json|pkl))")


def run(settings: Settings) -> None:
    outdir = settings["outdir"]
    scratch = Path(ResultPaths(str(outdir)).scratch())
    remove_written(scratch)
    with suppress(OSError):
        scratch.rmdir()
    for name, splits in settings["splits"].items():
        for folder in (outdir / "records" / name, *outdir.glob(f"words/*/{name}")):
            _remove_other_splits(folder, splits)
    for name, split in settings["extracted"]:
        _clean_records(outdir, name, split, settings["extraction_jobs"][name].get(split, 0))
    for name in {name for name, _ in settings["extracted"]}:
        _clean_staged(outdir, name, settings["staged"][name])
    for name, output in settings["outputs"].items():
        _clean_exports(outdir / "outputs" / name, output)
        _clean_token_shards(outdir / "outputs" / name / "shards", output["splits"])
        _clean_unpacked(outdir, name, output)


def _clean_records(outdir: Path, dataset: str, split: str, extraction_jobs: int) -> None:
    folder = outdir / "records" / dataset / split
    shards = indexes.shard_paths(folder / indexes.NAME)
    for copy in (folder, *outdir.glob(f"words/*/{dataset}/{split}")):
        _remove_others(copy.glob("*.h5"), shards)
    parts = extracted_parts(outdir, dataset, split, extraction_jobs)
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


def _clean_exports(folder: Path, output: Settings) -> None:
    """Remove the exports of dropped splits, and unwanted exports that are older than their rows."""
    splits, exports = output["splits"], output["export"]
    # nanoGPT's extra files are removed with the split that they are made from.
    stand_ins = {NANOGPT_META: TRAIN, NANOGPT_VAL: output["val_split"]}
    indexed = {
        path.parent.name: path.stat().st_mtime
        for path in written_under(folder / "shards")
        if path.name == indexes.NAME
    }
    for export in EXPORTS:
        written = written_under(folder / export)
        # The dataset card and its links describe all the Parquet files, and so go with any of them.
        card = [path for path in written if export == "parquet" and path.suffix != ".parquet"]
        for path in set(written).difference(card):
            named = _EXPORTED_FILE.fullmatch(path.name)
            split = named["split"] if named else ""
            if export == "nanogpt" and path.name in stand_ins:
                split = stand_ins[path.name]
            unwanted = export not in exports or _has_a_newer_form(path, export)
            if split not in splits or (unwanted and path.stat().st_mtime < indexed[split]):
                for stale in (path, *(card if unwanted else ())):
                    remove_written(stale)


def _clean_token_shards(folder: Path, splits: Collection[str]) -> None:
    _remove_other_splits(folder, splits)
    for split in splits:
        listed = indexes.shard_paths(folder / split / indexes.NAME)
        _remove_others((folder / split).glob("*.h5"), listed)


def _clean_unpacked(outdir: Path, name: str, output: Settings) -> None:
    splits = output["splits"] if output["pack"] else {}
    _remove_other_splits(outdir / "unpacked" / name, splits)
    for split, datasets in splits.items():
        wanted = (
            Path(shard_prefix(output, dataset) + shard.name)
            for dataset in datasets
            for shard in indexes.shard_paths(outdir / "records" / dataset / split / indexes.NAME)
        )
        _remove_others(outdir.glob(f"unpacked/{name}/{split}/*.h5"), wanted)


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
