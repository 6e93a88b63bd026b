"""Build the example's genome, annotation and splice-site windows from a slice of a chromosome.

    python scripts/build_dna_example.py chr16_slice.{fa,gff3,gtf} config/example

The GFF3 gives the exons, and the GTF their CDS. Each gene locus gives one transcript, cut into
windows in SpliceAI's layout. A locus goes to one split whole, and its windows hold no base from
outside it, so the splits share no sequence.
"""

import argparse
import gzip
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from seqmill.base.arrays import Array

LABELLED = 5000
CONTEXT = 200
WINDOWS_A_CHUNK = 16
EVERY_NTH_LOCUS_IS_TEST = 4
CUT = 170_000  # between two genes
NONE, ACCEPTOR, DONOR = range(3)
BIOTYPE = "gene_biotype=protein_coding"  # as for all of the slice's genes


@dataclass(frozen=True)
class Transcript:
    exons: list[tuple[int, int]]  # 0-based and half-open, ascending
    strand: str
    name: str

    @property
    def start(self) -> int:
        return self.exons[0][0]

    @property
    def end(self) -> int:
        return self.exons[-1][1]


def read_transcripts(gff: Path) -> list[Transcript]:
    exons = defaultdict(list)
    for line in gff.read_text().splitlines():
        fields = line.split("\t")
        if len(fields) == 9 and fields[2] == "exon":
            parent = fields[8].partition("Parent=")[2]
            exons[parent, fields[6]].append((int(fields[3]) - 1, int(fields[4])))
    return [
        Transcript(sorted(spans), strand, name.removesuffix(".t"))
        for (name, strand), spans in exons.items()
    ]


def read_coding(gtf: Path) -> dict[str, list[int]]:
    """Give the starts and ends of each transcript's CDS lines and stop codon."""
    edges: dict[str, list[int]] = defaultdict(list)
    for fields in (line.split("\t") for line in gtf.read_text().splitlines()):
        if fields[2] in ("CDS", "stop_codon"):
            edges[fields[8].split('"')[3]] += [int(fields[3]) - 1, int(fields[4])]
    return edges


def cds_blocks(transcript: Transcript, edges: list[int]) -> list[tuple[int, int, int]]:
    """Give the start, end and phase of each exon's coding part."""
    blocks, done = [], 0
    for start, end in transcript.exons[:: 1 if transcript.strand == "+" else -1] if edges else ():
        start, end = max(start, min(edges)), min(end, max(edges))
        if start < end:
            blocks.append((start, end, -done % 3))
            done += end - start
    return sorted(blocks)


def overlapping(transcripts: list[Transcript]) -> list[list[Transcript]]:
    loci: list[list[Transcript]] = []
    for transcript in sorted(transcripts, key=lambda transcript: transcript.start):
        if not loci or transcript.start >= max(other.end for other in loci[-1]):
            loci.append([])
        loci[-1].append(transcript)
    return loci


def write_genome(
    folder: Path, chromosome: str, transcripts: list[Transcript], coding: dict[str, list[int]]
) -> None:
    """Cut the slice into two records, so that one can be held out."""
    records = {"chr16_left": chromosome[:CUT], "chr16_right": chromosome[CUT:]}
    fasta = [
        line for name, bases in records.items() for line in (f">{name}", *textwrap.wrap(bases, 60))
    ]
    gff = ["##gff-version 3"]
    for number, locus in enumerate(overlapping(transcripts), 1):
        gene = f"gene{number}"
        features = [
            ("gene", locus[0].start, max(t.end for t in locus), ".", f"ID={gene};{BIOTYPE}")
        ]
        for own in locus:
            features.append(("mRNA", own.start, own.end, ".", f"ID={own.name};Parent={gene}"))
            features += [
                ("exon", start, end, ".", f"Parent={own.name}") for start, end in own.exons
            ]
            for start, end, frame in cds_blocks(own, coding[own.name]):
                features.append(("CDS", start, end, str(frame), f"Parent={own.name}"))
        chrom, shift = ("chr16_left", 0) if locus[0].start < CUT else ("chr16_right", CUT)
        for kind, start, end, phase, attributes in features:
            place = f"{start - shift + 1}\t{end - shift}\t.\t{locus[0].strand}"
            gff.append(f"{chrom}\tRefSeq\t{kind}\t{place}\t{phase}\t{attributes}")
    for name, lines in (("genome.fa.gz", fasta), ("genes.gff3.gz", gff)):
        (folder / name).write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), mtime=0))


def one_for_each_locus(transcripts: list[Transcript]) -> list[Transcript]:
    """Of the spliced transcripts that overlap, the one with the most exons."""
    loci = overlapping(transcripts)
    chosen = [max(locus, key=lambda transcript: len(transcript.exons)) for locus in loci]
    return [transcript for transcript in chosen if len(transcript.exons) > 1]


def windows(chromosome: str, transcript: Transcript) -> list[tuple[str, Array]]:
    """A donor is an exon's last base and an acceptor its first, in the gene's direction."""
    bases = chromosome[transcript.start : transcript.end]
    classes = np.full(len(bases), NONE)
    forward = transcript.strand == "+"
    for _, end in transcript.exons[:-1]:
        classes[end - 1 - transcript.start] = DONOR if forward else ACCEPTOR
    for start, _ in transcript.exons[1:]:
        classes[start - transcript.start] = ACCEPTOR if forward else DONOR
    if not forward:
        bases, classes = bases[::-1].translate(str.maketrans("ACGT", "TGCA")), classes[::-1]

    padding = -len(bases) % LABELLED
    padded = "N" * CONTEXT + bases + "N" * (padding + CONTEXT)
    one_hot = np.pad(np.eye(3, dtype=np.int8)[classes], ((0, padding), (0, 0)))
    return [
        (padded[start : start + LABELLED + 2 * CONTEXT], one_hot[start : start + LABELLED])
        for start in range(0, len(bases), LABELLED)
    ]


def write_chunks(path: Path, rows: list[tuple[str, Array]]) -> None:
    with h5py.File(path, "w") as file:
        for number, start in enumerate(range(0, len(rows), WINDOWS_A_CHUNK)):
            x, y = zip(*rows[start : start + WINDOWS_A_CHUNK], strict=True)
            file.create_dataset(f"X{number}", data=np.array(x, "S"), compression="gzip")
            file.create_dataset(f"Y{number}", data=np.array([y]), compression="gzip")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("fasta", "gff", "gtf", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    chromosome = "".join(arguments.fasta.read_text().splitlines()[1:])
    transcripts = read_transcripts(arguments.gff)
    write_genome(arguments.folder, chromosome, transcripts, read_coding(arguments.gtf))
    rows: dict[str, list[tuple[str, Array]]] = defaultdict(list)
    for number, transcript in enumerate(one_for_each_locus(transcripts)):
        split = "test" if number % EVERY_NTH_LOCUS_IS_TEST == 2 else "train"
        rows[split] += windows(chromosome.upper(), transcript)
    for split, of_split in rows.items():
        write_chunks(arguments.folder / f"splice_{split}.h5", of_split)


if __name__ == "__main__":
    main()
