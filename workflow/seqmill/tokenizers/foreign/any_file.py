"""The model for any `tokenizer.json`: seqmill's own encoders where they can, else `tokenizers`."""

import re
from collections.abc import Iterable
from functools import cached_property
from unicodedata import normalize

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.progress import LOG
from seqmill.store.alphabets import RARE_RESIDUES
from seqmill.store.tokens import Tokens
from seqmill.tokenizers import byte_names
from seqmill.tokenizers.foreign import OwnEncoder, Unsupported
from seqmill.tokenizers.foreign.byte_level import ByteLevelEncoder
from seqmill.tokenizers.foreign.dropped_letters import refusal
from seqmill.tokenizers.foreign.letters import LetterEncoder
from seqmill.tokenizers.foreign.library import Encoded, LibraryEncoder
from seqmill.tokenizers.model import Model, normalize_sequences
from seqmill.tokenizers.pretokenize.normalizing import library_parts
from seqmill.tokenizers.spec import Spec, by_character, is_byte_level, steps_of


class AnyFile(Model):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._library = LibraryEncoder(self)

    @cached_property
    def own_encoder(self) -> OwnEncoder | Unsupported:
        kind = self.spec["model"]["type"]
        on_bytes = is_byte_level(self.spec)
        if kind == "Unigram" or (on_bytes and kind != "BPE"):
            return Unsupported(f"its model is {kind}")
        try:
            return ByteLevelEncoder(self) if on_bytes else LetterEncoder(self)
        except Unsupported as reason:
            return reason

    @cached_property
    def spellings(self) -> Ragged | None:
        encoder = self.own_encoder
        is_exact = isinstance(encoder, ByteLevelEncoder) and encoder.spells_exactly
        return byte_names.spelled(self.tokens) if is_exact else None

    @property
    def spans_whole_characters(self) -> bool:
        return self.spellings is not None

    @cached_property
    def tokens(self) -> list[str]:
        """The vocabulary as a list by id, with an empty string for an id that the file skips."""
        ids = self.spec["model"]["vocab"]
        if isinstance(ids, dict):
            names = dict(zip(ids.values(), ids, strict=True))
        else:  # Unigram's, with a score for each token
            names = {number: token for number, (token, _) in enumerate(ids)}
        names |= {token["id"]: token["content"] for token in self.spec["added_tokens"]}
        return [names.get(number, "") for number in range(max(names) + 1)]

    @cached_property
    def roles(self) -> dict[str, int]:
        """The id for each role. `unk` is the file's own unknown token, unless another is stated."""
        model, stated = self.spec["model"], dict(self.stated_roles)
        unknown = model.get("unk_token")
        if model.get("unk_id") is not None:  # Unigram's
            unknown = self.tokens[model["unk_id"]]
        if unknown:
            stated.setdefault("unk", unknown)
        elif stated.get("unk") == stated.get("eos"):
            stated.pop("unk", None)  # as in GPT-2, whose ends of records are no unknown tokens
        return self._role_ids(stated)

    @cached_property
    def template(self) -> tuple[list[int], list[int]]:
        """The special ids that go before and after a row.

        Post-processors come in many kinds, so these are found by running it on a dummy token.
        """
        library = library_parts(post_processor=self.spec["post_processor"])
        content = library.encode("", add_special_tokens=False)
        content.pad(1, pad_id=len(self.tokens))
        ids = library.post_process(content).ids
        middle = ids.index(len(self.tokens))
        return ids[:middle], ids[middle + 1 :]

    def encode(self, sequence: Ragged) -> Tokens:
        encoder = self.own_encoder
        if isinstance(encoder, Unsupported):
            LOG.debug(f"All records go through `tokenizers`, since {encoder}.")
            return self.tokens_with_offsets(*self._library.encode(sequence, sequence.lengths >= 0))

        def encode_own(rest: Ragged) -> Encoded:
            ids = encoder.ids(rest)
            return ids, encoder.offsets(rest, ids)

        added = (token for token in self.spec["added_tokens"] if not token["special"])
        refused = encoder.refused(sequence) | _records_with_any(sequence, added)
        if refused.any():
            LOG.debug(
                f"{refused.sum():,} of {len(refused):,} records go through `tokenizers`, for an "
                "added token, a change by the normalizer, or a character that needs it.",
            )
        return self.tokens_with_offsets(*self._library.encode_some(sequence, refused, encode_own))

    def encode_ids(self, sequence: Ragged) -> Ragged:
        if self.spans_whole_characters and isinstance(self.own_encoder, ByteLevelEncoder):
            return self.own_encoder.ids(sequence)
        return super().encode_ids(sequence)

    def encode_text(self, text: str, alphabet: str) -> list[int]:
        if len(text) > 10 * self.short_text:
            return self.encode_texts([text], alphabet)[0]
        self._require_no_letter_dropped([text])
        return self._quick_ids(text, "text")

    def encode_texts(self, texts: list[str], alphabet: str) -> list[list[int]]:
        """Return each text's ids. The file's own normalizer applies, whatever the alphabet."""
        sequence, encoder = normalize_sequences(texts, "text"), self.own_encoder
        refused = np.ones(len(texts), bool)
        ids: list[list[int]] = []
        if not isinstance(encoder, Unsupported):
            refused = encoder.refused(sequence) | _records_with_any(
                sequence, self.spec["added_tokens"]
            )
            ids = self.as_lists(encoder.ids(sequence.select(~refused)))
        if not refused.any():
            return ids
        left = [texts[index] for index in np.flatnonzero(refused).tolist()]
        self._require_no_letter_dropped(left)
        encodings = self._reference.encode_batch_fast(left, add_special_tokens=False)
        sources = iter(ids), (encoding.ids for encoding in encodings)
        return [next(sources[is_refused]) for is_refused in refused.tolist()]

    def _require_no_letter_dropped(self, texts: list[str]) -> None:
        split = self.special_pattern.split
        if (letters := self._library.dropped_letters) and not self.drop_unknown_letters:
            for piece in (piece for text in texts for piece in split(text)[::2]):
                if letter := letters.first_in(piece):
                    raise SeqmillError(refusal(letter))

    def known_residues(self) -> str:
        unknown = self.roles.get("unk")
        try:
            found = {letter: self.reference_ids(letter) for letter in RARE_RESIDUES}
        except Exception:  # no unknown token; `tokenizers` has no error class
            return "".join(letter for letter in RARE_RESIDUES if letter in self.tokens)
        return "".join(letter for letter, ids in found.items() if ids and unknown not in ids)

    def decode(self, ids: Array) -> str:
        text = str(self._library.tokenizer.decode(ids.tolist()))
        # The file decodes as its model does, which for these puts a space between letters.
        by_letter = steps_of(self.spec["pre_tokenizer"])[:2] == steps_of(by_character())
        return text.replace(" ", "") if by_letter else text


def _records_with_any(sequence: Ragged, added_tokens: Iterable[Spec]) -> Array:
    """Mark the records that may hold one of these tokens."""
    found = np.zeros(len(sequence), bool)
    spellings = {form for token in added_tokens for form in _forms(token["content"])}
    if spellings:
        search, at = re.compile(b"|".join(map(re.escape, sorted(spellings)))).search, 0
        while match := search(sequence.values.data, at):
            record = np.searchsorted(sequence.bounds, match.start(), "right") - 1
            found[record], at = True, sequence.bounds[record + 1]
    return found


def _forms(token: str) -> set[bytes]:
    """Give an added token as written and in NFC and NFKC, since it may be matched normalized."""
    forms = {token, normalize("NFC", token), normalize("NFKC", token)}
    return {form.encode() for form in forms if form}
