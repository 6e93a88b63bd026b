"""The limits that both notations have, and the error for a string that is not valid."""

from seqmill.base.errors import SeqmillError

# Real glycans reach about 40,000 characters and 100 residues.
MOST_CHARACTERS = 500_000
MOST_RESIDUES = 1_000


class NotationError(SeqmillError):
    """A fault in a glycan's string, at a `position` that counts from 0."""

    def __init__(self, position: int, cause: str, notation: str = "WURCS") -> None:
        super().__init__(position, cause, notation)
        self.position, self.cause, self.notation = position, cause, notation

    def __str__(self) -> str:
        return f"bad {self.notation} at position {self.position + 1:,}: {self.cause}"
