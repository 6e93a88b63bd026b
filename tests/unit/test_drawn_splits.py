"""A split that seqmill draws does not leak, and one that the user names is measured."""

import itertools
import random

import pytest
import yaml

import dna
from genome_files import reverse_complement
from helpers import LETTERS, fasta, random_dna, seqmill_run, source, stats_of
from seqmill import SeqmillError
from seqmill.store import indexes
from seqmill.store.figures.leakage import read_duplicates, read_leakage
from seqmill.store.records import read_column
from shared_data import shared_file
from step_calls import Steps, run_steps

pytestmark = pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
CHAR = {"type": "char", "train_on": ["d"]}
THREE_WAYS = {"fractions": {"validation": 0.2, "test": 0.2}}


def table(folder, rows, alphabet="dna", name="d", header="sequence", **keys):
    lines = [header, *(row if isinstance(row, str) else "\t".join(row) for row in rows)]
    keys = {"sequence_column": "sequence", **keys}
    return source(folder, f"{name}.tsv", "\n".join(lines), "table", alphabet, **keys)


def sequences(folder, dataset, others=None, **top):
    """The sequences of each split of an output with all these datasets."""
    steps = Steps(folder, dataset, CHAR, {"dataset": ["d", *(others or ())]}, others, **top)
    steps.extract()
    found = {}
    for split, index in (pair for by_split in steps.indexes.values() for pair in by_split.items()):
        shards = (read_column(path, "sequence") for path in indexes.shard_paths(index))
        found.setdefault(split, []).extend(text for shard in shards for text in shard.to_strings())
    return found


def shared(found):
    return {text for a, b in itertools.combinations(found.values(), 2) for text in {*a} & {*b}}


def examples(alphabet, count):
    """Distinct sequences. Those of DNA and protein are too short for a k-mer."""
    if alphabet == "glycan":
        types = ("a2122h-1b_1-5", "a2112h-1b_1-5", "a1122h-1a_1-5", "a1221m-1a_1-5")
        every = itertools.product(types, types, types, "346")
        forms = (f"WURCS=2.0/3,3,2/[{a}][{b}][{c}]/1-2-3/a4-b1_b{n}-c1" for a, b, c, n in every)
        return list(forms)[:count]
    return [random_dna(11, n, "ACGT" if alphabet == "dna" else RESIDUES) for n in range(count)]


def near_copies(test, train):
    """The windows with 90% of their bases in 21-mers of `train`, by a plain set of strings."""
    strands = [*train, *map(reverse_complement, train)]
    known = {text[at : at + 21] for text in strands for at in range(len(text) - 20)}

    def covered(text):
        hits = (at for at in range(len(text) - 20) if text[at : at + 21] in known)
        return len({base for at in hits for base in range(at, at + 21)})

    return [text for text in test if covered(text) >= 0.9 * len(text)]


def test_two_strains_in_one_table_leave_no_near_copy_in_test(tmp_path):
    files = (shared_file(f"dna/hpylori_{strain}.fa.gz") for strain in ("g27", "puno120"))
    windows = [w.decode().upper() for file in files for w in dna.cut(dna.read_fasta(file), 500)]
    random.Random(0).shuffle(windows)
    dataset = table(tmp_path, windows, split={"fractions": {"test": 0.1}})
    drawn = sequences(tmp_path / "drawn", dataset | {"leakage": "ignore"})
    leaking = set(near_copies(drawn["test"], drawn["train"]))
    found = sequences(tmp_path, dataset)
    assert len(leaking) > 20
    assert found["train"] == drawn["train"]
    assert found["test"] == [window for window in drawn["test"] if window not in leaking]


