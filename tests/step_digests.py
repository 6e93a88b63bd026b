"""Small runs that reach every source, tokenizer type and export, and a digest of each step's files.

After raising a step's version or adding a case, run this file to store the new digests.
"""

import contextlib
import gzip
import hashlib
import json
import pickle
import re
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import tokenizers

from genome_files import bigwig, tabbed, written
from helpers import fasta, random_dna, residue_table, source, xlsx
from seqmill.jobs.job import STEPS
from seqmill.store.receipts import read_receipt
from shared_data import REPOSITORY
from step_calls import Steps

STORED = Path(__file__).with_suffix(".json")
EXAMPLE = REPOSITORY / "config/example"
HERE = Path()
NOTES = {"format": "text", "alphabet": "text", "path": str(EXAMPLE / "notes.txt")}
PROTEINS = [[random_dna(40, n, "ACDEFGHIKLMNPQRSTVWY"), "ab"[n % 2], n // 2] for n in range(12)]
COLUMNS = ["sequence", "label", "family"]
LETTERS = {"type": "char"}


def genes():
    dataset = {
        "format": "fasta",
        "alphabet": "dna",
        "path": str(EXAMPLE / "genome.fa.gz"),
        "annotation": str(EXAMPLE / "genes.gff3.gz"),
        "regions": "longest_transcripts",
        "labels": "splice_sites",
        "window": 5000,
        "flank": 20,
        "split": {"records": {"test": ["chr16_right"]}},
    }
    return dataset, {"type": "bpe", "vocab_size": 100}, {"max_length": 512, "export": ["conll"]}


def peaks():
    letters = random_dna(500, letters="ACGTacgt")
    bed = written(HERE, "peaks.bed", tabbed(("a", 50, 90), ("a", 300, 420)))
    keys = {
        "regions": {"bed": bed, "width": 60},
        "labels": {"bed": {"peak": bed}, "multi": True},
        "tracks": {"signal": bigwig("signal.bw", {"a": 500}, [("a", 60, 350, 1.5)])},
        "soft_mask": True,
        "strands": "both",
    }
    tokenizer = {"type": "kmer", "k": 3, "overlapping": False}
    return fasta(HERE, {"a": letters}, **keys), tokenizer, {"export": ["parquet"], "shuffle": True}


def variants():
    letters = random_dna(200)
    vcf = written(HERE, "a.vcf", tabbed(("a", 100, ".", letters[99], "GGT", ".", ".", "AF=0.5")))
    dataset = fasta(HERE, {"a": letters}, variants=vcf, window=50, label_column="AF")
    return dataset, {"type": "kmer", "k": 1}, {}


def background():
    dataset = fasta(HERE, {"a": random_dna(5000)}, background={"match": "gc", "ratio": 3}, bin=8)
    dataset["regions"] = {"bed": written(HERE, "p.bed", "a\t50\t90\na\t300\t420\n"), "width": 64}
    dataset["tracks"] = {"signal": bigwig("signal.bw", {"a": 5000}, [("a", 60, 3500, 1.5)])}
    return dataset, LETTERS, {}


def codons():
    dataset = genes()[0] | {"spliced": "CDS", "labels": None, "flank": 0, "window": None}
    return dataset | {"soft_mask": True}, {"type": "codon"}, {"max_length": 64, "pack": True}


def drawn_windows():
    records = {f"r{n}": random_dna(300, n) for n in range(20)}
    records |= {f"copy{n}": records[f"r{n}"][1:] for n in range(4)}
    dataset = fasta(HERE, records, window=150, split={"fractions": {"test": 0.3}})
    return dataset, {"type": "kmer", "k": 4}, {"export": ["dnabert"]}


def hdf5():
    dataset = {"format": "hdf5", "alphabet": "dna", "path": str(EXAMPLE / "splice_test.h5")}
    return dataset, {"type": "kmer", "k": 6}, {"max_length": 256, "overlap": 32, "context": 10}


def workbook():
    split = {"fractions": {"test": 0.3}, "groups": {"column": "family"}}
    dataset = source(HERE, "a.xlsx", xlsx([COLUMNS, *PROTEINS]), "table", "protein", split=split)
    return dataset, {"type": "bpe", "vocab_size": 40}, {"export": ["parquet"]}


def json_lines():
    lines = "".join(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in PROTEINS)
    return (
        source(HERE, "a.jsonl.gz", gzip.compress(lines.encode()), "table", "protein"),
        LETTERS,
        {},
    )


def parquet():
    table = {"sequence": [row[0] for row in PROTEINS], "label": [n / 4 for n in range(12)]}
    pq.write_table(pa.table(table), "a.parquet")
    return {"format": "table", "alphabet": "protein", "path": "a.parquet"}, LETTERS, {}


def residues():
    residue_table(HERE / "a.csv")
    keys = {"label_type": "per_letter", "label_ignore": ["X"], "split": {"column": "set"}}
    return {"format": "table", "alphabet": "protein", "path": "a.csv", **keys}, LETTERS, {}


def glycans():
    lines = (line.split("\t") for line in (EXAMPLE / "glycans.tsv").read_text().splitlines()[1:])
    entries = pickle.dumps({line[0]: {"wurcs": line[1]} for line in lines})
    dataset = source(HERE, "a.pkl", entries, "pickle", "glycan")
    return dataset, {"type": "wurcs_bpe", "num_merges": 30}, {"export": ["pickle"]}


def iupac():
    dataset = {"format": "table", "alphabet": "glycan", "path": str(EXAMPLE / "glycans.tsv")}
    return dataset | {"sequence_column": "iupac_name"}, {"type": "iupac"}, {"export": ["pickle"]}


def pairs():
    lines = tabbed(("a", "b", "x", "y"), *((p[0], p[0][::-2], p[1], p[2]) for p in PROTEINS))
    keys = {"sequence_column": ["a", "b"], "label_column": ["x", "y"]}
    output = {"max_length": 32, "overflow": "truncate", "export": ["parquet"]}
    return (
        source(HERE, "a.tsv", lines, "table", "protein", **keys),
        {"type": "bpe", "vocab_size": 40},
        output,
    )


def packed_text():
    output = {"max_length": 64, "pack": True, "shuffle": True, "export": ["nanogpt", "megatron"]}
    tokenizer = {"type": "byte_bpe", "vocab_size": 300}
    return NOTES | {"split": {"tail": {"val": 0.2}}}, tokenizer, output


def words():
    return NOTES | {"document": "paragraph"}, {"type": "word_bpe", "num_merges": 40}, {}


def pretrained():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnopqrstuvwxyz.,"]
    tokens += [f"##{letter}" for letter in tokens[5:]]
    return NOTES, {"type": "pretrained", "path": written(HERE, "vocab.txt", "\n".join(tokens))}, {}


def byte_level():
    model = tokenizers.ByteLevelBPETokenizer()
    model.train_from_iterator(["the tokens of the text"] * 2, 270, show_progress=False)
    model.save("base.json")
    return NOTES, {"type": "pretrained", "path": "base.json"}, {"max_length": 64}


def gone_on():
    dataset, base, output = byte_level()
    return dataset, {"type": "byte_bpe", "from": base, "vocab_size": 300}, output


CASES = [
    *(genes, peaks, variants, drawn_windows, hdf5, workbook, json_lines, parquet, residues),
    *(
        background,
        codons,
        glycans,
        iupac,
        pairs,
        packed_text,
        words,
        pretrained,
        byte_level,
        gone_on,
    ),
]


class DigestedSteps(Steps):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.checksums = defaultdict(dict)

    def run(self, job):
        super().run(job)
        self.checksums[job.step] |= {str(f): sha for f, sha in read_receipt(job.receipt).items()}


def digests_of(case, folder):
    """Run a case in an empty folder, and give a digest of the files of each step."""
    with contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
        steps = DigestedSteps(HERE, *case())
        steps.extract()
        steps.train()
        steps.encode()
        steps.call("export", "dataset_card")
        if case is genes:
            page = Path(steps.paths.report())
            steps.call("report")
            # The last digits of a plot's coordinates may depend on the processor.
            steps.checksums["report"] = {"page": re.sub(r"base64,[\w+/=]+", "", page.read_text())}
    return {
        step: hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()[:16]
        for step, files in steps.checksums.items()
    }


def stamped(digests):
    """Give each step's digest as it is stored: after the step's present version."""
    return {step: f"{STEPS[step].version}:{digest}" for step, digest in digests.items()}


def changed_under_one_version(stored, digests):
    """Give the steps whose digest differs from the one stored under their present version."""
    return [
        step
        for step, stamp in stamped(digests).items()
        if stored.get(step, "").startswith(f"{STEPS[step].version}:") and stored[step] != stamp
    ]


def main():
    stored, new = json.loads(STORED.read_text()), {}
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            digests = digests_of(case, folder)
        if steps := changed_under_one_version(stored.get(case.__name__, {}), digests):
            sys.exit(f"The case {case.__name__} gives other bytes. Raise the version of {steps}.")
        new[case.__name__] = stamped(digests)
    STORED.write_text(json.dumps(new, indent=1) + "\n")


if __name__ == "__main__":
    main()
