"""`split.groups`: the records of one group share a split."""

import gzip
import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genome_files import tabbed, written
from helpers import (
    LETTERS,
    fasta,
    hdf5,
    one_hot,
    random_dna,
    rows_of,
    seqmill_run,
    source,
    stats_of,
)
from seqmill import SeqmillError
from seqmill.splits.groups import balance
from step_calls import run_steps

# 100 records, in 30 groups of 1 to 6
GROUP_OF = {
    f"r{n}": f"g{g}" for n, g in enumerate(g for g in range(30) for _ in range([1, 3, 6][g % 3]))
}
TEXTS = {name: random_dna(30, name) for name in GROUP_OF}
FRACTIONS = {"validation": 0.1, "test": 0.2}
LINES = [f"{group}\t{name}" for name, group in GROUP_OF.items()]


def by(groups, **keys):
    return {"fractions": FRACTIONS, "groups": groups, **keys}


def splits_of(folder, dataset, **top):
    """Each sequence's split."""
    results = run_steps(folder, dataset, LETTERS, **top)
    return {r["sequence"]: s for s in stats_of(results)["splits"] for r in rows_of(results, s)}


def by_file(folder, content, **top):
    split = by({"file": written(folder, "groups.tsv", content)})
    return splits_of(folder, fasta(folder, TEXTS, split=split), **top)


def test_every_format_gives_one_split_with_whole_groups_and_exact_sizes(tmp_path):
    expected = by_file(tmp_path, "\n".join(LINES))
    assert Counter(expected.values()) == {"train": 70, "validation": 10, "test": 20}
    assert len({(GROUP_OF[name], expected[text]) for name, text in TEXTS.items()}) == 30

    def named(name, spell):
        lines = (f"{group}\t{spell(n)}" for n, group in enumerate(GROUP_OF.values()))
        return by({"file": written(tmp_path, name, "\n".join(lines))})

    column, file = by({"column": " Family"}), by({"file": str(tmp_path / "groups.tsv")})
    table = "id,sequence,FAMILY\n" + "".join(f"{n},{t},{GROUP_OF[n]}\n" for n, t in TEXTS.items())
    headers = {f"{name} family={GROUP_OF[name].upper()}": text for name, text in TEXTS.items()}
    entries = {n: {"sequence": t, "family": GROUP_OF[n]} for n, t in reversed(TEXTS.items())}
    datasets = [
        fasta(tmp_path, headers, "headers.fa", split=column),
        fasta(tmp_path, headers, "headers.fa", split=column, soft_mask=True),
        source(tmp_path, "t.csv", table, "table", "dna", split=column),
        source(tmp_path, "t.csv", table, "table", "dna", split=file),
        source(tmp_path, "p.pkl", pickle.dumps(entries), "pickle", "dna", split=column),
        source(tmp_path, "p.pkl", pickle.dumps(entries), "pickle", "dna", split=file),
        source(tmp_path, "l.txt", "\n".join(TEXTS.values()), "text", "dna")
        | {"split": named("lines.tsv", lambda n: f"l.txt:{n + 1}")},
        hdf5(tmp_path, X0=np.array([*TEXTS.values()], "S"), Y0=one_hot([[[0] * 10] * 100]))
        | {"split": named("windows.tsv", lambda n: f"X0:{n}")},
    ]
    for number, dataset in enumerate(datasets):
        assert splits_of(tmp_path / str(number), dataset, shard_size=700) == expected, dataset
    reseeded = fasta(tmp_path, headers, "headers.fa", split=column | {"seed": 1})
    assert splits_of(tmp_path, reseeded) != expected


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n",
        "Clusters of June\n\ncluster,member\n" + "\n".join(LINES).replace("\t", ", "),
        "\n\n".join(LINES).replace("\t", ";"),
        "\n".join(LINES).replace("\t", "   "),
        "\n".join('"{}","{}",'.format(*line.split()) for line in LINES),
        "\n".join([*LINES, *LINES, "other\tabsent", "another\tabsent", "# done"]),
        gzip.compress("\n".join(LINES).encode()),
    ],
    ids=["windows", "title", "semicolons", "spaces", "quoted", "surplus", "gzip"],
)
def test_a_group_file_as_people_save_it(tmp_path, content):
    assert by_file(tmp_path, content) == by_file(tmp_path, "\n".join(LINES))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES[2:], "2 records have no group: 'r0', 'r1'. .* names such as 'r2'"),
        ([" ".join(line.split()[::-1]) for line in LINES], "100 records have no group.*'g0'"),
        ([*LINES, "g9\tr0"], "lines 1 and 101: 'r0' is in two groups"),
        ([*LINES, "r0"], "line 101: a line has two columns"),
        ([f"{line}\t0.9" for line in LINES], "no line has two columns"),
        ([], "empty|no line has two columns"),
    ],
)
def test_a_wrong_group_file_is_an_error(tmp_path, lines, message):
    with pytest.raises(SeqmillError, match=message):
        by_file(tmp_path, "\n".join(lines))


