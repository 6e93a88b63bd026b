"""What users wait for: whole commands, from text to nanoGPT's file and DNA to a tokenizer."""

from pathlib import Path

from huggingface_hub import hf_hub_download

import dna
import documents
import peers
from measuring import Bench, Measurement, median
from report import Row, Table
from runs import NAME, Run, dna_bpe, for_whole_runs
from sides import files, script_to_bin

NEEDS = ["text", "fasta"]
ENCODERS = ["gigatoken 0.10.0", "fastokens 0.3.5", "snaptokens 0.2.6"]
TRAINER = "rustbpe 0.1.0"


def run(bench: Bench) -> list[Table]:
    gpt2 = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    text = documents.write(
        bench.scratch / "documents.txt", bench.options.text, bench.options.text_mb
    )
    return [_to_bin(bench, text, gpt2), _to_arrays(bench, text, gpt2), _to_tokenizer(bench)]


def _rows(
    names: list[str], turns: list[list[Measurement]], size: int, remark: str = ""
) -> list[Row]:
    """Give each side's median. The sides take turns, so that a slow spell reaches them all."""
    ours, *theirs = map(median, zip(*turns, strict=True))
    first = Row("seqmill", ours, size, remark=remark)
    return [
        first,
        *(Row(n, m, size, first, check=True) for n, m in zip(names, theirs, strict=True)),
    ]


def _to_bin(bench: Bench, text: Path, gpt2: str) -> Table:
    dataset = {"format": "text", "alphabet": "text", "path": str(text)}
    dataset["separator"] = script_to_bin.SEPARATOR.strip()
    tokenizer = {"type": "pretrained", "path": gpt2, "eos_token": dataset["separator"]}
    tiny = documents.write(bench.scratch / "few.txt", bench.options.text, 0.1)
    ours = Run(bench, "documents", dataset, tokenizer, {"export": ["nanogpt"]}, tiny)
    written, their_file = f"outputs/{NAME}/nanogpt/train.bin", bench.scratch / "peer" / "train.bin"

    def script(peer: str) -> Measurement:
        command = [peers.python(peer, bench.environments), "-P", script_to_bin.__file__]
        command += [peer.split()[0], gpt2, text, their_file]
        job = {"command": command, "folder": bench.scratch, "written": their_file}
        return bench.measure("command", job, threads=2, clear=their_file.parent)

    turns = [
        [ours.whole(result=written), *map(script, ENCODERS)] for _ in range(bench.options.turns)
    ]
    shards = sum(file.stat().st_size for file in ours.outdir.glob("outputs/*/shards/*/*.h5"))
    remark = f"token shards of {shards / (ours.outdir / written).stat().st_size:.3f} times the ids"
    size = text.stat().st_size
    return Table(
        f"{size / 1e6:,.0f} MB of text to nanoGPT's file, 2 cores",
        _rows(ENCODERS, turns, size, remark),
    )


def _to_arrays(bench: Bench, text: Path, gpt2: str) -> Table:
    def encode(peer: str | None) -> Measurement:
        job = {"library": (peer or "seqmill").split()[0], "file": gpt2, "texts": text}
        job |= {"form": "arrays", "separator": script_to_bin.SEPARATOR}
        return bench.measure("encode_texts", job, threads=1, peer=peer, once=True)

    turns = [list(map(encode, [None, *ENCODERS])) for _ in range(bench.options.turns)]
    return Table("The same text to arrays, one core", _rows(ENCODERS, turns, text.stat().st_size))


def _to_tokenizer(bench: Bench) -> Table:
    records = dna.read_fasta(bench.options.fasta)
    ours, bases = (
        for_whole_runs(dna_bpe(bench, "tokenizer", bench.options.fasta)),
        sum(map(len, records)),
    )
    first = Row("seqmill, from FASTA", ours.whole(outputs={}), bases)
    job = {"library": TRAINER.split()[0], "merges": len(files.merges(ours.tokenizer_file))}
    job |= {"corpus": dna.write_lines(bench.scratch / "pieces.txt", dna.pieces(records))}
    timed = bench.measure(
        "peer_train", job | {"out": bench.scratch / "tokens"}, threads=2, peer=TRAINER
    )
    rows = [first, Row(f"{TRAINER}, training alone", timed, bases, first)]
    return Table(f"{bases / 1e6:,.0f} Mb of DNA to a tokenizer, 2 cores", rows)
