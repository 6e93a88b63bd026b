"""Assembling the lines of a GFF3 or GTF into transcripts, with their exons, introns and genes."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.base.errors import SeqmillError, comma_list, count_of, warn
from seqmill.genome.files import gff
from seqmill.genome.files.intervals import Runs
from seqmill.genome.files.tab_files import POSITIONS
from seqmill.genome.files.where import Where

NO_NAME = -1
_PLACE = ["code", "start", "end", "strand"]


class Annotation:
    """The transcripts of a GFF3 or GTF that `where` keeps, in the file's order, with their exons.

    Names are stored as numbers, which `spell` turns into text. One name on two chromosomes is two
    numbers. `transcripts` has the columns `code` (its chromosome), `start`, `end`, `strand`,
    `name`, `gene`, `line`, `joined` (it has no exon lines) and `wraps` (it crosses the origin).
    `exons` has `transcript`, `start` and `end`, and is sorted by them.
    """

    def __init__(
        self, path: str, aliases: Mapping[str, str], wanted: dict[str, list[str]] | None
    ) -> None:
        where = Where(wanted)
        self.file = gff.read_gff(path, aliases, where)
        self._names = self._number_the_names()
        lines = self.file.table
        parts = _parts_of_transcripts(lines)
        every = _transcripts(parts, lines)
        self._lone_exons = int(((parts["role"] == gff.EXON) & parts["alone"]).sum())
        kept = (every["matches"] & where.all_keys) == where.all_keys
        if wanted and not kept.any():
            raise where.nothing_matches(path)
        self.left_out = every[~kept]
        self.transcripts = every[kept].reset_index(drop=True)
        parts = parts[kept.to_numpy()[parts["transcript"]]]
        renumbered = (kept.cumsum() - 1).to_numpy()[parts["transcript"]]
        is_used = (parts["role"] == gff.EXON) | self.transcripts["joined"].to_numpy()[renumbered]
        runs = Runs.merged(renumbered[is_used], parts[is_used])
        numbers, starts = np.divmod(runs.starts, POSITIONS)
        self.exons = pd.DataFrame(
            {"transcript": numbers, "start": starts, "end": runs.ends % POSITIONS}
        )
        spans = self.exons.groupby("transcript").agg(start=("start", "min"), end=("end", "max"))
        self.transcripts[["start", "end"]] = spans
        self._kept_lines = _kept_lines(lines, self.transcripts, self.left_out, where)

    @cached_property
    def introns(self) -> pd.DataFrame:
        """The gaps between exons, as a table of `transcript`, `code`, `start`, `end`, `strand`."""
        exons = self.exons[~self.transcripts["wraps"].to_numpy()[self.exons["transcript"]]]
        following = exons.shift(-1, fill_value=-1)
        gaps = exons.assign(start=exons["end"], end=following["start"])
        return self._placed(gaps[following["transcript"] == exons["transcript"]])

    def spell(self, names: Array) -> list[str]:
        """Turn the numbers of names into their text, or into "" for a feature with no name."""
        spelt = self._names.take(np.maximum(names, 0) % len(self._names)).tolist()
        return [text if name >= 0 else "" for text, name in zip(spelt, names, strict=True)]

    def features(self, kind: str) -> pd.DataFrame:
        """Give the chromosome, span and strand of each feature of a type, named in any letter case.

        Exons include those that were joined from CDS and UTR. Genes, transcripts and introns
        follow from the exons, where the file has no such lines.
        """
        lines, kind_key = self.file.table, kind.casefold()
        types = [name for name in lines["type"].cat.categories if name.casefold() == kind_key]
        written = lines.loc[lines["type"].isin(types) & self._kept_lines, _PLACE]
        whole = self.transcripts[~self.transcripts["wraps"]]
        if kind_key == "exon" and len(self.exons):
            return pd.concat([written, self._placed(self.exons)[_PLACE]])
        if types:
            return written
        if kind_key == "gene" and len(whole):
            by_gene = whole.groupby(["gene", "code", "strand"], as_index=False)
            return by_gene.agg(start=("start", "min"), end=("end", "max"))
        if kind_key in ("transcript", "intron") and len(whole):
            return whole if kind_key == "transcript" else self.introns
        raise SeqmillError(f"{self.file.path}: no line has the type '{kind}'. {self._types()}")

    def check_transcripts(self) -> None:
        """Raise if there are no transcripts. Warn of lone exons, missing strands and shared ids."""
        path, table = self.file.path, self.transcripts
        if not len(table):
            raise SeqmillError(f"{path}: there are no transcripts, exons or CDS. {self._types()}")
        if self._lone_exons:
            warn(
                f"{path}: {count_of(self._lone_exons, 'exon names', 'exons name')} no `Parent` or "
                "`transcript_id`, so each counts as a transcript of its own."
            )
        spliced = table.loc[self.introns["transcript"].unique()]
        if len(unstranded := spliced[spliced["strand"] == 0]):
            warn(
                f"{path}, line {unstranded['line'].iloc[0]:,}: a transcript with introns has no "
                f"strand. It is read as +, as are all such: {len(unstranded):,}."
            )
        lines = self.file.table.query(f"role == {gff.TRANSCRIPT} and id >= 0 and not wraps")
        lines = lines.drop_duplicates(["id", "start", "end"])
        if len(reused := lines[lines.duplicated(["id", "parent", "strand"])]):
            warn(
                f"{path}, line {reused['line'].iloc[0]:,}: an earlier transcript on this strand is "
                f"also named '{self.spell(reused['id'].to_numpy()[:1])[0]}', and their exons are "
                f"read as one transcript's. Such repeats: {len(reused):,}."
            )

    def counts_on(self, codes: Array) -> Counter[str]:
        """Count the transcripts on these chromosomes that were left out or changed."""
        return Counter({name: int(counts[codes].sum()) for name, counts in self._counts.items()})

    @cached_property
    def _counts(self) -> dict[str, Array]:
        table = self.transcripts
        counted = {
            "transcripts_left_out_by_where": self.left_out,
            "transcripts_without_exon_lines": table[table["joined"]],
            "transcripts_across_the_origin": table[table["wraps"]],
        }
        size = len(self.file.names) + 1
        return {name: np.bincount(rows["code"], minlength=size) for name, rows in counted.items()}

    def _placed(self, spans: pd.DataFrame) -> pd.DataFrame:
        return spans.join(self.transcripts[["code", "strand"]], on="transcript")

    def _types(self) -> str:
        return f"It has: {comma_list(self.file.table['type'].value_counts().index, 20) or 'none'}."

    def _number_the_names(self) -> pd.Index:
        """Replace the table's `id`, `parent` and `gene` with numbers, and return their texts."""
        lines, columns = self.file.table, ("id", "parent", "gene")
        texts = pd.concat([pd.Series([""], dtype="str"), *map(lines.pop, columns)])
        numbers, names = pd.factorize(texts)
        first_of_chromosome = lines["code"].to_numpy(np.int64) * len(names)
        for column, ids in zip(columns, np.split(numbers[1:], len(columns)), strict=True):
            lines[column] = np.where(ids > 0, first_of_chromosome + ids, NO_NAME)
        return pd.Index(names)


