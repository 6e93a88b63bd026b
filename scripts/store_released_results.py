"""Store a small run of this release in `tests/released/`, which every later release must open.

The archive also holds what this release reads from the results. Never replace an archive.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import seqmill
from seqmill.api.reader import splits_of

REPOSITORY = Path(__file__).resolve().parents[1]
WINDOWS = [b"ACGTNACGGTAAGTACGTACCAGGTTAC", b"TTACGGTAAGTNNNACGTACGTACCAGG"]
GENOME = "ACGTTGCAacgtacGGTAAGTACGTACCAGGTTACGATCC"
LACTOSE = "WURCS=2.0/2,2,1/[a2122h-1b_1-5][a2112h-1b_1-5]/1-2/a4-b1"
NOTE = "A naïve mill grinds words, and a mill grinds them small."
CONFIG = """\
datasets:
  splice: {format: hdf5, alphabet: dna, path: {train: windows.h5, test: held_out.h5}}
  proteins: {format: table, alphabet: protein, path: proteins.csv}
  glycans: {format: text, alphabet: glycan, path: glycans.txt}
  notes: {format: text, alphabet: text, path: notes.txt}
  terms: {format: table, alphabet: protein, path: terms.csv, label_type: multi}
  genome:
    format: fasta
    alphabet: dna
    path: genome.fa
    window: 16
    labels: {bed: {a: a.bed, b: b.bed}, multi: true}
    tracks: {signal: signal.bedgraph}
    soft_mask: true
tokenizers:
  overlapping: {type: kmer, k: 2}
  tiling: {type: kmer, k: 2, overlapping: false}
  dna: {type: bpe, num_merges: 4, train_on: [splice]}
  letters: {type: char, train_on: [proteins]}
  wurcs: {type: wurcs_bpe, num_merges: 4}
  bytes: {type: byte_bpe, num_merges: 8}
  words: {type: word_bpe, num_merges: 8}
outputs:
  overlapping: {dataset: splice, tokenizer: overlapping, label_rule: center, context: 2}
  tiling: {dataset: splice, tokenizer: tiling, max_length: 8, overflow: truncate}
  dna: {dataset: splice, tokenizer: dna, max_length: 10, overlap: 2}
  letters: {dataset: proteins, tokenizer: letters}
  wurcs: {dataset: glycans, tokenizer: wurcs}
  bytes: {dataset: notes, tokenizer: bytes, max_length: 16}
  words: {dataset: notes, tokenizer: words}
  terms: {dataset: terms, tokenizer: letters}
  genome: {dataset: genome, tokenizer: tiling, shuffle: true, export: [parquet]}
  packed: {dataset: [notes], tokenizer: bytes, max_length: 16, pack: true, export: [megatron]}
"""
SAMPLES = {"letters": "MKV", "wurcs": LACTOSE, "bytes": NOTE, "words": NOTE}


def write_inputs(folder: Path) -> None:
    classes = np.zeros((2, 20), int)
    classes[0, [4, 19]] = classes[1, [0, 18]] = 2, 1
    with h5py.File(folder / "windows.h5", "w") as file:
        file["X0"], file["Y0"] = np.array(WINDOWS), np.eye(3, dtype=np.int8)[classes]
    shutil.copy(folder / "windows.h5", folder / "held_out.h5")
    (folder / "genome.fa").write_text(f">chr1\n{GENOME}\n")
    (folder / "a.bed").write_text("chr1\t2\t12\n")
    (folder / "b.bed").write_text("chr1\t8\t30\n")
    (folder / "signal.bedgraph").write_text(f"chr1\t0\t{len(GENOME)}\t1.5\n")
    (folder / "terms.csv").write_text("sequence,label\nMKVLA,a;b\nNAN,b;c\n")
    (folder / "proteins.csv").write_text("id,sequence,label,note\n007,MKVLA,yes,a\nNA,NAN,no,b\n")
    (folder / "glycans.txt").write_text(LACTOSE)
    (folder / "notes.txt").write_text(NOTE, encoding="utf-8")
    (folder / "config.yaml").write_text(CONFIG)


def readings(results: Path) -> dict[str, Any]:
    rows = {
        output.name: {
            split: list(seqmill.open_output(output, split)) for split in splits_of(output)
        }
        for output in sorted((results / "outputs").iterdir())
    }
    encodings = {}
    for folder in sorted((results / "tokenizers").iterdir()):
        text = SAMPLES.get(folder.name, WINDOWS[0].decode())
        encodings[folder.name] = {
            "text": text,
            "row": seqmill.Tokenizer.load(folder).tokenize(text),
        }
    return {"rows": rows, "encodings": encodings}


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    target = REPOSITORY / "tests" / "released" / f"{seqmill.__version__}.tar.xz"
    if target.exists():
        sys.exit(f"{target} exists. Raise the version first.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        command = [sys.executable, "-m", "seqmill", "run", "config.yaml"]
        subprocess.run(command, cwd=folder, check=True)
        results = folder / "results"
        read = json.dumps(readings(results), default=np.ndarray.tolist)
        (results / "readings.json").write_text(read)
        with tarfile.open(target, "w:xz") as archive:
            for path in sorted(results.iterdir()):
                archive.add(path, path.name, filter=anonymous)


if __name__ == "__main__":
    main()
