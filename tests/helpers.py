"""Writing small inputs, and running the workflow on them."""

import gzip
import io
import json
import random
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import yaml

import seqmill
from shared_data import REPOSITORY, shared_file


def rows_of(results, split="train", name="o"):
    return list(seqmill.open_output(results / "outputs" / name, split))


def stats_of(results, name="o"):
    return json.loads((results / "outputs" / name / "stats.json").read_text())


def spec_of(results, name="t"):
    return json.loads((results / "tokenizers" / name / "tokenizer.json").read_text())


def plain(rows):
    """Rows that compare with ==."""
    return [{key: np.asarray(value).tolist() for key, value in row.items()} for row in rows]


def snakemake(folder, config=None, *options, cores=2, check=True):
    """The real workflow, run in `folder`. Gives the process, with all its output in `stdout`."""
    command = [sys.executable, "-m", "snakemake", "-s", REPOSITORY / "Snakefile", *options]
    if config is not None:
        (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        command += ["--configfile", "config.yaml"]
    # Snakemake's own scheduler starts a solver for each job. Tests with no config still use it.
    command += ["--scheduler", "greedy"] if config else []
    return run(folder, *command, *(["--cores", str(cores)] if cores else []), check=check)


def seqmill_run(folder, config, *options, **keys):
    """`seqmill run`, in `folder`."""
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return run(folder, sys.executable, "-m", "seqmill", "run", "config.yaml", *options, **keys)


def run(folder, *command, check=True, **options):
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert not check or done.returncode == 0, done.stdout[-6000:]
    return done


def result_bytes(results):
    files = (
        path
        for name in ("records", "tokenizers", "outputs")
        for path in (results / name).rglob("*")
    )
    return {str(path.relative_to(results)): path.read_bytes() for path in files if path.is_file()}


def unpacked(name, folder):
    path = folder / Path(name).stem
    path.write_bytes(gzip.decompress(shared_file(name).read_bytes()))
    return path


def random_dna(length, seed=0, letters="ACGT"):
    return "".join(random.Random(seed).choices(letters, k=length))


def one_hot(classes, width=3):
    """-100 gives a row of zeros."""
    return (np.asarray(classes)[..., None] == np.arange(width)).astype(np.int8)


def one_hot_dna(sequences, channels="ACGT"):
    return one_hot([[channels.find(letter) for letter in text] for text in sequences], 4)


def hdf5(folder, name="in.h5", **arrays):
    """A dataset entry for a new file with these arrays."""
    with h5py.File(folder / name, "w") as file:
        for key, array in arrays.items():
            file[key] = array
    return {"format": "hdf5", "alphabet": "dna", "path": str(folder / name)}


def labelled(folder, sequences, classes):
    strings = np.array(sequences, h5py.string_dtype())
    return hdf5(folder, X0=strings, Y0=one_hot([classes]))


def fasta(folder, records, name="in.fa", **keys):
    """A dataset entry for a new file. `records` maps names to sequences, or is the file's bytes."""
    if not isinstance(records, bytes):
        records = "".join(f">{key}\n{text}\n" for key, text in records.items()).encode()
    (folder / name).write_bytes(records)
    return {"format": "fasta", "alphabet": "dna", "path": str(folder / name), **keys}


def source(folder, name, content, format, alphabet, **keys):
    """A dataset entry for a new file with this text or these bytes."""
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return {"format": format, "alphabet": alphabet, "path": str(folder / name), **keys}


def xlsx(*sheets):
    """The bytes of a workbook with these lists of rows, after an empty first sheet."""
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def residue_table(path):
    """Made-up proteins, in stretches whose residues tell their class."""
    draws, lines = random.Random(0), ["sequence,label,set"]
    residues = {"H": "AELMQK", "E": "VIYFWT", "C": "GPNDS", "X": "CHR"}
    for number in range(30):
        classes = "".join(draws.choice("HECHECX") * draws.randint(3, 9) for _ in range(10))
        sequence = "".join(draws.choice(residues[kind]) for kind in classes)
        lines.append(f"{sequence},{classes},{'test' if number % 5 == 0 else 'train'}")
    path.write_text("\n".join(lines))


LETTERS = {"type": "kmer", "k": 1}  # one token per letter, to look at records through rows
