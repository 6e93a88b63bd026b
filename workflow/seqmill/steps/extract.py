"""Turn one job's share of a dataset's files into record shards.

The files are divided into numbered parts. Part 3 gives the shards `00003-00000.h5` and so on in
each split, and `parts/00003.json`, which lists them and accounts for what was left out.
"""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from seqmill.base.files import write_json
from seqmill.base.progress import Progress
from seqmill.config.datasets import TRAIN, groups
from seqmill.config.registry import Settings, source_of
from seqmill.data import indexes
from seqmill.data.labels.facts import merged_facts
from seqmill.data.parts import extracted_folder
from seqmill.data.result_paths import ResultPaths
from seqmill.extraction.groups.keys import KeySplits
from seqmill.extraction.held_out_marks import MarkTally
from seqmill.extraction.job_input import new_state, own_parts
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
    watched = settings["source"] == TRAIN and (options["split"] or {}).get("column") != ""
    marks = MarkTally() if watched else None
    is_named: dict[str, str] = {}
    source = source_of(options).load()
    whole_records: Counter[str] = Counter()

    with ExitStack() as pending:
        writers = {
            split: ShardWriter(folder, part, options["alphabet"], shard_size, pending)
            for split in settings["splits"]
            for folder in [extracted_folder(settings["outdir"], name, split, options["staged"])]
        }
        for infile in infiles:
            record_filter = RecordFilter(infile, state, splitter, marks)
            for batch in source.read(infile, state):
                for split, records in record_filter.apply(batch):
                    writers[split].add(records)
                    del records
                del batch  # or a chromosome would be held while the next one is read
            whole_records += record_filter.whole_records
            for split, flags in record_filter.is_named.items():
                is_named[split] = is_named.get(split, "") + "".join("01"[flag] for flag in flags)
        for writer in writers.values():
            writer.flush()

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
        | ({"marks": marks.as_json()} if marks else {})
        | ({"is_named": is_named} if is_named else {})
        | ({"chromosome_names": state.chromosome_names} if state.chromosome_names else {}),
    )
