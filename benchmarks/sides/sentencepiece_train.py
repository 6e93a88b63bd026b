"""sentencepiece's BPE trainer, on DNA, with its handling of natural language turned off."""

from pathlib import Path

import sentencepiece  # type: ignore[import-not-found]


def run(pieces: str, merges: int, threads: int, out: str) -> None:
    sentencepiece.SentencePieceTrainer.train(
        input=[pieces],
        model_prefix=out,
        model_type="bpe",
        vocab_size=1 + len("ACGT") + merges,  # it cannot do without <unk>
        bos_id=-1,
        eos_id=-1,
        hard_vocab_limit=False,
        character_coverage=1.0,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        max_sentence_length=1 << 16,  # by default it skips lines past 4,192 bytes
        max_sentencepiece_length=512,  # the most that it allows
        num_threads=threads,
        minloglevel=2,
    )


def result(out: str, **_: object) -> list[bytes]:
    tokens = [line.split()[0] for line in Path(f"{out}.vocab").read_bytes().splitlines()]
    return [token for token in tokens[1:] if len(token) > 1]