def test_a_record_with_no_group_is_an_error_with_its_place(tmp_path):
    dataset = source(tmp_path, "t.csv", "sequence,family\nAC,a\nGT,\n", "table", "dna")
    with pytest.raises(SeqmillError, match=r"t.csv.* 3.*has no group"):
        run_steps(tmp_path, dataset | {"split": by({"column": "family"})})
    with pytest.raises(SeqmillError, match=r"'clan'.*family"):
        run_steps(tmp_path, dataset | {"split": by({"column": "clan"})})
    with pytest.raises(SeqmillError, match=r"has no group. It has: .*gene"):
        run_steps(tmp_path, fasta(tmp_path, {"a gene=x": "AC"}, split=by({"column": "gn"})))


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"records": {"test": "r0"}, "groups": {"column": "a"}}, "needs `split.fractions`"),
        (by({}), "either `column` or `file`"),
        (by({"column": "a", "file": "b"}), "either `column` or `file`"),
        (by({"file": "absent.tsv"}), "absent.tsv"),
        (by("family"), "groups"),
    ],
)
def test_wrong_keys_are_refused(tmp_path, split, message):
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, fasta(tmp_path, TEXTS, split=split))


def test_one_large_group_is_named(tmp_path):
    lines = [f"{'huge' if n < 95 else n}\t{name}" for n, name in enumerate(TEXTS)]
    with pytest.warns(UserWarning, match=r"test asks for 20% and got 4.0%.*'huge', has 95 of"):
        found = by_file(tmp_path, "\n".join(lines))
    assert Counter(found.values()) == {"train": 95, "test": 4, "validation": 1}


def test_windows_count_and_go_with_their_record(tmp_path):
    genome = {f"c{n}": random_dna(n * 30, n) for n in (1, 2, 3, 4)}
    dataset = fasta(tmp_path, genome, window=30, split=by({"column": "chrom"}))
    results = run_steps(tmp_path, dataset, LETTERS)
    found = {s: {row["chrom"] for row in rows_of(results, s)} for s in ("validation", "test")}
    assert found == {"validation": {"c1"}, "test": {"c2"}}


def test_regions_that_overlap_join_their_groups(tmp_path):
    places = [("c", 100 * n, 100 * n + (150 if n == 0 else 50), f"p{n}") for n in range(10)]
    regions = {"bed": written(tmp_path, "r.bed", tabbed(*places))}
    for seed in range(4):
        split = by({"column": "name"}, seed=seed)
        dataset = fasta(tmp_path, {"c": random_dna(1000)}, regions=regions, split=split)
        with pytest.warns(UserWarning, match="10 groups became 9"):
            found = splits_of(tmp_path, dataset)
        assert found[random_dna(1000)[:150]] == found[random_dna(1000)[100:150]]


def test_groups_divide_only_what_the_split_column_calls_train(tmp_path):
    rows = [f"{text},{GROUP_OF[n]},{'test' if n == 'r9' else 'train'}" for n, text in TEXTS.items()]
    split = {"column": "set", "fractions": {"validation": 0.1}, "groups": {"column": "family"}}
    table = "\n".join(["sequence,family,set", *rows])
    with pytest.warns(UserWarning, match="1 group both in and outside train, such as 'g2'"):
        found = splits_of(tmp_path, source(tmp_path, "t.csv", table, "table", "dna", split=split))
    assert Counter(found.values()) == {"train": 89, "validation": 10, "test": 1}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 500), min_size=3, max_size=10), st.floats(0.02, 0.6), st.booleans())
def test_two_splits_come_as_near_as_any_way_to_deal_the_groups(sizes, share, tries_all):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(balance, "MOST_TRIED", 10**6 * tries_all)
        splits = balance.deal(np.array(sizes), np.array([share, 1 - share]))
    sums = (sum(c) for n in range(1, len(sizes)) for c in itertools.combinations(sizes, n))
    best = min(abs(own - share * sum(sizes)) for own in sums)
    assert abs(np.array(sizes)[splits == 0].sum() - share * sum(sizes)) == pytest.approx(best)


@pytest.mark.slow
def test_the_run_follows_the_group_file_and_the_report_names_unmeasured_homology(tmp_path):
    def run(split):
        config = {"datasets": {"d": fasta(tmp_path, TEXTS, alphabet="protein", split=split)}}
        config["tokenizers"] = {"t": {"type": "char"}}
        seqmill_run(tmp_path, config | {"outputs": {"o": {"dataset": "d", "tokenizer": "t"}}})
        page = (tmp_path / "results/report.html").read_text()
        return "homology between the splits was not measured" in page

    assert run({"fractions": FRACTIONS})
    assert not run(by({"file": written(tmp_path, "groups.tsv", "\n".join(LINES))}))
    assert "groups.tsv" in (tmp_path / "results/manifest.json").read_text()
    assert len(rows_of(tmp_path / "results", "test")) == 20
