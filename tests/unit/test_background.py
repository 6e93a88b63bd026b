"""Background records: where they lie, how many there are, and their GC content."""

import gzip
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from genome_files import genome_results, tabbed, written
from helpers import LETTERS, fasta, plain, random_dna, rows_of, stats_of
from seqmill import SeqmillError
from shared_data import shared_file
from step_calls import run_steps

GENOME = {name: "NNNNN".join(random_dna(700, f"{name}{n}") for n in range(9)) for name in "abc"}
BY_CHROMOSOME = {"records": {"test": ["c"]}}


def with_peaks(folder, width=None, **keys):
    draws = random.Random(0)
    starts = [(draws.choice("ac"), draws.randrange(6000)) for _ in range(24)]
    peaks = [(c, at, at + draws.randint(20, 60), ".", 0, draws.choice("+-")) for c, at in starts]
    regions = {"bed": written(folder, "peaks.bed", tabbed(*peaks)), "width": width}
    return {"regions": regions, "background": {"ratio": 2, "match": "gc"}} | keys


def by_kind(rows):
    return (
        [row for row in rows if row["metadata"]["background"] is kind] for kind in (False, True)
    )


def overlap(one, other):
    return (
        one["chrom"] == other["chrom"]
        and one["start"] < other["end"]
        and other["start"] < one["end"]
    )


@pytest.mark.parametrize("keys", [{}, {"width": 50}, {"window": 25}, {"background": True}])
def test_background_is_like_its_splits_regions_and_touches_nothing(tmp_path, keys):
    avoid = {"bed": written(tmp_path, "avoid.bed", "b\t0\t3000\n")}
    keys = with_peaks(tmp_path, avoid=avoid, split=BY_CHROMOSOME, **keys)
    results, ratio = (
        genome_results(tmp_path, GENOME, **keys),
        1 if keys["background"] is True else 2,
    )
    for split, chromosomes in (("train", {"a", "b"}), ("test", {"c"})):
        regions, background = by_kind(rows_of(results, split))
        lengths = (
            Counter(len(r["sequence"]) for r in own) for own in (regions * ratio, background)
        )
        assert next(lengths) == next(lengths)
        assert {row["chrom"] for row in background} == chromosomes
        assert not any("N" in row["sequence"] for row in background)
        others = [*regions, {"chrom": "b", "start": 0, "end": 3000}]
        assert not any(overlap(row, other) for row in background for other in others)
        assert not any(overlap(*pair) for pair in combinations(background, 2))


def test_with_a_width_the_label_tells_regions_from_background(tmp_path):
    results = genome_results(tmp_path, GENOME, **with_peaks(tmp_path, 50))
    assert Counter((r["label"], r["metadata"]["background"]) for r in rows_of(results)) == {
        (1, False): 24,
        (0, True): 48,
    }
    assert len(stats_of(results)["label_names"]) == 2


def test_drawn_splits_keep_the_ratio_and_share_no_base(tmp_path):
    keys = with_peaks(tmp_path, 30, flank=20, split={"fractions": {"test": 0.4}}, strands="both")
    results = genome_results(tmp_path, GENOME, **keys)
    train, test = rows_of(results), rows_of(results, "test")
    for regions, background in map(by_kind, (train, test)):
        assert len(background) == 2 * len(regions) > 0
    assert not any(overlap(one, other) for one in train for other in test)


def test_only_the_seed_moves_the_background(tmp_path):
    def rows(name, seed=0, **top):
        keys = with_peaks(tmp_path, 50, background={"match": "gc", "seed": seed})
        return plain(
            rows_of(run_steps(tmp_path / name, fasta(tmp_path, GENOME, **keys), LETTERS, **top))
        )

    assert rows("large") == rows("small", shard_size=300) != rows("other", seed=1)


def test_a_genome_that_is_too_small_says_how_many_fit(tmp_path):
    keys = {
        "regions": {"bed": written(tmp_path, "r.bed", "a\t0\t100\n")},
        "background": {"ratio": 9},
    }
    with pytest.raises(SeqmillError, match=r"asks for 9 records .* only 7 fit"):
        genome_results(tmp_path, {"a": random_dna(850)}, **keys)


def test_gc_content_does_not_tell_rich_regions_of_chrx_from_their_background(tmp_path):
    with gzip.open(shared_file("dna/chrX_70Mb.fa.gz")) as file:
        letters = b"".join(file.read(12_000_000).split(b"\n")[1:]).upper()
    tiles = np.frombuffer(letters, np.uint8)[: len(letters) // 500 * 500].reshape(-1, 500)
    weights = np.exp(25 * np.isin(tiles, list(b"GC")).mean(axis=1).clip(0, 0.55))
    chosen = np.random.default_rng(0).choice(len(tiles), 600, False, weights / weights.sum())
    bed = written(tmp_path, "r.bed", tabbed(*(("X", 500 * at, 500 * at + 500) for at in chosen)))

    def area_under_the_curve(match):
        dataset = fasta(
            tmp_path, b">X\n" + letters, regions={"bed": bed}, background={"match": match}
        )
        rows = rows_of(run_steps(tmp_path / match, dataset, LETTERS))
        gc = ([sum(map(row["sequence"].count, "GC")) for row in own] for own in by_kind(rows))
        return mannwhitneyu(*gc).statistic / 600**2

    assert area_under_the_curve("none") > 0.85 and abs(area_under_the_curve("gc") - 0.5) < 0.03
