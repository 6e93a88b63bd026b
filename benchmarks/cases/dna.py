"""Training a vocabulary of 4,096 on 10 kb windows of DNA, and encoding them with it."""

from dna import cut, pieces, random_bases, read_fasta, write_lines
from measuring import Bench
from report import Row, Table
from runs import dna_bpe
from sides import files

NEEDS = ["fasta"]
TRAINERS = ["rustbpe 0.1.0", "gigabpe 0.1.0", "sentencepiece 0.2.3", "tokenizers 0.23.3"]
ENCODERS = ["tokenizers 1.0.0", "tokenizers 0.23.3"]


def run(bench: Bench) -> list[Table]:
    records, out = read_fasta(bench.options.fasta), bench.scratch / "peer"
    bases = sum(map(len, records))
    tiny = {"corpus": write_lines(bench.scratch / "tiny.txt", [random_bases(1000)])}
    ours = dna_bpe(bench, "windows", bench.options.fasta)
    ours.prepare("extract")

    training = [Row("seqmill", ours.steps("train", threads=2), bases)]
    corpus = write_lines(bench.scratch / "pieces.txt", pieces(records))
    merges = len(files.merges(ours.tokenizer_file))
    for peer in TRAINERS:
        job = {"library": peer.split()[0], "corpus": corpus, "merges": merges, "out": out}
        warm_up = tiny | {"merges": 10}
        timed = bench.measure("peer_train", job, threads=2, warm_up=warm_up, peer=peer)
        training.append(Row(peer, timed, bases, training[0], check=True))

    encoding = [Row("seqmill", ours.steps("encode"), bases)]
    corpus = write_lines(bench.scratch / "windows.txt", cut(records))
    for peer in ENCODERS:
        job = {"tokenizer": ours.tokenizer_file, "corpus": corpus, "out": out}
        timed = bench.measure("tokenizers_encode", job, threads=1, warm_up=tiny, peer=peer)
        encoding.append(Row(peer, timed, bases, encoding[0], check=True))
    return [
        Table(f"Training on {bases / 1e6:,.1f} Mb, vocabulary 4,096, 2 cores", training),
        Table(f"Encoding {bases / 1e6:,.1f} Mb in 10 kb windows, one core", encoding),
    ]
