"""The lines of GFF3 and GTF, read into one table whatever the dialect.

| Column    | Holds                                                                            |
|-----------|----------------------------------------------------------------------------------|
| `type`    | As written                                                                       |
| `role`    | What that type is to a transcript: a `Role`                                      |
| `id`      | The feature's own name. Of a transcript's parts, only a CDS has one              |
| `parent`  | A line with several parents gives a row for each                                 |
| `gene`    | A gene that the line names although it is not its `parent`                       |
| `phase`   | Of a CDS                                                                         |
| `rank`    | An exon's `exon_number` in a GTF, or -1                                          |
| `trans`   | Whether it is marked as trans-spliced                                            |
| `states`  | A bit for each key of `where` that it has; `matches` has those that it meets     |
| `circle`  | Its chromosome's length if that is circular, and else 0                          |
| `wraps`   | Whether it passed that length. What lay beyond is then a row with `beyond` set   |
"""

from collections.abc import Mapping
from enum import IntEnum
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from seqmill.base.arrays import Array
from seqmill.genome.files.intervals import IntervalFile
from seqmill.genome.files.tab_files import (
    Lines,
    Strings,
    extract,
    line_chunks,
    matches,
    numbers,
    strands,
    without_comments,
)
from seqmill.genome.files.where import Where


class Role(IntEnum):
    """What a line is to a transcript. Those before TRANSCRIPT are its parts."""

    EXON = 0
    CDS = 1
    STOP_CODON = 2  # which GTF leaves out of the CDS
    EXONIC = 3  # a UTR or a start codon
    TRANSCRIPT = 4
    GENE = 5
    PROTEIN = 6
    OTHER = 7


_TYPES = {
    Role.EXON: r"(\w+_)?exon",
    Role.CDS: r"(pseudogenic_)?cds",
    Role.STOP_CODON: "stop_codon",
    Role.EXONIC: r"start_codon|([35]'?[-_]?|(five|three)_prime_)?utr([35])?",
    Role.TRANSCRIPT: r"\w*(rna|transcript)",
    Role.GENE: r"\w*gene",
    Role.PROTEIN: r"protein|polypeptide",
}
_TRANS_SPLICED = r'exception[= "]+[^;]*trans-splic|(^|;)\s*trans_splicing'


def read_gff(path: str, aliases: Mapping[str, str], where: Where) -> IntervalFile:
    chunks = [_table(without_comments(lines), where) for lines in line_chunks(path, "^(##FASTA|>)")]
    file = IntervalFile(path, chunks, aliases)
    file.table["type"] = file.table["type"].astype("category")
    file.table = _wrapped_around_origins(file.table)
    return file


def _table(lines: Lines, where: Where) -> pd.DataFrame:
    chrom, _, kind, start, end, _, strand, phase, attributes = lines.columns("GFF or GTF", 8, 9)
    starts, ends = lines.positions(start, "start", 1), lines.positions(end, "end", 1)
    lines.refuse(ends < starts, lambda _: "the end lies before the start.")
    lines.refuse(
        ~matches(strand, r"^[-+.?]$"),
        lambda index: f"the strand must be +, - or ., but is {strand[index].as_py()[:20]!r}.",
    )
    roles = _roles(kind)
    is_gff3 = matches(attributes, r'^[\s;]*[^\s=;"]+\s*=')
    in_gff3 = _gff3_names(attributes, roles, is_gff3)
    in_gtf = _gtf_names(attributes, roles, ~is_gff3)
    names = {key: pc.if_else(is_gff3, in_gff3[key], in_gtf[key]) for key in in_gff3}
    landmarks = (roles == Role.OTHER) & (starts == 1)
    ranks = extract(attributes, r'exon_number\s+"?(\d{1,6})', ~is_gff3 & (roles == Role.EXON))
    table = lines.intervals(
        chrom, starts - 1, ends, type=kind, role=roles, strand=strands(strand), **names
    ).assign(
        phase=(matches(phase, "^1$") + 2 * matches(phase, "^2$")).astype(np.int8),
        rank=numbers(pc.if_else(_is_empty(ranks), "-1", ranks)).astype(np.int32),
        trans=matches(attributes, _TRANS_SPLICED),
        circular=matches(extract(attributes, r'(?i)Is_circular[= "]+(\w+)', landmarks), "(?i)true"),
        is_gff3=is_gff3,
        states=0,
        matches=0,
    )
    if where.wanted:  # one part of each kind speaks for all those of its transcript
        same = ["chrom", "role", "id", "parent", "gene"]
        alone = (table[["id", "parent", "gene"]] == "").all(axis=1).to_numpy()
        asked = (roles >= Role.TRANSCRIPT) | alone | ~table.duplicated(same).to_numpy()
        texts = attributes.filter(asked).to_pylist()
        bits = np.zeros((2, len(table)), np.int64)
        bits[:, asked] = where.bits_of(texts, is_gff3[asked].tolist())
        table["states"], table["matches"] = bits
        table[["states", "matches"]] = table[["states", "matches"]].where(
            pd.Series(asked), table.groupby(same)[["states", "matches"]].transform("first"), axis=0
        )
    return _with_plain_names(table)


