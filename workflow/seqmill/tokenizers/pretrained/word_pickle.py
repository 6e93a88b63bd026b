"""Importing a pickle of the class `BPE_tokenizer`, which `word_bpe` replaces."""

from pathlib import Path

from seqmill.base.errors import SeqmillError, warn
from seqmill.base.user_files import safe_pickle
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.types import word_bpe

END_OF_WORD = "</w>"


def read_pickle(path: Path) -> TrainedTokenizer:
    """Convert a pickle that `BPE_tokenizer.save` wrote to a tokenizer that works as `word_bpe`."""
    if path.stat().st_size > safe_pickle.LARGEST:
        raise SeqmillError(f"{path}: this is too large to be a tokenizer.")
    with path.open("rb") as stream:
        saved = safe_pickle.load(stream, str(path))
    try:
        pairs, ids, specials = (
            safe_pickle.to_builtins(saved[k]) for k in ("merges", "token2id", "specials")
        )
        vocabulary = {_with_space_as_end(token): int(number) for token, number in ids.items()}
        # That class reads a literal "</w>" as the end of a word. Drop merges that rely on this.
        merges = [
            (_with_space_as_end(left), _with_space_as_end(right))
            for left, right in pairs
            if _with_space_as_end(left) + _with_space_as_end(right)
            == _with_space_as_end(left + right)
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SeqmillError(
            f"{path}: this is no tokenizer.json, vocab.txt or BPE_tokenizer pickle."
        ) from error

    parts = {part for merge in merges for part in (*merge, "".join(merge))}
    lacking = sorted({*parts, *specials, word_bpe.END, word_bpe.UNKNOWN} - set(vocabulary))
    first = max(vocabulary.values(), default=-1) + 1
    vocabulary |= {token: number for number, token in enumerate(lacking, first)}
    if lacking:
        warn(
            f"{path} had no id for {len(lacking):,} tokens that its merges use. They got the ids "
            f"from {first:,} on, so a model needs a vocabulary of {first + len(lacking):,}."
        )
    model = specs.bpe_model([], merges, word_bpe.UNKNOWN) | {"vocab": vocabulary}
    specials = list(dict.fromkeys([*specials, word_bpe.UNKNOWN]))
    return TrainedTokenizer("pretrained", "text", word_bpe.word_spec(model, specials))


def _with_space_as_end(token: str) -> str:
    """Respell a token as `word_bpe` does: `"the</w>"` becomes `"the "`."""
    return token.removesuffix(END_OF_WORD) + word_bpe.END if token.endswith(END_OF_WORD) else token
