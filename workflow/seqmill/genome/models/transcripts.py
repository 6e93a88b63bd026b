"""Gathering an annotation's exons, CDS, UTRs and codons into transcripts.

A *part* is such a line. Its *holder* is the line that it names as its parent, if there is one.
"""

import numpy as np
import pandas as pd

from seqmill.base.arrays import Array
from seqmill.genome.files.gff import Role
from seqmill.genome.models.holders import NONE, NamedLines
from seqmill.genome.runs import keys_of, overlap_groups

# A line of these types with no children says nothing of its exons. Any other RNA is one exon.
_SPLICED_TYPES = r"(?i)mrna|(pseudogenic_)?transcript"
_OWNER = ["holder", "name", "gene"]


def parts_by_transcript(lines: NamedLines) -> pd.DataFrame:
    """Give every part with the number of its `transcript`, counted in the order of the file.

    A transcript with no parts stands in as its own. A part also gets `name` and `holder`, `cut` if
    it is of one piece of a trans-spliced transcript, and `product` if it is a gene's own CDS.
    """
    parts = _with_holders(lines.table[lines.table["role"] < Role.TRANSCRIPT], lines)
    parts = _with_childless_lines(_with_exons_written_as_transcripts(parts, lines), lines)
    parts["strand"] = _strands(parts, lines)
    parts["product"] = _products(parts)
    parts["transcript"] = parts.groupby([*_OWNER, "strand", "product", "beyond"]).ngroup()
    parts["transcript"] = _with_loose_cds_attached(parts, lines)
    parts = _without_spare_lines(parts)
    parts = _cut_apart(parts.assign(cut=_is_trans_spliced(parts, lines)), lines)
    parts = parts.sort_values("line", kind="stable", ignore_index=True)
    return parts.assign(transcript=pd.factorize(parts["transcript"])[0])


def _with_holders(parts: pd.DataFrame, lines: NamedLines) -> pd.DataFrame:
    """Find each part's holder. A CDS that names nothing stands alone, and other such parts go."""
    holder = lines.others.rows_for(parts["parent"], parts)
    # TAIR's CDS lines name their protein beside their transcript, and others in its place.
    of_protein = lines.column("role", holder) == Role.PROTEIN
    if of_protein.any():
        above = lines.column("parent", holder)
        parts = parts.assign(parent=parts["parent"].where(~of_protein | (above < 0), above))
        parts = parts[~(of_protein & parts["line"].isin(parts["line"][~of_protein]))]

    parent, gene = parts["parent"].to_numpy(), parts["gene"].to_numpy()
    name = np.where(parent >= 0, parent, gene)
    holder = lines.holders(name, parts, genes_first=False)
    is_gene, its_gene = lines.column("role", holder) == Role.GENE, lines.column("parent", holder)
    # In older RefSeq GTFs, unrelated genes share one `transcript_id`.
    holder[~is_gene & (gene >= 0) & (its_gene >= 0) & (its_gene != gene)] = NONE
    only_gene = (parent < 0) & (gene >= 0)
    holder[only_gene] = lines.genes.rows_for(gene[only_gene], parts[only_gene])
    alone = np.where(parts["id"] >= 0, parts["id"], NONE - parts["line"])
    parts = parts.assign(
        holder=holder, name=np.where(name >= 0, name, alone), under_gene=is_gene | only_gene
    )
    return parts[(name >= 0) | (parts["role"] == Role.CDS)]


def _with_exons_written_as_transcripts(parts: pd.DataFrame, lines: NamedLines) -> pd.DataFrame:
    """Read as exons the lines of a transcript that GFF3 writes as one line for each, with one ID.

    They lie apart within one gene's line. Other lines that share an id are separate transcripts.
    """
    rows = lines.holding
    rows = rows[(rows["role"] == Role.TRANSCRIPT) & rows["is_gff3"] & (rows["id"] >= 0)]
    rows = rows[rows.duplicated("id", keep=False) & ~(rows["trans"] | rows["wraps"])]
    if not len(rows):
        return parts
    slots = pd.factorize(rows["id"])[0]
    children = parts[parts["role"] <= Role.CDS].groupby(["holder", "role"]).size()
    by_id = rows.assign(
        above=lines.genes.rows_for(rows["parent"], rows),
        children=children.groupby("holder").max().reindex(rows.index, fill_value=0),
        locus=overlap_groups(keys_of(slots, rows["start"]), keys_of(slots, rows["end"])),
        row=rows.index,
    ).groupby("id")
    is_exon = (by_id["above"].transform("min") >= 0) & (by_id["children"].transform("max") <= 1)
    is_exon &= (by_id[["above", "strand"]].transform("nunique") == 1).all(axis=1)
    is_exon &= by_id["locus"].transform("nunique") == by_id["locus"].transform("size")
    first = by_id["row"].transform("first")[is_exon]
    exons = _as_parts(rows[is_exon]).assign(role=np.int8(Role.EXON), holder=first)
    holder = parts["holder"].map(first).fillna(parts["holder"]).astype(np.int64)
    return pd.concat([parts.assign(holder=holder), exons])


