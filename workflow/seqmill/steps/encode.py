"""Turn one record shard into a token shard."""

from pathlib import Path

from seqmill import indexes
from seqmill.arrayfile import write_arrays
from seqmill.encoding.checking import check_sample
from seqmill.encoding.shard import build_shard
from seqmill.records import read_records
from seqmill.registry import Settings
from seqmill.tokenizers import folder


def run(settings: Settings, records: Path, tokenizer: Path, shard: Path) -> None:
    model = folder.read(tokenizer).load()
    built, encoded, tokens = build_shard(read_records(records), model, settings)
    check_sample(tokenizer, model, encoded, tokens)
    # The old index must not vouch for a mix of old and new shards.
    shard.with_name(indexes.NAME).unlink(missing_ok=True)
    write_arrays(shard, built.header, built.arrays)
