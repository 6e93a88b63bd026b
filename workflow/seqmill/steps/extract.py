"""Turn one job's share of a dataset's files into record shards.

The files are divided into numbered parts. Part 3 gives the shards `00003-00000.h5` and so on in
each split, and `parts/00003.json`, which lists them and accounts for what was left out.
"""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from seqmill.base.errors import warn
from seqmill.base.files import write_json
from seqmill.base.progress import Progress
from seqmill.config.datasets import groups
from seqmill.config.registry import Settings, source_of
from seqmill.data import indexes
from seqmill.data.labels.facts import merged_facts
from seqmill.data.parts import extracted_folder
from seqmill.data.result_paths import ResultPaths
from seqmill.extraction.groups.keys import KeySplits
from seqmill.extraction.job_input import new_state, own_parts
from seqmill.extraction.overlap_check import OverlapSample
from seqmill.extraction.record_filter import RecordFilter
from seqmill.extraction.shard_writer import ShardWriter
from seqmill.extraction.splits import Splitter
from seqmill.sources.base import InputFile


def run(settings: Settings) -> None:
    parts, progress = own_parts(settings)
    by_group = None
    if groups(settings["options"]):
        path = ResultPaths(str(settings["outdir"])).group_splits(settings["dataset"])
        by_group = KeySplits.read(Path(path))
    for number, infiles in parts.items():
        splitter = Splitter(settings["options"], settings["source"], by_group)
        _extract_part(settings, f"{number:05d}", infiles, splitter, progress)


def _extract_part(
    settings: Settings, part: str, infiles: list[InputFile], splitter: Splitter, progress: Progress
) -> None:
    options, shard_size, name = settings["options"], settings["shard_size"], settings["dataset"]
    state = new_state(settings, splitter, progress)
    by_hash = (options["split"] or {}).get("fractions") and not groups(options)
    sample = OverlapSample() if by_hash and options["alphabet"] == "dna" else None
    source = source_of(options).load()
    whole_records: Counter[str] = Counter()

    with ExitStack() as pending:
        writers = {
            split: ShardWriter(folder, part, options["alphabet"], shard_size, pending)
            for split in settings["splits"]
            for folder in [extracted_folder(settings["outdir"], name, split, options["staged"])]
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
            f"datasets.{name}: the records are windows that overlap, and `fractions` puts "
            "neighbours on both sides of the split, so the test set will leak. Give one file for "
            "each split instead, with no chromosome in two, or set `split.groups`."
        )
    write_json(
        Path(settings["outdir"], "records", name, settings["source"], "parts", f"{part}.json"),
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
