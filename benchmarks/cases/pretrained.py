"""Other models' tokenizers: texts in memory, the workflow's step, one short text, and Parquet."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from huggingface_hub import hf_hub_download
from xopen import xopen

import dna
from measuring import Bench
from report import Row, Table
from runs import ROOT, Run, dna_bpe
from seqmill.tokenizers.patterns import CL100K, GPT2
from seqmill.tokenizers.spec import split_pre_tokenizer

NEEDS = ["text", "fasta", "gena"]
FORMS = {
    "gigatoken 0.10.0": ("arrays", "lists"),
    "fastokens 0.3.5": ("arrays",),
    "tiktoken 0.14.0": ("lists",),
    "tokenizers 1.0.0": ("arrays",),
}
TINY = ROOT / "config/example/notes.txt"
IN_MEMORY = (
    "Each side takes a list of strings, and gives their ids in arrays or in lists. Loading "
    "is left out. seqmill's encoder is what its workflow calls. The step `encode` does more: it "
    "loads the file, reads record shards, checks a sample, and writes ids, offsets and text."
)


def run(bench: Bench) -> list[Table]:
    text, gena = (_unpacked(bench, name) for name in ("text", "gena"))
    gpt2 = Path(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    spec = json.loads(gpt2.read_bytes())
    steps = [split_pre_tokenizer(CL100K), spec["pre_tokenizer"] | {"use_regex": False}]
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    (cl100k := bench.scratch / "cl100k.json").write_text(json.dumps(spec))
    return [
        _english(bench, text, "GPT-2's tokenizer", gpt2, GPT2),
        _english(bench, text, "GPT-2's vocabulary and cl100k's pattern", cl100k, CL100K),
        _dna(bench, gena),
        _short_texts(bench, text, gpt2),
    ]


def _unpacked(bench: Bench, name: str) -> Path:
    path = bench.scratch / f"unpacked-{name}"
    with xopen(getattr(bench.options, name), "rb") as packed, path.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return path


def _beside(bench: Bench, job: dict[str, object], size: int, peers: list[str]) -> list[Row]:
    rows: list[Row] = []
    for form, ours in (("arrays", "seqmill's encoder"), ("lists", "seqmill's `encode_batch`")):
        first = None
        for peer in (None, *(own for own in peers if form in FORMS[own])):
            own = job | {"library": (peer or "seqmill").split()[0], "form": form}
            timed = bench.measure("encode_texts", own, threads=1, peer=peer)
            rows.append(Row(f"{peer or ours}, {form}", timed, size, first, check=bool(first)))
            first = first or rows[-1]
    return rows


def _workflow(ours: Run, size: int, first: Row) -> list[Row]:
    ours.prepare("extract", "train")
    step = Row("seqmill's step `encode`", ours.steps("encode"), size, first, check=True)
    return [step, Row("seqmill's export `parquet`", ours.steps("export"), size, step)]


def _english(bench: Bench, text: Path, name: str, file: Path, pattern: str) -> Table:
    size, job = text.stat().st_size, {"file": file, "texts": text, "pattern": pattern}
    rows = _beside(bench, {**job}, size, [*FORMS])
    dataset = {"format": "text", "alphabet": "text", "path": str(text), "document": "paragraph"}
    tokenizer = {"type": "pretrained", "path": str(file)}
    rows += _workflow(
        Run(bench, file.stem, dataset, tokenizer, {"export": ["parquet"]}, TINY), size, rows[0]
    )
    return Table(f"{size / 1e6:,.1f} MB of text with {name}, one core", IN_MEMORY, rows)


def _dna(bench: Bench, gena: Path) -> Table:
    records = dna.read_fasta(bench.options.fasta)
    windows = dna.write_lines(
        bench.scratch / "windows.txt", (own + b"\n" for own in dna.cut(records))
    )
    size = sum(map(len, records))
    rows = _beside(bench, {"file": gena, "texts": windows}, size, ["tokenizers 1.0.0"])
    tokenizer = {"type": "pretrained", "path": str(gena)}
    ours = replace(
        dna_bpe(bench, "gena-lm", bench.options.fasta),
        tokenizer=tokenizer,
        output={"export": ["parquet"]},
    )
    title = f"{size / 1e6:,.1f} Mb in 10 kb windows with GENA-LM's tokenizer, one core"
    return Table(
        title, "The times cover the same as for text.", rows + _workflow(ours, size, rows[0])
    )


def _short_texts(bench: Bench, text: Path, gpt2: Path) -> Table:
    rows: list[Row] = []
    for name, file in (("GPT-2", gpt2), ("a trained `byte_bpe`", None)):
        for library in ("seqmill", "tokenizers"):
            job = {"library": library, "file": file, "texts": text, "folder": bench.scratch / "own"}
            timed = bench.measure("encode_short_texts", job, threads=1)
            first = rows[-1] if library != "seqmill" else None
            rows.append(Row(f"{library}, {name}", timed, against=first, check=bool(first)))
    note = "20,000 calls of `encode`, each on 60 characters of the text. `tokenizers` is 0.23."
    return Table("One short text at a time", note, rows)
