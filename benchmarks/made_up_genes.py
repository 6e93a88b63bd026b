"""A GFF3 for any DNA, as dense as GENCODE's and with attributes as long."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

BASES_A_GENE = 50_000
TRANSCRIPTS_A_GENE = 3
EXONS_A_GENE = 10  # with the above, this gives a line for each 1,000 bases
_GENE = "gene_id={gene};gene_biotype=protein_coding;gene_name=NAME{gene};level=2;hgnc_id=HGNC:1"
_TRANSCRIPT = (
    "transcript_id={name};transcript_type=protein_coding;transcript_name=NAME{name}-201;"
    "transcript_support_level=1;tag=basic,Ensembl_canonical,appris_principal_1,CCDS;"
    "havana_gene=OTTHUMG00000001094.4;havana_transcript=OTTHUMT00000003223.4"
)


def with_annotation(records: Iterable[bytes], path: Path) -> Iterator[bytes]:
    """Pass the records on, and write their genes to `path`. Introns read GT-AG."""
    draws = random.Random(0)
    with path.open("w") as file:
        file.write("##gff-version 3\n")
        for number, record in enumerate(records, 1):
            for start in range(0, len(record) - BASES_A_GENE + 1, BASES_A_GENE):
                strand = draws.choice("+-")
                exons = _exons(record, start, strand, draws)
                if exons:
                    gene = f"G{number:02d}{start:09d}.1"
                    file.writelines(_lines(f"chr{number}", gene, strand, exons, draws))
            yield record


def _exons(record: bytes, start: int, strand: str, draws: random.Random) -> list[tuple[int, int]]:
    first, last = (b"GT", b"AG") if strand == "+" else (b"CT", b"AC")
    exons, limit = [], start + BASES_A_GENE
    for _ in range(EXONS_A_GENE):
        end = record.find(first, start + draws.randint(60, 250), limit)
        exons.append((start, end))
        start = record.find(last, end + draws.randint(100, 6000), limit) + 2
        if end < 0 or start < 2:  # a gap of N
            return []
    return exons


def _lines(
    chrom: str, gene: str, strand: str, exons: list[tuple[int, int]], draws: random.Random
) -> Iterator[str]:
    def line(kind: str, start: int, end: int, attributes: str) -> str:
        phase = "0" if kind == "CDS" else "."
        return f"{chrom}\tmade_up\t{kind}\t{start + 1}\t{end}\t.\t{strand}\t{phase}\t{attributes}\n"

    of_gene = _GENE.format(gene=gene)
    yield line("gene", exons[0][0], exons[-1][1], f"ID={gene};{of_gene}")
    for isoform in range(TRANSCRIPTS_A_GENE):
        name = f"T{gene[1:-2]}{isoform}.1"
        own = sorted(draws.sample(exons[1:], EXONS_A_GENE - 2)) if isoform else exons
        shared = f"{of_gene};{_TRANSCRIPT.format(name=name)}"
        yield line("mRNA", own[0][0], own[-1][1], f"ID={name};Parent={gene};{shared}")
        for kind, parts in (("exon", own), ("CDS", own[1:])):
            for number, span in enumerate(parts, 1):
                yield line(kind, *span, f"ID={kind}:{name}:{number};Parent={name};{shared}")