def _with_childless_lines(parts: pd.DataFrame, lines: NamedLines) -> pd.DataFrame:
    """Add each transcript that has no parts: as an exon, or with the role TRANSCRIPT as a span."""
    rows = lines.holding[lines.holding["role"] == Role.TRANSCRIPT]
    childless = _as_parts(rows[~rows.index.isin(parts["holder"]) & ~rows.index.isin(parts.index)])
    is_span = childless["type"].astype("str").str.fullmatch(_SPLICED_TYPES)
    childless["role"] = childless["role"].where(is_span, np.int8(Role.EXON))
    both = [parts.assign(stands_in=False), childless.assign(stands_in=True)]
    return pd.concat(both, ignore_index=True)


def _as_parts(rows: pd.DataFrame) -> pd.DataFrame:
    name = rows["id"].where(rows["id"] >= 0, NONE - rows["line"])
    return rows.assign(holder=rows.index, name=name, id=NONE, under_gene=False)


def _strands(parts: pd.DataFrame, lines: NamedLines) -> Array:
    """Give a part with no strand that of its holder or, if they agree, that of its other parts."""
    strand = np.where(parts["strand"], parts["strand"], lines.column("strand", parts["holder"], 0))
    if not strand.all():
        siblings = parts.assign(strand=strand).groupby(_OWNER)["strand"]
        strand = np.where(strand, strand, siblings.transform("min") + siblings.transform("max"))
    return strand


def _products(parts: pd.DataFrame) -> Array:
    """Give the id of each CDS whose parent is a gene, since each id is a transcript there.

    Some files give each line of one CDS an id. Such lines lie apart, and their phases show it.
    """
    products = np.where(parts["under_gene"], parts["id"], NONE)
    coding = parts[(products >= 0) & (parts["role"] == Role.CDS)]
    if coding["phase"].any():
        gene = coding.groupby(_OWNER).ngroup()
        locus = overlap_groups(keys_of(gene, coding["start"]), keys_of(gene, coding["end"]))
        by_gene = coding.assign(locus=locus).groupby(gene)
        distinct = by_gene[["id", "locus"]].transform("nunique").min(axis=1)
        is_one = (distinct == by_gene["id"].transform("size")) & (distinct > 1)
        products[coding.index[is_one & (by_gene["phase"].transform("max") > 0)]] = NONE
    return products


def _with_loose_cds_attached(parts: pd.DataFrame, lines: NamedLines) -> Array:
    """Give each part's transcript, after each CDS that names only a gene joins one that fits."""
    numbers = parts["transcript"].to_numpy()
    if not parts["under_gene"].any():
        return numbers
    has = {role: np.bincount(numbers, parts["role"] == role) > 0 for role in (Role.EXON, Role.CDS)}
    firsts = parts.drop_duplicates("transcript").sort_values("line")
    gene = np.where(firsts["gene"] >= 0, firsts["gene"], lines.column("parent", firsts["holder"]))
    firsts = firsts.assign(gene=np.where(firsts["under_gene"], firsts["name"], gene))
    is_coding, has_exons = (has[role][firsts["transcript"]] for role in (Role.CDS, Role.EXON))
    loose = firsts.loc[firsts["under_gene"] & is_coding & ~has_exons]
    columns = ["gene", "strand", "transcript"]
    pairs = loose[columns].merge(firsts.loc[~is_coding, columns], on=columns[:2], sort=False)
    joined, taken = np.arange(numbers.max() + 1), set()
    rows_of = parts.groupby("transcript").indices if len(pairs) else {}
    spans, roles = parts[["start", "end"]].to_numpy(), parts["role"].to_numpy()
    for cds, host in pairs[["transcript_x", "transcript_y"]].to_numpy().tolist():
        coding, exons = (np.asarray(rows_of[number]) for number in (cds, host))
        coding = coding[roles[coding] == Role.CDS]
        is_span = (roles[exons] == Role.TRANSCRIPT).any()
        exons = exons[np.isin(roles[exons], (Role.EXON, Role.TRANSCRIPT))]
        if joined[cds] == cds and host not in taken and _fits(spans[coding], spans[exons], is_span):
            joined[cds] = host
            taken.add(host)
    attached: Array = joined[numbers]
    return attached


def _fits(coding: Array, exons: Array, is_span: bool) -> bool:
    """Tell whether a CDS lies in these exons with their introns, or within a mere span."""
    if not len(exons):  # only UTRs or codons
        return True
    holds = (exons[:, 0] <= coding[:, :1]) & (coding[:, 1:] <= exons[:, 1])
    at_introns = np.isin(np.sort(coding[:, 1])[:-1], exons[:, 1]).all()
    return bool(holds.any(axis=1).all() and (is_span or at_introns))


