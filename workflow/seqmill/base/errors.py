"""The errors and warnings that users see."""

import difflib
import errno
import warnings
from collections.abc import Iterable

from seqmill.base.recorder import Recorder

GIVEN_WARNINGS = Recorder[str]()


class SeqmillError(ValueError):
    """A fault in the user's input or config. Its message is all that they need to read."""


class RecordError(SeqmillError):
    """A fault in one record of a batch, raised where the record's name is not known."""

    def __init__(self, record: int, cause: str) -> None:
        super().__init__(record, cause)
        self.record = record

    def __str__(self) -> str:
        return str(self.args[1])


class SeqmillWarning(UserWarning):
    """The category of every warning that seqmill gives."""


def warn(message: str) -> None:
    """Issue a `SeqmillWarning`, and record it for the running job's receipt."""
    GIVEN_WARNINGS.add([message])
    warnings.warn(message, SeqmillWarning, stacklevel=2)


def describe_os_error(error: OSError) -> str:
    """Describe an `OSError` for the user, with advice if the disk or a quota is full."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"cannot write the results: {error.strerror}. Make room, then run again."
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """Return a sentence that suggests the known name nearest to `name`, or else lists them."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {comma_list(choices, 20)}." if choices else "None is defined."


def count_of(number: int, one: str, several: str | None = None) -> str:
    """Put a number before its noun: `1 row`, `2,000 rows` or, given both forms, `2 rows are`."""
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def comma_list(names: Iterable[object], most: int = 8) -> str:
    """Join the first `most` names with commas, and count the rest: `a, b and 3 more`."""
    items = [str(name) for name in names]
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
