"""The trainer of `tokenizers` 0.23, on bytes."""

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from sides import paragraphs, results


def run(text: str, size: int, specials: list[str], out: str) -> None:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(paragraphs.read(text), trainer)
    tokenizer.save(out)


def result(out: str, **_: object) -> list[bytes]:
    return results.merges(out)
