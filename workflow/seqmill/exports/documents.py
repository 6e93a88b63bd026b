"""What `nanogpt` and `megatron` share: whole records as one flat stream of ids."""

from collections.abc import Iterator

import numpy.typing as npt

from seqmill.base.arrays import Array, Ragged
from seqmill.base.bulk_bytes import gather
from seqmill.base.errors import SeqmillError
from seqmill.exports.order import items_in_order, numbered_shards
from seqmill.jobs.outputs import Export
from seqmill.store import indexes
from seqmill.store.token_shards import first_rows


def documents(job: Export, dtype: npt.DTypeLike) -> Iterator[Ragged]:
    """Yield a split's records, each with `eos_id` after it, in the order of their first rows.

    Packed rows have their end tokens already, and stand for the records.
    """
    index = indexes.read_index(job.index)
    eos_id = None if job.keys.pack else index["roles"].get("eos")
    records = sum(shard["records"] for shard in index["shards"])
    if "eos" not in index["roles"] and records > 1 and job.keys.add_special_tokens:
        raise SeqmillError(
            f"outputs.{job.output}: `{job.export}` joins the records, and the "
            f"tokenizer '{job.keys.tokenizer}' has no end token to put between them. Give it "
            "one. For a tokenizer that seqmill trains:\n"
            '  special_tokens: {eos: "<|endoftext|>"}\n'
            "A pretrained one takes one of its tokens as `eos_token`. To join the records with "
            "nothing between them, give the output:\n"
            "  add_special_tokens: false"
        )

    def batches() -> Iterator[tuple[Array, Ragged]]:
        for first, shard, _ in numbered_shards(job.index):
            has_rows, rows = first_rows(shard)
            yield first + rows, shard.ragged("input_ids").select(has_rows)

    for batch in items_in_order(job, batches()):
        ids = batch.values.astype(dtype, copy=False)
        if eos_id is None:
            yield Ragged(ids, batch.bounds)
        else:
            ended = gather(ids, batch.bounds[:-1], batch.bounds[1:], spare=1)
            ended.values[ended.bounds[1:] - 1] = eos_id
            yield ended
