"""The type and shape of each kind of label in a batch, and what becomes of missing ones."""

import numpy as np
import pytest

import seqmill
from genome_files import tabbed, written
from helpers import LETTERS, fasta, hdf5, labelled, one_hot_dna, random_dna, source
from seqmill import SeqmillError
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")


def table(folder, cells, name="in.tsv", **keys):
    lines = [(random_dna(12, n), cell) for n, cell in enumerate(cells)]
    return source(folder, name, tabbed(("sequence", "label"), *lines), "table", "dna", **keys)


def opened(folder, dataset, output=None, **top):
    return seqmill.open_output(run_steps(folder, dataset, LETTERS, output, **top) / "outputs/o")


def labels_of(rows, **options):
    labels = rows.batch(range(len(rows)), **options)["labels"]
    return labels.dtype.name, labels.tolist()


@pytest.mark.parametrize(
    ("cells", "label_type", "expected"),
    [
        (["pos", "neg", ""], None, ("int64", [1, 0, -100])),
        (["0", "2", "", "1"], None, ("int64", [0, 2, -100, 1])),
        (["0.5", "2"], None, ("float32", [0.5, 2])),
        (["45", "60"], "number", ("float32", [45, 60])),
        (["-3", "-2", "4"], None, ("float32", [-3, -2, 4])),
        (["a; b", "b"], "multi", ("float32", [[1, 1], [0, 1]])),
        (["0 1", "1 1"], "multi", ("float32", [[0, 1], [1, 1]])),
        (["0.5 1", "2 3"], "multi", ("float32", [[0.5, 1], [2, 3]])),
        (["[1]", "[0]"], "multi", ("int64", [1, 0])),
        (["-1", "+1", ""], None, ("int64", [0, 1, -100])),
        (["1", "", "3"], "class", ("int64", [1, -100, 3])),
        (["-1", "1"], "class", ("int64", [0, 1])),
        (["-1", "1"], "number", ("float32", [-1, 1])),
        (["-1 1", "1 1"], "multi", ("float32", [[0, 1], [1, 1]])),
        (["-1 1", "-2 0"], "multi", ("float32", [[-1, 1], [-2, 0]])),
    ],
)
def test_each_kind_of_record_label(tmp_path, cells, label_type, expected):
    keys = {"label_type": label_type} if label_type else {}
    assert labels_of(opened(tmp_path, table(tmp_path, cells, **keys))) == expected


@pytest.mark.parametrize(
    ("keys", "names", "expected"),
    [
        ({"per": "record"}, "a", ("int64", [1, 0])),
        ({"per": "record"}, "ab", ("float32", [[1, 1], [0, 0]])),
        ({"multi": True}, "a", ("int64", [[-100, 1, 1, -100], [-100, 0, 0, -100]])),
        (
            {"multi": True},
            "ab",
            ("float32", [[[-100] * 2, [n] * 2, [n] * 2, [-100] * 2] for n in (1, 0)]),
        ),
    ],
)
def test_a_genomes_classes(tmp_path, keys, names, expected):
    beds = dict.fromkeys(names, written(tmp_path, "in.bed", tabbed(("c", 0, 2))))
    dataset = fasta(tmp_path, {"c": "ACGT"}, window=2, labels={"bed": beds, **keys})
    assert labels_of(opened(tmp_path, dataset)) == expected


def test_a_number_too_large_for_a_model_is_not_given_as_infinite(tmp_path):
    with pytest.raises(SeqmillError, match=r"1e\+40 would be infinite"):
        labels_of(opened(tmp_path, table(tmp_path, ["0.5", "1e40"])))


@pytest.mark.parametrize("tokenizer", [LETTERS, {"type": "char"}])
def test_a_test_set_alone_is_predicted_and_not_taken_for_a_corpus(tmp_path, tokenizer):
    results = run_steps(tmp_path, table(tmp_path, ["-1", "-1"], label_ignore=[-1]), tokenizer)
    batch = seqmill.open_output(results / "outputs/o").batch([0, 1])
    assert batch.keys() == {"input_ids", "attention_mask"}


def test_named_classes_that_are_stored_as_floats(tmp_path):
    dataset = hdf5(tmp_path, x=one_hot_dna(["ACGTA", "GGTAC"]), y=np.array([1.0, 0.0]))
    rows = opened(tmp_path, dataset | {"x": "x", "y": "y", "label_names": ["neg", "pos"]})
    assert labels_of(rows) == ("int64", [1, 0])


