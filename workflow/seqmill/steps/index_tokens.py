"""List a split's token shards, once they are all there."""

from pathlib import Path

from seqmill import indexes
from seqmill.files import remove_partial_files
from seqmill.labels import LabelScheme, class_names
from seqmill.output_folder import remove_exports
from seqmill.registry import Settings
from seqmill.token_shards import open_shard


def run(settings: Settings, records: Path, labels: list[Path], index: Path) -> None:
    source = indexes.read_index(records)
    words = LabelScheme.of_dataset(settings["dataset"], labels).names
    shards = [
        {"file": shard["file"], "rows": open_shard(index.with_name(shard["file"])).header["rows"]}
        for shard in source["shards"]
    ]
    # They were made from other shards. Those that the config still asks for are made again.
    remove_exports(index.parents[2], index.parent.name)
    (index.parents[2] / "stats.json").unlink(missing_ok=True)
    remove_partial_files(index.parent)
    indexes.write_index(
        index,
        {
            "label_names": words or class_names(source["facts"], settings["label_names"]),
            "source": source["source"],
            "reading": source["reading"],
            "shards": shards,
        },
    )