def _without_spare_lines(parts: pd.DataFrame) -> pd.DataFrame:
    """Drop each span that has gained parts, or that holds a transcript with no line of its own.

    BRAKER names a transcript in one way on its line, and in another on its parts.
    """
    is_span = (parts["role"] == Role.TRANSCRIPT).to_numpy()
    if not is_span.any():
        return parts
    spans, unheld = parts[is_span], parts[(parts["holder"] == NONE) & (parts["parent"] >= 0)]

    def places(rows: pd.DataFrame, edge: str) -> Array:
        return keys_of(3 * rows["code"] + rows["strand"] + 1, rows[edge])

    starts = np.sort(places(unheld, "start"))
    holds = np.searchsorted(starts, places(spans, "end")) > np.searchsorted(
        starts, places(spans, "start")
    )
    has_parts = spans["transcript"].isin(parts["transcript"][~is_span])
    hosts = spans[has_parts].set_index("transcript")
    parts = parts.drop(spans.index[holds | has_parts])
    for column in ("holder", "name"):  # a CDS that has joined a span takes its place
        parts[column] = (
            parts["transcript"].map(hosts[column]).fillna(parts[column]).astype(np.int64)
        )
    parts["under_gene"] &= ~parts["transcript"].isin(hosts.index)
    return parts


def _is_trans_spliced(parts: pd.DataFrame, lines: NamedLines) -> Array:
    """Mark the parts of transcripts that are marked so, or that have parts on both strands."""
    strands = parts.groupby([*_OWNER, "product"])["strand"]
    on_both = (strands.transform("min") * strands.transform("max") < 0) & (parts["holder"] >= 0)
    marked = parts["trans"] | lines.column("trans", parts["holder"], False) | on_both
    return marked.groupby(parts["transcript"]).transform("any").to_numpy()


def _cut_apart(parts: pd.DataFrame, lines: NamedLines) -> pd.DataFrame:
    """Divide the transcripts in which a gap between two exons is no intron.

    Such a gap lies between two copies with one id, between trans-spliced parts, or around the
    origin of a circular chromosome.
    """
    first_role = parts.groupby("transcript")["role"].transform("min")
    exons = parts[parts["role"] == first_role].drop_duplicates(["transcript", "start", "end"])
    exons = exons.sort_values(["transcript", "start"])
    follows = exons["transcript"].duplicated().to_numpy()
    gaps = exons[follows].assign(
        step=exons["rank"].diff()[follows], size=(exons["start"] - exons["end"].shift())[follows]
    )
    by_transcript = gaps.groupby("transcript")

    # Exons count up or down along a transcript.
    is_ranked = ~gaps["transcript"].isin(exons["transcript"][exons["rank"] < 0])
    is_ranked &= (
        by_transcript["step"].transform("max") * by_transcript["step"].transform("min") <= 0
    )
    votes = gaps["step"].where(gaps["step"].abs() == 1, 0).groupby(gaps["transcript"])
    direction = np.where(votes.transform("sum") < 0, -1, 1)
    repeats = exons[exons["rank"] >= 0].duplicated(["transcript", "rank"])
    has_copies = gaps["transcript"].isin(exons.loc[repeats.index[repeats], "transcript"])
    out_of_order = is_ranked & (gaps["step"] * direction <= 0) & (gaps["size"] > 0)
    between_copies = out_of_order & has_copies & (gaps["holder"] == NONE)
    is_jump = out_of_order & ~has_copies
    is_shuffled = is_jump.groupby(gaps["transcript"]).transform("any")
    is_trans = is_shuffled & (gaps["step"].abs() != 1) | is_jump

    # Where the file does not say which gaps are spliced in trans, none is taken for an intron.
    pieces = parts[parts["cut"]].groupby(["name", "product"])["transcript"].transform("nunique")
    is_trans |= (
        gaps["transcript"].isin(parts["transcript"][pieces.index[pieces == 1]]) & ~is_shuffled
    )

    spans = exons.groupby("transcript").agg(low=("start", "min"), high=("end", "max"))
    low, high = (spans[edge].reindex(gaps["transcript"]).to_numpy() for edge in ("low", "high"))
    is_widest = gaps["size"] == by_transcript["size"].transform("max")
    around_origin = is_widest & (low == 0) & (high == gaps["circle"])

    cuts = gaps[between_copies | is_trans | around_origin]
    wraps = parts["wraps"] | lines.column("wraps", parts["holder"], False) & ~parts["under_gene"]
    wraps |= parts["transcript"].isin(gaps["transcript"][around_origin])
    if wraps.any():
        wraps = wraps.groupby([parts[key] for key in ("name", "gene", "product")]).transform("any")
    piece = np.searchsorted(
        keys_of(cuts["transcript"], cuts["start"]), keys_of(parts["transcript"], parts["end"])
    )
    return parts.assign(
        cut=parts["cut"] | parts["transcript"].isin(gaps["transcript"][is_trans]),
        wraps=wraps,
        transcript=parts["transcript"] + piece,
    )
