"""Giving each transcript its exons and its CDS, from whichever parts the file writes."""

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.genome.files.gff import Role
from seqmill.genome.runs import POSITIONS, Runs, extents, keys_of

LONGEST_SLIP = 2  # bases that a ribosome reads twice at a frameshift


def exons_of(parts: pd.DataFrame) -> Runs:
    """Give the exons, as runs by transcript: all that any part covers.

    A CDS or UTR that is written as one line across introns adds nothing.
    """
    parts = parts[parts["role"] < Role.TRANSCRIPT]
    written = _merged(parts[parts["role"] == Role.EXON])
    first, stop = written.touched_by(*_keys(parts))
    return _merged(parts[stop - first < 2])


def coding_parts(parts: pd.DataFrame, exons: Runs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the CDS lines and stop codons of each transcript's protein, and those of its others.

    Both are cut to the exons and sorted. Of several proteins, a transcript's own is the longest.
    """
    coding = parts[parts["role"].isin((Role.CDS, Role.STOP_CODON))]
    coding = coding[coding.groupby("transcript")["role"].transform("min") == Role.CDS]
    owners, starts, ends = exons.parts_of(*_keys(coding))
    coding = coding.iloc[owners].assign(start=starts % POSITIONS, end=ends % POSITIONS)
    coding = coding.sort_values(["transcript", "start", "end"], ignore_index=True)
    is_other = _of_other_proteins(coding, exons)
    return coding[~is_other], coding[is_other]


def cds_blocks(coding: pd.DataFrame) -> pd.DataFrame:
    """Join coding parts that touch or overlap, but keep those apart that meet at a frameshift."""
    starts, ends = _keys(coding)
    reached = np.r_[-POSITIONS, np.maximum.accumulate(ends)][:-1]
    is_cds = coding["role"].to_numpy() == Role.CDS
    slips = (reached - starts <= LONGEST_SLIP) & (reached > starts) & (ends > reached)
    is_first = (starts > reached) | (slips & is_cds & np.roll(is_cds, 1))
    lows, highs = extents(np.cumsum(is_first) - 1, starts, ends)
    return table_of(Runs(lows, highs))


def table_of(runs: Runs) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(("transcript", "start", "end"), runs.unpacked(), strict=True)))


def _of_other_proteins(coding: pd.DataFrame, exons: Runs) -> Array:
    """Mark the parts that are not of their transcript's longest protein.

    Ids alone do not tell, since many files give each line its own. But lines of two proteins
    overlap, or lie apart within one exon, or share their ids among several lines.
    """
    lines = coding[(coding["role"] == Role.CDS) & (coding["id"] >= 0)]
    lines = lines[lines.groupby("transcript")["id"].transform("nunique") > 1]
    if not len(lines):
        return np.zeros(len(coding), bool)
    distinct = lines.drop_duplicates(["transcript", "start", "end"])
    starts, ends = _keys(distinct)
    exon = exons.touched_by(starts, ends)[0]
    clashes = (exon[1:] == exon[:-1]) & (abs(starts[1:] - ends[:-1]) > LONGEST_SLIP)
    shared = lines.drop_duplicates(["transcript", "id", "start"]).duplicated(["transcript", "id"])
    several = {*distinct["transcript"][1:][clashes], *lines["transcript"][shared.index[shared]]}
    lines = lines[lines["transcript"].isin(several)]
    sizes = (lines["end"] - lines["start"]).groupby([lines["transcript"], lines["id"]]).sum()
    longest = sizes.sort_values(kind="stable").reset_index().groupby("transcript")["id"].last()
    own = coding["id"] == coding["transcript"].map(longest)
    return (coding["transcript"].isin(several) & ~own).to_numpy()


def _merged(parts: pd.DataFrame) -> Runs:
    return Runs.merged(parts["transcript"], parts["start"], parts["end"])


def _keys(parts: pd.DataFrame) -> tuple[Array, Array]:
    return keys_of(parts["transcript"], parts["start"]), keys_of(parts["transcript"], parts["end"])
