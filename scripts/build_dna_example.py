"""Build the example's splice-site windows from a slice of a chromosome and its genes.

    python scripts/build_dna_example.py chr16_slice.fa chr16_slice.gff3 config/example

Each gene locus gives one transcript, cut into windows in SpliceAI's layout. A locus goes to one
split whole, and its windows hold no base from outside it, so the splits share no sequence.
"""

import argparse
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
NONE, ACCEPTOR, DONOR = range(3)


@dataclass(frozen=True)
class Transcript:
    exons: list[tuple[int, int]]  # 0-based and half-open, ascending
    strand: str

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
    return [Transcript(sorted(spans), strand) for (_, strand), spans in exons.items()]


def one_for_each_locus(transcripts: list[Transcript]) -> list[Transcript]:
    """Of the spliced transcripts that overlap, the one with the most exons."""
    loci: list[list[Transcript]] = []
    for transcript in sorted(transcripts, key=lambda transcript: transcript.start):
        if not loci or transcript.start >= max(other.end for other in loci[-1]):
            loci.append([])
        loci[-1].append(transcript)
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
    for name in ("fasta", "gff", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    chromosome = "".join(arguments.fasta.read_text().splitlines()[1:]).upper()
    rows: dict[str, list[tuple[str, Array]]] = defaultdict(list)
    for number, transcript in enumerate(one_for_each_locus(read_transcripts(arguments.gff))):
        split = "test" if number % EVERY_NTH_LOCUS_IS_TEST == 2 else "train"
        rows[split] += windows(chromosome, transcript)
    for split, of_split in rows.items():
        write_chunks(arguments.folder / f"splice_{split}.h5", of_split)


if __name__ == "__main__":
    main()
