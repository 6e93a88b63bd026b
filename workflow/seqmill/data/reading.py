"""Putting into words what extraction counted under `reading`."""

from collections.abc import Iterator, Mapping

from seqmill.base.errors import count_of

# For one and for several. These leave records out.
_DROPPED = {
    "skipped_records": ("bad record was skipped", "bad records were skipped"),
    "empty_records": ("empty record was left out", "empty records were left out"),
    "excluded_records": ("record was left out by name", "records were left out by name"),
    "records_over_max_unknown": (
        "record was over `max_unknown`",
        "records were over `max_unknown`",
    ),
    "comment_lines": ("comment line was left out", "comment lines were left out"),
}
_CHANGED = {
    "kmers_joined": (
        "record of overlapping k-mers was read as the sequence that it spells",
        "records of overlapping k-mers were read as the sequences that they spell",
    ),
    "spaces_removed": ("record was joined across spaces", "records were joined across spaces"),
    "lower_case": ("letter was read as upper case", "letters were read as upper case"),
}


def describe_reading(counts: Mapping[str, int], with_letters: bool = True) -> Iterator[str]:
    """Yield a clause for each count of records, and of letters, that were left out or changed."""
    for key, count in counts.items():
        letter, _, other = key.partition("_as_")
        if key in _DROPPED or (key in _CHANGED and (with_letters or key != "lower_case")):
            yield count_of(count, *(_DROPPED | _CHANGED)[key])
        elif with_letters and len(letter) == len(other) == 1:
            yield count_of(count, f"{letter} was read as {other}", f"{letter} were read as {other}")
