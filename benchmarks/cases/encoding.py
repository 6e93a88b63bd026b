"""BPE encoding on one core, of windows and of one long record."""

import json
import shutil
from pathlib import Path

import dna
from cases.training import train
from measuring import Bench
from report import Row, Table, memory_bytes
from runs import Run, dna_bpe

NEEDS = ["fasta"]
PEERS = ["tokenizers 1.0.0", "tokenizers 0.23.3"]
PEER_BYTES_A_BASE = 250  # for one record in `tokenizers` 0.23, with room to spare
COVERS = (
    "seqmill's time runs from record shards to token shards, with their statistics and its check "
    "of a sample against `tokenizers`. A peer's runs from a text file with a record a line to a "
    "file of ids, in batches and without offsets. Both include loading seqmill's `tokenizer.json` "
    "(vocabulary 4,096), and leave out start-up. seqmill cleans letters during extraction, so the "
    "peers are also timed with the file's normalizer taken out."
)


def run(bench: Bench) -> list[Table]:
    records = dna.read_fasta(bench.options.fasta)
    windows = dna_bpe(bench, "windows", bench.options.fasta)
    train(windows)

    longest = max(records, key=len)
    record = longest[: memory_bytes() // PEER_BYTES_A_BASE]
    long = dna_bpe(bench, "long", dna.write_fasta(bench.scratch / "long.fa", [record]), whole=True)
    long.prepare("extract")
    shutil.copytree(windows.tokenizer_file.parent, long.tokenizer_file.parent, dirs_exist_ok=True)
    shortened = (
        f" All sides get only the start of a record of {len(longest) / 1e6:,.1f} Mb, since "
        "`tokenizers` 0.23 would need too much memory for all of it."
    )
    return [
        Table(
            f"Encoding {sum(map(len, records)) / 1e6:,.1f} Mb in 10 kb windows, one core",
            COVERS,
            _rows(windows, list(dna.cut(records))),
        ),
        Table(
            f"Encoding one record of {len(record) / 1e6:,.1f} Mb, one core",
            "The times cover the same as for windows." + (shortened if record != longest else ""),
            _rows(long, [record]),
        ),
    ]


def _rows(ours: Run, records: list[bytes]) -> list[Row]:
    bench, bases = ours.bench, sum(map(len, records))
    lines = dna.write_lines(bench.scratch / f"{ours.name}.txt", records)
    warm_up = {"records": dna.write_lines(bench.scratch / "tiny.txt", [dna.random_bases(1000)])}
    files = {"": ours.tokenizer_file, ", no normalizer": _without_normalizer(ours.tokenizer_file)}
    rows = [Row("seqmill", ours.steps("encode"), bases, plotted=True)]
    for peer in PEERS:
        for variant, file in files.items():
            job = {"tokenizer": file, "records": lines, "out": bench.scratch / "peer"}
            timed = bench.measure("tokenizers_encode", job, threads=1, warm_up=warm_up, peer=peer)
            rows.append(Row(peer + variant, timed, bases, rows[0], check=True, plotted=True))
    return rows


def _without_normalizer(tokenizer: Path) -> Path:
    path = tokenizer.with_name("no_normalizer.json")
    path.write_text(json.dumps(json.loads(tokenizer.read_text()) | {"normalizer": None}))
    return path
