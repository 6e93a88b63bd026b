"""A fetched model stays at the commit that was recorded, with a Hub whose `main` moves on."""

import json
import shutil

import pytest
from huggingface_hub import errors

from helpers import source
from seqmill import SeqmillError, Tokenizer
from seqmill.tokenizers.pretrained import hub
from step_calls import Steps

SPECIALS = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n"


class Hub:
    """Stands in for `hf_hub_download`. Commit `cN` has the one word `wordN`."""

    def __init__(self, folder):
        self.folder, self.main, self.requests = folder, "c1", 0
        for number in (1, 2):
            (commit := folder / f"c{number}").mkdir(parents=True)
            (commit / "vocab.txt").write_text(f"{SPECIALS}word{number}\n")
            (commit / "tokenizer_config.json").write_text(f'{{"model_max_length": {number}}}')
        (folder / "c1/added_tokens.json").write_text('{"added": 5}')

    def __call__(self, model, name, revision):
        self.requests += 1
        if not (path := self.folder / (revision or self.main) / name).exists():
            raise errors.EntryNotFoundError(name)
        return path


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "hf_hub_download", server := Hub(tmp_path / "hub"))
    return server


def fetched(tmp_path, **keys):
    """Fetch and import the model. Gives the recorded commit, and the tokenizer's ordinary words."""
    dataset = source(tmp_path, "in.txt", "word1", "text", "text")
    steps = Steps(tmp_path, dataset, {"type": "pretrained", "model": "a/b", **keys})
    steps.train()
    tokenizer = Tokenizer.load(steps.tokenizer)
    commit = json.loads(steps.tokenizer.with_name("source.json").read_text())["commit"]
    return commit, [tokenizer.id_to_token(number) for number in range(4, tokenizer.vocab_size)]


@pytest.mark.parametrize(
    "lost",
    [
        *("downloads/t/vocab.txt", "downloads/t/added_tokens.json", "downloads/t/source.json"),
        *("downloads", "tokenizers"),
    ],
)
def test_a_lost_file_comes_back_from_the_recorded_commit(tmp_path, server, lost):
    assert fetched(tmp_path) == ("c1", ["word1", "added"])
    server.main, path = "c2", tmp_path / "results" / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert fetched(tmp_path) == ("c1", ["word1", "added"])


@pytest.mark.parametrize("change", [{"model": "a/other"}, {"revision": "c2"}])
def test_only_another_model_or_revision_is_fetched_anew(tmp_path, server, change):
    fetched(tmp_path)
    server.main, requests = "c2", server.requests
    assert fetched(tmp_path)[0] == "c1" and server.requests == requests
    assert fetched(tmp_path, **change) == ("c2", ["word2"])
    assert not (tmp_path / "results/downloads/t/added_tokens.json").exists()


def test_a_file_that_cannot_be_fetched_again_is_not_done_without(tmp_path, server):
    fetched(tmp_path)
    for folder in ("hub/c1", "results/downloads/t"):
        (tmp_path / folder / "added_tokens.json").unlink()
    with pytest.raises(SeqmillError, match=r"added_tokens\.json of the model 'a/b' again"):
        fetched(tmp_path)


def test_a_users_file_among_the_downloads_is_neither_read_nor_deleted(tmp_path, server):
    (folder := tmp_path / "results/downloads/t").mkdir(parents=True)
    (folder / "tokenizer.json").write_text("mine")
    assert fetched(tmp_path) == ("c1", ["word1", "added"])
    assert (folder / "tokenizer.json").read_text() == "mine"
