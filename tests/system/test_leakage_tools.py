"""Leakage against blastn, and splits by homology against blastp."""

import gzip
import json
import os
import shutil
from collections import Counter

import pytest

import dna
from helpers import LETTERS, fasta, result_bytes, rows_of, run, seqmill_run, unpacked
from manual import configs_by_page
from step_calls import run_steps

PROTEINS = "/usr/share/doc/mmseqs2/example-data/DB.fasta.gz"  # Debian's mmseqs2-examples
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


def with_blastp_hits(folder, results, splits):
    """Count the held-out proteins with a hit in train of 40% identity over 80% of either."""
    for name, own in (("train.fa", ["train"]), ("held_out.fa", splits)):
        rows = [row for split in own for row in rows_of(results, split, "proteins")]
        fasta(folder, {row["id"].split("|")[1]: row["sequence"] for row in rows}, name)
    run(folder, "makeblastdb", "-dbtype", "prot", "-in", "train.fa")
    blast = ["blastp", "-db", "train.fa", "-query", "held_out.fa", "-evalue", "1e-3"]
    columns = "6 qseqid pident qstart qend qlen sstart send slen"
    hits, related = run(folder, *blast, "-num_threads", "2", "-outfmt", columns), set()
    for name, *numbers in map(str.split, hits.stdout.splitlines()):
        identity, *ends = map(float, numbers)
        coverage = max((stop - start + 1) / length for start, stop, length in (ends[:3], ends[3:]))
        related |= {name} if identity >= 40 and coverage >= 0.8 else set()
    print(f"{len(related)} of {len(rows)} held-out proteins have a hit")
    return len(related), len(rows)


def test_the_recipe_for_proteins_leaves_no_homologue_in_train(tmp_path):
    with gzip.open(PROTEINS, "rt") as file:
        entries = ("\n" + file.read()).split("\n>")[1:701]
    config = configs_by_page()["docs/splits.md"]
    config["outputs"]["proteins"]["max_length"] = None
    (tmp_path / "proteins.fa").write_text("".join(f">{entry}\n" for entry in entries))
    for cores in (1, 2):
        seqmill_run(tmp_path, config | {"outdir": f"on{cores}"}, "--cores", str(cores))
    assert result_bytes(tmp_path / "on1") == result_bytes(tmp_path / "on2")
    assert "mmseqs2" in json.loads((tmp_path / "on2/manifest.json").read_text())["versions"]
    related, kept = with_blastp_hits(tmp_path, tmp_path / "on2", ["validation", "test"])
    assert related == 0 and kept > 100

    del config["datasets"]["proteins"]["split"]["groups"]
    seqmill_run(tmp_path, config)
    assert with_blastp_hits(tmp_path, tmp_path / "results", ["validation", "test"])[0] > 5


def test_a_run_without_mmseqs_says_how_to_get_it(tmp_path):
    fasta(tmp_path, {"a": "MKV"}, "proteins.fa")
    for program in ("bash", "which"):
        (tmp_path / program).symlink_to(shutil.which(program))
    bare = os.environ | {"PATH": str(tmp_path)}
    done = seqmill_run(tmp_path, configs_by_page()["docs/splits.md"], check=False, env=bare)
    assert "apt install mmseqs2" in done.stdout and not (tmp_path / "results/logs").exists()
