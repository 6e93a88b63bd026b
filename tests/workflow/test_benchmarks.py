"""The benchmark harness compares what it claims to. No peer is installed, and no time is judged."""

from argparse import Namespace
from importlib import import_module
from pathlib import Path

import pytest

import bench
import dna
import markov_genome
from cases import CASES
from measuring import Bench, Measurement
from report import Row
from runs import dna_bpe
from sides import peer_train, seqmill_steps, tokenizers_encode
from worker import digest


def test_seqmills_side_and_that_of_tokenizers_agree(tmp_path: Path) -> None:
    records, out = [b"NN" + dna.random_bases(25_000), dna.random_bases(500, 1)], f"{tmp_path}/peer"
    fasta = dna.write_fasta(tmp_path / "genome.fa", records)
    ours = dna_bpe(Bench(Namespace(), tmp_path, tmp_path), "ours", fasta, vocab_size=100)
    seqmill_steps.run(ours.config(), ["extract", "train", "encode"], 1)

    merges = list(seqmill_steps.result(ours.config(), ["train"], 1))
    pieces = dna.write_lines(tmp_path / "pieces.txt", dna.pieces(records))
    peer_train.run("tokenizers", str(pieces), len(merges), out)
    assert len(merges) > 80 and peer_train.result("tokenizers", out) == merges

    ids = list(seqmill_steps.result(ours.config(), ["encode"], 1))
    windows = dna.write_lines(tmp_path / "windows.txt", dna.cut(records))
    tokenizers_encode.run(str(ours.tokenizer_file), str(windows), out)
    assert len(ids) == 4 and list(tokenizers_encode.result(out)) == ids


@pytest.mark.parametrize("name", CASES)
def test_a_case_needs_only_inputs_that_can_be_named(name: str) -> None:
    assert set(import_module(f"cases.{name}").NEEDS) <= set(bench.INPUTS)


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
    assert bench.main(["--only", "text", "--folder", str(tmp_path)]) == 0
    assert "`text` was left out of this run: no TEXT= was named." in capsys.readouterr().out
