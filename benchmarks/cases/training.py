"""Training a vocabulary of 4,096 on 10 kb windows."""

from functools import cache
from pathlib import Path

import dna
from measuring import Bench, Measurement
from report import Row, Table
from runs import Run, dna_bpe
from sides import results

NEEDS = ["fasta"]
RUSTBPE = "rustbpe 0.1.0"
TRAINERS = {
    RUSTBPE: "rustbpe_train",
    "gigabpe 0.1.0": "gigabpe_train",
    "sentencepiece 0.2.3": "sentencepiece_train",
    "tokenizers 0.23.3": "tokenizers_train",
}
COVERS = (
    "seqmill's time is its train step, from record shards to `tokenizer.json`. A peer's runs from "
    "a text file of the same pieces (10 kb windows in upper case, cut at N) to its saved "
    "vocabulary, with as many merges. Start-up is left out on both sides; peak memory is the whole "
    "process's. Results are the same if the merges spell the same tokens in the same order."
)


def run(bench: Bench) -> list[Table]:
    fasta = bench.options.fasta
    bases = sum(map(len, dna.read_fasta(fasta)))
    windows, whole = dna_bpe(bench, "windows", fasta), dna_bpe(bench, "whole", fasta, whole=True)
    two = Row("seqmill, 2 threads", train(windows), bases, plotted=True)
    one = Row("seqmill, 1 thread", train(windows, 1), bases, two, check=True)
    both = windows.steps("extract", "train", threads=2)
    rows = [
        two,
        one,
        Row("seqmill with extraction from the FASTA, 2 threads", both, bases, two, check=True),
        Row("seqmill on whole chromosomes, 2 threads", train(whole), bases, two),
        Row(f"{RUSTBPE}, 1 thread", train_peer(windows, RUSTBPE, 1), bases, one, check=True),
        *(
            Row(f"{p}, 2 threads", train_peer(windows, p), bases, two, check=True, plotted=True)
            for p in TRAINERS
        ),
    ]
    title = f"Training on {bases / 1e6:,.1f} Mb, vocabulary 4,096"
    return [Table(title, f"{COVERS} `tokenizers` 1.0.0 has no row, as it cannot train.", rows)]


def train(ours: Run, threads: int = 2) -> Measurement:
    ours.prepare("extract")
    return ours.steps("train", threads=threads)


def train_peer(ours: Run, peer: str, threads: int = 2) -> Measurement:
    """As many merges as seqmill made, which `train` must have run for."""
    bench = ours.bench
    pieces, tiny = _piece_files(bench)
    merges = len(results.merges(ours.tokenizer_file))
    job = {"pieces": pieces, "merges": merges, "threads": threads, "out": bench.scratch / "peer"}
    warm_up = {"pieces": tiny, "merges": 10}
    return bench.measure(TRAINERS[peer], job, threads=threads, warm_up=warm_up, peer=peer)


@cache
def _piece_files(bench: Bench) -> tuple[Path, Path]:
    pieces = dna.pieces(dna.read_fasta(bench.options.fasta))
    return (
        dna.write_lines(bench.scratch / "pieces.txt", pieces),
        dna.write_lines(bench.scratch / "tiny-pieces.txt", [dna.random_bases(1000)]),
    )
