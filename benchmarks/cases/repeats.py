"""Long repeats, on which a careless trainer or encoder takes quadratic time."""

import dna
from measuring import Bench
from report import Row, Table
from runs import dna_bpe

NEEDS: list[str] = []
UNITS = ["A", "TTAGGG"]
THREADS = {"train": 2, "encode": 1}


def run(bench: Bench) -> list[Table]:
    longer = int(bench.options.repeats_mb * 1e6)
    rows = []
    for unit in UNITS:
        shorter: dict[str, Row] = {}
        for bases in (longer // 10, longer):
            name = f"repeat-{unit}-{bases}"
            record = (unit * (bases // len(unit) + 1))[:bases].encode()
            fasta = dna.write_fasta(bench.scratch / f"{name}.fa", [record])
            ours = dna_bpe(bench, name, fasta, whole=True)
            ours.prepare("extract")
            for step, threads in THREADS.items():
                timed = ours.steps(step, threads=threads)
                row = Row(f"{step}, {bases / 1e6:g} Mb of {unit}", timed, bases, shorter.get(step))
                shorter.setdefault(step, row)
                rows.append(row)
    note = (
        "One record that repeats one unit, encoded with the tokenizer that it trained. Training is "
        "on 2 threads and encoding on one core, without start-up. Linear time gives a ratio of 10, "
        "and quadratic time 100."
    )
    return [Table("Repeats", note, rows)]