@pytest.mark.parametrize(
    ("cells", "label_type", "complete"),
    [
        (["0.5", "", "2"], None, [0.5, 2]),
        (["45", "", "60"], None, [45, 60]),
        (["1", "", "2"], None, [1, 2]),  # ratings, perhaps
        (["0.5 1", "nan 1", "2 3"], "multi", [[0.5, 1], [2, 3]]),
        (["0 1", "", "1 1"], "multi", [[0, 1], [1, 1]]),
        (["a; b", "NA", "b"], "multi", [[1, 1], [0, 1]]),
    ],
)
def test_a_missing_number_reaches_a_model_only_if_asked_for(tmp_path, cells, label_type, complete):
    keys = {"label_type": label_type} if label_type else {}
    keys |= {"label_ignore": ["NA"]} if "NA" in cells else {}
    rows = opened(tmp_path, table(tmp_path, cells, **keys))
    with pytest.raises(SeqmillError, match=r"in 1 of 3 rows.*labelled\(\).*keep_missing=True"):
        rows.collator()
    assert labels_of(rows.labelled())[1] == complete
    np.testing.assert_equal(labels_of(rows, keep_missing=True)[1][1], rows[1]["label"])
    assert np.isfinite(rows.batch([1], masked=0.15)["labels"]).all()
    with pytest.raises(SeqmillError, match="a batch: the label is missing"):
        rows.labelled().collator().arrays(rows[:], 0)


def test_labelled_rows_keep_their_order_across_shards_and_shuffling(tmp_path):
    dataset = table(tmp_path, [f"{n}.5" if n % 3 else "" for n in range(30)])
    rows = opened(
        tmp_path, dataset, {"shuffle": True, "max_length": 8, "overflow": "window"}, shard_size=50
    )
    expected = [(r["id"], r["row_in_record"]) for r in rows if not np.isnan(r["label"])]
    kept = rows.labelled()
    assert [(row["id"], row["row_in_record"]) for row in kept] == expected and len(kept) == 40
    assert kept.to_pandas()["id"].tolist() == [name for name, _ in expected]
    assert kept[-1]["id"] == expected[-1][0]


@pytest.mark.parametrize(
    ("cells", "label_type"),
    [
        (["0.5", "2"], "number"),
        (["a", "b"], "class"),
        (["a; b", "b"], "multi"),
        (["0 1", "1 1"], "multi"),
        (["HHHHHHEEEEEE"], "per_letter"),
        (None, None),
    ],
)
def test_a_split_with_no_labels_is_only_predicted(tmp_path, cells, label_type):
    if cells:
        dataset = table(tmp_path, cells, label_type=label_type)
        test = written(tmp_path, "test.tsv", "sequence\nGGGGTTTT\n")
    else:
        dataset = labelled(tmp_path, ["ACGT"], [[0, 1, 0, 0]])
        test = hdf5(tmp_path, "test.h5", X0=np.array([b"GGTT"]))["path"]
    train = opened(tmp_path, dataset | {"path": {"train": dataset["path"], "test": test}})
    test = seqmill.open_output(tmp_path / "results/outputs/o", "test")
    assert "labels" in train.batch([0])
    for batch in (test.batch([0]), train.collator().arrays(test[:], 0)):
        assert batch.keys() == {"input_ids", "attention_mask"}
    with pytest.raises(SeqmillError, match="none of its rows has a label"):
        test.labelled()


def test_packed_rows_with_labels_have_no_attention_mask(tmp_path):
    dataset = labelled(tmp_path, ["ACG", "TTA"], [[0, 1, 0], [2, 0, 0]])
    batch = opened(tmp_path, dataset, {"pack": True, "max_length": 5}).batch([0, 1])
    assert batch.keys() == {"input_ids", "position_ids", "labels", "use_cache"}
    assert batch["labels"].tolist() == [[0, 1, 0, -100, 2], [0, 0, -100, -100, -100]]


def test_labels_that_trainer_took_out_of_a_row_still_reach_the_loss(tmp_path):
    rows = opened(tmp_path, labelled(tmp_path, ["ACG"], [[0, 1, 2]]))
    batch = rows.collator().arrays([{"input_ids": rows[0]["input_ids"]}], 0)
    assert batch["labels"].tolist() == [[-100, 0, 1, 2, -100]]


def test_tracks_stay_out_of_a_models_batch(tmp_path):
    tracks = {"depth": written(tmp_path, "in.bedgraph", tabbed(("c", 0, 2, 1.5)))}
    rows = opened(tmp_path, fasta(tmp_path, {"c": "ACGT"}, tracks=tracks))
    assert np.isnan(rows[0]["depth"]).any()
    assert rows.batch([0], causal=True).keys() == {"input_ids", "attention_mask", "labels"}
