"""Random genes in a genome that has their splice sites, and each tool's way to write them."""

import random
from itertools import pairwise
from typing import NamedTuple

from genome_files import Transcript, reverse_complement


class Isoform(NamedTuple):
    transcript: Transcript
    coding: list  # the positions of its CDS from 5' to 3', with the stop codon

    @property
    def exonic(self):
        positions = [at for exon in self.transcript.exons for at in range(*exon)]
        return positions[:: 1 if self.transcript.strand == "+" else -1]

    def utrs(self):
        first = self.exonic.index(self.coding[0]) if self.coding else 0
        return (
            (self.exonic[:first], self.exonic[first + len(self.coding) :])
            if self.coding
            else ([], [])
        )


def random_genes(seed):
    """Gives the genome and the isoforms. A gene's isoforms share their first exon."""
    draws, genome, isoforms = random.Random(seed), {}, []
    for chrom in ("chr1", "chr2"):
        letters = draws.choices("ACGT", k=1600)
        for start in range(20, 1500, 400):
            gene, strand, edges = f"{chrom}g{start}", draws.choice("+-"), [start]
            for _ in range(2 * draws.randint(1, 4) - 1):
                edges.append(edges[-1] + draws.randint(12, 50))
            exons = list(zip(edges[::2], edges[1::2], strict=True))
            ends = "GTAG" if strand == "+" else reverse_complement("GTAG")
            for (_, low), (high, _) in pairwise(exons):
                letters[low : low + 2], letters[high - 2 : high] = ends[:2], ends[2:]
            is_coding, forms = draws.random() < 0.8, [exons]
            forms += [[exons[0], *exons[2:-1]], [exons[0], *exons[2:]]][
                : draws.randint(0, 2) * (len(exons) > 2)
            ]
            for number, own in enumerate(forms):
                isoform = Isoform(Transcript(f"{gene}.t{number}", gene, chrom, strand, own), [])
                size = len(isoform.exonic)
                first = draws.randint(0, (size - 9) // 2)
                length = 3 * draws.randint(3, (size - first) // 3)
                isoforms.append(
                    isoform._replace(coding=isoform.exonic[first : first + length * is_coding])
                )
        genome[chrom] = "".join(letters)
    return genome, isoforms


def blocks(positions):
    """The start, end and phase of each stretch of positions, in their order."""
    cuts = [
        0,
        *(n + 1 for n, (a, b) in enumerate(pairwise(positions)) if abs(a - b) > 1),
        len(positions),
    ]
    return [
        (min(positions[a:b]), max(positions[a:b]) + 1, -a % 3) for a, b in pairwise(cuts) if a < b
    ]


def lines(isoform, kind, positions, attributes):
    """A line for each stretch. `attributes` may have `{n}`, for its number."""
    own = isoform.transcript
    return [
        (
            own.chrom,
            ".",
            kind,
            start + 1,
            end,
            ".",
            own.strand,
            phase if kind == "CDS" else ".",
            attributes.format(n=n),
        )
        for n, (start, end, phase) in enumerate(blocks(positions), 1)
    ]


def whole(isoform, kind, attributes, isoforms=None):
    """A line over a transcript or, given all the isoforms, over its gene."""
    spans = [
        i.transcript.span
        for i in isoforms or [isoform]
        if i.transcript.gene == isoform.transcript.gene
    ]
    return lines(isoform, kind, range(min(spans)[0], max(end for _, end in spans)), attributes)


def gff3_parts(i, parent, cds_id, exon="exon", utrs=True):
    five, three = i.utrs() if utrs else ([], [])
    return [
        *(lines(i, exon, i.exonic, f"Parent={parent}") if exon else []),
        *lines(i, "five_prime_UTR", five, f"Parent={parent}"),
        *lines(i, "CDS", i.coding, cds_id),
        *lines(i, "three_prime_UTR", three, f"Parent={parent}"),
    ]


def gtf_parts(i, attributes, utrs=()):
    return [
        *lines(i, "exon", i.exonic, attributes),
        *lines(i, "CDS", i.coding[:-3], attributes),
        *lines(i, "start_codon", i.coding[:3], attributes),
        *lines(i, "stop_codon", i.coding[-3:], attributes),
        *(
            line
            for kind, own in zip(utrs, i.utrs(), strict=False)
            for line in lines(i, kind, own, attributes)
        ),
    ]


def ensembl_gff3(i, t, g, every):
    gene, rna = ("gene", "mRNA") if i.coding else ("ncRNA_gene", "lnc_RNA")
    return [
        *whole(i, gene, f"ID=gene:{g};gene_id={g}", every),
        *whole(i, rna, f"ID=transcript:{t};Parent=gene:{g};transcript_id={t}"),
        *gff3_parts(i, f"transcript:{t}", f"ID=CDS:{t};Parent=transcript:{t}"),
    ]


def ncbi_gff3(i, t, g, every):
    gene, rna = ("gene", "mRNA") if i.coding else ("pseudogene", "transcript")
    return [
        *whole(i, gene, f"ID=gene-{g};Dbxref=GeneID:1,HGNC:2", every),
        *whole(i, rna, f"ID=rna-{t};Parent=gene-{g};product=a%2C b"),
        *gff3_parts(i, f"rna-{t}", f"ID=cds-{t};Parent=rna-{t}", utrs=False),
    ]


def tair_gff3(i, t, g, every):
    protein = range(min(i.coding, default=0), max(i.coding, default=-1) + 1)
    return [
        *whole(i, "gene", f"ID={g}", every),
        *whole(i, "mRNA" if i.coding else "pseudogenic_transcript", f"ID={t};Parent={g}"),
        *lines(i, "protein", protein, f"ID={t}-Protein;Derives_from={t}"),
        *gff3_parts(i, t, f"Parent={t},{t}-Protein;", "exon" if i.coding else "pseudogenic_exon"),
    ]


def phytozome_gff3(i, t, g, every):
    """No exons beside a CDS, and an id for each of its lines."""
    return [
        *whole(i, "gene", f"ID={g}", every),
        *whole(i, "mRNA", f"ID={t};Parent={g}"),
        *gff3_parts(i, t, f"ID={t}.CDS.{{n}};Parent={t}", None if i.coding else "exon"),
    ]


def gffread_gff3(i, t, g, every):
    return [
        *whole(i, "transcript", f"ID={t};geneID={g}"),
        *gff3_parts(i, t, f"Parent={t}", utrs=False),
    ]


def ensembl_gtf(i, t, g, every):
    names = f'gene_id "{g}"; transcript_id "{t}";'
    return [
        *whole(i, "gene", f'gene_id "{g}";', every),
        *whole(i, "transcript", names),
        *gtf_parts(i, f'{names} exon_number "{{n}}";', ("five_prime_utr", "three_prime_utr")),
    ]


def gencode_gtf(i, t, g, every):
    """One type for both UTRs, of which the last has the stop codon."""
    names = f'gene_id "{g}"; transcript_id "{t}"; level 2;'
    five, three = i.utrs()
    utrs = [*lines(i, "UTR", five, names), *lines(i, "UTR", i.coding[-3:] + three, names)]
    return [*whole(i, "gene", f'gene_id "{g}";', every), *gtf_parts(i, names), *utrs]


def ucsc_gtf(i, t, g, every):
    """Each transcript is named as its own gene."""
    return gtf_parts(i, f'gene_id "{t}"; transcript_id "{t}"; ')


def braker_gtf(i, t, g, every):
    """Bare names on the lines of genes and transcripts, and longer ones on their parts."""
    parts = gtf_parts(i, f'transcript_id "file_1_{t}"; gene_id "file_1_{g}";')
    return [*whole(i, "gene", g, every), *whole(i, "transcript", t), *parts]


DIALECTS = [
    *(ensembl_gff3, ncbi_gff3, tair_gff3, phytozome_gff3, gffread_gff3),
    *(ensembl_gtf, gencode_gtf, ucsc_gtf, braker_gtf),
]


def annotation(dialect, isoforms):
    """The distinct lines of all isoforms."""
    every = (dialect(i, i.transcript.name, i.transcript.gene, isoforms) for i in isoforms)
    return list(dict.fromkeys(line for own in every for line in own))
