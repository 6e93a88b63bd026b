import tracemalloc

import h5py
import numpy as np
import pytest

from helpers import (
    LETTERS,
    hdf5,
    one_hot,
    one_hot_dna,
    plain,
    random_dna,
    rows_of,
    spec_of,
    stats_of,
)
from seqmill import SeqmillError
from step_calls import run_steps

SEQUENCES = ["ACGTNACG", "TTGCAACN", "GGGGCATA"]
CLASSES = [[0, 1, 0, 2], [0, 0, -100, -100], [2, 0, 0, 0]]
X = np.array(SEQUENCES, "S")
Y = one_hot([CLASSES])


def records(tmp_path, dataset, **top):
    return rows_of(run_steps(tmp_path, dataset, LETTERS, **top))


@pytest.mark.parametrize(
    "x",
    [
        X,
        X.astype("S20"),
        np.array([text.lower() for text in SEQUENCES], h5py.string_dtype()),
        one_hot_dna(SEQUENCES),
        one_hot_dna(SEQUENCES).astype(bool),
        one_hot_dna(SEQUENCES).astype(">f4"),
        one_hot_dna(SEQUENCES).transpose(0, 2, 1),
    ],
    ids=["fixed", "wide", "variable", "int8", "bool", "float", "channels first"],
)
@pytest.mark.parametrize(
    "y", [Y, Y[0], Y.astype(bool), Y.astype(float)], ids=["axis", "bare", "bool", "float"]
)
def test_every_encoding_gives_the_same_records(tmp_path, x, y):
    rows = records(tmp_path, hdf5(tmp_path, X0=x, Y0=y))
    assert [row["sequence"] for row in rows] == SEQUENCES
    assert [row["base_labels"].tolist() for row in rows] == [
        [-100, -100, *c, -100, -100] for c in CLASSES
    ]


def test_chunks_go_in_numeric_order_past_gaps_empty_chunks_and_other_keys(tmp_path):
    dataset = hdf5(tmp_path, X10=X[:1], X2=X[1:], X5=X[:0], X7=np.zeros(0), NAME=X, X1b=X, x3=X)
    rows = records(tmp_path, dataset, shard_size=9)
    assert [row["id"] for row in rows] == ["X2:0", "X2:1", "X10:0"]
    assert "labels" not in rows[0]


def test_compressed_files_that_are_open_elsewhere_and_lists_of_files(tmp_path):
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file.create_dataset("X0", data=one_hot_dna(SEQUENCES), compression="gzip", chunks=(2, 3, 1))
        file.create_dataset("Y0", data=Y, compression="lzf")
    dataset = hdf5(tmp_path, "a.h5", X0=X, Y0=Y) | {"path": str(tmp_path / "*.h5")}
    with h5py.File(tmp_path / "b.h5", locking=False):
        rows = records(tmp_path, dataset, shard_size=30)
    assert [row["sequence"] for row in rows] == SEQUENCES * 2
    assert [row["metadata"]["file"] for row in rows] == ["a.h5"] * 3 + ["b.h5"] * 3


def test_letters_are_standardized_and_counted(tmp_path):
    results = run_steps(tmp_path, hdf5(tmp_path, X0=np.array(["acguRYn", ""], "S")), LETTERS)
    assert [row["sequence"] for row in rows_of(results)] == ["ACGTNNN"]
    assert stats_of(results)["reading"] == {
        "lower_case": 5,
        "U_as_T": 1,
        "R_as_N": 1,
        "Y_as_N": 1,
        "empty_records": 1,
    }


def test_a_tokenizer_learns_from_the_labelled_part_only(tmp_path):
    dataset = hdf5(tmp_path, X0=np.array(["GGGGGGACACGGGGGG"], "S"), Y0=one_hot([[0] * 4]))
    results = run_steps(tmp_path, dataset, {"type": "bpe", "num_merges": 1})
    assert spec_of(results)["model"]["merges"] == [["A", "C"]]


