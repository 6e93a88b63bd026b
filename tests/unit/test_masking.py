"""`masked`, and what a batch of rows with no labels is to predict."""

import json
import tarfile

import numpy as np
import pytest

import seqmill
from helpers import LETTERS, fasta, random_dna, source
from seqmill import SeqmillError, Tokenizer
from shared_data import REPOSITORY
from step_calls import run_steps

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
SPECIALS = {"mask": "<mask>", "unk": "<unk>", "eos": "</s>", "others": ["<tool>"]}


def opened(folder, dataset, tokenizer, output=None, as_released=False, **top):
    """Gives the rows and the tokenizer. A released index had no alphabet and no special ids."""
    results = run_steps(folder, dataset, tokenizer, output, **top)
    if as_released:
        path = results / "outputs/o/shards/train/index.json"
        index = json.loads(path.read_text())
        del index["alphabet"], index["special_ids"]
        path.write_text(json.dumps(index))
    return seqmill.open_output(results / "outputs/o"), Tokenizer.load(results / "tokenizers/t")


def random_records(folder, letters="ACGT", count=40, length=200, **keys):
    records = {f"r{n}": random_dna(length + n, n, letters) for n in range(count)}
    return fasta(folder, records, **keys)


def drawn(rows, seeds, share=0.15):
    """The stored ids, the inputs and the labels of all rows, under each seed."""
    batches = [rows.batch(range(len(rows)), seed, masked=share) for seed in range(seeds)]
    ids = np.tile(rows.collate(rows[:])["input_ids"], (seeds, 1))
    return ids, *(np.concatenate([b[key] for b in batches]) for key in ("input_ids", "labels"))


def names(tokenizer, ids):
    return {tokenizer.id_to_token(number) for number in np.unique(ids).tolist()}


@pytest.mark.parametrize("share", [0.15, 0.4])
@pytest.mark.parametrize(
    "tokenizer", [{"type": "kmer", "k": 6}, {"type": "bpe", "vocab_size": 200}]
)
def test_the_shares_are_berts(tmp_path, tokenizer, share):
    rows, tokenizer = opened(tmp_path, random_records(tmp_path), tokenizer)
    ids, inputs, labels = drawn(rows, 60, share)
    chosen = labels != -100
    assert (labels[chosen] == ids[chosen]).all() and (inputs[~chosen] == ids[~chosen]).all()
    assert chosen.sum() / (ids > 4).sum() == pytest.approx(share, abs=0.004)
    assert (inputs[chosen] == tokenizer.token_to_id("[MASK]")).mean() == pytest.approx(
        0.8, abs=0.01
    )
    assert (inputs[chosen] == ids[chosen]).mean() == pytest.approx(0.1, abs=0.01)
    assert chosen[:, 1:40].mean(axis=0) == pytest.approx(share, abs=0.04)  # at the edge too


@pytest.mark.parametrize("as_released", [False, True])
@pytest.mark.parametrize("pack", [False, True])
@pytest.mark.parametrize(
    ("alphabet", "letters", "unknown", "tokenizer"),
    [
        ("dna", "ACGTNNN", "N", {"type": "bpe", "num_merges": 12, "special_tokens": SPECIALS}),
        ("dna", "ACGTACGTN", "N", {"type": "kmer", "k": 2, "overlapping": False}),
        ("dna", "ACGTACGTN", "N", {"type": "kmer", "k": 2}),
        ("protein", RESIDUES + "XXX", "X", {"type": "bpe", "num_merges": 5}),
        ("text", "NXab ", "", {"type": "char", "special_tokens": SPECIALS}),
    ],
)
def test_only_ordinary_tokens_are_chosen_or_put_in(
    tmp_path, alphabet, letters, unknown, tokenizer, pack, as_released
):
    lines = "\n".join(random_dna(80 + n, n, letters) for n in range(20))
    dataset = source(tmp_path, "in.txt", lines, "text", alphabet, document="line")
    output = {"max_length": 50, "pack": pack}
    rows, tokenizer = opened(tmp_path, dataset, tokenizer, output, as_released)
    ids, inputs, labels = drawn(rows, 10, share=1)

    every = names(tokenizer, np.arange(tokenizer.vocab_size))
    ordinary = {name for name in every if name[0] not in "[<" and set(name) != {unknown}}
    assert names(tokenizer, labels[labels != -100]) == ordinary & names(tokenizer, ids)
    (mask,) = every & {"[MASK]", "<mask>"}
    assert names(tokenizer, inputs[inputs != ids]) == ordinary | {mask}


