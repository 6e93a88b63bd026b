"""Recognising seqmill's files where the ledger lacks them.

Logs and receipts are never in the ledger. Nor is anything in a folder from an earlier
release, or in one that was copied without its hidden files.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_stored
from seqmill.base.progress import LOG_HEADING
from seqmill.base.run_lock import HOLDER
from seqmill.config.keys.exports import NANOGPT_META, NANOGPT_VAL
from seqmill.jobs.plan import HEADING
from seqmill.store import manifest, receipts

_LOG = re.compile(
    rf"\A({LOG_HEADING}|(round|training in rounds)[ ,]|.* \(\d+%\), about .* left$)"
    r"|^(Done|Failed) after [\d.]+ s\n\Z",
    re.MULTILINE,
)
# Beside `format_version`, each of seqmill's JSON files has one of these sets of keys.
_JSON_KEYS = (
    {"written_ns", "files"},  # a receipt
    {"shards", "source", "reading"},  # an index
    {"shards", "counts", "skipped"},  # a part of an extraction
    {"versions", "config", "covers"},  # the manifest
    {"model", "revision", "commit"},  # a download
)
_BOOKKEEPING = re.compile(
    r"(logs|receipts)/.*|.*/(\.outdated|\.snakemake_timestamp|lock|jobs\.jsonl)"
)
_RESULT = re.compile(
    r"report\.html|outputs/[^/]+/stats\.json"
    r"|tokenizers/[^/]+/(vocab\.txt|(tokenizer(_config)?|training|bpe_vocabulary|source)\.json)"
    r"|(records/[^/]+|outputs/[^/]+/shards)/[^/]+/"
    r"(index\.json|(skipped|leaked)\.txt|parts/\d+\.json|(packed|[\d-]+)-\d{5}\.h5)"
)
_EXPORT = re.compile(
    r"outputs/(?P<output>[^/]+)/(?P<export>[^/]+)/"
    r"(?P<file>(?P<split>[^/]+?)(-00000\.parquet|\.(txt|tsv|bin|idx|json|pkl)))"
)
# The logs of the jobs that write the results whose content has no signature.
_LOGS_OF = {
    r"tokenizers/([^/]+)/[^/]+": (r"train/\1.log", r"define/\1.log"),
    r"outputs/([^/]+)/stats\.json": (r"stats/\1.log",),
    r"outputs/([^/]+)/([^/]+)/([^/]+?)(-00000\.parquet|\.\w+)": (r"export/\1,\2,\3,\4.log",),
    r"report\.html": ("report/report.log",),
}
_DURATION = re.compile(rb"^Done after (\d+\.\d+) s\n\Z", re.MULTILINE)
TOUCH_DELAY = 2  # seconds after a job's end, within which Snakemake sets its outputs' times
LARGEST_READ = 200_000_000  # bytes


def has_signature(outdir: Path, name: str) -> bool:
    """Tell by its content whether the file at this path from `outdir` is one of seqmill's."""
    path = outdir / name
    if not path.is_file():
        return False
    if not path.stat().st_size:
        return not belongs_in_ledger(name)
    if path.suffix == ".h5":
        return _is_array_file(path)
    if name.startswith("downloads/"):
        path = path.with_name("source.json")  # it is written last, and vouches for the rest
    if not path.is_file() or path.stat().st_size > LARGEST_READ:
        return False
    if path.suffix == ".log":
        return bool(_LOG.search(path.read_text(encoding="utf-8", errors="replace")))
    if path.suffix == ".jsonl":
        return path.read_bytes().startswith(HEADING.encode())
    if path.name == "lock":
        return bool(HOLDER.match(path.read_bytes()))
    return _is_stored_json(path)


def is_as_old_as_its_job(outdir: Path, name: str) -> bool:
    """Tell whether a log shows that this result's job was running when the file last changed.

    Nothing else vouches for the results of a run of 0.1.0 that ended before its manifest.
    """
    for pattern, logs in _LOGS_OF.items():
        if (found := re.fullmatch(pattern, name)) and (outdir / name).is_file():
            changed = (outdir / name).stat().st_mtime
            return any(_ran_at(outdir / "logs" / found.expand(log), changed) for log in logs)
    return False


def _ran_at(log: Path, time: float) -> bool:
    if not (log.is_file() and (duration := _DURATION.search(log.read_bytes()))):
        return False
    return -float(duration[1]) - TOUCH_DELAY <= time - log.stat().st_mtime <= TOUCH_DELAY


def noted_checksums(outdir: Path) -> Iterator[tuple[str, str]]:
    """Yield the path from `outdir` and the SHA-256 of each file that a receipt lists."""
    for receipt in receipts.all_receipts(outdir):
        yield from read_stored(receipt, receipts.VERSION, "files")["files"].items()


def checksums_in_manifest(outdir: Path) -> list[tuple[str, str]]:
    """Return the path and SHA-256 of each result in the manifest, leaving out the user's files."""
    try:
        stored = read_stored(outdir / manifest.NAME, manifest.VERSION, "config", "results")
    except (OSError, SeqmillError):
        return []

    def is_result(name: str) -> bool:
        if not (found := _EXPORT.fullmatch(name)):
            return bool(_RESULT.fullmatch(name))
        exports = stored["config"]["outputs"].get(found["output"], {}).get("export", [])
        index = f"outputs/{found['output']}/shards/{found['split']}/index.json"
        is_nanogpts = found["export"] == "nanogpt" and found["file"] in (NANOGPT_META, NANOGPT_VAL)
        return found["export"] in exports and (index in stored["results"] or is_nanogpts)

    return [(name, checksum) for name, checksum in stored["results"].items() if is_result(name)]


def belongs_in_ledger(name: str) -> bool:
    """Tell whether a path is a result, and not a log, receipt or other bookkeeping file."""
    return not _BOOKKEEPING.fullmatch(name)


def _is_stored_json(path: Path) -> bool:
    with suppress(ValueError, RecursionError):
        stored = json.loads(path.read_bytes())
        if isinstance(stored, dict) and "format_version" in stored:
            return any(keys <= stored.keys() for keys in _JSON_KEYS)
    return False


def _is_array_file(path: Path) -> bool:
    import h5py  # late, since few runs need it this early

    with suppress(OSError), path.open("rb") as stream, h5py.File(stream, "r") as file:
        return str(file.attrs.get("format")).startswith("seqmill") and "header" in file
    return False
