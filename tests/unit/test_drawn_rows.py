"""Rows that a batch crops and turns, against those that the workflow makes from the same bases."""

import gzip
import pickle
import random
import shutil
import sys
import tarfile

import numpy as np
import pytest

import seqmill
from gene_dialects import annotation, ensembl_gtf, random_genes
from genome_files import random_intervals, reverse_complement, tabbed, written
from helpers import LETTERS, fasta, labelled, one_hot_dna, random_dna, run, source
from seqmill import SeqmillError
from shared_data import REPOSITORY, shared_file
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")
BPE = {"type": "bpe", "vocab_size": 60}
TOKENIZERS = [
    *(BPE, LETTERS, {"type": "kmer", "k": 3}, {"type": "kmer", "k": 4, "overlapping": False}),
    *({"type": "char"}, {"type": "codon"}, "GENA-LM"),
]
PLACE = ["chrom", "start", "end", "strand"]


def opened(folder, dataset, tokenizer=LETTERS, output=None, split="train", **top):
    results = run_steps(folder, dataset, tokenizer, output, **top)
    return seqmill.open_output(results / "outputs/o", split)


def random_genome(folder, draws):
    """A dataset entry with labels, a soft mask, and three tracks of which two are a pair."""
    genome = {c: "".join(draws.choices("ACGTacgtN", [9] * 4 + [3] * 4 + [1], k=360)) for c in "ab"}

    def bed(name):
        lines = ((c, *span) for c in genome for span in random_intervals(draws, 360, 2))
        return written(folder, name, tabbed(("a", 3, 9), *lines))

    def track(name, pair=None):
        lines = ((c, at, at + 4, draws.randint(0, 9)) for c in genome for at in range(0, 350, 5))
        return {"path": written(folder, name, tabbed(*lines)), "pair": pair}

    labels = {"bed": {"x": bed("x"), "y": bed("y")}, "multi": draws.random() < 0.3}
    tracks = {"up": track("up", "down"), "depth": track("depth"), "down": track("down", "up")}
    return fasta(folder, genome, labels=labels, tracks=tracks, soft_mask=True)


@pytest.mark.parametrize("seed", range(21))
def test_a_drawn_row_is_the_workflows_row_of_the_same_bases(tmp_path, seed):
    draws, tokenizer = random.Random(seed), TOKENIZERS[seed % len(TOKENIZERS)]
    if tokenizer == "GENA-LM":
        packed = shared_file("tokenizers/gena_lm_32k.json.gz").read_bytes()
        tokenizer = {
            "type": "pretrained",
            "path": written(tmp_path, "t.json", gzip.decompress(packed)),
        }
    flank, size = draws.choice([0, 6]), draws.choice([None, None, 6])
    dataset = random_genome(tmp_path, draws) | {"flank": flank, "bin": size}
    output = {"label_rule": draws.choice([None, "center", "any"]), "drop_empty": False}
    output["max_length"] = None if size else draws.choice([None, 14, 24])
    cut = dataset | {"window": 60, "strands": draws.choice(["one", "both"])}
    rows = opened(
        tmp_path / "stored", cut, tokenizer, output | {"overflow": "truncate"}, shard_size=500
    )

    options = {"reverse_complement": 0.6, "crop": [None, 12, 30][seed % 3], "targets": True}
    keys = [key for key in rows[0] if key not in ("id", "metadata", "truncated", "core", "targets")]
    batch = rows.batch(range(len(rows)), seed, keys=keys, **options)
    places = rows.batch(range(len(rows)), seed, keys=PLACE, one_hot=True, **options)
    stored = rows.collate(rows[:])
    assert (
        0 < sum(a != b for a, b in zip(batch["strand"], stored["strand"], strict=True)) < len(rows)
    )

    # A row that was truncated has lost its last flank, so the whole of each stretch is compared.
    is_whole = ~stored["truncated"] | (flank == 0)
    lines = [
        (c, a + flank, b - flank, ".", 0, s)
        for c, a, b, s in zip(*map(places.get, PLACE), strict=True)
    ]
    lines = [
        line if whole else (line[0], 0, 6, ".", 0, "+")
        for line, whole in zip(lines, is_whole, strict=True)
    ]
    dataset["regions"] = {"bed": written(tmp_path, "drawn.bed", tabbed(*lines))}
    saved = {"type": "pretrained", "path": str(tmp_path / "stored/results/tokenizers/t")}
    made = opened(tmp_path / "made", dataset, saved, output | {"overflow": "truncate"})
    expected = made.batch(range(len(made)), keys=keys, targets=True)
    assert list(expected) == list(batch) or expected.keys() ^ batch.keys() == {"target_mask"}
    for key in expected.keys() & batch.keys():
        for ours, theirs in zip(
            np.array(batch[key])[is_whole], np.array(expected[key])[is_whole], strict=True
        ):
            if np.ndim(ours):
                ours, theirs = ours[: len(theirs)], theirs[: len(ours)]
            np.testing.assert_array_equal(ours, theirs, key)


