"""Writing values for rows' tokens or bases back onto the genome."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from seqmill.api.to_bases import to_bases
from seqmill.base.arrays import IGNORE, Array
from seqmill.base.errors import SeqmillError, comma_list
from seqmill.base.files import atomic_path

TILE = 1 << 20  # bases that are averaged at a time

Row = Mapping[str, Any]


class Piece(NamedTuple):
    """Some of a row's values, as runs."""

    start: int  # within its tile
    values: Array
    lengths: Array
    is_minus: bool


def write_bedgraph(
    path: str | os.PathLike[str],
    rows: Iterable[Row],
    values: Iterable[npt.ArrayLike],
    per: str | None = None,
    strand: str | None = None,
) -> None:
    """Write a sorted bedGraph from one array per row, with one value per token or per base.

    -100, NaN, flanks and bases past a chromosome's ends are skipped, and overlaps are then
    averaged. `per` is "token" or "base", needed only where the arrays' lengths do not tell.
    `strand` is "+" or "-" for only those rows, or "both". It is needed where both cover one base.
    """
    target = Path(path).expanduser()
    if target.suffix.lower() in (".gz", ".bw", ".bigwig"):
        raise SeqmillError(f"{path}: this writes plain bedGraph, so name the file .bedgraph.")
    if per not in (None, "token", "base"):
        raise SeqmillError(f'`per` is "token" or "base", not {per!r}.')
    if strand not in (None, "+", "-", "both"):
        raise SeqmillError(f'`strand` is "+", "-" or "both", not {strand!r}.')
    rows = rows if isinstance(rows, Sequence) else list(rows)
    arrays = [np.asarray(row_values) for row_values in values]
    if len(arrays) != len(rows):
        raise SeqmillError(f"there are {len(rows):,} rows, but values for {len(arrays):,}.")
    for number, array in enumerate(arrays):
        if array.ndim != 1 or array.dtype.kind not in "biuf":
            raise SeqmillError(
                f"row {number:,} needs one number per token or per base, but its values have "
                f"the shape {array.shape} and the type {array.dtype}. Give each class its own file."
            )
    kinds = [per] * len(rows) if per else _kinds(rows, arrays)

    tiles: dict[tuple[str, int], list[Piece]] = defaultdict(list)
    for row, array, kind in zip(_of_one_genome(rows), arrays, kinds, strict=True):
        if strand in (None, "both", row["strand"]):
            for tile, piece in _pieces(row, _on_bases(row, array, kind)):
                tiles[row["chrom"], tile].append(piece)
    digits = 7 if all(a.dtype.kind == "f" and a.itemsize <= 4 for a in arrays) else 15
    with (
        atomic_path(target, is_result=False) as scratch,
        scratch.open("w", encoding="utf-8") as file,
    ):
        for chrom, start, end, value in _joined(_averaged_runs(tiles, strand == "both")):
            file.write(f"{chrom}\t{start}\t{end}\t{value:.{digits}g}\n")


def _kinds(rows: Sequence[Row], arrays: list[Array]) -> list[str]:
    """Tell from each array's length whether it has one value per token or per base.

    An array that is longer than its row is padded, as in a batch. It is read in the same way as the
    unpadded arrays of that length.
    """
    fitting = [_fitting_kinds(row, array) for row, array in zip(rows, arrays, strict=True)]
    certain: dict[int, set[str]] = defaultdict(set)
    for kinds, array in zip(fitting, arrays, strict=True):
        certain[len(array)] |= kinds if len(kinds) == 1 else set()
    usual = set().union(*certain.values())
    decided = []
    for number, (kinds, array) in enumerate(zip(fitting, arrays, strict=True)):
        if len(kinds) != 1:
            kinds = usual if kinds else certain[len(array)]
        if len(kinds) != 1:
            row = rows[number]
            raise SeqmillError(
                f"row {number:,} has {len(row['offsets']):,} tokens and {len(row['sequence']):,} "
                f"bases, and there are {len(array):,} values for it. If they are right, say which "
                'they are for, with per="token" or per="base".'
            )
        decided.append(min(kinds))
    return decided


def _fitting_kinds(row: Row, array: Array) -> set[str]:
    """Give the kinds, of "token" and "base", that the array's length fits.

    Both can fit: overlapping 3-mers and their two special tokens are as many as their bases. Then a
    field of the row that equals the array decides.
    """
    sizes = {"token": len(row["offsets"]), "base": len(row["sequence"])}
    kinds = {kind for kind, size in sizes.items() if size == len(array)}
    if len(kinds) < 2:
        return kinds
    if np.array_equal(_on_bases(row, array, "token"), array, equal_nan=True):
        return {"token"}  # it makes no difference
    of_equal_fields = {
        "base" if key.startswith("base_") else "token"
        for key, value in row.items()
        if isinstance(value, np.ndarray) and np.array_equal(value, array, equal_nan=True)
    }
    return of_equal_fields or kinds


