"""What each release stored still opens, whole."""

import hashlib
import json
import os
import re
import shutil
import sys
import tarfile

import pytest

import seqmill
from helpers import plain, result_bytes, run
from seqmill.api.verify import differences
from seqmill.store import indexes
from seqmill.store.records import read_records
from shared_data import REPOSITORY
from store_released_results import write_inputs

ARCHIVES = sorted((REPOSITORY / "tests/released").glob("*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def results(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def stored(results, key):
    return json.loads((results / "readings.json").read_text())[key].items()


def assert_has_all_of(rows, expected):
    """A later release may add keys."""
    for row, old in zip(plain(rows), expected, strict=True):
        assert json.dumps({key: row[key] for key in old}) == json.dumps(old)  # NaN equals NaN


def test_every_release_in_the_changelog_is_stored():
    releases = re.findall(r"(?m)^## ([\d.]+)$", (REPOSITORY / "CHANGELOG.md").read_text())
    assert releases[0] == seqmill.__version__
    assert {f"{release}.tar.xz" for release in releases[1:]} <= {path.name for path in ARCHIVES}


def test_rows(results):
    for name, splits in stored(results, "rows"):
        for split, expected in splits.items():
            assert expected
            assert_has_all_of(seqmill.open_output(results / "outputs" / name, split), expected)


def test_tokenizers(results):
    for name, sample in stored(results, "encodings"):
        tokenizer = seqmill.Tokenizer.load(results / "tokenizers" / name)
        assert_has_all_of([tokenizer.tokenize(sample["text"])], [sample["row"]])


def test_records(results):
    (shard,) = indexes.shard_paths(results / "records/proteins/train/index.json")
    records = read_records(shard)
    assert records.names.to_strings() == ["007", "NA"]
    assert records.sequence.to_strings() == ["MKVLA", "NAN"]


def test_a_released_folder_can_be_run_on_again(results, tmp_path):
    shutil.copytree(results, tmp_path / "results")
    write_inputs(tmp_path)
    # Like any file among the results, this one is in the manifest, which must not make it ours.
    manifest = json.loads((results / "manifest.json").read_text())
    mine = tmp_path / "results/outputs/dna/conll/train.txt"
    mine.parent.mkdir()
    mine.write_text("mine")
    manifest["results"]["outputs/dna/conll/train.txt"] = hashlib.sha256(b"mine").hexdigest()
    if not (results / "receipts").exists():
        (tmp_path / "results/manifest.json").write_text(json.dumps(manifest))
    run(tmp_path, sys.executable, "-m", "seqmill", "run", "config.yaml")
    assert result_bytes(tmp_path / "results").keys() >= result_bytes(results).keys()
    assert mine.read_text() == "mine"
    test_rows(tmp_path / "results")
    test_manifest(tmp_path / "results")


@pytest.mark.slow
def test_what_a_released_run_left_half_finished_is_recognised(results, tmp_path):
    outdir = shutil.copytree(results, tmp_path / "results")
    write_inputs(tmp_path)
    if (outdir / "receipts").exists():  # as after a second training that failed
        (outdir / "receipts/train/dna.json").unlink()
    else:  # the archive has no logs, and its files have the time 0
        (outdir / "manifest.json").unlink()
        jobs = [f"train/{path.name}" for path in outdir.glob("tokenizers/*")]
        jobs += [f"stats/{path.name}" for path in outdir.glob("outputs/*")]
        for log in (outdir / f"logs/{job}.log" for job in [*jobs, "report/report"]):
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_text("Done after 0.63 s\n")
            os.utime(log, (0, 0))
    (outdir / "tokenizers/dna/vocab.txt").write_text("mine")
    command = (sys.executable, "-m", "seqmill", "run", "config.yaml")
    done = run(tmp_path, *command, check=False)
    assert "needs results/tokenizers/dna/vocab.txt, which holds" in done.stdout
    (outdir / "tokenizers/dna/vocab.txt").unlink()
    run(tmp_path, *command, "--dry-run")


def test_manifest(results):
    count, faults = differences(results)
    assert (count > 50, faults) == (True, [])
