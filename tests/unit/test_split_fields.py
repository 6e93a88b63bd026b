"""`split.where`, and the stop for records that a field holds out and the config does not."""

import json
import pickle

import pytest
import yaml

from genome_files import tabbed, written
from helpers import fasta, random_dna, source
from seqmill import SeqmillError
from seqmill.config.yaml_line import yaml_line
from seqmill.store import indexes
from seqmill.store.records import read_column
from step_calls import Steps

pytestmark = pytest.mark.filterwarnings("ignore:.*too few distinct")
FORMATS = ["csv", "jsonl", "fasta", "genome", "pickle"]
FLIP = [
    *[{"set": "train", "validation": ""}] * 5,
    *[{"set": "train", "validation": True}] * 2,
    *[{"set": "test", "validation": ""}] * 3,
]
GLYCANML = [
    {name: name == split for name in ("train", "validation", "test")}
    for split in ["train"] * 4 + ["validation"] * 2 + ["test"] * 2
]


def with_fields(folder, rows, format="csv", name="in", **keys):
    """A dataset with a record for each mapping of fields."""
    rows = {random_dna(40, f"{name}{number}"): row for number, row in enumerate(rows)}
    if format in ("fasta", "genome"):
        fields = (" ".join(f"{k.upper()}={v}" for k, v in row.items()) for row in rows.values())
        headers = (f"r{number} {text}" for number, text in enumerate(fields))
        records = dict(zip(headers, rows, strict=True))
        return fasta(folder, records, f"{name}.fa", soft_mask=format == "genome", **keys)
    entries = [{"sequence": sequence, **row} for sequence, row in rows.items()]
    if format == "pickle":
        content = pickle.dumps({f"r{number}": entry for number, entry in enumerate(entries)})
        return source(folder, f"{name}.pkl", content, "pickle", "dna", **keys)
    lines = [",".join(entries[0]), *(",".join(map(str, entry.values())) for entry in entries)]
    content = "\n".join(lines if format == "csv" else map(json.dumps, entries))
    return source(folder, f"{name}.{format}", content, "table", "dna", **keys)


def sizes(folder, dataset, **top):
    steps = Steps(folder, dataset, **top)
    steps.extract()
    shards = {split: indexes.shard_paths(index) for split, index in steps.records.items()}
    return {s: sum(len(read_column(p, "names")) for p in paths) for s, paths in shards.items()}


def pasted(folder, dataset, **top):
    """The sizes of the splits, with each line that the stop offers."""
    with pytest.raises(SeqmillError, match="marked as held out would be in train") as error:
        sizes(folder, dataset, **top)
    lines = [line for line in str(error.value).splitlines() if line.startswith("    ")]
    return [sizes(folder, dataset | yaml.safe_load(line), **top) for line in lines]


@pytest.mark.parametrize("format", FORMATS)
def test_flips_and_glycanmls_flags_stop_the_run_with_lines_that_work(tmp_path, format):
    flip = with_fields(tmp_path, FLIP, format, split={"column": "set"})
    assert pasted(tmp_path, flip) == [
        {"train": 5, "validation": 2, "test": 3},
        {"train": 7, "test": 3},
    ]
    assert pasted(tmp_path, with_fields(tmp_path, GLYCANML, format), shard_size=50) == [
        {"train": 4, "validation": 2, "test": 2},
        {"train": 8},
    ]


def test_the_stop_says_what_it_found_and_shows_the_whole_split(tmp_path):
    with pytest.raises(SeqmillError, match="`validation` is true in 2 records") as error:
        sizes(tmp_path, with_fields(tmp_path, FLIP, split={"column": "set"}))
    assert "split: {where: {test: {set: test}, validation: {validation: true}}}" in str(error.value)


