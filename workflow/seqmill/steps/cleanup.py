"""Delete what earlier runs left and no job of this config makes: surplus shards, dropped splits.

Whole datasets, tokenizers and outputs that the config no longer has are left alone.
"""

import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from seqmill.config.datasets import TRAIN
from seqmill.config.outputs import NANOGPT_META, NANOGPT_VAL, shard_prefix
from seqmill.config.registry import EXPORTS, Settings
from seqmill.data import indexes
from seqmill.data.leakage import DROPPED_LIST
from seqmill.data.receipts import extracted_parts, read_receipt
from seqmill.data.result_paths import ResultPaths

_EXPORTED_FILE = re.compile(r"(?P<split>.+?)(-\d{5}\.parquet|\.(txt|tsv|bin|idx|json|pkl))")


def run(settings: Settings) -> None:
    outdir = settings["outdir"]
    shutil.rmtree(ResultPaths(str(outdir)).scratch(), ignore_errors=True)
    for name, splits in settings["splits"].items():
        for folder in (outdir / "records" / name, *outdir.glob(f"words/*/{name}")):
            _remove_other_splits(folder, splits)
    for name, split in settings["extracted"]:
        _clean_records(outdir, name, split, settings["extraction_jobs"][name].get(split, 0))
    for name in {name for name, _ in settings["extracted"]}:
        _clean_staged(outdir, name, settings["staged"][name])
    for name, output in settings["outputs"].items():
        _clean_output(outdir / "outputs" / name, output)
        _clean_unpacked(outdir, name, output)


def _clean_records(outdir: Path, dataset: str, split: str, extraction_jobs: int) -> None:
    folder = outdir / "records" / dataset / split
    shards = indexes.shard_paths(folder / indexes.NAME)
    for copy in (folder, *outdir.glob(f"words/*/{dataset}/{split}")):
        _remove_others(copy.glob("*.h5"), shards)
    parts = extracted_parts(outdir, dataset, split, extraction_jobs)
    _remove_others(folder.glob("parts/*.json"), parts)


def _clean_staged(outdir: Path, dataset: str, staged: list[str]) -> None:
    """Remove what `leakage: drop` made for splits, or from shards, that are no longer staged."""
    for listing in outdir.glob(f"records/{dataset}/*/{DROPPED_LIST}"):
        if listing.parent.name not in staged:
            listing.unlink()
    _remove_other_splits(outdir / "staged" / dataset, staged)
    receipts = outdir.glob(f"receipts/extract/{dataset},*.json") if staged else ()
    written = {file for receipt in receipts for file in read_receipt(receipt)}
    for shard in set(outdir.glob(f"staged/{dataset}/*/*.h5")) - written:
        shard.unlink()


def _clean_output(folder: Path, output: Settings) -> None:
    splits, exports = output["splits"], output["export"]
    # nanoGPT's own files go as those of the split that they are made from.
    stand_ins = {NANOGPT_META: TRAIN, NANOGPT_VAL: output["val_split"]}
    written = {index.parent.name: index.stat().st_mtime for index in _indexes(folder / "shards")}
    for path in [path for export in EXPORTS for path in (folder / export).glob("*")]:
        named = _EXPORTED_FILE.fullmatch(path.name)
        split = named and named["split"]
        if path.parent.name == "nanogpt" and path.name in stand_ins:
            split = stand_ins[path.name]
            if split is None:
                path.unlink()
        if split and split in written:
            unwanted = path.parent.name not in exports or _has_a_newer_form(path)
            if split not in splits or (unwanted and path.stat().st_mtime < written[split]):
                path.unlink()
    _remove_other_splits(folder / "shards", splits)
    for index in _indexes(folder / "shards"):
        _remove_others(index.parent.glob("*.h5"), indexes.shard_paths(index))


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


def _has_a_newer_form(path: Path) -> bool:
    """Tell whether the export has another suffix now, as when its records have gained labels."""
    entry = EXPORTS[path.parent.name]
    forms = (path.with_suffix(s) for s in (entry.suffix, entry.labelled_suffix) if s)
    return bool(entry.labelled_suffix) and any(
        form.exists() and form.stat().st_mtime > path.stat().st_mtime for form in forms
    )


def _indexes(folder: Path) -> list[Path]:
    return list(folder.glob(f"*/{indexes.NAME}"))


def _remove_other_splits(folder: Path, splits: Collection[str]) -> None:
    for split in {shard.parent for shard in (*folder.glob("*/*?????-?????.h5"), *_indexes(folder))}:
        if split.name not in splits:
            shutil.rmtree(split)


def _remove_others(found: Iterable[Path], kept: Iterable[Path]) -> None:
    names = {path.name for path in kept}
    for path in found:
        if path.name not in names:
            path.unlink()
