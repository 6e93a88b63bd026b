"""A reader gives the rows that it opened, or says that the output was rebuilt."""

import multiprocessing
import pickle
import shutil
import subprocess
import tarfile

import h5py
import pytest

import seqmill
from helpers import fasta, plain, random_dna, source
from seqmill import SeqmillError
from seqmill.store import indexes
from shared_data import REPOSITORY
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
ARRANGEMENTS = {"plain": {}, "shuffled": {"shuffle": True}, "packed": {"pack": True}}


def build(folder, vocab_size, **output):
    folder.mkdir(exist_ok=True)
    dataset = fasta(folder, {f"r{n}": random_dna(300, n) for n in range(12)})
    tokenizer = {"type": "bpe", "vocab_size": vocab_size}
    output = {"max_length": 32} | output
    return run_steps(folder, dataset, tokenizer, output, shard_size=1000) / "outputs/o"


@pytest.mark.parametrize("output", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_every_way_of_reading_notices_a_rebuild(tmp_path, output):
    folder = build(tmp_path, 60, **output)
    unread, begun, read = (seqmill.open_output(folder) for _ in range(3))
    next(going := iter(begun))
    assert len(list(read)) > 30
    pickled = pickle.dumps(read)
    build(tmp_path, 40, **output)

    with pytest.raises(SeqmillError, match="rebuilt"):
        next(going)
    for rows in (unread, begun, read, pickle.loads(pickled)):
        ways = [lambda rows, n=n: rows[n] for n in range(len(rows))]
        ways += [list, lambda rows: rows[3:9], lambda rows: rows.to_pandas()]
        for way in (*ways, lambda rows: rows.batch([0], masked=0.15)):
            with pytest.raises(SeqmillError, match="the output was rebuilt"):
                way(rows)
    assert len(list(seqmill.open_output(folder))) > len(read)


def test_a_worker_notices_a_rebuild(tmp_path):
    rows = seqmill.open_output(build(tmp_path, 60))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert plain([pool.apply(rows.__getitem__, (3,))]) == plain([rows[3]])
        build(tmp_path, 40)
        with pytest.raises(SeqmillError, match="the output was rebuilt"):
            pool.apply(rows.__getitem__, (3,))


def test_a_rebuild_to_the_same_size_and_index_is_noticed(tmp_path):
    def built(text):
        dataset = source(tmp_path, "in.fa", f">a\n{text}\n", "fasta", "dna")
        folder = run_steps(tmp_path, dataset, {"type": "kmer", "k": 1}) / "outputs/o"
        return folder, [file.stat().st_size for file in sorted(folder.glob("shards/train/*"))]

    folder, sizes = built("ACGT")
    rows = seqmill.open_output(folder)
    assert built("TGCA")[1] == sizes
    with pytest.raises(SeqmillError, match="the output was rebuilt"):
        rows[0]


def test_lost_files(tmp_path):
    folder = build(tmp_path, 60)
    rows, expected = seqmill.open_output(folder), plain(seqmill.open_output(folder))
    index = folder / "shards/train" / indexes.NAME
    last = indexes.shard_paths(index)[-1]
    for lost in (index, last):  # as Snakemake removes a job's outputs before it runs the job
        lost.rename(tmp_path / "aside")
        with pytest.raises(SeqmillError, match="is being rebuilt, or has lost a file"):
            seqmill.open_output(folder)
        assert plain(rows[:3]) == expected[:3]
        (tmp_path / "aside").rename(lost)
    assert plain(rows) == expected
    shutil.rmtree(folder)
    with pytest.raises(SeqmillError, match="the output was rebuilt, moved or deleted"):
        rows[0]


def test_a_rebuild_in_the_midst_of_opening_is_noticed(tmp_path, monkeypatch):
    folder, read_index = build(tmp_path, 60), indexes.read_index

    def read_and_then_rebuild(path):
        index = read_index(path)
        monkeypatch.undo()
        build(tmp_path, 40)
        return index

    monkeypatch.setattr(indexes, "read_index", read_and_then_rebuild)
    with pytest.raises(SeqmillError, match="is being rebuilt"):
        seqmill.open_output(folder)


def test_a_released_output_notices_a_rebuild(tmp_path):
    with tarfile.open(REPOSITORY / "tests/released/0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    folder = shutil.copytree(tmp_path / "old/outputs/dna", tmp_path / "results/outputs/o")
    rows = seqmill.open_output(folder)
    assert rows[0]["id"] == "X0:0"
    shutil.copytree(build(tmp_path / "new", 40), folder, dirs_exist_ok=True)
    with pytest.raises(SeqmillError, match="the output was rebuilt"):
        rows[0]


def test_moved_copied_and_repacked_outputs_open(tmp_path):
    folder = build(tmp_path, 60)
    expected = plain(seqmill.open_output(folder))
    subprocess.run(["cp", "-r", folder, tmp_path / "copy"], check=True)
    assert plain(seqmill.open_output(folder.rename(tmp_path / "moved"))) == expected
    with h5py.File(next((tmp_path / "copy").glob("shards/train/*.h5")), "r+") as file:
        file.create_dataset("input_ids", data=file.pop("input_ids")[:], compression="gzip")
    assert plain(seqmill.open_output(tmp_path / "copy")) == expected