def _by_name(lines: pd.DataFrame, genes_first: bool) -> pd.DataFrame:
    """Index genes and transcripts by `id`. If two share one, `genes_first` picks the gene."""
    named = lines[(lines["id"] >= 0) & (lines["role"] > gff.CDS_OR_UTR)]
    order = np.argsort((named["role"] == gff.GENE).to_numpy() != genes_first, kind="stable")
    columns = ["role", "strand", "parent", "gene", "matches"]
    return named.iloc[order].drop_duplicates("id").set_index("id")[columns]


def _look_up(table: pd.DataFrame, column: str, names: pd.Series, missing: int) -> Array:
    return table[column].reindex(names, fill_value=missing).to_numpy()


def _parts_of_transcripts(lines: pd.DataFrame) -> pd.DataFrame:
    """Give the exons, CDS and UTRs, each with its transcript's `name` and number.

    A transcript with no such line stands in as its own only part.
    """
    is_part = lines["role"] <= gff.CDS_OR_UTR
    childless = (lines["role"] == gff.TRANSCRIPT) & (lines["id"] >= 0)
    childless[childless] = ~lines["id"][childless].isin(lines["parent"][is_part].unique())
    parts = lines[is_part | childless].drop(columns="type")
    name = parts["parent"].where(parts["role"] != gff.TRANSCRIPT, NO_NAME)
    parts["alone"] = (name < 0) & (parts["gene"] < 0)
    # JGI's CDS lines name only their gene.
    linked = parts[(name >= 0) & (parts["gene"] >= 0)].drop_duplicates("gene").set_index("gene")
    adopted = (name < 0) & (parts["role"] == gff.CDS_OR_UTR)
    name[adopted] = _look_up(linked, "parent", parts["gene"][adopted], NO_NAME)
    for other in (parts["id"], parts["gene"], NO_NAME - parts["line"]):
        name = name.where(name >= 0, other)
    parts["name"] = name
    by_name = _by_name(lines, genes_first=False)
    parts = parts[_look_up(by_name, "role", name, gff.OTHER) != gff.PROTEIN]
    inherited = _look_up(by_name, "strand", parts["name"], 0)
    parts["strand"] = parts["strand"].where(parts["strand"] != 0, inherited)
    # Older RefSeq files give all the CDS of a bacterium one `transcript_id`.
    parts["transcript"] = parts.groupby(["name", "gene", "strand"], sort=False).ngroup()
    return pd.DataFrame(parts.drop(columns=["id", "parent"]))


