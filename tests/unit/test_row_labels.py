"""Labels on their way into rows: onto tokens with spaces, and past truncation and packing."""

import re

import pytest

from helpers import LETTERS, rows_of, source
from seqmill import SeqmillError
from step_calls import run_steps

WORDS = [("we", "O"), ("saw", "O"), ("Paris", "L"), ("a", "P"), ("Zoë", "P"), ("in", "O")]
RULES = ["first", "center", "any", "majority"]
NAMES = ["L", "P", "O"]  # the class of spaces is above 0, so that `any` could take it


def assert_words_keep_their_tags(folder, tokenizer, rule, space=" "):
    text = space.join(word for word, _ in WORDS)
    tags = ("O" * len(space)).join(tag * len(word) for word, tag in WORDS)
    keys = {"label_type": "per_letter", "label_names": NAMES}
    dataset = source(folder, "in", "text,label\n" + f"{text},{tags}\n" * 3, "table", "text", **keys)
    row = rows_of(run_steps(folder, dataset, tokenizer, {"label_rule": rule}))[0]
    stored, seen = text.encode(), ""
    for (start, end), label in zip(row["offsets"].tolist(), row["labels"].tolist(), strict=True):
        if piece := stored[start:end].decode(errors="ignore").strip():
            last = len(stored[: stored.rindex(piece.encode(), start, end)].decode(errors="ignore"))
            assert NAMES[label] == tags[last], piece
            seen += piece
    assert "Paris" in seen


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("space", [" ", "\u00a0", "  "])
@pytest.mark.parametrize("keys", [{"type": "byte_bpe"}, {"type": "word_bpe"}])
def test_a_token_takes_the_label_of_its_word(tmp_path, keys, space, rule):
    assert_words_keep_their_tags(tmp_path, keys | {"num_merges": 40}, rule, space)


@pytest.mark.network
@pytest.mark.parametrize(
    "model",
    ["openai-community/gpt2", "FacebookAI/roberta-base", "google-t5/t5-small"],
)
@pytest.mark.parametrize("rule", RULES)
def test_a_published_models_tokens_take_the_label_of_their_word(tmp_path, model, rule):
    assert_words_keep_their_tags(tmp_path, {"type": "pretrained", "model": model}, rule)


def test_a_site_on_a_space_is_kept(tmp_path):
    content = "text,label\n" + "to be,00100\n" * 2
    dataset = source(tmp_path, "in", content, "table", "text", label_type="per_letter")
    row = rows_of(run_steps(tmp_path, dataset, {"type": "byte_bpe", "num_merges": 3}))[0]
    assert (row["offsets"].tolist(), row["labels"].tolist()) == ([[0, 2], [2, 5]], [0, 1])


def variants(folder, labels, **keys):
    """Proteins that differ only in their last residue."""
    lines = (
        f"p{n},MKVLAAGIVK{'ACDEFGHIKLMNPQRSTVWY'[n]},{cell}\n" for n, cell in enumerate(labels)
    )
    return source(folder, "in", "id,sequence,label\n" + "".join(lines), "table", "protein", **keys)


CUT = {"max_length": 8, "overflow": "truncate"}
BPE = {"type": "bpe", "num_merges": 0}


@pytest.mark.parametrize("shard_size", [1, 10**6])
@pytest.mark.parametrize(
    ("labels", "label_type"),
    [(range(20), None), ([n / 7 for n in range(20)], None), (["a;b", "a"] * 10, "multi")],
)
def test_truncation_may_not_give_one_row_several_labels(tmp_path, labels, label_type, shard_size):
    given = (tmp_path, variants(tmp_path, labels, label_type=label_type), BPE)
    with pytest.raises(SeqmillError, match=r"leaves 20 records .* 'p0' and 'p1'") as caught:
        run_steps(*given, CUT, shard_size=shard_size)
    lines = dict(re.findall(r"`(\w+): (\d+)`", str(caught.value)))
    assert lines == {"max_length": "13", "max_label_conflicts": "20"}
    for (key, value), distinct in zip(lines.items(), (20, 1), strict=True):
        rows = rows_of(run_steps(*given, CUT | {key: value}))
        assert len({tuple(row["input_ids"]) for row in rows}) == distinct


@pytest.mark.filterwarnings("ignore:.*have no label")
def test_truncation_is_not_blamed_for_what_the_file_holds(tmp_path):
    assert len(rows_of(run_steps(tmp_path, variants(tmp_path, [1, 1, ""]), BPE, CUT))) == 3
    twice = source(tmp_path, "in", "sequence,label\nACGTACGTAC,0\nACGTACGTAC,1\n", "table", "dna")
    assert len(rows_of(run_steps(tmp_path, twice, LETTERS, CUT))) == 2


def test_a_cut_record_may_equal_a_whole_one(tmp_path):
    dataset = source(tmp_path, "in", "sequence,label\nACGTAC,0\nACGTACGG,1\n", "table", "dna")
    with pytest.raises(SeqmillError, match="leaves 2 records"):
        run_steps(tmp_path, dataset, LETTERS, CUT)


def test_packing_may_not_lose_labels_that_were_asked_for(tmp_path):
    packed = {"pack": True, "max_length": 8}
    with pytest.raises(SeqmillError, match="`pack: false`"):
        run_steps(tmp_path, variants(tmp_path, [0, 1], label_column="label"), BPE, packed)
    with pytest.warns(UserWarning, match="they have no label"):
        assert (
            "label" not in rows_of(run_steps(tmp_path, variants(tmp_path, [0, 1]), BPE, packed))[0]
        )


def test_a_split_may_not_lose_all_its_rows(tmp_path):
    dataset = source(tmp_path, "in", "NNNN\n", "text", "dna")
    with pytest.raises(SeqmillError, match="`drop_empty: false`"):
        run_steps(tmp_path, dataset, LETTERS)
    assert len(rows_of(run_steps(tmp_path, dataset, LETTERS, {"drop_empty": False}))) == 1
