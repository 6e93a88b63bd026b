"""What a run warns of at its start, since no one job sees it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from seqmill import manifest
from seqmill.config import datasets
from seqmill.config.paths import matching_files
from seqmill.errors import SeqmillError, listing
from seqmill.files import write_text
from seqmill.registry import Settings
from seqmill.wiring.layout import Layout


def cautions(config: Settings, layout: Layout) -> list[str]:
    return [f"Warning: {text}" for text in (*_shared_files(config), *_edited_results(layout))]


def _shared_files(config: Settings) -> Iterator[str]:
    for name, dataset in config["datasets"].items():
        owners: dict[Path, str] = {}
        for split, patterns in datasets.sources(dataset).items():
            for file in matching_files(patterns):
                if (owner := owners.setdefault(Path(file).resolve(), split)) != split:
                    yield f"datasets.{name}: {file} is in both {owner} and {split}, so they leak."
                    break


def _edited_results(layout: Layout) -> Iterator[str]:
    """Snakemake trusts a file that exists, and the next manifest would vouch for it."""
    path, start = Path(layout.manifest()), Path(layout.logs(), "last_start")
    # If a run has started since the manifest, its jobs explain any change.
    settled = path.exists() and start.exists() and start.stat().st_mtime < path.stat().st_mtime
    write_text(start, "")
    with suppress(SeqmillError):  # a damaged manifest must not stop the run that replaces it
        if settled and (edited := manifest.edited_since(path.parent)):
            yield (
                f"since the last run, something else has changed {listing(edited)} in "
                f"{path.parent}. Unless you meant that, delete each and run again."
            )
