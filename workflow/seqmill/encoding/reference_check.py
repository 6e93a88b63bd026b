"""Comparing a sample of each shard with what `tokenizers` makes of the saved file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.store.records import Records
from seqmill.store.tokens import Tokens
from seqmill.tokenizers.model import Model

MOST_RECORDS = 32
MOST_CHARACTERS = 30_000
LONGEST_WHOLE_RECORD = 16_000
EXCERPT = 4_000


def load_reference(spec_path: Path) -> Any:
    reference = tokenizers.Tokenizer.from_file(str(spec_path))
    reference.encode_special_tokens = True  # in a corpus they are plain text
    return reference


def check_sample(
    spec_path: Path, reference: Any, model: Model, records: Records, tokens: Tokens
) -> None:
    """Raise if `reference`, which read `spec_path`, gives other ids for a sample of records."""
    for index, text, ids in _sample(model, records, tokens):
        expected = reference.encode(text, add_special_tokens=False).ids
        if ids != expected:
            at = next(i for i in range(len(ids) + 1) if ids[i : i + 1] != expected[i : i + 1])
            raise SeqmillError(
                f"{spec_path}: seqmill and `tokenizers` {tokenizers.__version__} differ on the "
                f"record '{records.names[index].tobytes().decode()}', with the ids "
                f"{ids[at : at + 5]} against {expected[at : at + 5]}. If the file was edited, "
                "delete it and run again. If not, this is a bug in seqmill: please report it."
            )


def _sample(model: Model, records: Records, tokens: Tokens) -> Iterator[tuple[int, str, list[int]]]:
    """Yield (index, text, seqmill's ids) for records drawn from all over the shard.

    A long record gives only an excerpt, which is encoded anew.
    """
    budget = MOST_CHARACTERS
    chosen = np.random.default_rng(0).choice(len(records), min(len(records), MOST_RECORDS), False)
    for index in chosen.tolist():
        letters = records.sequence[index]
        if len(letters) <= LONGEST_WHOLE_RECORD or not model.takes_excerpts:
            text, ids = letters.tobytes().decode(), tokens.ids[index]
        else:
            # The cut may fall within a character.
            text = letters[len(letters) // 2 :][:EXCERPT].tobytes().decode(errors="ignore")
            ids = model.encode(Ragged.of_strings([text])).ids.values
        text = model.reference_input(text)
        yield index, text, ids.tolist()
        budget -= len(text)
        if budget <= 0:
            return