def test_mutants_of_a_protein_are_dropped_from_a_drawn_split_and_stay_in_a_named_one(tmp_path):
    proteins = [random_dna(80, n, RESIDUES) for n in range(120)]
    mutants = [text[:40] + "AC"[text[40] == "A"] + text[41:] for text in proteins[:40]]
    rows = [(text, "train") for text in proteins + mutants[:30]]
    rows += [(text, "test") for text in mutants[30:]]
    for drawn in ("validation", "test"):
        split = {"column": "set", "fractions": {drawn: 0.3}}
        dataset = table(tmp_path, rows, "protein", header="sequence\tset", split=split)
        found = sequences(tmp_path, dataset, shard_size=900)
        assert set(mutants[30:]) <= set(found["test"])
        starts = {text[:40] for text in found["train"]}
        assert {text for text in found[drawn] if text[:40] in starts} <= set(mutants[30:])
        figures = read_leakage(tmp_path / "results", "d")["figures"]
        assert 5 < figures[drawn]["dropped"] == len(rows) - sum(map(len, found.values()))
        assert figures["test"]["near_copies"] > figures["test"]["dropped"]


def test_the_default_stops_before_it_drops_most_of_a_split(tmp_path):
    genome = random_dna(20_000)
    windows = [genome[start : start + 1000] for start in range(0, 19_000, 200)]
    windows += [random_dna(1000, n) for n in range(20)]
    dataset = table(tmp_path, windows, split={"fractions": {"test": 0.3}})
    with pytest.raises(SeqmillError, match=r"too many to drop unasked.*split.groups") as error:
        sequences(tmp_path, dataset)
    lines = map(yaml.safe_load, str(error.value).splitlines()[1:])
    dropped, kept = (sequences(tmp_path, dataset | line) for line in lines)
    assert dropped["test"] and not near_copies(dropped["test"], dropped["train"])
    assert sorted(kept["train"] + kept["test"]) == sorted(windows)


@pytest.mark.parametrize("alphabet", ["dna", "protein", "glycan", "text"])
def test_groups_that_share_a_sequence_share_a_split(tmp_path, alphabet):
    texts = examples(alphabet, 100)
    rows = [(text, f"g{n // 2}") for n, text in enumerate(texts + texts[:40:2])]
    split = THREE_WAYS | {"groups": {"column": "family"}}
    dataset = table(tmp_path, rows, alphabet, header="sequence\tfamily", split=split)
    found = sequences(tmp_path, dataset)
    assert not shared(found)
    assert [*map(len, found.values())] == [72, 24, 24]


def test_a_sequence_that_all_groups_share_is_dropped_and_joins_none(tmp_path):
    rows = [(text, str(n)) for n in range(20) for text in (f"a{n}", f"b{n}", "Thank you.")]
    split = THREE_WAYS | {"groups": {"column": "patient"}}
    found = sequences(
        tmp_path, table(tmp_path, rows, "text", header="sequence\tpatient", split=split)
    )
    assert not shared(found)
    assert [*map(len, found.values())] == [36, 8, 8]


@pytest.mark.parametrize("leakage", [None, "report", "ignore"])
@pytest.mark.parametrize("keys", [{}, {"strands": "both"}, {"alphabet": "protein"}])
def test_equal_windows_of_different_records_are_in_one_split(tmp_path, leakage, keys):
    repeats = examples("dna", 25)
    genome = {f"c{n}": repeats[n % 25] + random_dna(33, f"c{n}") for n in range(60)}
    dataset = fasta(tmp_path, genome, window=11, split=THREE_WAYS, leakage=leakage, **keys)
    found = sequences(tmp_path, dataset)
    assert not shared(found) and found == sequences(tmp_path / "b", dataset, shard_size=500)
    kept = {text for texts in found.values() for text in texts}
    assert kept >= {text[at : at + 11] for text in genome.values() for at in range(0, 44, 11)}


@pytest.mark.parametrize("alphabet", ["dna", "protein", "glycan", "text"])
def test_datasets_of_one_output_draw_no_sequence_into_two_splits(tmp_path, alphabet):
    texts = examples(alphabet, 190)
    first = table(tmp_path, texts[:120], alphabet, split=THREE_WAYS)
    second = table(tmp_path, texts[70:], alphabet, "e", split=THREE_WAYS | {"seed": 1})
    found = sequences(tmp_path, first, {"e": second})
    assert not shared(found)
    assert {text for some in found.values() for text in some} == set(texts)