def _of_one_genome(rows: Iterable[Row]) -> Iterator[Row]:
    samples = set()
    for row in rows:
        if "chrom" not in row:
            raise SeqmillError(
                f"the row '{row.get('id')}' has no place in a genome. Those from FASTA have one."
            )
        fields = row.get("metadata", {}) if "chrom_length" in row else {}
        samples.add(fields.get("sample"))
        if len(samples) > 1:
            raise SeqmillError(
                f"the rows are of several samples ({comma_list(sorted(map(str, samples)))}), and "
                "a bedGraph is of one genome. Write a file for each."
            )
        allele_lengths = set(map(len, str(fields.get("variant", "")).split(":")[-2:]))
        if fields.get("allele") == "alt" and len(allele_lengths) > 1:
            raise SeqmillError(
                f"the row '{row['id']}' holds an insertion or a deletion, so its values would be "
                "written beside their bases. Leave such rows out, as with "
                '`[row for row in rows if row["metadata"]["allele"] == "ref"]`.'
            )
        yield row


def _on_bases(row: Row, array: Array, kind: str | None) -> Array:
    if kind == "token":
        return to_bases(row, array)
    if len(array) < len(row["sequence"]):
        raise SeqmillError(
            f"the row '{row['id']}' has {len(row['sequence']):,} bases, but {len(array):,} values."
        )
    return array[: len(row["sequence"])]


def _pieces(row: Row, on_bases: Array) -> Iterator[tuple[int, Piece]]:
    """Cut a row's values at the tiles' edges, in the order of the + strand."""
    forward = on_bases[::-1] if row["strand"] == "-" else on_bases
    first, last = row.get("core", (row["start"], row["end"]))
    first, last, done = max(first, 0), min(last, row.get("chrom_length", last)), 0
    for block_start, block_end in np.asarray(
        row.get("blocks", [(row["start"], row["end"])])
    ).tolist():
        start, end, shift = max(block_start, first), min(block_end, last), done - block_start
        for tile in range(start // TILE, -(-end // TILE)) if start < end else ():
            low, high = max(start, tile * TILE), min(end, (tile + 1) * TILE)
            part = forward[low + shift : high + shift].astype(np.float64)
            part[np.isnan(part)] = IGNORE
            firsts = _run_starts(part)
            lengths = np.diff(firsts, append=len(part)).astype(np.int32)
            yield tile, Piece(low - tile * TILE, part[firsts], lengths, row["strand"] == "-")
        done += block_end - block_start


def _run_starts(values: Array) -> Array:
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])


def _averaged_runs(
    tiles: dict[tuple[str, int], list[Piece]], joins_strands: bool
) -> Iterator[tuple[str, int, int, float]]:
    for (chrom, tile), pieces in sorted(tiles.items(), key=lambda item: item[0]):
        low = min(piece.start for piece in pieces)
        high = max(piece.start + int(piece.lengths.sum()) for piece in pieces)
        sums, by_strand = np.zeros(high - low), np.zeros((2, high - low), np.int64)
        for start, run_values, lengths, is_minus in pieces:
            part = np.repeat(run_values, lengths)
            known, span = part != IGNORE, slice(start - low, start - low + len(part))
            sums[span] += np.where(known, part, 0)
            by_strand[int(is_minus), span] += known
        for at in () if joins_strands else np.flatnonzero(by_strand.all(axis=0))[:1]:
            raise SeqmillError(
                f"rows of both strands cover {chrom}:{tile * TILE + low + at + 1:,}. Write a file "
                'for each, with strand="+" and strand="-", or average them with strand="both".'
            )
        counts = by_strand.sum(axis=0)
        means = np.divide(sums, counts, out=np.full(len(sums), float(IGNORE)), where=counts > 0)
        firsts = _run_starts(means)
        edges = (np.r_[firsts, len(means)] + tile * TILE + low).tolist()
        for start, end, mean in zip(edges, edges[1:], means[firsts].tolist(), strict=False):
            if mean != IGNORE:
                yield chrom, start, end, mean


def _joined(runs: Iterator[tuple[str, int, int, float]]) -> Iterator[tuple[str, int, int, float]]:
    """Join neighbouring runs of one value, which a tile's edge has split."""
    last = next(runs, None)
    if last is None:
        return
    for chrom, start, end, value in runs:
        if (chrom, start, value) == (last[0], last[2], last[3]):
            start = last[1]
        else:
            yield last
        last = (chrom, start, end, value)
    yield last
