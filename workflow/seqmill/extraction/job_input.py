"""Which of a dataset's files one job reads, and the state that it reads them with."""

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.base.progress import Progress
from seqmill.config.registry import Settings, source_of
from seqmill.extraction.splits import Splitter
from seqmill.sources.base import LARGEST_BATCH, InputFile, ReadState


def own_parts(settings: Settings) -> tuple[dict[int, list[InputFile]], Progress]:
    """Return the parts that this job reads, by number, and one `Progress` for all of them."""
    files = [InputFile(**file) for file in settings["files"]]
    source, parts = source_of(settings["options"]), {settings["job"]: files}
    if source.divisible:
        divided = source.load().divide(files, settings["options"], settings["shard_size"])
        if not divided:
            raise SeqmillError(f"{comma_list(file.path for file in files)}: there are no records.")
        parts = dict(list(enumerate(divided))[settings["job"] :: settings["jobs"]])
    return parts, Progress("bytes of input", sum(f.size for part in parts.values() for f in part))


def new_state(settings: Settings, splitter: Splitter, progress: Progress) -> ReadState:
    return ReadState(
        settings["options"],
        min(settings["shard_size"], LARGEST_BATCH),
        progress,
        settings["source"],
        settings["several_files"],
        wants=splitter.wants,
        files_at_least=settings["files_at_least"],
    )