def _roles(kinds: Strings) -> Array:
    encoded = kinds.dictionary_encode()
    found = [matches(encoded.dictionary, f"(?i)^({pattern})$") for pattern in _TYPES.values()]
    roles = np.select(found, list(map(int, _TYPES)), int(Role.OTHER))
    return roles.astype(np.int8).take(np.asarray(encoded.indices))


def _gff3_names(attributes: Strings, roles: Array, lines: Array) -> dict[str, Strings]:
    """Extract `id`, `parent` and `gene` from the attributes of the `lines` that are GFF3."""

    def value(key: str, wanted: Array) -> Strings:
        return extract(attributes, rf"(?:^|;)\s*(?i:{key})\s*=([^;]*)", lines & wanted)

    parent = pc.ascii_trim(value("Parent", lines), ", ")
    parent = _either(parent, value("Derives_from", _is_empty(parent) & (roles == Role.PROTEIN)))
    return {
        "id": value("ID", (roles == Role.CDS) | (roles >= Role.TRANSCRIPT)),
        "parent": parent,
        "gene": value("gene_?id", _is_empty(parent) & (roles != Role.GENE)),
    }


def _gtf_names(attributes: Strings, roles: Array, lines: Array) -> dict[str, Strings]:
    """Extract `id`, `parent` and `gene` from the attributes of the `lines` that are GTF."""

    def value(key: str, wanted: Array) -> Strings:
        found = extract(attributes, rf'(?:^|;)\s*{key}\s+("[^"]*"|[^;]*)', lines & wanted)
        return pc.ascii_trim(found, '"')

    gene, transcript = value("gene_id", lines), value("transcript_id", lines)
    # JGI has keys of its own, and AUGUSTUS a bare name on the lines of genes and transcripts.
    gene = _either(gene, value("name", _is_empty(gene)))
    transcript = _either(transcript, value("transcriptId", _is_empty(transcript)))
    is_gene, is_transcript = roles == Role.GENE, roles == Role.TRANSCRIPT
    bare = extract(attributes, r"^([^\s;.][^\s;]*);?$", lines & (is_gene | is_transcript))
    is_coding = (roles == Role.CDS) | (roles == Role.STOP_CODON)
    protein = value("protein_id", is_coding & _is_empty(transcript))
    return {
        "id": _either(
            pc.if_else(is_gene, gene, pc.if_else(is_transcript, transcript, protein)), bare
        ),
        "parent": pc.if_else(is_gene, "", pc.if_else(is_transcript, gene, transcript)),
        "gene": pc.if_else(is_gene | is_transcript, "", gene),
    }


def _either(first: Strings, second: Strings) -> Strings:
    return pc.if_else(_is_empty(first), second, first)


def _is_empty(cells: Strings) -> Array:
    return np.asarray(pc.equal(cells, ""))


def _with_plain_names(table: pd.DataFrame) -> pd.DataFrame:
    """Give each of GFF3's several parents a row, and undo its percent escapes."""
    several = table["is_gff3"] & table["parent"].str.contains(",", regex=False)
    if several.any():
        listed = table[several].assign(parent=table["parent"][several].str.split(","))
        each = listed.explode("parent").astype({"parent": "str"})
        each["parent"] = each["parent"].str.strip()
        rows = [table[~several], each[each["parent"] != ""]]
        table = pd.concat(rows).sort_index(kind="stable", ignore_index=True)
    for column in ("chrom", "id", "parent", "gene"):
        escaped = table["is_gff3"] & table[column].str.contains("%", regex=False)
        if escaped.any():
            table.loc[escaped, column] = table[column][escaped].map(unquote)
    return table


def _wrapped_around_origins(table: pd.DataFrame) -> pd.DataFrame:
    """Cut in two each feature that GFF3 lets run past the end of a circular chromosome."""
    lengths = table[table.pop("circular")].groupby("code")["end"].max()
    length = table["circle"] = table["code"].map(lengths).fillna(0).astype(np.int64)
    table["wraps"] = (table["end"] > length) & (table["end"] <= 2 * length)
    table["beyond"] = False
    if not table["wraps"].any():
        return table
    crossing, length = table[table["wraps"]], length[table["wraps"]]
    before = crossing.assign(end=length)[crossing["start"] < length]
    after = crossing.assign(
        start=np.maximum(crossing["start"] - length, 0), end=crossing["end"] - length, beyond=True
    )
    rows = pd.concat([table[~table["wraps"]], before, after])
    return rows.sort_index(kind="stable", ignore_index=True)
