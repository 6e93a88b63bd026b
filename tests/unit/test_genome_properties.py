"""Random genomes and configs, against a plain loop over each base."""

import math
import random
from itertools import combinations

import numpy as np
import pytest

import seqmill
from genome_files import (
    Transcript,
    bigwig,
    gff3,
    random_intervals,
    reverse_complement,
    tabbed,
    written,
)
from helpers import fasta, plain, rows_of
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")

TOKENIZERS = [
    {"type": "bpe", "vocab_size": 40},
    {"type": "kmer", "k": 3},
    {"type": "bpe", "vocab_size": 200},
    {"type": "kmer", "k": 3, "overlapping": False},
    {"type": "char"},
]
REGIONS = [None, "transcripts", "bed", "longest_transcripts"]
LABELS = ["splice_sites", "features", "bed"]


def overlap(one, other):
    return one.span[0] < other.span[1] and other.span[0] < one.span[1]


class Case:
    """A genome with its other files, and a config, all drawn from a seed."""

    def __init__(self, folder, seed):
        self.draws = draws = random.Random(seed)
        self.genome = {
            name: "".join(draws.choices("ACGTacgtN", [9] * 4 + [3] * 4 + [1], k=length))
            for name, length in (("chr2", 150), ("chr:10", draws.randint(40, 260)), ("1", 61))
        }
        self.transcripts = [self._transcript(number) for number in range(8)]
        self.peaks, self.beds = self._bed(), {"z": self._bed(), "a": self._bed()}
        self.regions, self.labels = REGIONS[seed % 4], LABELS[seed % 3]
        self.stranded, self.multi = (draws.random() < 0.4 for _ in range(2))
        self.multi &= self.labels != "splice_sites"
        self.window = draws.choice([None, 7, 30, 100])
        self.stride = self.window and draws.choice([self.window, 5, 41])
        self.flank, self.both = draws.choice([0, 3, 70]), draws.random() < 0.5
        self.width = draws.choice([None, 4, 20, 33])
        self.track = [
            (chrom, start, start + draws.randint(1, 9), draws.randint(-8, 8) / 4)
            for chrom in ("1", "chr2")
            for start in range(0, len(self.genome[chrom]) - 9, 9)
        ]
        self.dataset = fasta(folder, self.genome, **self._keys(folder))

    def _transcript(self, number):
        chrom = list(self.genome)[number // 2 % 3]
        length = len(self.genome[chrom])
        edges = sorted(self.draws.sample(range(length + 1), 2 * self.draws.randint(1, 4)))
        edges[0], edges[-1] = edges[0] * (number % 3 > 0), length if number == 1 else edges[-1]
        exons = list(zip(edges[::2], edges[1::2], strict=True))
        return Transcript(f"t{number}", f"g{number // 2}", chrom, "+-"[number // 2 % 2], exons)

    def _bed(self):
        return [
            (chrom, start, end, ".", 0, self.draws.choice("+-"))
            for chrom, letters in self.genome.items()
            for start, end in random_intervals(self.draws, len(letters), 3)
        ]

    def _keys(self, folder):
        keys = {"window": self.window, "stride": self.stride, "flank": self.flank}
        keys |= {"strands": "both" if self.both else "one", "soft_mask": True}
        keys["regions"], keys["labels"] = self.regions, self.labels
        if self.regions == "bed":
            path = written(folder, "peaks.bed", tabbed(*self.peaks))
            keys["regions"] = {"bed": path, "width": self.width}
        if self.labels != "splice_sites":
            beds = {n: written(folder, f"{n}.bed", tabbed(*own)) for n, own in self.beds.items()}
            classes = beds if self.labels == "bed" else ["exon", "mRNA"]
            keys["labels"] = {self.labels: classes, "stranded": self.stranded, "multi": self.multi}
        if self.labels != "bed" or "transcripts" in str(self.regions):
            keys["annotation"] = written(folder, "genes.gff3", gff3(self.transcripts))
            keys["min_gt_ag"] = 0
        lengths = {chrom: len(letters) for chrom, letters in self.genome.items()}
        keys["tracks"] = {
            "wig": bigwig(folder / "t.bw", lengths, self.track),
            "graph": written(folder, "t.bedgraph", tabbed(*self.track)),
        }
        return keys

    def _regions(self):
        """Each as its chromosome, start, end, strand and transcript."""
        if self.regions == "bed":
            for chrom, start, end, _, _, strand in self.peaks:
                if self.width:
                    lead = (end - start) // 2 - self.width // 2  # from the 5' end
                    start = start + lead if strand == "+" else end - lead - self.width
                    end = start + self.width
                yield chrom, start, end, strand, None
        for chrom, letters in self.genome.items():
            if not self.regions:
                yield chrom, 0, len(letters), "+", None
            for own in self.transcripts if "transcripts" in str(self.regions) else ():
                isoforms = [t for t in self.transcripts if t.gene == own.gene and overlap(t, own)]
                longest = max(isoforms, key=lambda other: other.span[1] - other.span[0])
                if own.chrom == chrom and (self.regions == "transcripts" or own == longest):
                    yield chrom, *own.span, own.strand, own

    def records(self):
        """As `_regions`, once cut into windows, with flanks."""
        for chrom, start, end, strand, transcript in self._regions():
            window = self.window or end - start
            for offset in range(0, end - start, self.stride or window):
                stop = min(offset + window, end - start)
                low, high = (start + offset, start + stop)
                if strand == "-":
                    low, high = end - stop, end - offset
                for side in (strand, "+-".replace(strand, ""))[: 1 + self.both]:
                    yield chrom, low - self.flank, high + self.flank, side, transcript
                if stop == end - start:
                    break

    def label(self, chrom, position, strand, transcript):
        transcripts = (
            [transcript] if transcript else [t for t in self.transcripts if t.chrom == chrom]
        )
        if self.labels == "splice_sites":
            found = {t.sites().get(position) for t in transcripts if t.strand == strand} - {None}
            return min(found, default=0)
        if self.labels == "bed":
            beds = self.beds.values()
            classes = [[(*b[1:3], b[5]) for b in bed if b[0] == chrom] for bed in beds]
        else:
            exons = [(*exon, own.strand) for own in transcripts for exon in own.exons]
            classes = [exons, [(*own.span, own.strand) for own in transcripts]]
        covered = [
            int(any(a <= position < b and (s == strand or not self.stranded) for a, b, s in own))
            for own in classes
        ]
        return covered if self.multi else [*covered, 1].index(1) + 1 if any(covered) else 0

    def value(self, chrom, position):
        found = (v for c, start, end, v in self.track if c == chrom and start <= position < end)
        return next(found, math.nan)

    def letters(self, chrom, positions):
        own = self.genome[chrom]
        return "".join(own[at] if 0 <= at < len(own) else "N" for at in positions)


@pytest.mark.parametrize("seed", range(60))
def test_rows_are_the_genome_at_their_coordinates_and_labels_land_on_features(tmp_path, seed):
    case = Case(tmp_path, seed)
    tokenizer = TOKENIZERS[seed % len(TOKENIZERS)]
    output = {"max_length": case.draws.choice([None, 12]), "drop_empty": False}
    output |= {
        "overlap": 3 * bool(output["max_length"]),
        "context": case.draws.choice([None, 2]) if case.flank else None,
    }
    shard_size = case.draws.choice([1500, 10**6])
    results = run_steps(tmp_path, case.dataset, tokenizer, output, shard_size=shard_size)
    rows = rows_of(results)

    trimmed = 0 if output["context"] is None else max(case.flank - output["context"], 0)
    shortest = 3 if tokenizer == TOKENIZERS[1] else 1
    records = (r for r in case.records() if r[2] - r[1] - 2 * trimmed >= shortest)
    on_genome = {}
    for row, following in zip(rows, [*rows[1:], {"row_in_record": 0}], strict=True):
        is_first, is_last = row["row_in_record"] == 0, following["row_in_record"] == 0
        if is_first:
            chrom, start, end, strand, transcript = next(records)
        step = 1 if strand == "+" else -1
        positions = range(row["start"], row["end"])[::step]
        whole = range(start + trimmed, end - trimmed)[::step]
        assert (row["chrom"], row["strand"]) == (chrom, strand)
        assert not is_first or positions[0] == whole[0]
        assert not is_last or positions[-1] == whole[-1]

        letters = case.letters(chrom, range(row["start"], row["end"]))
        letters = letters if strand == "+" else reverse_complement(letters)
        assert row["sequence"] == letters.upper()
        assert row["base_soft_mask"].tolist() == [letter.islower() for letter in letters]
        values = [case.value(chrom, at) for at in positions]
        for name in ("base_wig", "base_graph"):
            np.testing.assert_array_equal(row[name], values)
        low, high = max(start + case.flank, 0), min(end - case.flank, len(case.genome[chrom]))
        for at, label in zip(positions, row["base_labels"].tolist(), strict=True):
            if low <= at < high:
                assert label == case.label(chrom, at, strand, transcript)
                on_genome.setdefault((chrom, at), []).append(label[0] if case.multi else label)
            else:
                assert label == ([-100, -100] if case.multi else -100)
    assert next(records, None) is None

    labels = [row["base_labels"][:, 0] if case.multi else row["base_labels"] for row in rows]
    seqmill.write_bedgraph(tmp_path / "out.bedgraph", rows, labels, per="base", strand="both")
    lines = [line.split("\t") for line in (tmp_path / "out.bedgraph").read_text().splitlines()]
    found = [((c, at), float(v)) for c, a, b, v in lines for at in range(int(a), int(b))]
    assert [place for place, _ in found] == sorted(on_genome)
    assert dict(found) == pytest.approx({place: np.mean(own) for place, own in on_genome.items()})


@pytest.mark.parametrize("seed", range(4))
def test_rows_do_not_depend_on_shard_size(tmp_path, seed):
    dataset, rows = Case(tmp_path, seed).dataset, []
    for size in (400, 10**6):
        results = run_steps(tmp_path / str(size), dataset, TOKENIZERS[0], shard_size=size)
        rows.append(repr(plain(rows_of(results))))  # NaN equals itself only as text
    assert rows[0] == rows[1]


@pytest.mark.parametrize("seed", range(5))
def test_regions_that_overlap_share_a_split(tmp_path, seed):
    draws = random.Random(seed)
    genome = {name: "".join(draws.choices("ACGT", k=6000)) for name in "ab"}
    starts = [(draws.choice("ab"), draws.randrange(5960)) for _ in range(150)]
    bed = tabbed(*((c, at, at + 30, ".", 0, draws.choice("+-")) for c, at in starts))
    keys = {"regions": {"bed": written(tmp_path, "r.bed", bed)}, "flank": 9, "strands": "both"}
    split = {"fractions": {"test": 0.5}, "seed": seed}
    results = run_steps(tmp_path, fasta(tmp_path, genome, split=split, **keys), TOKENIZERS[1])
    placed = [(split, row) for split in ("train", "test") for row in rows_of(results, split)]
    assert len(placed) == 300
    assert 60 < sum(split == "test" for split, _ in placed) < 240
    for (one_split, one), (other_split, other) in combinations(placed, 2):
        shared = min(one["end"], other["end"], 6000) - max(one["start"], other["start"], 0)
        assert one_split == other_split or one["chrom"] != other["chrom"] or shared <= 0