def test_a_special_token_may_look_like_any_other(tmp_path):
    dataset = source(tmp_path, "in.txt", "ab" * 500, "text", "text")
    tokenizer = {"type": "char", "special_tokens": {"mask": "hidden", "others": ["tool"]}}
    rows, tokenizer = opened(tmp_path, dataset, tokenizer)
    assert names(tokenizer, drawn(rows, 1, share=1)[1]) == {"a", "b", "hidden"}


@pytest.mark.parametrize("k", [2, 3, 6])
@pytest.mark.parametrize("pack", [False, True])
def test_each_hidden_kmer_has_a_base_that_no_token_shows(tmp_path, k, pack):
    dataset = random_records(tmp_path, "ACGT" * 15 + "N", count=12, length=k + 30)
    rows, _ = opened(tmp_path, dataset, {"type": "kmer", "k": k}, {"max_length": 40, "pack": pack})
    ids, inputs, labels = drawn(rows, 20)
    hidden = (labels != -100) & (inputs == 4)
    assert hidden.sum() > 500
    for row, token in np.argwhere(hidden):
        shown = (inputs[row] == ids[row]) & (ids[row] > 4)
        records = np.cumsum(ids[row] == 3)  # a packed row has [SEP] between them
        showing = np.flatnonzero(shown & (records == records[token]))
        assert set(range(token, token + k)) - set((showing[:, None] + np.arange(k)).ravel())


def test_a_rows_draw_depends_only_on_the_seed_and_its_index(tmp_path):
    dataset = fasta(tmp_path, {f"r{n}": random_dna(200) for n in range(6)})

    def labels(rows, indexes, seed):
        return rows.batch(indexes, seed, masked=0.15)["labels"].tolist()

    rows, _ = opened(tmp_path, dataset, LETTERS)
    first = labels(rows, range(6), 7)
    assert len(set(map(tuple, first))) == 6
    assert labels(rows, np.array([4, -5]), 7) == [first[4], first[1]]
    assert first[0] != labels(rows, [0], 8)[0] != labels(rows, [0], -8)[0]
    assert labels(opened(tmp_path, dataset, LETTERS, shard_size=300)[0], range(6), 7) == first


def test_a_short_row_has_a_token_to_predict(tmp_path):
    dataset = fasta(tmp_path, {"a": "AC", "b": "NN"})
    rows, _ = opened(tmp_path, dataset, LETTERS, {"drop_empty": False})
    assert (drawn(rows, 10)[2] != -100).sum(axis=1).tolist() == [1, 0] * 10


def test_the_short_last_row_of_packed_rows_is_masked_like_any_other(tmp_path):
    proteins = {"a": "MKVLAAGIVKMKV", "b": "MSTNPKPQRKTKR", "c": "MGSSHHHEDYWCF"}
    dataset = fasta(tmp_path, proteins, alphabet="protein")
    output = {"max_length": 16, "pack": True}
    rows, _ = opened(tmp_path, dataset, {"type": "bpe", "num_merges": 1}, output)
    short = len(rows[-1]["input_ids"])
    batch = rows.batch(range(len(rows)), masked=0.15)
    assert {key: value.shape for key, value in batch.items()} == dict.fromkeys(
        ("input_ids", "position_ids", "labels"), (3, 16)
    )
    assert short < 16 and (batch["labels"][-1, :short] != -100).any()
    assert (batch["labels"][-1, short - 1 :] == -100).all()


