import warnings

import pytest
import yaml

from helpers import LETTERS, fasta, random_dna, rows_of, stats_of
from seqmill import SeqmillError
from step_calls import Steps, run_steps

GENOME = {name: random_dna(25, name) for name in ("1", "2", "X", "1_alt", "[7]")}


def names(tmp_path, dataset, **top):
    results = run_steps(tmp_path, dataset, LETTERS, **top)
    return {s: [row["id"] for row in rows_of(results, s)] for s in stats_of(results)["splits"]}


def test_names_are_globs_that_compare_as_text(tmp_path):
    split = {"records": {"test": [2, "[7]"]}}
    dataset = fasta(tmp_path, GENOME, include=["1*", 2, "[7]"], exclude="*_alt", split=split)
    assert names(tmp_path, dataset) == {"train": ["1"], "test": ["2", "[7]"]}


def test_names_match_the_record_and_not_its_windows(tmp_path):
    dataset = fasta(tmp_path, GENOME, window=20, include=["X", 1], split={"records": {"test": "X"}})
    assert names(tmp_path, dataset) == {
        "train": ["1:0-20", "1:20-25"],
        "test": ["X:0-20", "X:20-25"],
    }


def test_a_name_may_match_in_any_split(tmp_path):
    paths = {s: fasta(tmp_path, {s: "AC", f"{s}2": "GT"}, s)["path"] for s in ("train", "test")}
    dataset = {"format": "fasta", "alphabet": "dna", "path": paths, "exclude": ["test2"]}
    assert names(tmp_path, dataset) == {"train": ["train", "train2"], "test": ["test"]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"include": [1, "chr2"]}, "include: no record .* named 'chr2'"),
        ({"exclude": ["*_random"]}, r"exclude: no record .* named '\*_random'"),
        ({"split": {"records": {"test": ["x"]}}}, "split.records.test: no record .* named 'x'"),
        ({"split": {"records": {"a": ["1*"], "b": [1]}}}, "'1' in both a and b"),
        ({"exclude": ["*"]}, "no record is left"),
    ],
)
def test_names_that_cannot_be_meant_are_errors(tmp_path, keys, message):
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, fasta(tmp_path, GENOME, **keys))


def test_fractions_are_met_seeded_and_keep_duplicates_together(tmp_path):
    texts = [random_dna(30, seed) for seed in range(600)]
    content = {f"a{n}": t for n, t in enumerate(texts)} | {
        f"b{n}": t.lower() for n, t in enumerate(texts)
    }

    def split(seed, shard_size=10**6, **keys):
        cut = {"fractions": {"validation": 0.1, "test": 0.2}, "seed": seed}
        with warnings.catch_warnings(action="error"):
            found = names(
                tmp_path, fasta(tmp_path, content, split=cut, **keys), shard_size=shard_size
            )
        return {name: {record.partition(":")[0] for record in ids} for name, ids in found.items()}

    first = split(0)
    assert [round(len(ids) / 1200, 1) for ids in first.values()] == [0.7, 0.1, 0.2]
    for ids in first.values():
        assert {n[1:] for n in ids if n[0] == "a"} == {n[1:] for n in ids if n[0] == "b"}
    assert first == split(0, shard_size=9000, window=15) != split(1)


def test_fractions_of_a_few_chromosomes_draw_a_warning(tmp_path):
    dataset = fasta(tmp_path, GENOME, window=13, split={"fractions": {"test": 0.4}})
    with pytest.warns(UserWarning, match="too few distinct records .* of 5"):
        found = names(tmp_path, dataset)
    assert sum(map(len, found.values())) == 10


def test_a_split_that_fractions_leave_empty_is_an_error_with_the_records_to_name(tmp_path):
    dataset = fasta(tmp_path, GENOME, window=20, split={"fractions": {"test": 0.001}})
    with pytest.raises(SeqmillError, match=r"'test' has no records.*`split.records`") as error:
        run_steps(tmp_path, dataset)
    line = yaml.safe_load(str(error.value).splitlines()[-1])
    assert names(tmp_path, dataset | line)["test"] == ["[7]:0-20", "[7]:20-25"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"split": {"records": {"test": "a"}}, "exclude": "a"}, "'test' has no .* all left out"),
        ({"split": {"records": {"test": "*"}}}, "'train' has no records.*path: {test: FILE}"),
        ({"split": {"where": {"test": {"fold": 3}}}}, 'matches `test: {fold: "3"}`'),
        ({"split": {"column": "set"}}, "(?s)`set` is never 'test'.*values: {train: train}"),
    ],
)
def test_any_other_empty_split_is_an_error(tmp_path, keys, message):
    records = {"a set=train fold=1": "ACGT", "b set=train fold=2": "GGCA"}
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, fasta(tmp_path, records, **keys))


@pytest.mark.parametrize("spelling", ["test.fa", "other/../test.fa", "other/soft", "other/hard"])
def test_a_file_in_two_splits_is_refused_with_the_path_to_write(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    dataset = fasta(tmp_path, {"a": "ACGT"}, "a.fa")
    test = fasta(tmp_path, {"t": "GGCA"}, "test.fa")["path"]
    (tmp_path / "other").mkdir()
    (tmp_path / "other/soft").symlink_to(test)
    (tmp_path / "other/hard").hardlink_to(test)
    dataset["path"] = {"train": "*.fa", "test": spelling}
    with pytest.raises(SeqmillError, match=r"test.fa.* is in both train and test") as error:
        Steps(tmp_path, dataset)
    line = yaml.safe_load(str(error.value).splitlines()[-1])
    assert names(tmp_path, dataset | line) == {"train": ["a"], "test": ["t"]}
