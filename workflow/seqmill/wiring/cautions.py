"""What a run warns of at its start, since no one job sees it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.config import datasets
from seqmill.config.input_files import matching_files
from seqmill.config.registry import Settings
from seqmill.data import manifest
from seqmill.data.result_paths import ResultPaths


def at_start(config: Settings, layout: ResultPaths) -> list[str]:
    return [f"Warning: {text}" for text in (*_shared_files(config), *_edited_results(layout))]


def _shared_files(config: Settings) -> Iterator[str]:
    for name, dataset in config["datasets"].items():
        if len(sources := datasets.sources(dataset)) == 1:
            continue
        owners: dict[Path, str] = {}
        for split, patterns in sources.items():
            for file in matching_files(patterns):
                if (owner := owners.setdefault(Path(file).resolve(), split)) != split:
                    yield f"datasets.{name}: {file} is in both {owner} and {split}, so they leak."
                    break


def _edited_results(layout: ResultPaths) -> Iterator[str]:
    """Snakemake trusts a file that exists, and the next manifest would vouch for it."""
    end, outdir = _end_mark(layout), Path(layout.outdir)
    if not end.exists():  # the last run was killed, so its jobs may explain any change
        return
    ended = end.stat().st_mtime
    end.unlink()
    with suppress(SeqmillError):  # there is no manifest yet, or a damaged one
        if edited := manifest.edited_since(outdir, ended):
            yield (
                f"since the last run, something else has changed {comma_list(edited)} in {outdir}. "
                "Unless you meant that, delete each and run again."
            )


def note_end(layout: ResultPaths) -> None:
    with suppress(OSError):  # the disk may be full
        _end_mark(layout).touch()


def _end_mark(layout: ResultPaths) -> Path:
    return Path(layout.logs(), "last_run_ended")
