"""What a user waits for: a whole run of Snakemake, from the input to a tokenizer."""

import dna
from cases.training import RUSTBPE, train_peer
from measuring import Bench
from report import Row, Table
from runs import dna_bpe

NEEDS = ["fasta"]


def run(bench: Bench) -> list[Table]:
    bases = sum(map(len, dna.read_fasta(bench.options.fasta)))
    ours = dna_bpe(bench, "workflow", bench.options.fasta)
    whole = Row("seqmill through Snakemake", ours.snakemake(ours.tokenizer_file), bases)
    peer = Row(f"{RUSTBPE}, training alone", train_peer(ours, RUSTBPE), bases, whole)
    return [
        Table(
            f"From FASTA to `tokenizer.json`, {bases / 1e6:,.1f} Mb, 2 cores",
            "seqmill's time is the whole `snakemake` command, with kernels already compiled, and "
            "its memory that of the largest process. rustbpe's is from a file of ready pieces, "
            "without start-up.",
            [whole, peer],
        ),
    ]
