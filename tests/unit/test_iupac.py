"""Glycans in IUPAC-condensed: their graph, their tokens, and strings that are not valid."""

import csv
import pickle
import random

import numpy as np
import pytest
import tokenizers

import seqmill
from helpers import rows_of, source
from seqmill import SeqmillError, Tokenizer
from seqmill.api import show
from seqmill.glycans import iupac, linkage_types, notations
from seqmill.glycans.errors import NotationError
from shared_data import REPOSITORY
from step_calls import run_steps

IUPAC = {"type": "iupac"}
FLOATING = "{Neu5Ac(a2-3/6)}Gal(b1-4)[Fuc(a1-3)]GlcNAc6S(b1-"
WURCS = "WURCS=2.0/1,1,0/[a2122h-1x_1-5]/1/"


def lines(folder, *glycans, **keys):
    return source(folder, "in.txt", "\n".join(glycans), "text", "glycan", **keys)


def test_a_row_has_a_token_for_each_residue_and_linkage_with_its_features(tmp_path):
    results = run_steps(tmp_path, lines(tmp_path, FLOATING), IUPAC, {"export": ["pickle"]})
    (row,), tokenizer = rows_of(results), Tokenizer.load(results / "tokenizers/t")
    keys = ("input_ids", "residue_ids", "branch_depths", "linkage_types")
    described = [
        (tokenizer.id_to_token(token), residue, depth, linkage_types.NAMES[kind])
        for token, residue, depth, kind in zip(*map(row.get, keys), strict=True)
    ]
    assert [entry for entry in described if entry[1] >= 0] == [
        *((token, 3, -1, "uncertain parent") for token in ("Neu5Ac", "(a2-3/6)")),
        *((token, 2, 1, "b1-4") for token in ("Gal", "(b1-4)")),
        *((token, 1, 1, "a1-3") for token in ("Fuc", "(a1-3)")),
        *((token, 0, 0, "none") for token in ("GlcNAc6S", "(b1-")),
    ]
    assert row["residue_distances"][1].tolist() == [1, 0, 2, -1]
    assert tokenizer.decode(row["input_ids"]) == row["sequence"] == FLOATING
    assert "b1-4" in show.format_row(seqmill.open_output(results / "outputs/o"), 0, 40, 200)
    (entry,) = pickle.loads((results / "outputs/o/pickle/train.pkl").read_bytes()).values()
    assert entry["iupac"] == FLOATING

    unseen = "Xyl(b1-2)[Gal(b1-4)]GlcNAc6S"
    library = tokenizers.Tokenizer.from_file(str(results / "tokenizers/t/tokenizer.json"))
    ids = tokenizer.tokenize(unseen)["input_ids"].tolist()
    assert ids == library.encode(unseen).ids and ids[1:3] == [tokenizer.unk_id] * 2


def test_the_examples_glycans_have_the_graphs_of_their_wurcs():
    with (REPOSITORY / "config/example/glycans.tsv").open() as file:
        glycans = [row[1:3] for row in csv.reader(file, delimiter="\t")][1:]
    wurcs, condensed = zip(*glycans, strict=True)
    both = Tokenizer.train(wurcs, "wurcs_bpe"), Tokenizer.train(condensed, "iupac")

    def graph(tokenizer, text):
        row = tokenizer.tokenize(text, 2000)
        kinds = dict(zip(row["residue_ids"], row["linkage_types"], strict=True))
        return sorted(
            (hops[0], kinds[n], *sorted(hops)) for n, hops in enumerate(row["residue_distances"])
        )

    assert all(graph(both[0], one) == graph(both[1], other) for one, other in glycans)


def test_two_spellings_of_a_glycan_share_a_split(tmp_path):
    spellings = ["Gal(b1-3/4)[Fuc(a1-{0})]Man{1}S", "[Fuc(a1-{0})][Gal(b1-4/3)]Man{1}S"]
    glycans = [text.format(a, b) for a in range(1, 9) for b in range(1, 9) for text in spellings]
    results = run_steps(
        tmp_path, lines(tmp_path, *glycans, split={"fractions": {"test": 0.4}}), IUPAC
    )
    train, test = (
        [iupac.canonical(r["sequence"]) for r in rows_of(results, s)] for s in ("train", "test")
    )
    assert len(train) + len(test) == 128 == 2 * len({*train, *test}) and not set(train) & set(test)


@pytest.mark.parametrize(
    ("glycans", "tokenizer", "message"),
    [
        (
            [WURCS, "Gal(b1-4)Glc"],
            {"type": "char"},
            r"mixes two notations: .* 1.* is WURCS, .* 2.* is IUPAC",
        ),
        ([WURCS], IUPAC, "Use `type: wurcs_bpe`"),
        (["Gal(b1-4)Glc"], {"type": "wurcs_bpe"}, "Use `type: iupac`"),
    ],
)
def test_notations_do_not_mix(tmp_path, glycans, tokenizer, message):
    with pytest.raises(SeqmillError, match=message):
        run_steps(tmp_path, lines(tmp_path, *glycans), tokenizer)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Gal(b1-4)[Fuc(a1-3)GlcNAc", "position 10: this . is not closed"),
        ("Gal(b1-4)Fuc(a1-3)]GlcNAc", "position 19: this . closes nothing"),
        ("Gal[Fuc(a1-3)]GlcNAc", "position 1: Gal needs a linkage"),
        ("Gal(b1-4)", "position 4: a residue must follow"),
        ("Gal(b1-4)(a1-3)Glc", "position 10: a linkage needs a residue"),
        ("Galb1-4Glc", "no parentheses"),
        ("Gal(β1→4)Glc", "position 4: expected a linkage such as"),
        ("Gal(b1-4){Fuc(a1-?)}Glc", "must all come first"),
        ("Gal(b1-4)" * 1000 + "Glc", "the limit is 1,000 residues"),
        ("Gal" * 200_000, "the limit is 500,000 characters"),
        ("G00001AB", "expected WURCS=2.0/, or IUPAC-condensed"),
    ],
    ids=range(11),
)
def test_a_bad_string_gets_its_position_and_cause(text, message):
    with pytest.raises(NotationError, match=message):
        notations.check(text)


def test_a_mutated_glycan_gives_a_tree_or_an_error_within_the_string():
    draws, parsed = random.Random(0), 0
    tokenizer = Tokenizer.train([FLOATING], "iupac")
    for _ in range(6000):
        text = "{OS}{Fuc(a1-?)}[Man(a1-3)][Gal(b1-4)[Xyl(1-2)]Man(a1-6)]" + FLOATING[16:]
        for _ in range(draws.randint(1, 3)):
            at, cut = draws.randrange(len(text) + 1), draws.choice([0, 1, 1, 6, 9])
            text = text[:at] + draws.choice(["", "", *"[]{}()-/?a1 é", "(b1-4)"]) + text[at + cut :]
        try:
            tree = iupac.parse(text)
        except NotationError as error:
            assert 0 <= error.position < len(text)
            continue
        parsed += 1
        assert "".join(tree.units) == text and tree.parents.count(iupac.ROOT) == 1
        assert (np.array(tree.parents) < np.arange(len(tree.parents))).all()
        if parsed % 10 == 0:
            assert len(tokenizer.tokenize(text)["residue_distances"]) == len(tree.names)
    assert parsed > 300
