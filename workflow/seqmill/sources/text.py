"""The `text` source: a document a line, a paragraph or a file, or between separators."""

import re
from collections.abc import Iterator
from itertools import accumulate

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.config.registry import Settings
from seqmill.data.records import Records
from seqmill.sources import streams
from seqmill.sources.base import LONGEST_TEXT, Batch, InputFile, ReadState
from seqmill.sources.entries import strip_sequence


def read(infile: InputFile, state: ReadState) -> Iterator[Batch]:
    options = state.options
    paragraphs = options["separator"] is None and options["document"] == "paragraph"
    # Blank lines around the text make a break of any that it starts or ends with.
    frame = "\n\n" if paragraphs else ""
    line = 1 - len(frame)
    for pieces in _split(infile, state, _boundary(options), frame):
        starts = list(accumulate([piece.count("\n") for piece in pieces], initial=line))
        line = starts.pop()
        documents, lines = pieces[::2], starts[::2]
        if paragraphs and not all(documents):
            lines = [start for start, document in zip(lines, documents, strict=True) if document]
            documents = list(filter(None, documents))
        if options["alphabet"] != "text":
            documents = [strip_sequence(document, options["alphabet"]) for document in documents]
        if documents:
            yield _batch(infile.name, documents, lines)


def _boundary(options: Settings) -> re.Pattern[str] | None:
    """What lies between two documents, with the line ends that close a document or a separator."""
    separator = options["separator"]
    if separator is not None:
        separator = re.sub("\r\n?", "\n", separator)  # as the text is read
        if "\n" in separator:
            return re.compile(f"({re.escape(separator)})")
        return re.compile(f"(\n?{re.escape(separator)}\n?)")
    patterns = {"line": "(\n)", "paragraph": "(\n(?:[ \t]*+\n)++)"}
    return re.compile(patterns[options["document"]]) if options["document"] in patterns else None


def _split(
    infile: InputFile, state: ReadState, boundary: re.Pattern[str] | None, frame: str
) -> Iterator[list[str]]:
    """Lists of a document, its boundary, a document, and so on."""
    before = state.progress.done
    with streams.open_text(infile, state.options["encoding"]) as (text, file):
        held, open_length = frame + text.read(1).removeprefix("\ufeff"), 0
        # Reads grow with a long document, so that searching it again stays linear.
        while block := text.read(
            max(state.batch_size, min(len(held), LONGEST_TEXT + 2 - open_length))
        ):
            pieces = boundary.split(held + block) if boundary else [held + block]
            open_length = len(pieces[-1])
            if max(map(len, pieces)) > LONGEST_TEXT + 1:
                raise SeqmillError(
                    f"{infile.path}: a document is past the limit of {LONGEST_TEXT:,} characters. "
                    "Divide the file with `document` or `separator`."
                )
            # The last boundary may go on in the next block.
            done = max(len(pieces) - 3, 0)
            held = "".join(pieces[done:])
            del pieces[done:], block
            yield pieces
            state.progress.update(before + file.tell())
    pieces = boundary.split(held + frame) if boundary else [held]
    del held
    last = pieces.pop().removesuffix("\n")
    yield [*pieces, last] if last or not pieces else pieces


def _batch(file_name: str, documents: list[str], lines: list[int]) -> Batch:
    names = Ragged.of_strings([f"{file_name}:{line}" for line in lines])
    records = Records.whole(names, Ragged.of_strings(documents))
    return Batch(records, lambda index: f"line {lines[index]:,}")
