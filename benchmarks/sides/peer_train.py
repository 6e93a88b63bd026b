"""The peers' BPE trainers, on DNA with one piece per line, or on the bytes of a text."""

from importlib import import_module
from pathlib import Path

from sides import files

BYTES = 256


def run(library: str, corpus: str, merges: int, out: str, is_text: bool = False) -> None:
    peer, size = import_module(library), merges + (BYTES if is_text else len("ACGT"))
    if library == "tokenizers":
        tokenizer, cutters = peer.Tokenizer(peer.models.BPE()), peer.pre_tokenizers
        alphabet = cutters.ByteLevel.alphabet() if is_text else []
        trainer = peer.trainers.BpeTrainer(
            vocab_size=size, initial_alphabet=alphabet, show_progress=False
        )
        if is_text:
            tokenizer.pre_tokenizer = cutters.ByteLevel(add_prefix_space=False)
            tokenizer.train_from_iterator(files.paragraphs(corpus), trainer)
        else:
            tokenizer.pre_tokenizer = cutters.WhitespaceSplit()
            tokenizer.train([corpus], trainer)
        tokenizer.save(out)
    elif library == "gigabpe":
        cutter = "bytelevel" if is_text else "whitespace"
        peer.train_tokenizer([corpus], size, out, pretokenizer=cutter, threads=2)
    elif library == "rustbpe":  # it has no file format, so its tokens are written one per line
        tokenizer = peer.Tokenizer()
        with Path(corpus).open() as lines:
            tokenizer.train_from_iterator(lines, BYTES + merges, pattern=r"[^\n]+")
        ranked = sorted(tokenizer.get_mergeable_ranks(), key=lambda entry: entry[1])
        Path(out).write_bytes(b"\n".join(bytes(token) for token, _ in ranked[BYTES:]))
    else:  # sentencepiece, with its handling of natural language turned off
        peer.SentencePieceTrainer.train(
            input=[corpus],
            model_prefix=out,
            model_type="bpe",
            vocab_size=1 + size,  # it cannot do without <unk>
            bos_id=-1,
            eos_id=-1,
            hard_vocab_limit=False,
            character_coverage=1.0,
            add_dummy_prefix=False,
            normalization_rule_name="identity",
            max_sentence_length=1 << 16,  # by default it skips lines past 4,192 bytes
            max_sentencepiece_length=512,  # the most that it allows
            num_threads=2,
            minloglevel=2,
        )


def result(library: str, out: str, **_: object) -> list[bytes]:
    if library == "sentencepiece":
        tokens = [line.split()[0] for line in Path(f"{out}.vocab").read_bytes().splitlines()]
        return [token for token in tokens[1:] if len(token) > 1]
    return Path(out).read_bytes().split() if library == "rustbpe" else files.merges(out)
