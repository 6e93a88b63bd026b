"""Parsing the `key=value` fields that follow a FASTA record's name."""

import re
from itertools import accumulate

# UniProt and biotrainer put spaces between fields, NCBI brackets around them, and others ; or |.
_KEY = re.compile(r"(?:^|(?<=[\s;|,\[]))([A-Za-z_][\w.-]*)=")


def parse_fields(description: str) -> dict[str, str]:
    """Give the `description`, and each `key=value` in it under its lower-case key.

    A value runs up to the next key: `OS=Homo sapiens GN=TP53` has the `os` "Homo sapiens". A key
    that is taken gets a number, as a table's repeated column does.
    """
    fields = {"description": description} if description else {}
    before, *pairs = _KEY.split(description) if "=" in description else [""]
    for key, value in zip(pairs[::2], pairs[1::2], strict=True):
        bracketed, before = before.endswith("["), value
        value = value.removesuffix("[")
        if bracketed:  # up to the bracket that closes the key's
            depths = accumulate((mark == "[") - (mark == "]") for mark in value)
            value = value[: next((at for at, depth in enumerate(depths) if depth < 0), None)]
        name = key.lower()
        fields[f"{name}_{len(fields) + 1}" if name in fields else name] = value.strip(" \t;|,")
    return fields
