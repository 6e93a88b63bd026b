"""seqmill's own encoders for tokenizers that it did not train.

Each gives the ids and offsets that `tokenizers` would, for the files and records that it takes.
"""

from typing import Protocol

from seqmill.base.arrays import Array, Ragged


class Unsupported(Exception):
    """The file has a feature that only `tokenizers` has. The message names it."""


class OwnEncoder(Protocol):
    def refused(self, sequence: Ragged) -> Array:
        """Mark the records that must go through `tokenizers`."""

    def ids(self, sequence: Ragged) -> Ragged: ...

    def offsets(self, sequence: Ragged, ids: Ragged) -> Array:
        """Give each token's start and end in its record, in bytes."""
