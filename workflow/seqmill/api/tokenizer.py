"""`seqmill.Tokenizer`: every tokenizer type, for notebooks and training code."""

import operator
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.config.load import load_row_keys
from seqmill.encoding.token_shard import build_shard
from seqmill.glycans.notations import example_key, notation_of, require_one_notation
from seqmill.jobs.outputs import Encoding
from seqmill.labels.scheme import LabelScheme
from seqmill.rows.build import Row, build_row
from seqmill.rows.recipes import builders_of
from seqmill.rows.selection import SingleRow
from seqmill.store.alphabets import require_text
from seqmill.store.records import Records
from seqmill.store.token_shards import Vocabulary
from seqmill.tokenizers.folder import TrainedTokenizer, save_among_other_files
from seqmill.tokenizers.pretrained.from_files import import_tokenizer
from seqmill.tokenizers.pretrained.word_pickle import END_OF_WORD
from seqmill.tokenizers.spec import merges_of
from seqmill.tokenizers.training.in_memory import train_in_memory, validated_bytes
from seqmill.tokenizers.types import word_bpe

BATCH = 64_000_000  # characters that `encode_batch` works on at a time


class Tokenizer:
    """A tokenizer of any type, from `Tokenizer.train` or `Tokenizer.load`.

    It always takes raw sequences.
    """

    def __init__(self, trained: TrainedTokenizer) -> None:
        self._trained = trained
        self._model = trained.load()

    @classmethod
    def train(cls, texts: Iterable[str], type: str, **keys: Any) -> "Tokenizer":
        """Train a tokenizer of the given type on strings.

        `keys` are those of a tokenizer in the config, and `alphabet` where a type has several.
        `from_` is the `Tokenizer` to go on from, or its path.
        """
        base = keys.pop("from_", keys.pop("from", None))
        if base is not None:
            base = (base if isinstance(base, Tokenizer) else cls.load(base))._trained
        return cls(train_in_memory([texts] if isinstance(texts, str) else texts, type, keys, base))

    @classmethod
    def load(cls, path: str | os.PathLike[str], **keys: Any) -> "Tokenizer":
        """Load a `tokenizer.json`, its folder, or any other path that `pretrained` takes.

        `keys` are the other keys of that type, such as `eos_token`.
        """
        if keys:
            return cls.train([], "pretrained", path=os.fspath(path), **keys)
        return cls(import_tokenizer(Path(path)))

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write `tokenizer.json` and its companion files into the folder.

        A file of one of those names that seqmill did not write is an error, unless `overwrite`.
        """
        save_among_other_files(self._trained, Path(folder).expanduser(), overwrite)

    def encode(self, text: str) -> list[int]:
        """Return the text's ids, without adding a template such as `[CLS]` ... `[SEP]`.

        Special tokens that are written in the text get their own ids.
        """
        require_text(text)
        return self._model.encode_text(text, self._trained.alphabet)

    def encode_batch(self, texts: Iterable[str]) -> list[list[int]]:
        """Return what `encode` would for each text, at the workflow's speed."""
        if isinstance(texts, str):
            raise SeqmillError("`encode_batch` takes a list of texts. For one text, use `encode`.")
        ids: list[list[int]] = []
        for batch in _batches(list(texts)):
            ids += self._model.encode_texts(batch, self._trained.alphabet)
        return ids

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        """Return the text that the ids spell, leaving out special tokens."""
        numbers = np.fromiter(map(operator.index, ids), np.int64)
        if len(outside := numbers[(numbers < 0) | (numbers >= self.vocab_size)]):
            raise SeqmillError(
                f"the id {outside[0]} is outside the vocabulary of {self.vocab_size:,}."
            )
        return self._model.decode(numbers)

    def tokenize(self, text: str, max_length: int | None = None) -> Row:
        """Return the row that the workflow gives for this text, truncated to `max_length`."""
        alphabet = self._trained.alphabet
        keys = load_row_keys(alphabet, max_length=max_length, overflow="truncate", drop_empty=False)
        sequence = Ragged.of_bytes([validated_bytes(text, alphabet, self._trained.kept_residues)])
        if alphabet == "glycan":
            found = {example_key(notation_of(text.strip())): repr(text[:40])}
            require_one_notation("the text", found, self._trained.type)
        shard, _, _ = build_shard(
            Records.whole(Ragged.of_bytes([b""]), sequence),
            self._model,
            Encoding(keys, alphabet),
            LabelScheme(),
        )
        if not shard.header["rows"]:
            raise SeqmillError(f"{text[:40]!r} is too short to give a token.")
        return build_row(SingleRow(shard, Vocabulary(shard), [0]), builders_of(shard))

    def token_to_id(self, token: str) -> int | None:
        """Return the token's id, or None if it is not in the vocabulary.

        `word_bpe` ends a word with a space, but `"the</w>"` finds `"the "` too.
        """
        if token not in self._ids and token.endswith(END_OF_WORD):
            token = token.removesuffix(END_OF_WORD) + word_bpe.END
        return self._ids.get(token)

    def id_to_token(self, id: int) -> str | None:
        return self._model.tokens[id] if 0 <= id < self.vocab_size else None

    def parts(self, id: SupportsIndex) -> list[int]:
        """Return the ids of the earlier tokenizer that spell a token: for an old one, its own."""
        if not (first_new := self._trained.first_new_id):
            raise SeqmillError("`parts` is for a tokenizer that goes on `from` another.")
        self.decode([id])  # refuses an id outside the vocabulary
        model, parts, waiting = self._trained.spec["model"], [], [operator.index(id)]
        while waiting:
            if (token := waiting.pop()) < first_new:
                parts.append(token)
            else:  # the last merge makes the last id
                halves = model["merges"][token - self.vocab_size]
                waiting += [model["vocab"][half] for half in reversed(halves)]
        return parts

    @property
    def merges(self) -> list[tuple[str, str]]:
        return merges_of(self._trained.spec)

    @property
    def vocab_size(self) -> int:
        return len(self._model.tokens)

    @property
    def eos_id(self) -> int | None:
        return self._model.roles.get("eos")

    @property
    def unk_id(self) -> int | None:
        return self._model.roles.get("unk")

    @property
    def pad_id(self) -> int | None:
        return self._model.roles.get("pad")

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self._model.tokens) if token}

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self._trained,)

    def __repr__(self) -> str:
        return f"<seqmill.Tokenizer: {self._trained.type}, {self.vocab_size:,} tokens>"


def _batches(texts: list[str]) -> Iterator[list[str]]:
    for text in texts:
        if not isinstance(text, str):
            require_text(text)
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64))
    starts = np.unique(ends // BATCH, return_index=True)[1].tolist()
    return (texts[start:stop] for start, stop in pairwise([*starts, len(texts)]))
