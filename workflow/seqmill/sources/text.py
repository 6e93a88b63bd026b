"""The `text` source, whose documents are lines, paragraphs, files, or parts between separators."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple

from seqmill.base.arrays import Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK, open_text
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TextKeys
from seqmill.config.keys.split import TRAIN
from seqmill.sources.base import LARGEST_BATCH, LONGEST_TEXT, BadRecord, Batch, ReadState
from seqmill.sources.entries import strip_sequence
from seqmill.sources.spaced_kmers import SpacedSequences
from seqmill.store.records import Records

_HEADERS = {"sequence", "sequences", "wurcs", "iupac", "glycan", "glycans"}


class _Documents(NamedTuple):
    texts: list[str]
    lines: list[int]
    starts: list[int]  # in characters, where `split.tail` needs them


def read(infile: InputFile, state: ReadState[TextKeys]) -> Iterator[Batch]:
    def all_texts() -> Iterator[str]:
        return (text for batch in _documents(infile, state.uncounted()) for text in batch.texts)

    alphabet, spacing = state.options.alphabet, SpacedSequences(infile, state, all_texts)
    tail = _Tail(infile, state) if state.options.split.tail else None
    for documents in _documents(infile, state):
        splits, faults = None, {}
        if tail:
            documents, splits = tail.divide(documents)
        texts = documents.texts
        for index, text in enumerate(texts if alphabet != "text" else []):
            try:
                texts[index] = strip_sequence(text, alphabet, spacing)
            except BadRecord as error:
                faults[index] = str(error)
        yield _batch(infile.name, documents, faults, splits)


def _documents(infile: InputFile, state: ReadState[TextKeys]) -> Iterator[_Documents]:
    """Yield a file's documents in batches, without the comments or header of a sequence list."""
    options = state.options
    paragraphs = options.separator is None and options.document == "paragraph"
    commented = options.alphabet != "text" and options.document == "line"
    # Blank lines around the text make a break of any that it starts or ends with.
    frame = "\n\n" if paragraphs else ""
    line, position = 1 - len(frame), -len(frame)
    for pieces in _split(infile, state, _boundary(options), frame):
        lines = list(accumulate([piece.count("\n") for piece in pieces], initial=line))
        starts = list(accumulate(map(len, pieces), initial=position))
        line, position = lines.pop(), starts.pop()
        columns: list[list[Any]] = [pieces[::2], lines[::2], starts[::2]]
        if paragraphs and not all(columns[0]):
            columns = [list(compress(column, columns[0])) for column in columns]
        elif commented and options.separator is None:
            wanted = [not text.startswith(("#", ";")) for text in columns[0]]
            for index, text in enumerate(columns[0]):  # a table of one column has this header
                wanted[index] &= len(text) > 20 or text.strip().lower() not in _HEADERS
            state.counts["comment_lines"] += wanted.count(False)
            columns = [list(compress(column, wanted)) for column in columns]
        if columns[0]:
            yield _Documents(*columns)


class _Tail:
    """Applies `split.tail`, which gives the last shares of a file's characters to other splits."""

    def __init__(self, infile: InputFile, state: ReadState[TextKeys]) -> None:
        with open_text(infile.path, state.options.encoding) as (text, _):
            length = len(text.read(1).removeprefix(BYTE_ORDER_MARK))
            length += sum(map(len, iter(lambda: text.read(LARGEST_BATCH), "")))
        shares = {n: s for n, s in sorted(state.options.split.tail.items()) if n != TRAIN}
        self._splits = [TRAIN, *shares]
        left = list(accumulate(reversed(shares.values())))
        self._starts = [int(length * (1 - share)) for share in reversed(left)]
        self._cuts_documents = _boundary(state.options) is None

    def divide(self, documents: _Documents) -> tuple[_Documents, list[str]]:
        """Give each document the split in which it starts. A whole file is cut at the splits."""
        if not self._cuts_documents:
            return documents, [self._splits[bisect(self._starts, at)] for at in documents.starts]
        (text,), starts = documents.texts, [0, *self._starts]
        texts = [text[start:stop] for start, stop in pairwise([*starts, len(text)])]
        lines = [1 + text.count("\n", 0, start) for start in starts]
        return _Documents(texts, lines, starts), self._splits


def _boundary(options: TextKeys) -> re.Pattern[str] | None:
    """Give the pattern that matches between two documents, or None if a file is one document."""
    separator = options.separator
    if separator is not None:
        separator = re.sub("\r\n?", "\n", separator)  # as the text is read
        if "\n" in separator:
            return re.compile(f"({re.escape(separator)})")
        return re.compile(f"(\n?{re.escape(separator)}\n?)")
    patterns = {"line": "(\n)", "paragraph": "(\n(?:[ \t]*+\n)++)"}
    return re.compile(patterns[options.document]) if options.document in patterns else None


def _split(
    infile: InputFile, state: ReadState[TextKeys], boundary: re.Pattern[str] | None, frame: str
) -> Iterator[list[str]]:
    """Yield the file's text as lists in which documents and their boundaries alternate."""
    before = state.progress.done
    with open_text(infile.path, state.options.encoding) as (text, file):
        held, open_length = frame + text.read(1).removeprefix(BYTE_ORDER_MARK), 0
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


def _batch(
    file_name: str, documents: _Documents, faults: dict[int, str], splits: list[str] | None
) -> Batch:
    texts, lines, _ = documents
    names = Ragged.of_strings([f"{file_name}:{line}" for line in lines])
    records = Records.whole(names, Ragged.of_strings(texts))
    return Batch(records, lambda index: f"line {lines[index]:,}", faults, splits=splits)
