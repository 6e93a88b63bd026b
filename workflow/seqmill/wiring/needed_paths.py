"""Every path in `outdir` that a config's jobs may write to.

A split's number of shards is known only once it is read, so every shard name counts as needed.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from seqmill.base.run_lock import lock_path
from seqmill.config import datasets, outputs
from seqmill.config.input_files import CONFIG_FILES, EXTRA_FILES, MAIN_FILES, SOURCE_FILE
from seqmill.config.registry import EXPORTS, TOKENIZERS, Settings, counting
from seqmill.data import indexes
from seqmill.data.leakage import DROPPED_LIST
from seqmill.data.result_paths import JOB_WILDCARDS, ResultPaths
from seqmill.wiring.job_settings import SettingsByJob

_PATHS = ResultPaths(".")
# What each wildcard that is left in a path can stand for. No name of the config has a brace.
_WILDCARDS = {
    "{shard}": r"(\d+-)?\d{5,}-\d{5,}",
    "{job}": r"\d+",
    "{number}": r"\d{5,}",
    "{rest}": r"[^/]+",
}


def taken_paths(outdir: Path, table: SettingsByJob) -> list[str]:
    """Give each needed path that already holds something, as a path from `outdir`.

    That includes a file that stands where a folder is needed.
    """
    by_folder = defaultdict(set)
    for pattern in needed_paths(table):
        folder, _, name = pattern.rpartition("/")
        by_folder[folder].add(name)
    taken = set()
    for folder, names in by_folder.items():
        if (outdir / folder).is_dir():
            is_needed = _matcher(names).fullmatch
            found = (path.name for path in (outdir / folder).iterdir())
            taken |= {str(PurePosixPath(folder, name)) for name in found if is_needed(name)}
        elif folder:
            above = map(str, (folder, *PurePosixPath(folder).parents[:-1]))
            taken |= {name for name in above if _is_no_folder(outdir / name)}
    plots = (outdir / _PATHS.plots()).rglob("*")  # Snakemake deletes this folder whole
    taken |= {path.relative_to(outdir).as_posix() for path in plots if not path.is_dir()}
    return sorted(taken)


def needed_paths(table: SettingsByJob) -> Iterator[str]:
    """Yield the needed paths, relative to `outdir`. Their file names may hold `_WILDCARDS`."""
    config = table["manifest"]["config"]
    yield from (_PATHS.report(), _PATHS.manifest(), str(lock_path(Path())))
    yield f"{_PATHS.plots()}/.snakemake_timestamp"
    for entry in table:
        yield from _of_jobs(entry)
    for name in {name for name, _ in datasets.extracted(config)}:
        yield from _of_dataset(name, config["datasets"][name], table)
    for name, tokenizer in config["tokenizers"].items():
        yield from _of_tokenizer(name, tokenizer, config)
    for name, output in config["outputs"].items():
        yield from _of_output(name, output, config)


def _of_jobs(entry: str) -> Iterator[str]:
    """Yield the settings, receipts and logs of the jobs that share an entry of the table."""
    step, *values = entry.split(",")
    job = ",".join(values + ["{rest}"] * (len(values) < len(JOB_WILDCARDS[step]))) or step
    yield from (_PATHS.settings(entry), _PATHS.log("settings", entry=entry))
    yield from (f"receipts/{step}/{job}.json", f"logs/{step}/{job}.log")


def _of_dataset(name: str, dataset: Settings, table: SettingsByJob) -> Iterator[str]:
    if f"assign_groups,{name}" in table:
        yield from (_PATHS.group_counts(name), _PATHS.group_splits(name))
    if f"leakage,{name}" in table:
        yield _PATHS.leakage(name)
    for source in datasets.sources(dataset):
        yield f"records/{name}/{source}/parts/{{number}}.json"
    for split in datasets.splits(dataset):
        yield from (_PATHS.record_index(name, split), _PATHS.record_shard(name, split))
        if dataset["on_error"] == "skip":
            yield f"records/{name}/{split}/skipped.txt"
    for split in datasets.staged_splits(dataset):
        yield from (f"staged/{name}/{split}/{{shard}}.h5", f"records/{name}/{split}/{DROPPED_LIST}")


def _of_tokenizer(name: str, tokenizer: Settings, config: Settings) -> Iterator[str]:
    files = ["tokenizer.json", "tokenizer_config.json", "vocab.txt"]
    files += ["training.json"] * ("vocab_size" in tokenizer)
    files += ["bpe_vocabulary.json"] * (tokenizer["type"] == "wurcs_bpe")
    if tokenizer.get("model"):
        files.append(SOURCE_FILE)
        fetched = (*MAIN_FILES, *CONFIG_FILES, SOURCE_FILE)
        yield from (f"downloads/{name}/{file}" for file in fetched)
    elif tokenizer.get("path"):  # these are copied along
        files += [file for file in EXTRA_FILES if _lies_beside(tokenizer["path"], file)]
    yield from (_PATHS.tokenizer(name, file) for file in files)
    if TOKENIZERS[tokenizer["type"]].counts_words:
        for dataset, split in datasets.training_splits(config, tokenizer):
            yield _PATHS.words(counting(tokenizer)[0], dataset, split)
    if tokenizer["type"] == "bpe":
        for file in ("checkpoint.json", "{job}-{number}.tokens", "guessed/{job}-{number}.tokens"):
            yield f"{_PATHS.scratch(name)}/{file}"


def _of_output(name: str, output: Settings, config: Settings) -> Iterator[str]:
    yield _PATHS.stats(name)
    for split in outputs.splits_of(config, output):
        yield _PATHS.token_shard(name, split, unpacked=output["pack"])
        files = (indexes.NAME, indexes.OUTDATED, *["packed-{number}.h5"] * output["pack"])
        yield from (f"outputs/{name}/shards/{split}/{file}" for file in files)
        for export in output["export"]:
            entry = EXPORTS[export]
            suffixes = filter(None, (entry.suffix, entry.labelled_suffix, entry.companion_suffix))
            yield from (_PATHS.export(name, export, split, suffix) for suffix in suffixes)
    if "parquet" in output["export"]:
        yield _PATHS.dataset_card(name)
        links = [*outputs.parquet_links(outputs.splits_of(config, output)).values()]
        for file in links + [outputs.PARQUET_LINKS_NOTE] * bool(links):
            yield f"outputs/{name}/parquet/{file}"
    if "nanogpt" in output["export"]:
        yield f"outputs/{name}/nanogpt/{outputs.NANOGPT_META}"
        if outputs.val_split(config, output):
            yield f"outputs/{name}/nanogpt/{outputs.NANOGPT_VAL}"


def _lies_beside(tokenizer_path: str, file: str) -> bool:
    path = Path(tokenizer_path).expanduser()
    return (path / file if path.is_dir() else path.with_name(file)).exists()


def _is_no_folder(path: Path) -> bool:
    return os.path.lexists(path) and not path.is_dir()


def _matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    parts = (re.split(r"(\{\w+\})", pattern) for pattern in patterns)
    return re.compile(
        "|".join("".join(_WILDCARDS.get(p) or re.escape(p) for p in ps) for ps in parts)
    )
