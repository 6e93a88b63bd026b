"""How time and memory grow with the input."""

import dna
from measuring import Bench
from report import Row, Table
from runs import dna_bpe

NEEDS = ["fasta"]
THREADS = {"extract": 1, "train": 2, "encode": 1}


def run(bench: Bench) -> list[Table]:
    source = b"".join(dna.read_fasta(bench.options.fasta))
    rows: dict[str, list[Row]] = {step: [] for step in THREADS}
    for lengths in ([len(source) // 10], [len(source)], [len(source)] * 10):
        bases = sum(lengths)
        fasta = dna.write_fasta(bench.scratch / "growth.fa", dna.repeated(source, lengths))
        ours = dna_bpe(bench, f"growth-{bases}", fasta)
        for step, earlier in rows.items():
            timed = ours.steps(step, threads=THREADS[step])
            name = f"{step}, {bases / 1e6:,.1f} Mb"
            earlier.append(Row(name, timed, bases, earlier[-1] if earlier else None))
    note = (
        "A tenth of the FASTA, all of it, and ten copies with seeded changes, each as plain FASTA "
        "cut into 10 kb windows. Training is on 2 threads and the rest on one core, without "
        "start-up. Extraction and encoding hold a shard at a time, so their memory grows until "
        "the input fills one."
    )
    return [Table("Growth", note, [row for of_step in rows.values() for row in of_step])]