def test_rows_from_the_midst_of_a_record_turn_and_crop_on_their_own_bases(tmp_path):
    letters = random_dna(900)
    dataset = fasta(tmp_path, {"a": letters}, flank=25)
    rows = opened(tmp_path, dataset, BPE, {"max_length": 30, "overlap": 4})
    keys = ["start", "end", "strand", "sequence"]
    batch = rows.batch(range(len(rows)), 1, causal=True, reverse_complement=0.5, crop=20, keys=keys)
    tokenizer = seqmill.Tokenizer.load(tmp_path / "results/outputs/o/tokenizer")
    for row, ids, (start, end, strand, text) in zip(
        rows, batch["input_ids"], zip(*map(batch.get, keys), strict=True), strict=True
    ):
        assert row["start"] <= start < end <= row["end"]
        forward = ("N" * 25 + letters + "N" * 25)[start + 25 : end + 25]
        assert (
            tokenizer.decode(ids)
            == text
            == (forward if strand == "+" else reverse_complement(forward))
        )
    assert {len(text) for text in batch["sequence"][2:-2]} == {20}


def test_a_spliced_row_keeps_its_blocks_and_its_frame(tmp_path):
    genome, isoforms = random_genes(0)
    genes = written(tmp_path, "g.gtf", tabbed(*annotation(ensembl_gtf, isoforms)))
    dataset = fasta(tmp_path, genome, annotation=genes, regions="transcripts", spliced="CDS")
    rows = opened(tmp_path, dataset, {"type": "codon"})
    batch = rows.batch(range(len(rows)), causal=True, crop=9, keys=["blocks", "sequence"])
    for row, blocks, text in zip(rows, batch["blocks"], batch["sequence"], strict=True):
        forward = "".join(genome[row["chrom"]][start:end] for start, end in blocks)
        assert text == (forward if row["strand"] == "+" else reverse_complement(forward))
        assert text in (row["sequence"][at : at + 9] for at in range(0, len(row["sequence"]), 3))


def test_crops_and_strands_are_even_and_depend_only_on_seed_and_index(tmp_path):
    dataset = fasta(tmp_path, {f"r{n}": random_dna(13, n) for n in range(2000)})
    rows = opened(tmp_path, dataset, output={"shuffle": True}, shard_size=5000)
    options = {"one_hot": True, "crop": 10, "reverse_complement": 0.25, "keys": ["start", "strand"]}
    batch = rows.batch(range(2000), 5, **options)
    assert np.bincount(batch["start"]) == pytest.approx([500] * 4, abs=60)
    assert batch["strand"].count("-") == pytest.approx(500, abs=60)
    assert (
        rows.batch([7, 1999, 7], 5, **options)["one_hot"] == batch["one_hot"][[7, 1999, 7]]
    ).all()
    assert (rows.batch(range(2000), 6, **options)["start"] != batch["start"]).mean() > 0.7
    fixed = rows.batch(range(2000), None, **options)
    assert (set(fixed["start"]), set(fixed["strand"])) == ({1}, {"+"})


@pytest.mark.parametrize("tokenizer", [LETTERS, BPE, {"type": "char"}])
def test_one_hot_is_in_the_order_acgt_with_labels_and_targets_on_the_core(tmp_path, tokenizer):
    keys = {"labels": {"bed": {"x": written(tmp_path, "x.bed", "a\t0\t3\n")}}, "soft_mask": True}
    keys |= {"tracks": {"t": written(tmp_path, "t.bg", "a\t1\t2\t7\n")}, "flank": 2, "window": 4}
    rows = opened(tmp_path, fasta(tmp_path, {"a": "ACgNTT"}, **keys), tokenizer)
    batch = rows.batch(
        [0, 1], one_hot=True, targets=True, soft_mask_weight=0.25, reverse_complement=1
    )
    assert batch["one_hot"].dtype == batch["targets"].dtype == np.float32
    assert (batch["one_hot"] == one_hot_dna(["AANCGTNN", "NNAANCNN"])).all()
    assert batch["labels"].tolist() == [[0, 1, 1, 1], [0, 0, -100, -100]]
    assert batch["targets"][..., 0].tolist() == [[0, 0, 7, 0], [0] * 4]
    assert batch["loss_weight"].tolist() == [[1, 0.25, 1, 1], [1, 1, 0, 0]]
    assert batch["attention_mask"].sum(axis=1).tolist() == [8, 6]
    assert batch["target_mask"].sum(axis=1).tolist() == [4, 2]


