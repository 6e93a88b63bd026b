"""Regions from transcripts: whole, or with their exons or their CDS joined."""

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array, Ragged, bounds_of
from seqmill.base.errors import SeqmillError
from seqmill.config.keys.fasta import FastaKeys
from seqmill.genome.files.chromosomes import Chromosomes
from seqmill.genome.files.intervals import RowsByChromosome
from seqmill.genome.models.gene_models import GeneModels
from seqmill.genome.regions.regions import Fields, Regions
from seqmill.genome.runs import Runs
from seqmill.sources.base import ReadState


class Transcripts:
    """Makes a region of each transcript, or of each gene's longest."""

    kind = "transcript"
    is_stranded = True

    def __init__(self, models: GeneModels, keys: FastaKeys) -> None:
        self._models = models
        table = models.transcripts[models.transcripts["kept"]]
        self._blocks = _blocks(models, keys.spliced) if keys.spliced else None
        self._left_out: dict[str, Array] = {}
        for reason, unfit in self._reasons_to_leave_out(keys).items():
            left_out = table[unfit[table.index]]
            self._left_out[reason] = models.file.count_by_code(left_out.drop_duplicates("name"))
            table = table.drop(left_out.index)
        if not len(table):
            reasons = (
                key.replace("_", " ").replace("cds", "CDS")
                for key, count in self._left_out.items()
                if count.any()
            )
            raise SeqmillError(f"{models.file.path}: it has only {' and '.join(reasons)}.")
        lengths = table["end"] - table["start"]
        if self._blocks is not None:
            through = bounds_of(np.diff(self._blocks.values).ravel())
            lengths = pd.Series(np.diff(through[self._blocks.bounds]))[table.index]
        self._table = table.assign(length=lengths)
        if keys.regions == "longest_transcripts":
            ranked = self._table.sort_values(
                ["has_blocks", "length"], ascending=False, kind="stable"
            )
            self._table = ranked.drop_duplicates("gene").sort_index()
        self._rows = RowsByChromosome(models.file, self._table)

    def _reasons_to_leave_out(self, keys: FastaKeys) -> dict[str, pd.Series]:
        """Mark each kind of transcript that would give a wrong record, by its count's name."""
        table, has_features = self._models.transcripts, any(s.features for _, s in keys.sets)
        needs_blocks = bool(keys.spliced) or keys.genome_labels == "sites" or has_features
        needs_strand = self._models.is_spliced | bool(keys.spliced)
        reasons = {
            "transcripts_across_the_origin": table["wraps"],
            "transcripts_of_unknown_exons": ~table["has_blocks"] & needs_blocks,
            "transcripts_without_strand": (table["strand"] == 0) & needs_strand,
        }
        if self._blocks is not None:
            reasons["transcripts_in_pieces"] = table["cut"]
            reasons["transcripts_without_cds"] = pd.Series(self._blocks.lengths == 0)
        return reasons

    def on(self, chromosomes: Chromosomes, avoided: Runs, state: ReadState[FastaKeys]) -> Regions:
        rows, chromosome = self._rows.on(chromosomes)
        codes = self._models.file.codes_of(chromosomes)
        state.counts.update(
            {key: int(counts[codes].sum()) for key, counts in self._left_out.items()}
        )
        table = self._table.iloc[rows]
        transcript, start = table.index.to_numpy(), table["start"].to_numpy()
        blocks = None if self._blocks is None else self._blocks.take(transcript)
        if blocks is not None:
            start = blocks.values[blocks.bounds[:-1], 0]

        def describe(indexes: Array) -> tuple[list[str], list[Fields]]:
            fields = transcript_fields(self._models, transcript[indexes])
            return [named["transcript"] for named in fields], fields

        end, strand = start + table["length"].to_numpy(), np.where(table["strand"] < 0, -1, 1)
        return Regions(chromosome, start, end, strand, describe, transcript, blocks)


def transcript_fields(models: GeneModels, rows: Array) -> list[Fields]:
    """Give the names of these transcripts and of their genes."""
    transcripts = models.transcripts.iloc[rows]
    names = models.spell(transcripts["name"].to_numpy())
    genes = models.spell(models.genes["name"].to_numpy()[transcripts["gene"]])
    return [{"transcript": name, "gene": gene} for name, gene in zip(names, genes, strict=True)]


def _blocks(models: GeneModels, spliced: str) -> Ragged:
    """Give each transcript's exons, or CDS from its first whole codon, as (start, end) pairs."""
    blocks = models.whole_codons() if spliced == "cds" else models.blocks[~models.blocks["is_cds"]]
    counts = np.bincount(blocks["transcript"], minlength=len(models.transcripts))
    return Ragged(blocks[["start", "end"]].to_numpy(np.int64), bounds_of(counts))