def test_a_drawn_split_has_no_copy_of_a_named_one(tmp_path):
    texts = examples("text", 100)
    rows = [(text, "train") for text in texts] + [(text, "test") for text in texts[:30]]
    split = {"column": "set", "fractions": {"dev": 0.3}}
    found = sequences(tmp_path, table(tmp_path, rows, "text", header="sequence\tset", split=split))
    assert found["test"] == texts[:30] and found["dev"] and not {*found["dev"]} & {*texts[:30]}


def test_the_train_of_another_dataset_of_the_output_counts(tmp_path):
    records = {f"r{n}": random_dna(100, n) for n in range(200)}
    others = {"a": fasta(tmp_path, {n: text[1:] for n, text in records.items()}, "a.fa")}
    drawn = fasta(tmp_path, records, split={"fractions": {"test": 0.3}})
    assert len(sequences(tmp_path, drawn)["test"]) == 53
    with pytest.raises(
        SeqmillError, match=r"53 of the 53 records.* records of a in the same output"
    ):
        sequences(tmp_path, drawn, others)
    with pytest.warns(UserWarning, match="left 53 of 53 records out of test"):
        assert sequences(tmp_path, drawn | {"leakage": "drop"}, others)["test"] == []

    only_test = fasta(tmp_path, records | {"new": random_dna(100, "new")})
    only_test["path"] = {"test": only_test["path"]}
    results = run_steps(tmp_path, only_test, LETTERS, {"dataset": ["a", "d"]}, others=others)
    assert stats_of(results)["splits"]["test"]["leakage_by_dataset"]["d"]["near_copies"] == 200
    dropped = sequences(tmp_path, others["a"], {"e": only_test | {"leakage": "drop"}})
    assert dropped["test"] == [random_dna(100, "new")]


def named_splits(folder, alphabet, **keys):
    a, b, c, d, e = examples(alphabet, 5)
    files = {"train": [a, a, b, c], "validation": [d, e], "test": [a, b, d]}
    paths = {split: table(folder, rows, alphabet, split)["path"] for split, rows in files.items()}
    return table(folder, [], alphabet, **keys) | {"path": paths}


@pytest.mark.parametrize("alphabet", ["dna", "protein", "glycan", "text"])
def test_exact_duplicates_between_named_splits_are_counted_and_dropped_on_request(
    tmp_path, alphabet
):
    def duplicates(**keys):
        found = sequences(tmp_path, named_splits(tmp_path, alphabet, **keys))
        pairs = read_duplicates(tmp_path / "results", "d")
        return len(found["test"]), [(*p.splits, p.shared, *p.records) for p in pairs if p.shared]

    between_held_out = ("test", "validation", 1, 1, 1)
    assert duplicates() == (3, [("train", "test", 2, 3, 2), between_held_out])
    assert duplicates(leakage="ignore") == duplicates()
    assert duplicates(leakage="drop") == (1, [between_held_out])


@pytest.mark.slow
def test_the_summary_has_the_duplicates_and_follows_the_other_datasets(tmp_path):
    texts = examples("text", 100)
    config = {
        "datasets": {
            "named": named_splits(tmp_path, "text"),
            "d": table(tmp_path, texts[10:], "text", split={"fractions": {"test": 0.3}}),
            "more": table(tmp_path, ["other"], "text", "more"),
        },
        "tokenizers": {"t": CHAR | {"train_on": ["named", "d", "more"]}},
        "outputs": {
            "named": {"dataset": "named", "tokenizer": "t"},
            "o": {"dataset": ["d", "more"], "tokenizer": "t"},
        },
    }
    said = seqmill_run(tmp_path, config).stdout
    assert "exact duplicates between train and test: 2 sequences, in 3 records and 2" in said
    assert "copies dropped" not in said
    before = stats_of(tmp_path / "results")["splits"]["test"]["rows"]
    table(tmp_path, texts[:35], "text", "more")
    said = seqmill_run(tmp_path, config).stdout
    lost = before - stats_of(tmp_path / "results")["splits"]["test"]["rows"]
    assert lost and f"d: copies dropped from test: {lost}" in said
