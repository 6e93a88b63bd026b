"""List a split's token shards, once they are all there."""

from pathlib import Path

from seqmill.base.files import read_stored
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.data.labels.scheme import class_names, scheme_of_dataset
from seqmill.data.token_shards import open_shard


def run(
    settings: Settings, records: Path, labels: list[Path], tokenizer: Path, index: Path
) -> None:
    source = indexes.read_index(records)
    words = scheme_of_dataset(settings["dataset"], labels, settings["label_ignore"]).names
    own = read_stored(tokenizer.with_name("tokenizer_config.json"), None, "seqmill")["seqmill"]
    shards = []
    for shard in source["shards"]:
        header = open_shard(index.with_name(shard["file"])).header
        sizes = {key: header[key] for key in ("rows", "longest_row")}
        shards.append({"file": shard["file"], "records": shard["records"], **sizes})
    indexes.write_index(
        index,
        {
            "vocab_size": own["vocab_size"],
            "roles": own["roles"],
            "label_names": words or class_names(source["facts"], settings["label_names"]),
            "source": source["source"],
            "reading": source["reading"],
            "shards": shards,
        },
    )
