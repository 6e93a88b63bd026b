"""Turn one part of a dataset into record shards, and a receipt that lists them."""

import shutil
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from seqmill.base.files import read_json, write_json
from seqmill.base.progress import Progress
from seqmill.config.registry import SOURCES, Settings
from seqmill.data import indexes
from seqmill.data.labels import merged_facts
from seqmill.extraction.record_filter import RecordFilter
from seqmill.extraction.shard_writer import ShardWriter
from seqmill.extraction.splits import Splitter
from seqmill.sources.base import LARGEST_BATCH, InputFile, ReadState


def run(settings: Settings, task: Path, receipt: Path) -> None:
    options, shard_size = settings["options"], settings["shard_size"]
    dataset_folder = receipt.parents[2]
    infiles = [InputFile(**infile) for infile in read_json(task)["stretches"]]
    progress = Progress("bytes of input", sum(infile.size for infile in infiles))
    state = ReadState(options, min(shard_size, LARGEST_BATCH), progress)
    splitter = Splitter(options, settings["source"])
    source = SOURCES[options["format"]].load()
    whole_records: Counter[str] = Counter()

    with ExitStack() as pending:
        writers = {
            split: ShardWriter(
                dataset_folder / split, task.stem, options["alphabet"], shard_size, pending
            )
            for split in settings["splits"]
        }
        for infile in infiles:
            record_filter = RecordFilter(infile, state, splitter)
            for batch in source.read(infile, state):
                for split, records in record_filter.apply(batch):
                    writers[split].add(records)
            whole_records += record_filter.whole_records
        for split, writer in writers.items():
            writer.flush()
            if split != settings["source"]:  # it may have receipts from a path of its own
                shutil.rmtree(dataset_folder / split / receipt.parent.name, ignore_errors=True)

    write_json(
        receipt,
        {
            "format_version": indexes.VERSION,
            "shards": {split: writer.shards for split, writer in writers.items()},
            "whole_records": dict(sorted(whole_records.items())),
            "counts": dict(sorted((+state.counts).items())),
            "matched": {key: sorted(names.matched) for key, names in splitter.patterns.items()},
            "skipped": state.skipped,
            "facts": merged_facts([state.facts]),
        },
    )
