"""Leakage against blastn, and the manual's recipe for proteins with the real MMseqs2."""

import re
import shlex
from collections import Counter

import pytest
import yaml

import dna
from helpers import LETTERS, fasta, rows_of, run, seqmill_run, unpacked
from shared_data import REPOSITORY
from step_calls import run_steps

pytestmark = pytest.mark.system


# Five changes can leave less than half of 100 bases in shared 21-mers, so those just miss 95%.
@pytest.mark.filterwarnings("ignore:.*each record is one row")
@pytest.mark.parametrize(("window", "least"), [(100, 0.949), (200, 0.95), (1000, 0.95)])
def test_two_strains_against_blastn(tmp_path, window, least):
    train, test = (unpacked(f"dna/hpylori_{n}.fa.gz", tmp_path) for n in ("g27", "puno120"))
    windows = [own for own in dna.cut(dna.read_fasta(test), window) if len(own) == window]
    dataset = fasta(tmp_path, {number: own.decode() for number, own in enumerate(windows)})
    run(tmp_path, "makeblastdb", "-dbtype", "nucl", "-in", train, "-out", "train")
    blast = ["blastn", "-task", "blastn", "-dust", "no", "-evalue", "1e-5", "-db", "train"]
    hits = run(tmp_path, *blast, "-query", dataset["path"], "-outfmt", "6 qseqid nident length")
    identity = Counter()  # over the whole record, with gaps counted against it
    for name, same, length in map(str.split, hits.stdout.splitlines()):
        identity[name] = max(identity[name], int(same) / max(int(length), window))

    dataset |= {"path": {"train": str(train), "test": dataset["path"]}, "leakage": "drop"}
    with pytest.warns(UserWarning, match="the check for leakage left"):
        kept = {row["id"] for row in rows_of(run_steps(tmp_path, dataset, LETTERS), "test")}
    alike = {name for name, own in identity.items() if own >= 0.95}
    unmatched = set(map(str, range(len(windows)))) - identity.keys()
    print(f"found {len(alike - kept)} of {len(alike)}, {len(unmatched - kept)} of {len(unmatched)}")
    assert len(alike) > 100 and len(alike - kept) >= least * len(alike)
    assert len(unmatched) > 10 and unmatched <= kept


@pytest.mark.parametrize("name", ["proteins", "protein_table"])
def test_the_recipe_for_proteins(tmp_path, name):
    page = (REPOSITORY / "docs/splits.md").read_text().partition("## Proteins")[2]
    cluster, from_table = re.findall(r"(?s)```sh\n(.*?)```", page)
    config = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    path = unpacked("protein/uniprot_500.fa.gz", tmp_path).rename(tmp_path / "proteins.fa")
    entries = [entry.splitlines() for entry in ("\n" + path.read_text()).split("\n>")[1:]]
    letters = {lines[0].split()[0]: "".join(lines[1:]) for lines in entries}
    if name == "protein_table":
        lines = (f"{key}\t{text}\n" for key, text in letters.items())
        (tmp_path / "proteins.tsv").write_text("id\tsequence\n" + "".join(lines))
        path.unlink()
        run(tmp_path, "sh", "-c", from_table)
    run(tmp_path, *shlex.split(cluster))
    config |= {key: {name: config[key][name]} for key in ("datasets", "outputs")}
    config["tokenizers"]["residues"]["train_on"] = [name]
    seqmill_run(tmp_path, config)

    split_of = {
        row["id"].split("|")[1]: split
        for split in ("train", "validation", "test")
        for row in rows_of(tmp_path / "results", split, name)
    }
    pairs = [line.split() for line in (tmp_path / "families_cluster.tsv").read_text().splitlines()]
    assert sum(first != member for first, member in pairs) > 10
    assert all(split_of[first] == split_of[member] for first, member in pairs)
    assert Counter(split_of.values()) == {"train": 400, "validation": 50, "test": 50}
