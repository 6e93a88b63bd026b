"""Byte BPE on a text by paragraph: training, encoding, growth and one huge word."""

import random
import shutil
from pathlib import Path

from xopen import xopen

from measuring import Bench
from report import Row, Table
from runs import ROOT, Run

NEEDS = ["text"]
SIZE = 16_000
SPECIALS = ["<|endoftext|>", "<|unk|>"]
TINY = ROOT / "config/example/notes.txt"
TRAINERS = {"tokenizers 0.23.3": "tokenizers_train_bytes", "gigabpe 0.1.0": "gigabpe_train_bytes"}
ENCODERS = {
    "tokenizers 0.23.3": "tokenizers_encode",
    "tokenizers 1.0.0": "tokenizers_encode",
    "datatrove 0.10.1": "datatrove_encode",
}
THREADS = {"extract": 1, "train": 2, "encode": 1}


def run(bench: Bench) -> list[Table]:
    text = bench.scratch / "text.txt"
    with xopen(bench.options.text, "rb") as packed, text.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    ours = _byte_bpe(bench, text)
    ours.prepare("extract")
    return [_training(ours, text), _encoding(ours, text), _growth(ours, text), _one_word(bench)]


def _byte_bpe(bench: Bench, path: Path) -> Run:
    dataset = {"format": "text", "alphabet": "text", "path": str(path), "document": "paragraph"}
    return Run(bench, path.stem, dataset, {"type": "byte_bpe", "vocab_size": SIZE}, {}, TINY)


def _training(ours: Run, text: Path) -> Table:
    bench, size = ours.bench, text.stat().st_size
    counted = Row("seqmill, counting and training", ours.steps("train", threads=2), size)
    whole = ours.steps("extract", "train", threads=2)
    rows = [counted, Row("seqmill with extraction", whole, size, counted, check=True)]
    job = {"text": text, "size": SIZE, "specials": SPECIALS, "out": bench.scratch / "peer"}
    for peer, side in TRAINERS.items():
        timed = bench.measure(side, job, threads=2, warm_up={"text": TINY}, peer=peer)
        rows.append(Row(peer, timed, size, counted, check=True))
    note = (
        "Each side has 2 cores, though seqmill's counting jobs run one after another here. A "
        "peer's time runs from the text file to its saved vocabulary, without start-up. gigabpe "
        "cannot be given paragraphs, so it also counts the blank lines, and its merges differ."
    )
    return Table(f"Byte BPE on {size / 1e6:,.1f} MB of text, vocabulary {SIZE:,}", note, rows)


def _encoding(ours: Run, text: Path) -> Table:
    bench, size = ours.bench, text.stat().st_size
    shards = Row("seqmill", ours.steps("encode"), size)
    whole = ours.steps("extract", "encode")
    rows = [shards, Row("seqmill with extraction", whole, size, shards, check=True)]
    job = {"tokenizer": ours.tokenizer_file, "records": text, "by_paragraph": True}
    job["out"] = bench.scratch / "peer"
    for peer, side in ENCODERS.items():
        timed = bench.measure(side, job, threads=1, warm_up={"records": TINY}, peer=peer)
        rows.append(Row(peer, timed, size, shards, check=True))
    note = (
        "seqmill's time runs from record shards to token shards, with their statistics. A peer's "
        "runs from the text file to a file of ids. All load seqmill's `tokenizer.json`."
    )
    return Table(f"Encoding {size / 1e6:,.1f} MB of text by paragraph, one core", note, rows)


def _growth(ours: Run, text: Path) -> Table:
    tenfold = text.with_name("tenfold.txt")
    tenfold.write_bytes((text.read_bytes() + b"\n\n") * 10)
    rows = _steps_beside(ours, _byte_bpe(ours.bench, tenfold))
    return Table("Ten times the text", "The same text ten times over, so with no new words.", rows)


def _one_word(bench: Bench) -> Table:
    runs = []
    letters = bytes(ord("a") + byte % 26 for byte in range(256))
    for size in (int(bench.options.word_mb * 1e5), int(bench.options.word_mb * 1e6)):
        path = bench.scratch / f"word-{size}.txt"
        path.write_bytes(random.Random(0).randbytes(size).translate(letters))
        runs.append(_byte_bpe(bench, path))
    note = "One document of random letters. Linear time gives a ratio of 10, and quadratic 100."
    return Table("Text with no white space", note, _steps_beside(*runs))


def _steps_beside(*runs: Run) -> list[Row]:
    """Each step on the smaller input, then on the larger."""
    rows: list[Row] = []
    for step, threads in THREADS.items():
        for number, one in enumerate(runs):
            size = Path(one.dataset["path"]).stat().st_size
            timed = one.steps(step, threads=threads)
            rows.append(
                Row(f"{step}, {size / 1e6:,.0f} MB", timed, size, rows[-1] if number else None)
            )
    return rows
