"""Rows, labels and statistics, against a plain reading of their definitions."""

import json
import multiprocessing
import pickle
import shutil
from collections import Counter

import h5py
import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import seqmill
from helpers import LETTERS, fasta, labelled, plain, random_dna, rows_of, stats_of
from step_calls import run_steps


def label_source(rule, labels, start, end):
    """The base that gives a token its label."""
    if rule == "any":
        span = range(start, end)
        sites = [i for i in span if labels[i] > 0] or [i for i in span if labels[i] == 0]
        return sites[0] if sites else start
    return start if rule == "first" else start + (end - start) // 2


def reference_tokens(reference, text, k):
    if k is None:
        encoded = reference.encode(text, add_special_tokens=False)
        return encoded.ids, encoded.offsets
    offsets = [(start, start + k) for start in range(len(text) - k + 1)]
    spaced = " ".join(text[start:end] for start, end in offsets)
    return reference.encode(spaced, add_special_tokens=False).ids, offsets


def windows_of(count, capacity, output):
    spans = [(0, min(capacity, count))] if count else []
    while spans and spans[-1][1] < count and output["overflow"] == "window":
        start = spans[-1][1] - output["overlap"]
        spans.append((start, min(start + capacity, count)))
    return spans


def expected_rows(reference, k, name, text, labels, output, sites):
    margin = (len(text) - len(labels)) // 2
    labels = [-100] * margin + labels + [-100] * margin
    trim = 0 if output["context"] is None else max(margin - output["context"], 0)
    ids, offsets = reference_tokens(reference, text[trim : len(text) - trim], k)
    offsets = [(start + trim, end + trim) for start, end in offsets]
    template = reference.encode("").ids if output["add_special_tokens"] else []
    before, after = template[:1], template[1:]
    spans = windows_of(len(ids), (output["max_length"] or 999) - len(template), output)

    def owner(token):
        distances = [min(token - start, stop - 1 - token) for start, stop in spans]
        return distances.index(max(distances))

    for number, (start, stop) in enumerate(spans):
        bases = [
            label_source(output["label_rule"], labels, *offsets[t]) if owner(t) == number else None
            for t in range(start, stop)
        ]
        token_labels = [-100 if base is None else labels[base] for base in bases]
        spanned = slice(offsets[start][0], offsets[stop - 1][1])
        if output["drop_empty"] and (set(text[spanned]) == {"N"} or set(token_labels) == {-100}):
            continue
        sites.update((name, base, labels[base]) for base in bases if base is not None)
        yield {
            "id": name,
            "row_in_record": number,
            "truncated": stop < len(ids) and output["overflow"] == "truncate",
            "input_ids": before + ids[start:stop] + after,
            "attention_mask": [1] * (len(template) + stop - start),
            "offsets": [[0, 0]] * len(before) + offsets[start:stop] + [[0, 0]] * len(after),
            "sequence": text[spanned],
            "metadata": {},
            "labels": [-100] * len(before) + token_labels + [-100] * len(after),
            "base_labels": labels[spanned],
            **({"anchor": k // 2 if output["label_rule"] == "center" else 0} if k else {}),
        }


@st.composite
def labelled_windows(draw):
    length = draw(st.integers(1, 30))
    windows = []
    for _ in range(draw(st.integers(1, 4))):
        total = length + 2 * draw(st.integers(0, 6))
        letters = draw(st.sampled_from(["ACGT", "AACN", "A", "NNNA"]))
        classes = st.sampled_from(draw(st.sampled_from([[0, 0, 0, 1, 2, -100], [-100, -100, 1]])))
        windows.append(
            (
                draw(st.text(letters, min_size=total, max_size=total)),
                draw(st.lists(classes, min_size=length, max_size=length)),
            )
        )
    return windows


@st.composite
def outputs(draw):
    max_length = draw(st.none() | st.integers(3, 12))
    overflow = draw(st.sampled_from(["window", "window", "truncate"]))
    return {
        "max_length": max_length,
        "overflow": overflow,
        "overlap": draw(st.integers(0, max_length - 3))
        if max_length and overflow == "window"
        else 0,
        "context": draw(st.none() | st.integers(0, 4)),
        "drop_empty": draw(st.booleans()),
        "add_special_tokens": draw(st.booleans()),
        "label_rule": draw(st.sampled_from(["first", "center", "any"])),
    }


TOKENIZERS = st.one_of(
    st.fixed_dictionaries(
        {"type": st.just("kmer"), "k": st.integers(1, 4), "overlapping": st.booleans()}
    ),
    st.fixed_dictionaries({"type": st.just("bpe"), "num_merges": st.integers(0, 12)}),
)


@pytest.mark.filterwarnings("ignore::seqmill.base.errors.SeqmillWarning")
@settings(max_examples=150)
@given(labelled_windows(), TOKENIZERS, outputs(), st.sampled_from([1, 50, 10**6]))
def test_rows_follow_their_definitions(tmp_path_factory, windows, tokenizer, output, shard_size):
    folder = tmp_path_factory.mktemp("rows")
    dataset = labelled(folder, *zip(*windows, strict=True))
    output["export"] = ["conll"]
    results = run_steps(folder, dataset, tokenizer, output, shard_size=shard_size)

    reference = tokenizers.Tokenizer.from_file(str(results / "tokenizers/t/tokenizer.json"))
    k = tokenizer["k"] if tokenizer.get("overlapping") else None
    sites = set()
    expected = plain(
        row
        for number, window in enumerate(windows)
        for row in expected_rows(reference, k, f"X0:{number}", *window, output, sites)
    )
    assert plain(rows_of(results)) == expected

    lines = []
    for row in expected:
        text = windows[int(row["id"][3:])][0]
        pairs = zip(row["offsets"], row["labels"], strict=True)
        lines += [f"{text[start:end]} {label}\n" for (start, end), label in pairs if end] + ["\n"]
    assert (results / "outputs/o/conll/train.txt").read_text() == "".join(lines)

    total = stats_of(results)["total"]
    lengths = [len(row["input_ids"]) for row in expected]
    assert (total["records"], total["rows"], total["tokens"]) == (
        len(windows),
        len(lengths),
        sum(lengths),
    )
    assert total["length"]["min"] == min(lengths, default=0)
    assert total["length"]["max"] == max(lengths, default=0)
    assert total["truncated_rows"] == sum(row["truncated"] for row in expected)
    unknown = reference.token_to_id("[UNK]")
    assert total["unknown_tokens"] == sum(row["input_ids"].count(unknown) for row in expected)
    carried = Counter(label for row in expected for label in row["labels"])
    assert list(total["tokens_per_class"].values()) == [carried[0], carried[1], carried[2]]
    for label, name in ((1, "acceptor"), (2, "donor")):
        source = sum(classes.count(label) for _, classes in windows)
        kept = sum(site[2] == label for site in sites)
        assert total["sites"][name] == {"source": source, "kept": kept, "lost": source - kept}


@pytest.mark.parametrize(
    ("tokenizer", "labels"),
    [
        ({"type": "kmer", "k": 3}, [0, 0, 2, 0]),
        ({"type": "kmer", "k": 3, "overlapping": False}, [2, 0]),
    ],
)
def test_default_label_rule_depends_on_the_tokenizer(tmp_path, tokenizer, labels):
    dataset = labelled(tmp_path, ["ACGTAC"], [[0, 0, 2, 0, 0, 0]])
    results = run_steps(tmp_path, dataset, tokenizer, {"add_special_tokens": False})
    assert rows_of(results)[0]["labels"].tolist() == labels


def test_a_record_of_very_many_tokens_draws_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="max_length"):
        run_steps(tmp_path, fasta(tmp_path, {"long": random_dna(100_001)}), LETTERS)


@pytest.fixture(scope="module")
def output_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    dataset = fasta(folder, {f"r{n}": random_dna(300, n) for n in range(20)})
    tokenizer = {"type": "bpe", "vocab_size": 100}
    results = run_steps(folder, dataset, tokenizer, {"max_length": 32}, shard_size=1000)
    copy = shutil.copytree(results / "outputs/o", folder / "elsewhere")
    shutil.rmtree(results)
    return copy


def test_a_copied_output_reads_like_a_list(output_folder):
    rows = seqmill.open_output(output_folder)
    assert "".join(row["sequence"] for row in rows) == "".join(
        random_dna(300, n) for n in range(20)
    )
    assert plain([rows[-1], rows[np.int64(3)]]) == plain([rows[len(rows) - 1], *rows[3:4]])
    assert {rows[0][key].dtype for key in ("input_ids", "attention_mask", "offsets")} == {
        np.dtype("int64")
    }
    assert rows.label_names is None
    with pytest.raises(IndexError):
        rows[len(rows)]
    with pytest.raises(seqmill.SeqmillError, match=r"no split 'trian'\. Did you mean 'train'"):
        seqmill.open_output(output_folder, "trian")


def test_rows_can_be_read_from_other_processes(output_folder):
    rows = seqmill.open_output(output_folder)
    expected = plain(rows)
    assert plain(pickle.loads(pickle.dumps(rows))) == expected
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert plain(pool.map(rows.__getitem__, range(len(rows)))) == expected


def test_shards_open_with_plain_h5py_in_small_types(output_folder):
    with h5py.File(next(output_folder.glob("shards/train/*.h5"))) as file:
        assert file.attrs["format_version"] == 5
        assert file["input_ids"].dtype == np.uint8


def test_a_newer_format_is_refused(output_folder, tmp_path):
    index = shutil.copytree(output_folder, tmp_path / "o") / "shards/train/index.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format_version": 99}))
    with pytest.raises(seqmill.SeqmillError, match="Upgrade seqmill"):
        seqmill.open_output(tmp_path / "o")
