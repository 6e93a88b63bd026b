"""An annotation's gene models, and every feature that follows from them."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, comma_list, count_of
from seqmill.genome.files.gff import Role, read_gff
from seqmill.genome.files.where import Where
from seqmill.genome.models import blocks
from seqmill.genome.models.genes import genes_of, transcripts_of
from seqmill.genome.models.holders import NONE, Holders, NamedLines
from seqmill.genome.models.transcripts import parts_by_transcript

SHORTEST_INTRON = 6  # Ensembl writes frameshifts and errors of assembly as gaps of up to 5 bases
DERIVED = (
    "gene",
    "transcript",
    "exon",
    "intron",
    "CDS",
    "five_prime_UTR",
    "three_prime_UTR",
    "tss",
)
_FEATURE = ["code", "start", "end", "strand", "transcript"]


class GeneModels:
    """The genes of a GFF3 or GTF, in three tables whose row numbers are their identities.

    `genes` and `transcripts` have `code` (the chromosome), `start`, `end`, `strand`, `name`,
    `line`, and `kept`, for what `where` keeps. A transcript has its `gene`, and says whether it
    `has_blocks` at all, was `joined` from other lines than exons, `wraps` the origin, or is `cut`
    from a trans-spliced one. `blocks` has `transcript`, `start`, `end` and `is_cds`, left to right.

    Names are numbers, which `spell` turns into text. One name on two chromosomes is two numbers.
    """

    def __init__(
        self, path: str, aliases: Mapping[str, str], wanted: dict[str, list[str]] | None
    ) -> None:
        self._where = where = Where(wanted)
        self.file = read_gff(path, aliases, where)
        self._names = self._number_the_names()
        self._lines = lines = NamedLines(self.file.table)
        parts = parts_by_transcript(lines)
        exons = blocks.exons_of(parts)
        self.transcripts = transcripts_of(parts, exons, lines)
        self.genes, self.transcripts["gene"] = genes_of(self.transcripts, exons, lines)
        for table in (self.transcripts, self.genes):
            table["kept"] = table.pop("matches") == where.all_keys
        with_kept = self.genes.index.isin(self.transcripts["gene"][self.transcripts["kept"]])
        self.genes["kept"] = with_kept | (self.genes["kept"] & ~self.genes["has_transcripts"])
        others = lines.table["matches"][lines.table["role"] == Role.OTHER]
        if wanted and not (self.genes["kept"].any() or (others == where.all_keys).any()):
            raise where.nothing_matches(path)

        coding, self._other_proteins = blocks.coding_parts(parts, exons)
        both = (
            blocks.table_of(exons).assign(is_cds=False),
            blocks.cds_blocks(coding).assign(is_cds=True),
        )
        self.blocks = pd.concat(both, ignore_index=True)
        phases = coding[coding["role"] == Role.CDS].groupby("transcript")["phase"]
        self._phases = phases.agg(["first", "last"]).reindex(self.transcripts.index, fill_value=0)
        self._owners = parts.drop_duplicates(["line", "transcript"])[["line", "transcript"]]
        self._has_gaps = bool(parts[parts["role"] <= Role.CDS].duplicated(["name", "role"]).any())

    def spell(self, names: Array) -> list[str]:
        """Turn the numbers of names into their text. A feature with none is named by its line."""
        spelt = self._names.take(np.maximum(names, 0) % len(self._names)).tolist()
        file = self.file.path.rpartition("/")[2]
        return [
            text if n >= 0 else f"{file}:{NONE - n}" for text, n in zip(spelt, names, strict=True)
        ]

    def set_strands(self, transcripts: Array, strands: Array) -> None:
        """Give transcripts the strands that the genome shows."""
        self.transcripts.loc[transcripts, "strand"] = strands.astype(np.int8)

    @cached_property
    def is_spliced(self) -> Array:
        """For each transcript, whether it has an intron."""
        return np.bincount(self._gaps["transcript"], minlength=len(self.transcripts)) > 0

    def introns(self) -> pd.DataFrame:
        """Give the gaps between the kept transcripts' exons, less those too short to splice."""
        return self._of_kept(self._gaps)

    def whole_codons(self) -> pd.DataFrame:
        """Give the CDS blocks, without the bases before each transcript's first whole codon."""
        cds = self._of_kept(self.blocks[self.blocks["is_cds"]])
        phases = self._phases.to_numpy(np.int64)[cds["transcript"]]
        is_minus, lengths = cds["strand"] < 0, cds["end"] - cds["start"]
        through = lengths.groupby(cds["transcript"]).cumsum()
        after = lengths.groupby(cds["transcript"]).transform("sum") - through
        cds["start"] += np.where(
            is_minus, 0, np.clip(phases[:, 0] - (through - lengths), 0, lengths)
        )
        cds["end"] -= np.where(is_minus, np.clip(phases[:, 1] - after, 0, lengths), 0)
        return cds[cds["end"] > cds["start"]]

    def features(self, kind: str, by_transcript: bool = False) -> pd.DataFrame:
        """Give the place and `transcript` of each kept feature of a kind, named in any letter case.

        The kinds in DERIVED follow from the models. Any other word, or one that gives nothing, is a
        type in the file. With `by_transcript`, a gene has a row for each of its transcripts.
        """
        derived = self._derived(kind.casefold(), by_transcript)
        found = derived if derived is not None and len(derived) else self._of_type(kind.casefold())
        if not len(found):
            kept = " that `where` keeps" * bool(self._where.wanted)
            raise SeqmillError(
                f"{self.file.path}: there is no feature '{kind}'{kept}. {self._kinds()}"
            )
        return found[_FEATURE]

    def require_transcripts(self, with_introns: bool) -> None:
        """Raise if there are no transcripts or, `with_introns`, if no two exons belong together."""
        path, lone = self.file.path, len(self._lone_exons)
        cause = f" {count_of(lone, 'exon names', 'exons name')} no `Parent` or `transcript_id`."
        if not self.transcripts["kept"].any():
            raise SeqmillError(
                f"{path}: there are no transcripts.{cause * bool(lone)} {self._kinds()}"
            )
        if with_introns and not self._has_gaps:
            raise SeqmillError(
                f"{path}: no transcript has two exons, so there is no splice site to label."
                + cause * bool(lone)
            )

    def counts_on(self, codes: Array) -> Counter[str]:
        """Count what was left out or read in a special way on these chromosomes."""
        return Counter({name: int(counts[codes].sum()) for name, counts in self._counts.items()})

    @cached_property
    def _counts(self) -> dict[str, Array]:
        kept = self.transcripts[self.transcripts["kept"]]
        short = self._of_kept(self._all_gaps.drop(self._gaps.index))
        counted = {
            "transcripts_left_out_by_where": self.transcripts[~self.transcripts["kept"]],
            "transcripts_without_exon_lines": kept[kept["joined"] & kept["has_blocks"]],
            "transcripts_without_parts": kept[~kept["has_blocks"]],
            "trans_spliced_transcripts": kept[kept["cut"]].drop_duplicates("name"),
            "exons_without_transcript": self._lone_exons,
            "gaps_too_short_for_introns": short,
        }
        return {name: self.file.count_by_code(rows) for name, rows in counted.items()}

    def _derived(self, kind: str, by_transcript: bool) -> pd.DataFrame | None:
        kept = self.transcripts[self.transcripts["kept"]].rename_axis("transcript").reset_index()
        match kind:
            case "gene":
                return self._genes(kept, by_transcript)
            case "transcript":
                return kept
            case "exon":
                exons = self._of_kept(self.blocks[~self.blocks["is_cds"]])
                lone = self._lone_exons[self._lone_exons["matches"] == self._where.all_keys]
                return pd.concat([exons, lone.assign(transcript=NONE)[_FEATURE]])
            case "intron":
                return self.introns()
            case "cds":
                others = self._other_proteins[["transcript", "start", "end"]]
                return self._of_kept(pd.concat([self.blocks[self.blocks["is_cds"]], others]))
            case "five_prime_utr" | "three_prime_utr":
                return self._utrs(1 if kind == "five_prime_utr" else -1)
            case "tss":
                kept = kept[(kept["strand"] != 0) & ~kept["wraps"] & ~kept["cut"]]
                start = kept["start"].where(kept["strand"] > 0, kept["end"] - 1)
                return kept.assign(start=start, end=start + 1)
        return None

    def _genes(self, kept: pd.DataFrame, by_transcript: bool) -> pd.DataFrame:
        by_gene = kept.groupby(["gene", "strand"])
        spans = kept.assign(
            start=by_gene["start"].transform("min"), end=by_gene["end"].transform("max")
        )
        if by_transcript:
            return spans
        bare = self.genes[self.genes["kept"] & ~self.genes["has_transcripts"]]
        genes = pd.concat([spans.drop_duplicates(["gene", "strand"]), bare.assign(transcript=NONE)])
        # BRAKER names a gene in one way on its line, and in another on its parts.
        return genes[~genes.duplicated(_FEATURE[:4]) | (genes["transcript"] >= 0)]

    def _utrs(self, side: int) -> pd.DataFrame:
        """Give the exons' parts before the CDS or, for the `side` -1, after it."""
        cds = self.blocks[self.blocks["is_cds"]].groupby("transcript")
        exons = self._of_kept(self.blocks[~self.blocks["is_cds"]])
        exons = exons[exons["transcript"].isin(cds.size().index) & (exons["strand"] != 0)]
        low, high = (
            exons["transcript"].map(edge) for edge in (cds["start"].min(), cds["end"].max())
        )
        is_left = exons["strand"] == side
        utrs = exons.assign(
            start=np.where(is_left, exons["start"], np.maximum(exons["start"], high)),
            end=np.where(is_left, np.minimum(exons["end"], low), exons["end"]),
        )
        return utrs[utrs["end"] > utrs["start"]]

    def _of_type(self, kind: str) -> pd.DataFrame:
        """Give the lines of a type, as far as `where` keeps their transcripts or genes."""
        lines = self.file.table
        rows = lines[
            lines["type"].isin([t for t in lines["type"].unique() if t.casefold() == kind])
        ]
        by_holder = self.transcripts.reset_index().drop_duplicates("holder").set_index("holder")
        transcript = np.array(by_holder["transcript"].reindex(rows.index, fill_value=NONE))
        transcript[rows["role"] == Role.GENE] = NONE
        # A line's parent may be a transcript, or a CDS of one.
        coding = lines[(lines["role"] == Role.CDS) & lines["id"].isin(rows["parent"])]
        coding = coding.merge(self._owners, on="line").set_index("transcript")
        named = self.transcripts.assign(id=self.transcripts["name"])
        of_parent = Holders(pd.concat([named, coding])).rows_for(rows["parent"], rows)
        transcript = np.where(
            (transcript < 0) & (rows["role"] != Role.TRANSCRIPT), of_parent, transcript
        )

        gene, genes = np.full(len(rows), NONE), Holders(self.genes.assign(id=self.genes["name"]))
        for names in (
            rows["id"].where(rows["role"] == Role.GENE, NONE),
            rows["parent"],
            rows["gene"],
        ):
            gene = np.where(gene < 0, genes.rows_for(names, rows), gene)
        kept = (rows["matches"] == rows["states"]).to_numpy()  # one that is of no gene
        for table, owner in ((self.genes, gene), (self.transcripts, transcript)):
            kept = np.where(owner >= 0, np.append(table["kept"], False)[owner], kept)
        return rows.assign(transcript=transcript)[kept]

    @cached_property
    def _all_gaps(self) -> pd.DataFrame:
        exons = self.blocks.loc[~self.blocks["is_cds"], ["transcript", "start", "end"]]
        following = exons.shift(-1, fill_value=NONE)
        gaps = exons.assign(start=exons["end"], end=following["start"])
        return gaps[following["transcript"] == exons["transcript"]]

    @cached_property
    def _gaps(self) -> pd.DataFrame:
        return self._all_gaps[self._all_gaps["end"] - self._all_gaps["start"] >= SHORTEST_INTRON]

    @cached_property
    def _lone_exons(self) -> pd.DataFrame:
        lines = self.file.table
        return lines[(lines["role"] == Role.EXON) & (lines["parent"] < 0) & (lines["gene"] < 0)]

    def _of_kept(self, spans: pd.DataFrame) -> pd.DataFrame:
        """Keep the spans of the kept transcripts, and add their chromosomes and strands."""
        placed = spans.join(self.transcripts[["code", "strand", "kept"]], on="transcript")
        return placed.loc[placed["kept"], _FEATURE].reset_index(drop=True)

    def _kinds(self) -> str:
        found = {kind: self._derived(kind.casefold(), False) for kind in DERIVED}
        derived = [kind for kind, rows in found.items() if rows is not None and len(rows)]
        types = self.file.table["type"].value_counts().index
        known = {kind.casefold() for kind in DERIVED}
        kinds = [*derived, *(name for name in types if name.casefold() not in known)]
        return f"It has: {comma_list(kinds, 30) or 'none'}."

    def _number_the_names(self) -> pd.Index:
        """Replace the table's `id`, `parent` and `gene` with numbers, and return their texts."""
        lines, columns = self.file.table, ("id", "parent", "gene")
        texts = pd.concat([pd.Series([""], dtype="str"), *map(lines.pop, columns)])
        numbers, names = pd.factorize(texts)
        first_of_chromosome = lines["code"].to_numpy(np.int64) * len(names)
        for column, ids in zip(columns, np.split(numbers[1:], len(columns)), strict=True):
            lines[column] = np.where(ids > 0, first_of_chromosome + ids, NONE)
        return pd.Index(names)
