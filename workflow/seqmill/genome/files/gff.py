"""GFF3 and GTF, read into one table whatever the dialect.

| Column    | Holds                                                                           |
|-----------|---------------------------------------------------------------------------------|
| `type`    | As written                                                                      |
| `role`    | What that type is to a transcript: one of the numbers below                     |
| `id`      | The feature's own name, but not on a part of a transcript that has a `parent`   |
| `parent`  | A line with several parents gives a row for each                                |
| `gene`    | A gene that the line names although it is not its `parent`                      |
| `matches` | A bit for each key of `where` that its attributes match                         |
| `wraps`   | Whether it crossed the origin of a circular chromosome, and so has a second row |
"""

from collections.abc import Mapping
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
    strands,
    without_comments,
)
from seqmill.genome.files.where import Where

# GTF leaves the stop codon out of both CDS and UTR, so it is needed to join them.
EXON, CDS_OR_UTR, TRANSCRIPT, GENE, PROTEIN, OTHER = range(6)
_ROLES = {
    EXON: r"(\w+_)?exon",
    CDS_OR_UTR: r"cds|(start|stop)_codon|([35]'?[-_]?|(five|three)_prime_)?utr([35])?",
    TRANSCRIPT: r"\w*(rna|transcript)",
    GENE: r"\w*gene",
    PROTEIN: r"protein|polypeptide",
}


def read_gff(path: str, aliases: Mapping[str, str], where: Where) -> IntervalFile:
    chunks = [_table(without_comments(lines), where) for lines in line_chunks(path, "^(##FASTA|>)")]
    file = IntervalFile(path, chunks, aliases)
    file.table["type"] = file.table["type"].astype("category")
    file.table = _wrapped_around_origins(file.table)
    return file


def _table(lines: Lines, where: Where) -> pd.DataFrame:
    chrom, _, kind, start, end, _, strand, _, attributes = lines.columns("GFF or GTF", 8, 9)
    starts, ends = lines.positions(start, "start", 1), lines.positions(end, "end", 1)
    lines.refuse(ends < starts, lambda _: "the end lies before the start.")
    lines.refuse(
        ~matches(strand, r"^[-+.?]$"),
        lambda index: f"the strand must be +, - or ., but is {strand[index].as_py()[:20]!r}.",
    )
    roles = _roles(kind)
    is_gff3 = matches(attributes, r'^[\s;]*[^\s=;"]+\s*=')
    in_gff3, in_gtf = (
        _gff3_names(attributes, roles, is_gff3),
        _gtf_names(attributes, roles, ~is_gff3),
    )
    names = {key: pc.if_else(is_gff3, in_gff3[key], in_gtf[key]) for key in in_gff3}
    landmarks = (roles == OTHER) & (starts == 1)
    circular = matches(extract(attributes, r"(?i)Is_circular[= \"]+(\w+)", landmarks), "(?i)true")
    table = lines.intervals(
        chrom, starts - 1, ends, type=kind, role=roles, strand=strands(strand), **names
    ).assign(circular=circular, is_gff3=is_gff3, matches=0)
    if where.wanted:  # the first part of a transcript speaks for it, where it has no line itself
        asked = (roles > CDS_OR_UTR) | ~table.duplicated(["chrom", "id", "parent", "gene"])
        texts = attributes.filter(np.asarray(asked)).to_pylist()
        table.loc[asked, "matches"] = where.matches(texts, is_gff3[asked].tolist())
    return _with_plain_names(table)


def _roles(kinds: Strings) -> Array:
    encoded = kinds.dictionary_encode()
    found = [matches(encoded.dictionary, f"(?i)^({pattern})$") for pattern in _ROLES.values()]
    return np.select(found, list(_ROLES), OTHER).astype(np.int8).take(np.asarray(encoded.indices))


def _gff3_names(attributes: Strings, roles: Array, wanted_lines: Array) -> dict[str, Strings]:
    """Extract `id`, `parent` and `gene` from the attributes of the lines that are GFF3."""

    def value(key: str, wanted: Array) -> Strings:
        return extract(attributes, rf"(?:^|;)\s*(?i:{key})\s*=([^;]*)", wanted_lines & wanted)

    parent = value("Parent", wanted_lines)
    alone = _is_empty(parent)
    name = value("ID", alone | (roles > CDS_OR_UTR))
    return {"id": name, "parent": parent, "gene": value("gene_?id", alone & (roles != GENE))}


def _gtf_names(attributes: Strings, roles: Array, wanted_lines: Array) -> dict[str, Strings]:
    """Extract `id`, `parent` and `gene` from the attributes of the lines that are GTF."""

    def value(key: str, wanted: Array) -> Strings:
        found = extract(attributes, rf'(?:^|;)\s*{key}\s+("[^"]*"|[^;]*)', wanted_lines & wanted)
        return pc.ascii_trim(found, '"')

    def either(first: Strings, second: Strings) -> Strings:
        return pc.if_else(_is_empty(first), second, first)

    gene, transcript = value("gene_id", wanted_lines), value("transcript_id", wanted_lines)
    # JGI has keys of its own, and AUGUSTUS a bare name on the lines of genes and transcripts.
    gene = either(gene, value("name", _is_empty(gene)))
    transcript = either(transcript, value("transcriptId", _is_empty(transcript)))
    is_gene, is_transcript = roles == GENE, roles == TRANSCRIPT
    bare = extract(attributes, r"^([^\s;.][^\s;]*);?$", wanted_lines & (is_gene | is_transcript))
    name = either(pc.if_else(is_gene, gene, pc.if_else(is_transcript, transcript, "")), bare)
    return {
        "id": name,
        "parent": pc.if_else(is_gene, "", pc.if_else(is_transcript, gene, transcript)),
        "gene": pc.if_else(is_gene | is_transcript, "", gene),
    }


def _is_empty(cells: Strings) -> Array:
    return np.asarray(pc.equal(cells, ""))


def _with_plain_names(table: pd.DataFrame) -> pd.DataFrame:
    """Give each of GFF3's several parents a row, and undo its percent escapes."""
    several = table["is_gff3"] & table["parent"].str.contains(",", regex=False)
    if several.any():
        listed = table[several].assign(parent=table["parent"][several].str.split(","))
        each = listed.explode("parent").astype({"parent": "str"})
        each["parent"] = each["parent"].str.strip()
        table = pd.concat([table[~several], each]).sort_index(kind="stable", ignore_index=True)
    for column in ("chrom", "id", "parent", "gene"):
        escaped = table["is_gff3"] & table[column].str.contains("%", regex=False)
        if escaped.any():
            table.loc[escaped, column] = table[column][escaped].map(unquote)
    return table.drop(columns="is_gff3")


def _wrapped_around_origins(table: pd.DataFrame) -> pd.DataFrame:
    """Cut in two each feature that GFF3 lets run past the end of a circular chromosome."""
    lengths = table[table.pop("circular")].groupby("code")["end"].max()
    length = table["code"].map(lengths)
    table["wraps"] = (table["end"] > length) & (table["end"] <= 2 * length)
    if not table["wraps"].any():
        return table
    crossing, length = table[table["wraps"]], length[table["wraps"]].astype(np.int64)
    before = crossing.assign(end=length)[crossing["start"] < length]
    after = crossing.assign(
        start=np.maximum(crossing["start"] - length, 0), end=crossing["end"] - length
    )
    rows = pd.concat([table[~table["wraps"]], before, after])
    return rows.sort_index(kind="stable", ignore_index=True)