@pytest.mark.parametrize(
    ("rows", "split", "expected"),
    [
        (FLIP, None, {"validation": 2, "test": 3}),
        (FLIP, {"where": {"test": {"set": "test"}}}, {"validation": 2, "test": 3}),
        (FLIP, {"where": {"train": {"set": "train"}, "test": {"set": "test"}}}, {"validation": 2}),
        (FLIP, {"fractions": {"test": 0.5}}, {"train": 5, "validation": 2, "test": 3}),
        ([*FLIP, {"set": "test", "validation": 1}], None, {"validation": 2, "test": 4}),
        ([*FLIP, {"set": "test", "validation": 1}], {"column": "set"}, {"validation": 2}),
        (
            GLYCANML,
            {"column": "test", "values": {"train": "False", "test": "True"}},
            {"train": 4, "validation": 2, "test": 2},
        ),
        ([{"Usage": v} for v in ("Training", " TEST", "Held Out")], None, {"held_out": 1}),
        ([{"part": v} for v in ("train", "test_hard", "ood_test")], None, {"test_hard": 1}),
        ([{"split": v} for v in (*range(50), "val")], None, {"train": 50, "val": 1}),
        ([{"split": v} for v in ("train", "CASP12", "cb513")], None, {"train": 1, "casp12": 1}),
        ([{"set": v} for v in ("train", "test", "ts115", "nan")], None, {"train": 2, "ts115": 1}),
        ([{"partition": v} for v in ("tr", "te", "va")], None, {"train": 1, "te": 1}),
        ([{"use": v} for v in ("training set", "independent test")], None, {"train": 1}),
        ([{"Test set?": v} for v in ("x", "", "")], None, {"train": 2, "test": 1}),
        ([{"is_valid": v} for v in (True, False, False)], None, {"train": 2, "valid": 1}),
        ([{"fold": v} for v in (0, 1, "val")], None, {"train": 2, "val": 1}),
        (
            [{"split": v} for v in ("train", "test", "ood")],
            {"where": {"test": {"split": ["test", "odd"]}}},
            {"train": 1, "test": 1, "ood": 1},
        ),
        ([{"note": v} for v in ("", "NA", "test")], None, {"train": 2, "test": 1}),
        ([{"is_test": v} for v in ("0.0", "1.0", "")], None, {"train": 2, "test": 1}),
        ([{"is_train": v} for v in ("yes", "no", "yes")], None, {"train": 2, "test": 1}),
        (
            [{"a": a, "b": b} for a in ("train", "test") for b in ("train", "test")],
            None,
            {"train": 2, "test": 2},
        ),
    ],
)
def test_any_field_that_holds_records_out_stops_the_run(tmp_path, rows, split, expected):
    held_out, _ = pasted(tmp_path, with_fields(tmp_path, rows, split=split))
    assert expected.items() <= held_out.items()


@pytest.mark.parametrize(
    "rows",
    [
        [{"arm": "test"}, {"arm": "control"}],
        [{"tissue": "testis"}, {"tissue": ""}],
        [{"valid": True}, {"valid": True}],
        [{"valid": True}, {"valid": True}, {"valid": False}],
        [{"subset": "development"}, {"subset": "immunity"}],
        [{"dataset": "Val_2019"}, {"dataset": "Smith_2020"}],
        [{"fold": "TIM barrel"}, {"fold": "Rossmann"}],
        [{"split": "train"}, {"split": "pretrain"}, {"split": ""}],
        [{"test": 1}, {"test": 2}],
        [{"source": "test"}, {"source": "test"}],
        [{"set": "train", "test": False}],
        [{"word": word} for word in ("train", "test", *"abcdefghijklmnop")],
        [{"label": "train"}, {"label": "test"}],
    ],
)
@pytest.mark.parametrize("shard_size", [1, 10**6])
def test_other_fields_draw_no_question(tmp_path, rows, shard_size):
    dataset = with_fields(tmp_path, rows)
    assert sizes(tmp_path, dataset, shard_size=shard_size) == {"train": len(rows)}


def test_marks_count_over_all_files_and_only_in_what_reaches_train(tmp_path):
    for name in ("train", "test"):
        dataset = with_fields(tmp_path, [{"part": name}] * 2, "fasta", name)
    both = dataset | {"path": str(tmp_path / "*.fa")}
    assert pasted(tmp_path, both, shard_size=1)[0] == {"train": 2, "test": 2}

    dataset = with_fields(tmp_path, [{"set": "train"}, {"set": "test"}], "fasta")
    assert sizes(tmp_path, dataset | {"exclude": "r1"}) == {"train": 1}
    named = {"split": {"records": {"test": "r1"}}}
    assert sizes(tmp_path, dataset | named) == {"train": 1, "test": 1}
    with pytest.raises(SeqmillError, match=r"all of train.*path: {test: FILE}"):
        sizes(tmp_path, dataset | {"exclude": "r0"})