def test_a_masked_glycan_comes_with_nothing_that_tells_its_tokens(tmp_path):
    path = str(REPOSITORY / "config/example/glycans.tsv")
    dataset = {"format": "table", "alphabet": "glycan", "path": path}
    rows, _ = opened(tmp_path, dataset, {"type": "wurcs_bpe"}, as_released=True)
    assert rows.batch([0, 1], masked=0.15).keys() == {"input_ids", "attention_mask", "labels"}
    ids, _, labels = drawn(rows, 1, share=1)
    assert ((labels != -100) == (ids > 4)).all()  # a residue type in brackets is not special


def test_a_masked_glycans_features_are_blank_for_each_residue_with_a_chosen_token(tmp_path):
    path = str(REPOSITORY / "config/example/glycans.tsv")
    dataset = {"format": "table", "alphabet": "glycan", "path": path}
    rows, _ = opened(tmp_path, dataset, {"type": "wurcs_bpe", "num_merges": 100})
    keys = [
        "residue_ids",
        "unique_res_ids",
        "linkage_types",
        "residue_distances",
        "distance_matrix",
    ]
    stored, batch = rows.collate(rows[:]), rows.batch(range(len(rows)), masked=0.1, keys=keys)
    for row, labels in enumerate(batch["labels"]):
        residues = stored["residue_ids"][row]
        hidden = list(set(residues[labels != -100]) - {-1})
        blank = np.isin(residues, hidden) | (labels != -100)
        assert (batch["linkage_types"][row, blank] == 0).all()
        assert (batch["residue_distances"][row, hidden] == -1).all()
        assert (batch["distance_matrix"][row][:, blank] == -1).all()
        assert (
            batch["unique_res_ids"][row] == np.where(blank, -1, stored["unique_res_ids"][row])
        ).all()
    assert (batch["linkage_types"] > 0).sum() > 50
    with pytest.raises(SeqmillError, match="tells of later tokens"):
        rows.collator(causal=True, keys=keys)


@pytest.mark.parametrize(
    "archive", sorted((REPOSITORY / "tests/released").glob("*.tar.xz")), ids=lambda path: path.name
)
def test_released_outputs_can_be_masked(tmp_path, archive):
    with tarfile.open(archive) as file:
        file.extractall(tmp_path, filter="data")
    for name in ("overlapping", "tiling", "dna", "wurcs"):
        ids, _, labels = drawn(seqmill.open_output(tmp_path / "outputs" / name), 1, share=1)
        tokenizer = Tokenizer.load(tmp_path / "tokenizers" / name)
        left = names(tokenizer, ids[labels == -100])
        specials = names(tokenizer, np.arange(6 if name == "tiling" else 5))
        assert left == names(tokenizer, ids) & (specials | (set() if name == "wurcs" else {"N"}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"no labels.*masked=0\.15.*causal=True"),
        ({"masked": 0.15, "causal": True}, "do not go together"),
        ({"masked": 0.15, "keep_missing": True}, "`keep_missing` is for the rows' labels"),
        ({"causal": 0.15}, "`causal` is True or False"),
        *(({"masked": share}, "at most 1") for share in (0, 15, -0.1, True, "0.15", np.nan)),
    ],
)
def test_options_that_cannot_be_served_raise_at_once(tmp_path, options, message):
    rows, _ = opened(tmp_path, fasta(tmp_path, {"a": "ACGT"}), LETTERS)
    with pytest.raises(SeqmillError, match=message):
        rows.collator(**options)


def test_with_no_mask_token_and_no_labels_a_batch_is_causal(tmp_path):
    dataset = source(tmp_path, "in.txt", "ab\na", "text", "text", document="line")
    rows, _ = opened(tmp_path, dataset, {"type": "char"})
    batch = rows.batch([0, 1])
    assert batch["labels"].tolist() == [[0, 1], [0, -100]]
    assert batch["attention_mask"].tolist() == [[1, 1], [1, 0]]
    with pytest.raises(SeqmillError, match="needs a mask token"):
        rows.collator(masked=0.15)
