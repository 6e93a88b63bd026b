"""Turn one job's share of a dataset's files into record shards.

The files are divided into numbered parts. Part 3 gives the shards `00003-00000.h5` and so on in
each split, and `parts/00003.json`, which lists them and accounts for what was left out.
"""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list, warn
from seqmill.base.files import write_json
from seqmill.base.progress import Progress
from seqmill.config.registry import Settings, source_of
from seqmill.data import indexes
from seqmill.data.labels.facts import merged_facts
from seqmill.extraction.overlap_check import OverlapSample
from seqmill.extraction.record_filter import RecordFilter
from seqmill.extraction.shard_writer import ShardWriter
from seqmill.extraction.splits import Splitter
from seqmill.sources.base import LARGEST_BATCH, InputFile, ReadState


def run(settings: Settings) -> None:
    parts = _own_parts(settings)
    progress = Progress("bytes of input", sum(f.size for part in parts.values() for f in part))
    for number, infiles in parts.items():
        _extract_part(settings, f"{number:05d}", infiles, progress)


def _own_parts(settings: Settings) -> dict[int, list[InputFile]]:
    files = [InputFile(**file) for file in settings["files"]]
    source = source_of(settings["options"])
    if not source.divisible:
        return {settings["job"]: files}
    parts = source.load().divide(files, settings["options"], settings["shard_size"])
    if not parts:
        raise SeqmillError(f"{comma_list(file.path for file in files)}: there are no records.")
    return dict(list(enumerate(parts))[settings["job"] :: settings["jobs"]])


def _extract_part(
    settings: Settings, part: str, infiles: list[InputFile], progress: Progress
) -> None:
    options, shard_size = settings["options"], settings["shard_size"]
    folder = Path(settings["outdir"], "records", settings["dataset"])
    splitter = Splitter(options, settings["source"])
    state = ReadState(
        options,
        min(shard_size, LARGEST_BATCH),
        progress,
        settings["source"],
        settings["several_files"],
        wants=splitter.wants,
    )
    by_hash = (options["split"] or {}).get("fractions") and options["alphabet"] == "dna"
    sample = OverlapSample() if by_hash else None
    source = source_of(options).load()
    whole_records: Counter[str] = Counter()

    with ExitStack() as pending:
        writers = {
            split: ShardWriter(folder / split, part, options["alphabet"], shard_size, pending)
            for split in settings["splits"]
        }
        for infile in infiles:
            record_filter = RecordFilter(infile, state, splitter, sample)
            for batch in source.read(infile, state):
                for split, records in record_filter.apply(batch):
                    writers[split].add(records)
                    del records
                del batch  # or a chromosome would be held while the next one is read
            whole_records += record_filter.whole_records
        for writer in writers.values():
            writer.flush()

    if sample and sample.overlaps():
        warn(
            f"datasets.{settings['dataset']}: the records are windows that overlap, and "
            "`fractions` "
            "puts neighbours on both sides of the split, so the test set will leak. Give one file "
            "for each split instead, with no chromosome in two."
        )
    write_json(
        folder / settings["source"] / "parts" / f"{part}.json",
        {
            "format_version": indexes.VERSION,
            "shards": {split: writer.shards for split, writer in writers.items()},
            "whole_records": dict(sorted(whole_records.items())),
            "counts": dict(sorted((+state.counts).items())),
            "matched": {key: sorted(names.matched) for key, names in splitter.patterns.items()},
            "skipped": state.skipped,
            "facts": merged_facts([state.facts]),
        }
        | ({"chromosome_names": state.chromosome_names} if state.chromosome_names else {}),
    )