def test_the_context_of_hdf5_is_a_flank(tmp_path):
    rows = opened(tmp_path, labelled(tmp_path, ["AACCGGTT"], [[0, 1, 2, 0]]), output={"context": 1})
    batch = rows.batch([0], None, one_hot=True, crop=2)
    assert (batch["one_hot"] == one_hot_dna(["CCGG"])).all() and batch["labels"].tolist() == [
        [1, 2]
    ]


def test_a_protein_is_cropped_and_keeps_its_label(tmp_path):
    table = source(tmp_path, "t.csv", "sequence,label\nMKVLAAGIV,1\nMS,0\n", "table", "protein")
    rows = opened(tmp_path, table, {"type": "char"})
    batch = rows.batch([0, 1], None, crop=3, keys=["sequence"])
    assert (batch["sequence"], batch["labels"].tolist()) == (["LAA", "MS"], [1, 0])
    assert rows.batch([0], one_hot=True)["one_hot"].shape == (1, 9, 20)


@pytest.mark.parametrize("pack", [False, True])
def test_a_tokens_weight_follows_its_share_of_lower_case(tmp_path, pack):
    dataset = fasta(tmp_path, {"a": "ACgtAc", "b": "ac"}, soft_mask=True)
    pairs = {"type": "bpe", "num_merges": 1}
    rows = opened(tmp_path, dataset, pairs, {"pack": pack, "max_length": 6})
    weights = rows.batch([0, 1], masked=0.5, soft_mask_weight=0.5)["loss_weight"].tolist()
    if pack:
        assert weights == [[1, 0.5, 0.5, 0.75, 1, 0.5], [1, 0, 0, 0, 0, 0]]
    else:
        assert weights == [[1, 1, 0.5, 0.5, 0.75, 1], [1, 0.5, 1, 0, 0, 0]]


def test_bins_are_the_default_aim_and_a_mix_of_datasets_has_them(tmp_path):
    dataset = random_genome(tmp_path, random.Random(0)) | {"labels": None, "bin": 10, "window": 40}
    others = {"e": dataset | {"flank": 3}}
    rows = opened(tmp_path, dataset, output={"dataset": ["d", "e"], "shuffle": True}, others=others)
    batch = rows.batch(range(len(rows)), keys=["dataset"])
    assert "labels" not in batch and set(batch["dataset"]) == {"d", "e"}
    assert (batch["targets"] == rows.collate(rows[:])["targets"]).all()


def test_a_copy_of_the_folder_and_a_pickle_draw_the_same(tmp_path):
    rows = opened(tmp_path, fasta(tmp_path, {"a": random_dna(300)}, window=50), BPE)
    options = {"masked": 0.15, "reverse_complement": 0.5, "crop": 30}
    ids = rows.batch(range(6), **options)["input_ids"]
    assert (pickle.loads(pickle.dumps(rows)).batch(range(6), **options)["input_ids"] == ids).all()
    shutil.copytree(tmp_path / "results/outputs/o", tmp_path / "copy")
    shutil.rmtree(tmp_path / "results")
    assert (
        seqmill.open_output(tmp_path / "copy").batch(range(6), **options)["input_ids"] == ids
    ).all()
    written(tmp_path, "copy/tokenizer/tokenizer.json", "{}")
    with pytest.raises(SeqmillError, match="not the tokenizer of these rows"):
        seqmill.open_output(tmp_path / "copy").collator(**options)


def test_batches_that_encode_nothing_import_only_numpy_and_h5py(tmp_path):
    opened(tmp_path, random_genome(tmp_path, random.Random(0)), BPE)
    script = (
        "import sys, seqmill; rows = seqmill.open_output('results/outputs/o');"
        "rows.batch([0], masked=0.15, soft_mask_weight=0.1);"
        "rows.batch([0], one_hot=True, targets=True, crop=9, reverse_complement=1, keys=['end']);"
        "print({'pandas', 'pyarrow', 'numba', 'tokenizers', 'torch', 'yaml'} & set(sys.modules))"
    )
    assert run(tmp_path, sys.executable, "-c", script).stdout == "set()\n"


