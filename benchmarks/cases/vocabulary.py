"""Training a vocabulary of 32,000."""

import dna
from cases.training import COVERS, RUSTBPE, train, train_peer
from measuring import Bench
from report import Row, Table
from runs import dna_bpe

NEEDS = ["fasta"]


def run(bench: Bench) -> list[Table]:
    fasta = bench.options.fasta
    bases = sum(map(len, dna.read_fasta(fasta)))
    ours = dna_bpe(bench, "large", fasta, vocab_size=32_000)
    small = Row("seqmill, 4,096", train(dna_bpe(bench, "windows", fasta)), bases)
    large = Row("seqmill, 32,000", train(ours), bases, small)
    peer = Row(f"{RUSTBPE}, 32,000", train_peer(ours, RUSTBPE), bases, large, check=True)
    title = f"Training on {bases / 1e6:,.1f} Mb, vocabulary 32,000, 2 threads"
    return [Table(title, COVERS, [small, large, peer])]
