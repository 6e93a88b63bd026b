"""The trainer of `tokenizers` 0.23, on DNA."""

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from sides import results


def run(pieces: str, merges: int, threads: int, out: str) -> None:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(vocab_size=len("ACGT") + merges, show_progress=False)
    tokenizer.train([pieces], trainer)
    tokenizer.save(out)


def result(out: str, **_: object) -> list[bytes]:
    return results.merges(out)
