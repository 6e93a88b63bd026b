"""Download a pretrained model's tokenizer, at the commit that an earlier run recorded, if any."""

from pathlib import Path
from typing import Any

from seqmill.base.files import WRITTEN_RESULTS, read_stored
from seqmill.base.ledger import is_written
from seqmill.config.input_files import SOURCE_FILE
from seqmill.jobs.tokenizers import Fetch
from seqmill.tokenizers.pretrained.hub import fetch


def run(job: Fetch) -> None:
    source = Path(job.paths.download(job.tokenizer), SOURCE_FILE)
    record = _record_of(job, source)
    files = [source.with_name(file) for file in record.get("files", [])]
    if files and all(map(is_written, files)):
        WRITTEN_RESULTS.add([source, *files])
    else:  # neither a lost file nor a new seqmill may bring a newer commit of the model
        record = record or _record_of(job, Path(job.paths.tokenizer(job.tokenizer, SOURCE_FILE)))
        fetch(job.model, job.revision, source.parent, record)


def _record_of(job: Fetch, source: Path) -> dict[str, Any]:
    """Read a `source.json`. The result is empty unless it is for this `model` and `revision`."""
    record = read_stored(source, None) if is_written(source) else {}
    is_the_same = (record.get("model"), record.get("revision")) == (job.model, job.revision)
    return record if is_the_same else {}