def test_memory_follows_the_shard_and_not_the_chunk(tmp_path):
    x = np.tile(one_hot_dna([random_dna(1000)]), (5000, 1, 1))
    dataset = hdf5(tmp_path, X0=x)
    run_steps(tmp_path, hdf5(tmp_path, "warm.h5", X0=x[:1]))
    tracemalloc.start()
    run_steps(tmp_path, dataset, shard_size=200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 5


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X0": X, "Y0": Y, "X1": X}, "X1 has no Y1"),
        ({"X0": X, "Y0": Y, "Y1": Y}, "Y1 has no X1"),
        ({"X0": X[:2], "Y0": Y}, "X0 has 2 rows, but Y0 has 3"),
        (
            {"X0": X, "Y0": changed(Y, (0, 2, 1, 1), 1)},
            r"X0:2: at index 1 of Y0, \[1, 1, 0\] has 2 ones",
        ),
        ({"X0": X, "Y0": changed(Y, (0, 1, 0), [2, -1, 0])}, "X0:1: .* not one-hot"),
        ({"X0": X, "Y0": Y * 0.5}, "X0:0: .* not one-hot"),
        ({"X0": changed(one_hot_dna(SEQUENCES), (1, 0, 0), 1)}, "X0:1: at index 0 of X0.* 2 ones"),
        ({"X0": X, "Y0": Y[:, :, :3]}, "X0:0: X0 has 8 positions and Y0 has 3. .* odd"),
        ({"X0": X.astype("S2"), "Y0": Y}, "X0:0: .* negative"),
        ({"X0": changed(X, 1, "TTGCAAC"), "Y0": Y}, "X0:1: .* odd"),
        ({"X0": changed(X, 2, "GG?GCATA")}, r"X0:2: '\?' at position 3 is not a DNA letter"),
        ({"X0": X, "Y0": np.array(CLASSES)}, "labels must be one-hot"),
        ({"X0": X, "Y0": Y, "X1": X, "Y1": one_hot([CLASSES], 4)}, "X1 has 4 classes"),
        ({"X0": np.zeros((3, 8))}, "must hold strings, or be one-hot"),
        ({"sequences": X}, "no key is named like X0.* has: sequences"),
        ({"X0": np.zeros((150, 4)), "Y0": np.zeros((50, 12)), "Z0": X}, "Pangolin"),
        ({"X0": X[:0]}, "no records"),
    ],
)
def test_bad_content_is_named(tmp_path, arrays, message):
    with pytest.raises(SeqmillError, match=rf"in\.h5.*{message}"):
        run_steps(tmp_path, hdf5(tmp_path, **arrays))
    assert not [path for path in (tmp_path / "results/records").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda data: data[:-40], "truncated"), (lambda data: b">a\nACGT\n", "not an HDF5 file")],
)
def test_a_damaged_file_is_named(tmp_path, damage, message):
    dataset = hdf5(tmp_path, X0=X, Y0=Y)
    (tmp_path / "in.h5").write_bytes(damage((tmp_path / "in.h5").read_bytes()))
    with pytest.raises(SeqmillError, match=rf"in\.h5: .*{message}"):
        run_steps(tmp_path, dataset)


def test_skipped_records_are_listed(tmp_path):
    dataset = hdf5(tmp_path, X0=X, Y0=changed(Y, (0, 1, 0, 1), 1)) | {"on_error": "skip"}
    with pytest.warns(UserWarning, match="skipped 1 bad record"):
        rows = records(tmp_path, dataset)
    assert [row["id"] for row in rows] == ["X0:0", "X0:2"]
    listed = (tmp_path / "results/records/d/train/skipped.txt").read_text()
    assert listed == "in.h5, record X0:1: at index 0 of Y0, [1, 1, 0] has 2 ones.\n"


