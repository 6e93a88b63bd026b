"""The `pretrained` type: a tokenizer from elsewhere, which encodes through `tokenizers`."""

import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import RecordError
from seqmill.config.registry import Settings
from seqmill.data.tokens import Tokens
from seqmill.tokenizers.corpus import Corpus
from seqmill.tokenizers.dropped_letters import OffsetRecovery, may_drop
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.from_files import import_tokenizer
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Spec

LONGEST_RECORD = 5_000_000  # bytes; `tokenizers` takes up to 250 bytes of memory for each


def train(settings: Settings, corpus: Corpus) -> TrainedTokenizer:
    """Import the tokenizer at `settings["path"]`. Nothing is learned from the corpus."""
    trained = import_tokenizer(Path(settings["path"]))
    if trained.type == "pretrained" and settings["alphabet"] not in (None, "text"):
        return replace(trained, alphabet=settings["alphabet"])
    return trained


def load(spec: Spec) -> Model:
    return Pretrained(spec)


class Pretrained(Model):
    """Encodes one record at a time with the `tokenizers` library."""

    @cached_property
    def _library(self) -> Any:
        library = tokenizers.Tokenizer.from_str(json.dumps(self.spec))
        library.encode_special_tokens = True  # in a corpus they are plain text
        return library

    @cached_property
    def _offset_recovery(self) -> OffsetRecovery | None:
        return OffsetRecovery(self.spec) if may_drop(self.spec) else None

    @cached_property
    def spellings(self) -> None:
        return None

    @cached_property
    def tokens(self) -> list[str]:
        """The vocabulary as a list by id, with an empty string for an id that the file skips."""
        names = {number: token for token, number in self._library.get_vocab().items()}
        return [names.get(number, "") for number in range(max(names) + 1)]

    @cached_property
    def template(self) -> tuple[list[int], list[int]]:
        """The special ids that go before and after a row.

        Post-processors come in many kinds, so these are found by running it on a dummy token.
        """
        content = self._library.encode("", add_special_tokens=False)
        content.pad(1, pad_id=len(self.tokens))
        ids = self._library.post_process(content).ids
        middle = ids.index(len(self.tokens))
        return ids[:middle], ids[middle + 1 :]

    def encode(self, sequence: Ragged) -> Tokens:
        lengths = sequence.lengths
        if lengths.max(initial=0) > LONGEST_RECORD:
            raise RecordError(
                int(lengths.argmax()),
                f"it has {lengths.max():,} symbols, and a pretrained tokenizer takes at most "
                f"{LONGEST_RECORD:,}. Cut the dataset's records with `window` or, for text, with "
                "`document`.",
            )
        ids, offsets = [np.empty(0, self.id_type)], [np.empty((0, 2), np.int64)]
        for index in range(len(sequence)):
            text = sequence[index].tobytes().decode()
            encoding = self._encode_record(index, text)
            ids.append(np.array(encoding.ids, self.id_type))
            spans = np.array(encoding.offsets, np.int64).reshape(-1, 2)
            if self._offset_recovery:
                true_spans = self._offset_recovery.offsets(text, encoding.tokens, spans)
                if true_spans is None:
                    raise RecordError(
                        index, "the tokenizer drops letters that it lacks, and loses their place."
                    )
                spans = true_spans
            if not text.isascii():  # from characters to bytes
                spans = np.flatnonzero(np.append(sequence[index] & 0xC0 != 0x80, True))[spans]
            offsets.append(spans)
        joined = Ragged.of_lengths(np.concatenate(ids), map(len, ids[1:]))
        return self.tokens_with_offsets(joined, np.concatenate(offsets))

    def _encode_record(self, index: int, text: str) -> Any:
        try:
            return self._library.encode(text, add_special_tokens=False)
        except Exception as error:  # `tokenizers` has no class of its own
            raise RecordError(index, f"the tokenizer cannot encode it: {error}") from error

    def encode_text(self, text: str, alphabet: str) -> list[int]:
        return self.reference_ids(text)

    def decode(self, ids: Array) -> str:
        return str(self._library.decode(ids.tolist()))
