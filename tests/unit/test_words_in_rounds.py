"""Words that do not fit in memory give the merges of words that do."""

from dataclasses import replace

import pytest

from helpers import result_bytes, source
from seqmill.bpe.rounds import train as rounds
from seqmill.tokenizers.training import word_text
from shared_data import REPOSITORY
from step_calls import Steps

NOTES = (REPOSITORY / "config/example/notes.txt").read_text()
HAN = " ".join(chr(0x4E00 + n) * 3 + chr(0x4E00 + n % 7) for n in range(300))


@pytest.mark.parametrize("type", ["byte_bpe", "word_bpe"])
@pytest.mark.parametrize("text", [NOTES + "aaaaaaa " * 50, NOTES + HAN], ids=["latin", "han"])
def test_each_occurrence_in_rounds_equals_distinct_words_at_once(tmp_path, monkeypatch, type, text):
    def trained(name):
        dataset = source(tmp_path, "in.txt", text, "text", "text")
        steps = Steps(tmp_path / name, dataset, {"type": type, "num_merges": 200}, shard_size=1000)
        steps.extract(), steps.train()
        return result_bytes(steps.results)

    at_once, choose, sizings = trained("at once"), rounds.choose_round_sizing, []

    def with_little_room(*given):
        sizings.append(replace(choose(*given), most_in_memory=1500, block_size=256))
        return sizings[-1]

    monkeypatch.setattr(word_text, "BYTES_PER_WORD", 10**12)
    monkeypatch.setattr(rounds, "choose_round_sizing", with_little_room)
    assert trained("in rounds") == at_once and sizings
