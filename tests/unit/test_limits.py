"""Input past a limit is refused, in a process that could not hold it."""

import gzip
import io
import json
import os
import sys
import tracemalloc
import zipfile

import h5py
import pytest

from helpers import fasta, run, source, xlsx
from seqmill import open_output
from seqmill.api.show import format_row
from shared_data import REPOSITORY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from pathlib import Path
from seqmill import SeqmillError
from step_calls import run_steps
try:
    run_steps(Path(), *json.loads(sys.argv[1]))
except SeqmillError as error:
    print(error)
"""


def four_gigabytes(opening, filler):
    return gzip.compress(opening) + gzip.compress(filler * 10_000_000) * 400


def wide_hdf5(folder):
    with h5py.File(folder / "in.h5", "w") as file:
        file.create_dataset("X0", (1, 10**10, 4), "i1", chunks=(1, 1000, 4))
    return {"format": "hdf5", "alphabet": "dna", "path": str(folder / "in.h5")}


def unwritten_hdf5(shape, labels=None):
    def dataset(folder):
        with h5py.File(folder / "in.h5", "w") as file:
            file.create_dataset("x", shape, "i1", chunks=True)
            if labels:
                file.create_dataset("y", labels, "f8", chunks=True)
        keys = {"x": "x", "y": labels and "y", "axes": ["record", "position", "channel"]}
        return {"format": "hdf5", "alphabet": "dna", "path": str(folder / "in.h5"), **keys}

    return dataset


def sheet(rows):
    """An xlsx whose sheet has a header, and then these rows of XML."""

    def dataset(folder):
        whole = zipfile.ZipFile(io.BytesIO(xlsx([["sequence"]])))
        with zipfile.ZipFile(folder / "in.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
            for name in whole.namelist():
                more = "".join(rows).encode() if "sheet2" in name else b""
                archive.writestr(name, whole.read(name).replace(b"</row>", b"</row>" + more))
        return {"format": "table", "alphabet": "dna", "path": str(folder / "in.xlsx")}

    return dataset


def reaching_xfd(number):
    cell = f'<c r="A{number}" t="str"><v>AC</v></c><c r="XFD{number}"/>'
    return f'<row r="{number}">{cell}</row>'


def tiny(folder):
    return fasta(folder, {"a": "ACGT"})


def packed(format, alphabet, opening, filler):
    return lambda folder: source(folder, "in.gz", four_gigabytes(opening, filler), format, alphabet)


def glycan(text):
    return lambda folder: source(folder, "in.txt", text, "text", "glycan")


CASES = {
    "k": (tiny, {"type": "kmer", "k": 20}, "at most 8"),
    "vocabulary": (tiny, {"type": "bpe", "vocab_size": "1e10"}, "at most 1,000,000"),
    "FASTA record": (packed("fasta", "dna", b">a\n", b"A"), None, "1,000,000,000 letters"),
    "HDF5 record": (wide_hdf5, None, "the limit is 1,000,000,000"),
    "HDF5 records": (unwritten_hdf5((10**12, 100, 4)), None, "5,000 times the file's size"),
    "HDF5 labels": (unwritten_hdf5((9, 5, 4), (9, 10**9)), None, "5,000 times the file's size"),
    "xlsx columns": (sheet(map(reaching_xfd, range(2, 50_000))), None, "100,000,000 empty cells"),
    "xlsx rows": (sheet([reaching_xfd(2 * 10**9)]), None, "1,048,576 rows"),
    "document": (packed("text", "text", b"", b"a"), None, "limit of 200,000,000"),
    "cell": (packed("table", "text", b"text\n", b"a"), None, "limit is 200,000,000"),
    "pickle": (packed("pickle", "glycan", b"\x80\x04", b"N"), None, "the limit is 1 GiB"),
    "residues": (
        glycan(f"WURCS=2.0/1,99999,0/[h]/{'-'.join('1' * 99_999)}/"),
        None,
        "1,000 residues",
    ),
}


def capped(folder, *entries):
    variables = {"PYTHONPATH": str(REPOSITORY / "tests"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPPED, json.dumps(entries)]
    return run(folder, *command, env=os.environ | variables).stdout


@pytest.mark.parametrize("case", CASES)
def test_refused(tmp_path, case):
    dataset, tokenizer, message = CASES[case]
    assert message in capped(tmp_path, dataset(tmp_path), tokenizer or {"type": "char"})


def test_json_lines_with_many_different_keys_are_read(tmp_path):
    lines = [{"sequence": "AC", f"key{n}": n} for n in range(20_000)]
    lines.append({"sequence": "GT"} | {f"wide{n}": n for n in range(200_000)})
    dataset = source(tmp_path, "in.jsonl", "\n".join(map(json.dumps, lines)), "table", "dna")
    assert capped(tmp_path, dataset, {"type": "char"}, {"export": "parquet"}) == ""
    rows = open_output(tmp_path / "results/outputs/o")
    assert (rows[7]["metadata"], len(rows[-1]["metadata"])) == ({"key7": 7}, 200_000)


def test_a_chromosome_in_one_row_is_refused_by_parquet_and_previewed_in_little_memory(tmp_path):
    dataset = fasta(tmp_path, {"a": "ACGT" * 3_000_000})
    said = capped(tmp_path, dataset, {"type": "kmer", "k": 3}, {"export": "parquet"})
    assert "12,000,000 tokens, and the limit for `parquet`" in said
    rows = open_output(tmp_path / "results/outputs/o")
    tracemalloc.start()
    text = format_row(rows, 0, 3, 80)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "12,000,000 tokens (0 to 2 shown)" in text
    assert "[CLS]  ACG  CGT" in text
    assert peak < 30e6
