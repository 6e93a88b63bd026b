"""Writing a genome's other files, and reading it the plain way."""

import random
from itertools import pairwise
from typing import NamedTuple

import pybigtools

from helpers import LETTERS, fasta, rows_of
from shared_data import shared_file
from step_calls import run_steps


class Transcript(NamedTuple):
    name: str
    gene: str
    chrom: str
    strand: str
    exons: list  # 0-based and half-open, from left to right

    @property
    def span(self):
        return self.exons[0][0], self.exons[-1][1]

    def sites(self):
        """Acceptors (1) and donors (2), by position."""
        introns = [(a[1], b[0]) for a, b in pairwise(self.exons) if b[0] - a[1] > 5]
        left, right = [end for _, end in introns], [start - 1 for start, _ in introns]
        acceptors, donors = (left, right) if self.strand == "+" else (right, left)
        return dict.fromkeys(donors, 2) | dict.fromkeys(acceptors, 1)


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(folder / name)


def tabbed(*lines):
    return "".join("\t".join(map(str, line)) + "\n" for line in lines)


def feature(kind, start, end, attributes, strand="+", chrom="chr1"):
    """A line of GFF, from 0-based positions."""
    return (chrom, "test", kind, start + 1, end, ".", strand, ".", attributes)


def gff3(transcripts):
    lines = []
    for own in transcripts:
        place = (own.strand, own.chrom)
        lines.append(feature("mRNA", *own.span, f"ID={own.name};Parent={own.gene}", *place))
        lines += [feature("exon", *exon, f"Parent={own.name}", *place) for exon in own.exons]
    return "##gff-version 3\n" + tabbed(*lines)


def bigwig(path, lengths, intervals):
    pybigtools.open(str(path), "w").write(lengths, iter(intervals))
    return str(path)


def genome_results(folder, records, tokenizer=LETTERS, output=None, **keys):
    return run_steps(folder, fasta(folder, records, **keys), tokenizer, output)


def genome_rows(folder, records, **keys):
    """A row for each record, with a token for each base."""
    output = {"drop_empty": False, "add_special_tokens": False}
    return rows_of(genome_results(folder, records, output=output, **keys))


def random_intervals(draws: random.Random, length, count):
    """Intervals that may overlap, and often touch a chromosome's end."""
    ends = (sorted(draws.sample(range(-5, length + 6), 2)) for _ in range(count))
    clipped = ((max(low, 0), min(high, length)) for low, high in ends)
    return [(low, high) for low, high in clipped if low < high]


def chr16(**keys):
    """A dataset entry for the real slice, and its letters as they are in the file."""
    path = shared_file("dna/chr16_slice.fa")
    letters = "".join(path.read_text().splitlines()[1:])
    return {"format": "fasta", "alphabet": "dna", "path": str(path), **keys}, letters
