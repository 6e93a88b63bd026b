"""Download a pretrained model's tokenizer, at the commit that an earlier run recorded, if any."""

from pathlib import Path

from seqmill.base.files import WRITTEN_RESULTS, read_stored
from seqmill.base.ledger import is_written
from seqmill.config.input_files import SOURCE_FILE
from seqmill.config.registry import Settings
from seqmill.data.result_paths import ResultPaths
from seqmill.tokenizers.hub import fetch


def run(settings: Settings) -> None:
    paths, name = ResultPaths(str(settings["outdir"])), settings["name"]
    source = Path(paths.download(name))
    record = _record_of(settings, source)
    files = [source.with_name(file) for file in record.get("files", [])]
    if files and all(map(is_written, files)):
        WRITTEN_RESULTS.add([source, *files])
    else:  # neither a lost file nor a new seqmill may bring a newer commit of the model
        record = record or _record_of(settings, Path(paths.tokenizer(name, SOURCE_FILE)))
        fetch(settings["model"], settings["revision"], source.parent, record)


def _record_of(settings: Settings, source: Path) -> Settings:
    """Read a `source.json`. The result is empty unless it is for this `model` and `revision`."""
    record = read_stored(source, None) if is_written(source) else {}
    return record if all(record.get(key) == settings[key] for key in ("model", "revision")) else {}
