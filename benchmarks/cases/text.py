"""Training byte BPE on a text's paragraphs, and encoding them with GPT-2's tokenizer."""

import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download
from xopen import xopen

from measuring import Bench
from report import Row, Table
from runs import ROOT, Run
from seqmill.tokenizers.pretokenize.patterns import GPT2
from sides import files

NEEDS = ["text"]
TINY = ROOT / "config/example/notes.txt"
TRAINERS = ["tokenizers 0.23.3", "gigabpe 0.1.0"]
ENCODERS = {  # by the form in which they give ids
    "arrays": ["gigatoken 0.10.0", "fastokens 0.3.5", "tokenizers 1.0.0"],
    "lists": ["gigatoken 0.10.0", "tiktoken 0.14.0"],
}


def run(bench: Bench) -> list[Table]:
    text = bench.scratch / "text.txt"
    with xopen(bench.options.text, "rb") as packed, text.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return [_training(bench, text), *(_encoding(bench, text, form) for form in ENCODERS)]


def _training(bench: Bench, text: Path) -> Table:
    dataset = {"format": "text", "alphabet": "text", "path": str(text), "document": "paragraph"}
    ours = Run(bench, "text", dataset, {"type": "byte_bpe", "vocab_size": 16_000}, {}, TINY)
    ours.prepare("extract")
    size = text.stat().st_size
    rows = [Row("seqmill", ours.steps("train", threads=2), size)]
    job = {"corpus": text, "is_text": True, "merges": len(files.merges(ours.tokenizer_file))}
    for peer in TRAINERS:
        job |= {"library": peer.split()[0], "out": bench.scratch / "peer"}
        timed = bench.measure("peer_train", job, threads=2, warm_up={"corpus": TINY}, peer=peer)
        rows.append(Row(peer, timed, size, rows[0], check=True))
    return Table(f"Byte BPE on {size / 1e6:,.1f} MB of text, vocabulary 16,000, 2 cores", rows)


def _encoding(bench: Bench, text: Path, form: str) -> Table:
    gpt2, size = hf_hub_download("openai-community/gpt2", "tokenizer.json"), text.stat().st_size
    job = {"library": "seqmill", "file": gpt2, "texts": text, "form": form, "pattern": GPT2}
    rows = [Row("seqmill", bench.measure("encode_texts", job, threads=1), size)]
    for peer in ENCODERS[form]:
        job["library"] = peer.split()[0]
        timed = bench.measure("encode_texts", job, threads=1, peer=peer)
        rows.append(Row(peer, timed, size, rows[0], check=True))
    return Table(f"{size / 1e6:,.1f} MB of text to {form} with GPT-2's tokenizer, one core", rows)