def test_where_takes_splits_out_of_a_path_named_train(tmp_path):
    test = with_fields(tmp_path, [{"set": "test"}], name="other")
    dataset = with_fields(tmp_path, FLIP)
    dataset["path"] = {"train": dataset["path"], "test": test["path"]}
    assert pasted(tmp_path, dataset) == [
        {"train": 5, "validation": 2, "test_from_train": 3, "test": 1},
        {"train": 10, "test": 1},
    ]
    with pytest.raises(SeqmillError, match=r"both `path` and `split.where` name the split 'test'"):
        sizes(tmp_path, dataset | {"split": {"where": {"test": {"set": "test"}}}})


def test_a_flag_beside_the_splits_of_a_sample_sheet(tmp_path):
    lines = ["name,path,split,validation"]
    for name, cells in {"a": "train,no", "b": "train,yes", "c": "test,no"}.items():
        lines.append(f"{name},{fasta(tmp_path, {'c': random_dna(50, name)}, name)['path']},{cells}")
    samples = written(tmp_path, "samples.csv", "\n".join(lines))
    assert pasted(tmp_path, {"format": "fasta", "alphabet": "dna", "samples": samples}) == [
        {"train": 1, "validation": 1, "test": 1},
        {"train": 2, "test": 1},
    ]


def test_the_names_in_basenjis_bed_file_are_splits(tmp_path):
    names = ["train", "train", "valid", "test"]
    lines = tabbed(*(("c", 50 * n, 50 * n + 50, name) for n, name in enumerate(names)))
    regions = {"bed": written(tmp_path, "sequences.bed", lines)}
    dataset = fasta(tmp_path, {"c": random_dna(200)}, regions=regions)
    assert pasted(tmp_path, dataset)[0] == {"train": 2, "valid": 1, "test": 1}


@pytest.mark.parametrize("format", FORMATS)
def test_where_matches_lists_any_case_and_each_spelling_of_true(tmp_path, format):
    flags = [{"fold": 0, "held": v} for v in (True, "TRUE", 1, 1.0, "Yes", False, "no", 0, "")]
    folds = [{"fold": v, "held": ""} for v in (1, 2.0, "Last", 3)]
    where = {"a": {" Held": True}, "b": {"fold": [1, 2, "LAST"], "held": False}}
    dataset = with_fields(tmp_path, flags + folds, format, split={"where": where})
    assert sizes(tmp_path, dataset) == {"train": 5, "a": 5, "b": 3}


def test_a_word_that_where_leaves_out_is_part_of_the_rest(tmp_path):
    rows = [{"set": value} for value in ("train", "extra", "test")]
    dataset = with_fields(tmp_path, rows, split={"where": {"test": {"set": "test"}}})
    assert sizes(tmp_path, dataset) == {"train": 2, "test": 1}


def test_fractions_divide_what_where_leaves(tmp_path):
    split = {"where": {"test": {"set": "test"}}, "fractions": {"validation": 0.5}}
    rows = [{"set": "test"}] * 10 + [{"set": "train"}] * 100
    found = sizes(tmp_path, with_fields(tmp_path, rows, split=split))
    assert found["test"] == 10 and 35 < found["validation"] == 100 - found["train"] < 65


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"a": {"set": "train"}, "b": {"validation": True}}, "row 7.* in both a and b"),
        ({"train": {"set": "train"}}, "row 9.* in no split: `set` is 'test'"),
        ({"test": {"sett": "test"}}, "no column 'sett'.*split.where.test.sett"),
        ({"test": "set"}, "split.where.test: must be a mapping"),
        ({"test": {"set": []}}, "is empty"),
    ],
)
def test_a_wrong_where_is_an_error(tmp_path, where, message):
    with pytest.raises(SeqmillError, match=message):
        sizes(tmp_path, with_fields(tmp_path, FLIP, split={"where": where}))


@pytest.mark.parametrize(
    "text", ["007", "no", "1e3", "a: b", "x}, y", "#", "", "null", "é\n", "2020-01-01"]
)
def test_users_text_stays_text_in_a_line_to_paste(text):
    value = {text: [text, text]}
    assert yaml.safe_load(yaml_line("key", value)) == {"key": value}