def test_rows_that_trainer_stripped_draw_as_unread_ones(tmp_path):
    rows = opened(tmp_path, random_genome(tmp_path, random.Random(0)) | {"window": 40}, BPE)
    collator = rows.collator(reverse_complement=0.5, crop=20, soft_mask_weight=0.1)
    stripped = [{"input_ids": row["input_ids"]} for row in rows.__getitems__([3, 0, 5])]
    np.testing.assert_equal(
        collator.arrays(stripped, 4), collator.arrays(rows.__getitems__([3, 0, 5]), 4)
    )
    with pytest.raises(SeqmillError, match="copied or cut"):
        collator.arrays([{"input_ids": rows[0]["input_ids"][:5]}], 4)


TURN = {"reverse_complement": 0.5}
STRANDS = {"tracks": {"plus": "t.bg", "minus": "t.bg"}}


@pytest.mark.parametrize(
    ("keys", "output", "options", "message"),
    [
        ({"labels": {"bed": {"x": "x.bed"}, "stranded": True}}, {}, TURN, "`strands: both`"),
        (STRANDS, {}, TURN | {"targets": True}, "`pair`"),
        (STRANDS, {}, TURN | {"causal": True, "keys": ["base_plus"]}, "`pair`"),
        ({"tracks": {"t": "t.bg"}, "bin": 4}, {}, TURN, "end in a short bin"),
        ({"tracks": {"t": "t.bg"}, "bin": 4}, {}, {"crop": 6}, "multiple of its `bin`, 4"),
        ({}, {"pack": True, "max_length": 4}, {"causal": True, "crop": 3}, "packed rows lack"),
        ({"alphabet": "protein"}, {}, TURN | {"one_hot": True}, "is for DNA"),
        ({}, {}, {"targets": True}, "`targets` needs"),
        ({}, {}, {"masked": 0.1, "soft_mask_weight": 0.1}, "needs `soft_mask: true`"),
        ({}, {}, {"masked": 0.1, "one_hot": True}, "do not go together"),
        ({}, {}, {"causal": True, "keys": ["strnd"]}, "Did you mean 'strand'"),
        ({}, {}, {"one_hot": True, "keys": ["offsets"]}, "`one_hot` gives none"),
        ({}, {}, {"mask": 0.15}, "Did you mean 'masked'"),
        ({}, {}, {"reverse_complement": True}, "as in `reverse_complement=0.5`"),
        ({}, {}, {"crop": 0.5}, "a number of letters"),
        ({"variants": "v.vcf", "window": 4}, {}, {"causal": True, "crop": 2}, "variant off"),
    ],
)
def test_options_that_the_rows_cannot_serve_raise_at_once(
    tmp_path, monkeypatch, keys, output, options, message
):
    monkeypatch.chdir(tmp_path)
    files = {"x.bed": "a\t0\t2\t.\t0\t+", "t.bg": "a\t0\t2\t1", "v.vcf": "a\t1\t.\tA\tC\t.\t.\t."}
    for name, text in files.items():
        written(tmp_path, name, text)
    rows = opened(tmp_path, fasta(tmp_path, {"a": "ACGTAC"}) | keys, BPE, output)
    with pytest.raises(SeqmillError, match=message):
        rows.collator(**options)


def test_splice_sites_do_not_turn_but_their_bases_may_be_masked(tmp_path):
    rows = opened(tmp_path, labelled(tmp_path, ["AACCGGTT"], [[0, 1, 2, 0]]))
    with pytest.raises(SeqmillError, match="one strand only"):
        rows.collator(**TURN)
    assert rows.batch([0], masked=0.5, **TURN)["labels"].shape == (1, 10)


def test_a_tokenizer_that_lacks_the_other_strands_letters_is_refused(tmp_path):
    rows = opened(tmp_path, fasta(tmp_path, {"a": "ACCA"}), {"type": "char"})
    with pytest.raises(SeqmillError, match="cannot take a turned row"):
        rows.collator(**TURN)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_output_says_to_run_again(tmp_path, release):
    with tarfile.open(REPOSITORY / f"tests/released/{release}.tar.xz") as file:
        file.extractall(tmp_path, filter="data")
    rows = seqmill.open_output(tmp_path / "outputs/dna")
    assert rows.batch([0], causal=True, keys=["sequence"])["sequence"] == [rows[0]["sequence"]]
    with pytest.raises(SeqmillError, match="Run its config again"):
        rows.collator(causal=True, **TURN)
