"""Describing each transcript by its lines, and gathering transcripts into genes."""

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.genome.files.gff import Role
from seqmill.genome.models.holders import NONE, NamedLines
from seqmill.genome.runs import Runs, extents, keys_of, overlap_groups

LEVELS_ABOVE = 2  # a miRNA's parent is a primary transcript, whose parent is the gene


def transcripts_of(parts: pd.DataFrame, exons: Runs, lines: NamedLines) -> pd.DataFrame:
    """Build a row for each transcript, with its span, its names and the keys of `where` it meets.

    For each key, its own line decides, or else its parts, or else the lines above it.
    """
    numbers = parts["transcript"].to_numpy()
    leading = parts.sort_values(["transcript", "under_gene"], kind="stable")
    table = leading.drop_duplicates("transcript").set_index("transcript")
    table = table[["code", "strand", "name", "gene", "holder", "product", "under_gene", "wraps"]]
    by_transcript = parts.groupby("transcript")
    table = table.assign(
        line=by_transcript["line"].min(),
        cut=by_transcript["cut"].any(),
        has_blocks=by_transcript["role"].min() < Role.TRANSCRIPT,
        joined=(by_transcript["role"].min() > Role.EXON) | by_transcript["stands_in"].any(),
    )
    table["start"], table["end"] = extents(numbers, parts["start"], parts["end"])
    owners, starts, ends = exons.unpacked()
    lows, highs = extents(owners, starts, ends)
    with_blocks = np.unique(owners)
    table.loc[with_blocks, ["start", "end"]] = np.column_stack((lows, highs))[with_blocks]

    holder = table["holder"].to_numpy()
    own_line = np.where(table["under_gene"], NONE, holder)
    of_parts = np.zeros((2, len(table)), np.int64)
    for bits, column in zip(of_parts, ("states", "matches"), strict=True):
        np.bitwise_or.at(bits, numbers, parts[column].to_numpy())
    table["gene"], above = _ancestry(table, own_line, lines)
    decided, matches = np.zeros((2, len(table)), np.int64)
    for rows in (own_line, None, *above):
        states, meets = of_parts if rows is None else _bits(lines, rows)
        matches |= meets & ~decided
        decided |= states
    # A gene's only transcript goes by the gene's name, and several by their proteins'.
    is_shared = table.duplicated(["holder", "name"], keep=False) & (table["product"] >= 0)
    is_shared &= table.groupby(["holder", "name"])["product"].transform("nunique") > 1
    table["name"] = table["name"].where(~is_shared, table["product"])
    return table.assign(matches=matches).drop(columns=["product", "under_gene"])


def _bits(lines: NamedLines, rows: Array) -> Array:
    return np.stack([lines.column(column, rows, 0) for column in ("states", "matches")])


def _ancestry(table: pd.DataFrame, own_line: Array, lines: NamedLines) -> tuple[Array, list[Array]]:
    """Give the name of each transcript's gene, or NONE, and the lines on the way up to it."""
    name = np.where(table["under_gene"], table["name"], table["gene"])
    for column in ("parent", "gene"):
        name = np.where(name >= 0, name, lines.column(column, own_line))
    above = [lines.holders(name, table, genes_first=True)]
    above[0][above[0] == own_line] = NONE
    for _ in range(LEVELS_ABOVE):
        role, parent = (lines.column(column, above[-1]) for column in ("role", "parent"))
        rows = lines.holders(parent, table, genes_first=True)
        # A gene's parent, such as an operon, is no gene.
        climbs = (role == Role.TRANSCRIPT) | (lines.column("role", rows) == Role.GENE)
        name = np.where(climbs & (parent >= 0), parent, name)
        above.append(np.where(climbs, rows, NONE))
    return name, above


def genes_of(
    transcripts: pd.DataFrame, exons: Runs, lines: NamedLines
) -> tuple[pd.DataFrame, Array]:
    """Give the genes, even those with no transcript, and each transcript's row among them.

    One name at two loci is two genes. Where the file names no gene, or names each transcript as its
    own, transcripts whose exons largely overlap on one strand are a gene.
    """
    gene_lines = lines.holding[lines.holding["role"] == Role.GENE]
    gene_lines = gene_lines[lines.genes.rows_for(gene_lines["parent"], gene_lines) == NONE]
    name, count = transcripts["gene"].to_numpy(), len(transcripts)
    is_named = (name >= 0) & ((name != transcripts["name"]) | np.isin(name, gene_lines["id"]))
    # Those with no name get negative numbers here, each its own.
    members = pd.concat([transcripts, gene_lines.assign(name=gene_lines["id"])], ignore_index=True)
    names = np.r_[np.where(is_named, name, NONE), gene_lines["id"]]
    slots = pd.factorize(np.where(names >= 0, names, NONE - np.arange(len(names))))[0]
    locus = overlap_groups(keys_of(slots, members["start"]), keys_of(slots, members["end"]))
    leader = _isoform_leaders(transcripts, exons, ~is_named)
    locus[:count] = locus[leader]
    names[:count] = np.where(is_named, name, transcripts["name"].to_numpy()[leader])
    rows, _ = pd.factorize(locus)
    columns = ["code", "start", "end", "strand", "line", "matches"]
    genes = members[columns].assign(name=names).groupby(rows).first()
    genes["has_transcripts"] = genes.index < rows[:count].max(initial=-1) + 1
    return genes, rows[:count]


def _isoform_leaders(transcripts: pd.DataFrame, exons: Runs, wanted: Array) -> Array:
    """Link wanted transcripts that share half an exon, and give each its group's leftmost."""
    owners, starts, ends = (column[wanted[exons.unpacked()[0]]] for column in exons.unpacked())
    side = (3 * transcripts["code"] + transcripts["strand"] + 1).to_numpy()[owners]
    order = np.lexsort((ends, starts, side))
    owners, starts, ends = owners[order], keys_of(side, starts)[order], keys_of(side, ends)[order]
    reached = np.maximum.accumulate(ends)
    farthest = np.maximum.accumulate(np.where(ends == reached, np.arange(len(ends)), 0))
    later = np.arange(1, max(len(ends), 1))
    later, earlier = np.r_[later, later], np.r_[farthest[:-1], later - 1]
    shared = np.minimum(ends[later], ends[earlier]) - starts[later]
    is_link = 2 * shared >= np.minimum((ends - starts)[later], (ends - starts)[earlier])
    one, other = owners[later[is_link]], owners[earlier[is_link]]

    by_place = np.lexsort((-transcripts["end"].to_numpy(), transcripts["start"].to_numpy()))
    rank = np.argsort(by_place)
    while (rank[one] != rank[other]).any():
        least = np.minimum(rank[one], rank[other])
        np.minimum.at(rank, np.r_[one, other], np.r_[least, least])
        rank = rank[by_place[rank]]
    leaders: Array = by_place[rank]
    return leaders
