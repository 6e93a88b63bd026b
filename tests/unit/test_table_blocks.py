"""Reading a table in blocks gives the records and the messages of reading it row by row."""

import random
import warnings

from helpers import random_dna, result_bytes, source
from seqmill import SeqmillError
from seqmill.sources import streams
from seqmill.sources.table import reader
from seqmill.sources.table.columnar import PlainRows
from step_calls import Steps

SEEDS = 40
LABELS = [["0", "1"], ["0.25", "-1.5", "3", "1e-3", "", "2.0"], ["pos", "neg", "POS"], ["1,5", "2"]]
NOTES = ["x", "", "é", "a b", "back\\slash", "NaN", "7"]
ODD_CELLS = [
    "",
    " ",
    "#c",
    "sequence",
    " ACGT",
    "AC GT",
    "AC-T",
    "NA",
    '"',
    'a"b',
    '"q"',
    "\ufeffAC",
    "ACG*",
    "test",
    "1.234",
]


def random_table(folder, seed):
    draws = random.Random(seed)
    separator, labels = draws.choice(",\t;"), draws.choice(LABELS)
    names = (
        draws.sample(["id", "label", "note", "fold"], draws.randint(0, 4))
        + ["sequence"]
        + [""] * (draws.random() < 0.2)
    )
    quotes_all, spaced = draws.random() < 0.3, " " * (draws.random() < 0.15)

    def line(cells):
        quoted = (f'"{c}"' if quotes_all or separator in c else c for c in cells)
        return (separator + spaced).join(quoted)

    def cells(number):
        values = {"id": f"r{number}", "label": draws.choice(labels), "note": draws.choice(NOTES)}
        values |= {"fold": draws.choice("012"), "sequence": random_dna(24, number), "": ""}
        return [values[name] for name in names]

    lines = [line(cells(number)) for number in range(420)]
    for _ in range(draws.choice([0, 1, 1, 2])):
        at, odd = draws.randrange(250, 420), cells(0)
        odd[draws.randrange(len(odd))] = draws.choice(ODD_CELLS)
        lines[at] = draws.choice(
            [separator.join(odd)] * 6 + ["", line(names), line(odd[1:]), line([*odd, "x"])]
        )
    keys = {
        "on_error": draws.choice(["fail", "skip"]),
        "label_type": draws.choice([None, None, "class"]) if "label" in names else None,
    }
    if "fold" in names:
        keys["split"] = draws.choice(
            [
                {"where": {"test": {"fold": 0}}},
                {"fractions": {"test": 0.3}, "groups": {"column": "fold"}},
            ]
        )
    has_header = draws.random() < 0.8
    text = draws.choice(["\n", "\r\n"]).join(
        [line(names)] * has_header + lines + [""] * draws.randint(0, 2)
    )
    keys["columns"] = None if has_header else names
    return source(
        folder,
        "t.csv",
        text,
        "table",
        draws.choice(["dna", "protein", "text"]),
        sequence_column="sequence",
        **keys,
    )


def outcome(folder, dataset):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            Steps(folder, dataset).extract()
        except SeqmillError as error:
            return str(error)
    return result_bytes(folder / "results"), [
        str(w.message).replace(str(folder), "") for w in caught
    ]


def test_blocks_give_what_rows_do(tmp_path, monkeypatch):
    taken, take = [], PlainRows.take
    monkeypatch.setattr(
        PlainRows, "take", lambda *given: (taken.append(take(*given)), taken[-1])[1]
    )
    monkeypatch.setattr(streams, "FIRST_BLOCK", 700)
    monkeypatch.setattr(streams, "LARGEST_BLOCK", 700)
    for seed in range(SEEDS):
        dataset, outcomes = random_table(tmp_path, seed), []
        for least in (0, 10**9):
            monkeypatch.setattr(reader, "LEAST_BYTES_FOR_BLOCKS", least)
            outcomes.append(outcome(tmp_path / f"{seed}-{least}", dataset))
        assert outcomes[0] == outcomes[1], seed
    assert 0.5 < sum(map(bool, taken)) / len(taken) < 1