def _transcripts(parts: pd.DataFrame, lines: pd.DataFrame) -> pd.DataFrame:
    """Build a row for each transcript, with its gene and the `where` keys that either matches."""
    firsts = {column: (column, "first") for column in (*_PLACE, "name", "gene", "line", "matches")}
    table = parts.groupby("transcript").agg(**firsts, role=("role", "min"), wraps=("wraps", "any"))
    table["joined"] = table.pop("role") != gff.EXON
    by_name, genes = _by_name(lines, genes_first=False), _by_name(lines, genes_first=True)
    gene, name = table["gene"], table["name"]
    for other in (
        _look_up(by_name, "parent", name, NO_NAME),
        _look_up(by_name, "gene", name, NO_NAME),
    ):
        gene = gene.where(gene >= 0, other)
    # A miRNA's parent is a primary transcript, whose own parent is the gene.
    above = _look_up(genes, "parent", gene, NO_NAME)
    is_transcript = _look_up(genes, "role", gene, gff.OTHER) == gff.TRANSCRIPT
    gene = gene.where((above < 0) | ~is_transcript, above)
    table["gene"] = gene.where(gene >= 0, name)
    has_line = _look_up(by_name, "role", name, gff.GENE) != gff.GENE
    matches = table["matches"].where(~has_line, 0) | _look_up(by_name, "matches", name, 0)
    table["matches"] = matches | _look_up(genes, "matches", table["gene"], 0)
    return table.reset_index(drop=True)


def _kept_lines(
    lines: pd.DataFrame, kept: pd.DataFrame, left_out: pd.DataFrame, where: Where
) -> pd.Series:
    """Mark all lines but those of the transcripts and genes that `where` leaves out."""
    if not where.wanted:
        return pd.Series(True, lines.index)
    is_gene = lines["role"] == gff.GENE
    matches = (lines["matches"] & where.all_keys) == where.all_keys
    of_gene = lines["id"].isin(kept["gene"]) | matches
    dropped, dropped_genes = (
        left_out[key][~left_out[key].isin(kept[key])] for key in ("name", "gene")
    )
    is_part = lines["role"] <= gff.CDS_OR_UTR
    is_dropped = (
        lines["id"].isin(dropped)
        | lines["parent"].isin(dropped) & (lines["role"] != gff.TRANSCRIPT)
        | lines["gene"].isin(dropped_genes)
        | is_part & (NO_NAME - lines["line"]).isin(dropped)
    )
    return of_gene.where(is_gene, ~is_dropped)
