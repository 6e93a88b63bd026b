"""A slip in the config is refused before it fills the disk, and real recipes are not."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import fasta, random_dna
from seqmill import SeqmillError
from seqmill.config.keys.fasta import FastaKeys
from seqmill.sources import growth
from seqmill.store import indexes
from step_calls import run_steps


def letters_stored(results):
    shards = indexes.read_index(results / "records/d/train/index.json")["shards"]
    return sum(shard["symbols"] for shard in shards)


@pytest.mark.parametrize(
    ("length", "keys", "estimate"),
    [
        (200_000, {"window": 100_000, "stride": 1}, "10,000,100,000"),
        (200_000, {"window": 100_000, "stride": 1, "strands": "both"}, "20,000,200,000"),
        (3000, {"flank": 10**8}, "200,003,000"),
        (3000, {"flank": 10**6, "window": 10}, "600,003,000"),
        (3000, {"regions": {"bed": "peak.bed", "width": 9 * 10**8}}, "900,000,000"),
        (5_000_000, {"regions": {"bed": "peak.bed", "width": 9 * 10**8}}, "900,000,000"),
    ],
)
def test_a_slip_is_refused_with_the_estimate(tmp_path, monkeypatch, length, keys, estimate):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "peak.bed").write_text("a\t100\t200\n")
    dataset = fasta(tmp_path, {"a": "ACGT" * (length // 4)}, **keys)
    with pytest.raises(SeqmillError, match=f"{length:,} letters would become {estimate} .*limit"):
        run_steps(tmp_path, dataset)
    assert not list(tmp_path.glob("results/records/**/*.h5*"))


@pytest.mark.parametrize("keys", [{}, {"flank": 1}], ids=["streamed", "genome"])
def test_many_small_files_share_what_one_of_them_is_allowed(tmp_path, keys):
    for number in range(100):
        dataset = fasta(tmp_path, {"a": random_dna(10_000, number)}, f"{number}.fa", **keys)
    dataset |= {"path": str(tmp_path / "*.fa"), "window": 5000, "stride": 1}
    with pytest.raises(SeqmillError, match=r"10,000 letters would become 25,0.* is 20,000,000\."):
        run_steps(tmp_path, dataset)


@pytest.mark.parametrize("keys", [{}, {"flank": 1}], ids=["streamed", "genome"])
def test_the_limit_is_for_the_whole_file_and_the_records_that_are_kept(tmp_path, monkeypatch, keys):
    monkeypatch.setattr(growth, "LETTERS_FROM_ANY_FILE", 0)
    monkeypatch.setattr(growth, "MOST_GROWTH_OF_A_SMALL_FILE", 0)
    records = {"long": random_dna(3000), **{f"s{n}": random_dna(300, n) for n in range(20)}}
    dataset = fasta(tmp_path, records, window=300, stride=1, **keys)
    assert letters_stored(run_steps(tmp_path, dataset, shard_size=2000 * 500)) > 200 * 3000
    with pytest.raises(SeqmillError, match=r"its 3,000 letters .* set `stride: 300`"):
        run_steps(tmp_path / "alone", dataset | {"include": "long"})


@pytest.mark.parametrize(
    ("genome", "lengths", "keys"),
    [
        (3 * 10**9, [25_000] * 200_000, {"window": 5000, "flank": 5000, "strands": "both"}),
        (3 * 10**9, [524_288] * 500_000, {"variants": "eqtls.vcf"}),
        (5 * 10**6, [5 * 10**6], {"window": 1000, "stride": 1, "strands": "both"}),
        (3000, [524_288] * 50, {"variants": "plasmid.vcf"}),
    ],
    ids=["every isoform", "Borzoi on variants", "every base of a bacterium", "a plasmid"],
)
def test_real_recipes_are_within_the_limit(genome, lengths, keys):
    options = FastaKeys(format="fasta", alphabet="dna", **keys)
    assert growth.letters_in_windows(np.array(lengths), options) <= growth.allowed_letters(genome)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 40), min_size=1, max_size=4),
    st.integers(1, 20),
    st.integers(1, 20),
    st.integers(0, 3),
    st.sampled_from(["one", "both"]),
)
def test_the_estimate_is_what_gets_stored(
    tmp_path_factory, lengths, window, stride, flank, strands
):
    folder = tmp_path_factory.mktemp("estimate")
    keys = {"window": window, "stride": stride, "flank": flank, "strands": strands}
    dataset = fasta(
        folder, {f"r{n}": random_dna(size, n) for n, size in enumerate(lengths)}, **keys
    )
    estimate = growth.letters_in_windows(np.array(lengths), FastaKeys(**dataset))
    assert estimate == letters_stored(run_steps(folder, dataset))
