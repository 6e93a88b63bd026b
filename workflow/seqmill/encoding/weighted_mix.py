"""Repeating datasets so that each has its share of `train`'s tokens."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from seqmill.base.arrays import Array, bounds_of
from seqmill.base.errors import SeqmillError, warn
from seqmill.base.permutation import Permutation
from seqmill.jobs.outputs import PART_OF_A_PASS, IndexTokens
from seqmill.store import indexes
from seqmill.store.array_file import write_arrays
from seqmill.store.records import Records, read_records
from seqmill.store.token_shards import RowTable, open_shard

MOST_PASSES = 1000
CLOSE_ENOUGH, WORST_MISS = 0.002, 0.01  # of a dataset's own share


def weighted_shards(
    job: IndexTokens, paths: dict[str, list[Path]]
) -> tuple[dict[str, list[Path]], dict[str, Any]]:
    """Give each dataset's shards with their repeats, and its `share`, `passes` and `tokens`."""
    counts = {name: [_tokens_by_record(job, path) for path in own] for name, own in paths.items()}
    totals = {name: sum(int(shard.sum()) for shard in own) for name, own in counts.items()}
    for name in (name for name, total in totals.items() if not total):
        raise SeqmillError(f"outputs.{job.output}: '{name}' has a share, but no tokens in train.")
    whole = max(totals[name] / job.shares[name] for name in paths)
    repeated, tokens = {}, {}
    for name, own in paths.items():
        wanted = round(whole * job.shares[name])
        passes, rest = divmod(wanted, totals[name])
        if passes > MOST_PASSES:
            raise SeqmillError(
                f"outputs.{job.output}: for its share, '{name}' would be repeated {passes:,} "
                f"times, and the limit is {MOST_PASSES:,}. Lower its share."
            )
        part = list(_part_of_a_pass(job, name, own, counts[name], rest, wanted)) if rest else []
        repeated[name] = own * passes + part
        tokens[name] = totals[name] * passes + sum(
            int(_tokens_by_record(job, p).sum()) for p in part
        )
    figures = {
        name: {
            "share": count / sum(tokens.values()),
            "passes": count / totals[name],
            "tokens": count,
        }
        for name, count in tokens.items()
    }
    for name, share in job.shares.items():
        if abs(figures[name]["share"] / share - 1) > WORST_MISS:
            warn(
                f"outputs.{job.output}: '{name}' has {figures[name]['share']:.1%} of the tokens "
                f"and not {share:.1%}, since so few whole records cannot come nearer."
            )
    return repeated, figures


def _tokens_by_record(job: IndexTokens, path: Path) -> Array:
    """Count the tokens that each record of a shard brings: in its rows, or with its end token."""
    shard = open_shard(path)
    rows = RowTable.of_matrix(shard.read("rows"))
    added = 1 if job.pack else sum(map(len, shard.header["template"]))
    records = len(shard.read("input_ids_bounds")) - 1
    return np.bincount(rows.record, rows.stop_token - rows.first_token + added, records).astype(int)


def _part_of_a_pass(
    job: IndexTokens, name: str, shards: list[Path], counts: list[Array], rest: int, wanted: int
) -> Iterator[Path]:
    """Encode a seeded choice of a dataset's records with about `rest` tokens, and give the shards.

    Where whole records are too coarse, as chromosomes are, the last one gives only its start.
    """
    from seqmill.encoding.shard_encoder import ShardEncoder  # late, as it brings the tokenizers

    sizes, encoding = np.concatenate(counts), job.encodings[name]
    order = np.argsort(
        Permutation(len(sizes), job.shuffle_seed or 0).positions_of(np.arange(len(sizes)))
    )
    taken = int(np.searchsorted(np.cumsum(sizes[order]), rest, "right"))
    lacking, last = rest - int(sizes[order[:taken]].sum()), order[taken]
    shares = np.zeros(len(sizes))
    shares[order[:taken]], shares[last] = 1, lacking / sizes[last]
    may_cut = encoding.alphabet != "glycan" and not encoding.has_pairs
    may_cut &= min(lacking, sizes[last] - lacking) > CLOSE_ENOUGH * wanted

    encoder, firsts = ShardEncoder(job, name, encoding), bounds_of(np.array(list(map(len, counts))))
    sources = indexes.shard_paths(Path(job.paths.record_index(name, job.split)))
    for source, shard, own in zip(sources, shards, np.split(shares, firsts[1:-1]), strict=True):
        if own.any():
            records = _chosen(
                read_records(source), own.repeat(1 + encoding.has_pairs), may_cut, encoding.flank
            )
            if len(records):
                built, path = encoder.encode(records), shard.with_stem(shard.stem + PART_OF_A_PASS)
                indexes.mark_outdated(path.parent)
                write_arrays(path, built.header, built.arrays)
                yield path


def _chosen(records: Records, shares: Array, may_cut: bool, flank: int) -> Records:
    """Keep that share of each record or, where it must stay whole, the nearer of all or none."""
    has_cells = records.label_text is not None and len(records.label_text.values)
    of_the_whole = (records.label, records.targets, records.variant)
    if not may_cut or flank or has_cells or any(column is not None for column in of_the_whole):
        return records.select(shares > 0.5)
    records, shares = records.select(shares > 0), shares[shares > 0]
    text, ends = records.sequence, np.ceil(records.sequence.lengths * shares).astype(np.int64)
    for cut in np.flatnonzero(ends < text.lengths).tolist():
        while ends[cut] < len(text[cut]) and text[cut][ends[cut]] & 0xC0 == 0x80:  # in a character
            ends[cut] += 1
    return records.within(np.column_stack((np.zeros_like(ends), ends)))
