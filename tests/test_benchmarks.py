"""The benchmark harness compares what it claims to. No peer is installed, and no time is judged."""

from argparse import Namespace
from pathlib import Path

import h5py
import numpy as np
import pytest

import bench
import dna
import markov_genome
from cases import conll
from measuring import Bench, Measurement
from report import Row
from sides import plain_conll, seqmill_steps
from worker import digest


def test_the_plain_loop_writes_seqmills_bytes(tmp_path: Path) -> None:
    windows, out = str(tmp_path / "windows.h5"), str(tmp_path / "plain.txt")
    with h5py.File(windows, "w") as file:
        for chunk in range(11):  # past X9, where the order of names is not that of numbers
            file[f"X{chunk}"] = np.array([b"NN" + dna.random_bases(38, chunk), b"acgt" * 10])
            # The fourth row of this table is all zeros: padding.
            classes = np.random.default_rng(chunk).integers(4, size=(1, 2, 30))
            file[f"Y{chunk}"] = np.eye(4, 3, dtype=np.int8)[classes]
    config = conll.seqmill_run(Bench(Namespace(), tmp_path, tmp_path), Path(windows)).config()
    steps = ["extract", "train", "encode", "export"]

    seqmill_steps.run(config, steps, 1)
    plain_conll.run(windows, conll.K, out)

    expected = b"".join(plain_conll.result(out))
    assert expected.count(b"\n") == 22 * 36
    assert b"".join(seqmill_steps.result(config, steps, 1)) == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "equal"),
    [
        ([b"AC", b"GT"], [b"AC", b"GT"], True),
        ([b"AC", b"GT"], [b"GT", b"AC"], False),
        ([b"AC", b"GT"], [b"ACG", b"T"], False),
        ([b"AC", b"GT"], [b"AC"], False),
        ([], [], False),  # two sides that made nothing have not agreed
    ],
)
def test_the_check_notices_a_difference(
    ours: list[bytes], theirs: list[bytes], equal: bool
) -> None:
    reference = Row("ours", Measurement(1, 1, digest(ours), {}))
    row = Row("theirs", Measurement(1, 1, digest(theirs), {}), against=reference, check=True)
    assert row.figures()["equal"] is equal


def test_generated_input_follows_its_seed() -> None:
    source = b"N" * 500 + dna.random_bases(2000)
    first, again, other = (list(dna.repeated(source, [3000, 2000], seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert [len(record) for record in first] == [3000, 2000]
    original, copy = dna.cut([b"".join(first)], len(source))
    assert original == source != copy
    assert copy.startswith(b"N" * 500)


def test_the_markov_genome_has_its_sources_make_up_and_is_no_copy() -> None:
    source = dna.random_bases(8_000_000).replace(b"CG", b"CA")
    lengths = [len(source) + 10, 40_001]
    first, again = (list(markov_genome.records(source, lengths)) for _ in range(2))
    assert first == again and [len(record) for record in first] == lengths
    assert first[0].startswith(source) and set(first[1]) == set(b"ACGT")
    assert first[1][:100] not in source
    assert first[1].count(b"CG") < 0.8 * first[1].count(b"CA")


def test_a_case_without_its_input_is_left_out(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    assert bench.main(["--only", "conll", "--folder", str(tmp_path)]) == 0
    assert "`conll` was left out of this run: no WINDOWS= was named." in capsys.readouterr().out