def test_fractions_are_refused_for_windows_with_context(tmp_path):
    dataset = hdf5(tmp_path, X0=X, Y0=Y) | {"split": {"fractions": {"test": 0.5}}}
    with pytest.raises(SeqmillError, match="one file per split"):
        run_steps(tmp_path, dataset)


TARGETS = np.arange(15).reshape(3, 5) % 2
HOT = one_hot_dna(SEQUENCES)
BASSET = (
    np.where(HOT.any(axis=2, keepdims=True), HOT, 0.25).astype("f2").transpose(0, 2, 1)[:, :, None]
)


@pytest.mark.parametrize(
    ("x", "y", "keys", "labels"),
    [
        (BASSET, TARGETS, {}, TARGETS),
        (HOT.astype(bool), TARGETS[:, None].astype("f2") / 2, {}, TARGETS[:, None] / 2),
        (
            one_hot_dna(SEQUENCES, "AGCT").T.transpose(1, 0, 2),
            TARGETS.T,
            {"channels": "agct"},
            TARGETS,
        ),
        (X, TARGETS[:, 0], {}, TARGETS[:, 0]),
    ],
    ids=["Basset", "Basenji", "DeepSEA", "strings"],
)
def test_named_arrays_have_one_label_a_record(tmp_path, x, y, keys, labels):
    dataset = hdf5(tmp_path, train_in=x, train_out=y) | {"x": "train_in", "y": "train_out", **keys}
    rows = plain(records(tmp_path, dataset, shard_size=10))
    assert [row["sequence"] for row in rows] == SEQUENCES
    assert [row["label"] for row in rows] == labels.tolist()


def test_named_labels_as_long_as_the_sequences_need_their_type(tmp_path):
    classes = np.arange(HOT[..., 0].size).reshape(HOT.shape[:2]) % 3
    y = np.eye(3, dtype=np.int8)[classes]
    dataset = hdf5(tmp_path, x=HOT, y=y) | {"x": "x", "y": "y"}
    with pytest.raises(SeqmillError, match=r"`label_type: per_letter`.*`label_type: multi`"):
        run_steps(tmp_path, dataset)
    for label_type, key, expected in (
        ("per_letter", "base_labels", classes),
        ("multi", "label", y),
    ):
        rows = rows_of(run_steps(tmp_path, dataset | {"label_type": label_type}, LETTERS))
        assert [row[key].tolist() for row in rows] == expected.tolist()


def test_a_named_label_needs_its_name(tmp_path):
    keys = {"x": "x", "y": "y", "label_names": ["no", "yes"]}
    with pytest.raises(SeqmillError, match="x:2: its label is 2, but `label_names` has 2"):
        run_steps(tmp_path, hdf5(tmp_path, x=X, y=np.arange(3)) | keys)


def test_a_proteins_final_stop_is_dropped(tmp_path):
    dataset = hdf5(tmp_path, X0=np.array([b"MKV*", b"NAN"])) | {"alphabet": "protein"}
    rows = rows_of(run_steps(tmp_path, dataset, {"type": "char"}))
    assert [row["sequence"] for row in rows] == ["MKV", "NAN"]


def test_axes_that_the_shape_leaves_open_are_asked_for(tmp_path):
    dataset = hdf5(tmp_path, data=HOT.transpose(1, 2, 0)) | {"x": "data"}
    with pytest.raises(SeqmillError, match=r"axes: \[position, channel, record\]"):
        run_steps(tmp_path, dataset)
    rows = records(tmp_path, dataset | {"axes": ["position", "channel", "record"]})
    assert [row["sequence"] for row in rows] == SEQUENCES


def test_a_missing_array_suggests_the_nearest(tmp_path):
    with pytest.raises(SeqmillError, match=r"no key 'train_x'\. Did you mean 'train_in'"):
        run_steps(tmp_path, hdf5(tmp_path, train_in=X) | {"x": "train_x"})
