"""The `text` source, whose documents are lines, paragraphs, files, or parts between separators."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.bulk_bytes import gather, places_of
from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import BYTE_ORDER_MARK, open_text
from seqmill.config.input_files import InputFile
from seqmill.config.keys.sources import TextKeys
from seqmill.config.keys.split import TRAIN
from seqmill.sources.base import LARGEST_BATCH, LONGEST_TEXT, BadRecord, Batch, ReadState
from seqmill.sources.document_bounds import LINE_END, finder_for
from seqmill.sources.entries import strip_sequence
from seqmill.sources.spaced_kmers import SpacedSequences
from seqmill.store.records import Records

_HEADERS = {"sequence", "sequences", "wurcs", "iupac", "glycan", "glycans"}


class _Documents(NamedTuple):
    texts: Ragged
    lines: Array
    starts: Array  # in characters, where `split.tail` needs them

    def select(self, wanted: Array) -> "_Documents":
        return _Documents(self.texts.select(wanted), self.lines[wanted], self.starts[wanted])


def read(infile: InputFile, state: ReadState[TextKeys]) -> Iterator[Batch]:
    def all_texts() -> Iterator[str]:
        for batch in _documents(infile, state.uncounted()):
            yield from batch.texts.to_strings()

    alphabet, spacing = state.options.alphabet, SpacedSequences(infile, state, all_texts)
    tail = _Tail(infile, state) if state.options.split.tail else None
    for documents in _documents(infile, state):
        splits, faults = None, {}
        if tail:
            documents, splits = tail.divide(documents)
        if alphabet != "text":
            texts = documents.texts.to_strings()
            for index, text in enumerate(texts):
                try:
                    texts[index] = strip_sequence(text, alphabet, spacing)
                except BadRecord as error:
                    faults[index] = str(error)
            documents = documents._replace(texts=Ragged.of_strings(texts))
        yield _batch(infile.name, documents, faults, splits)


def _documents(infile: InputFile, state: ReadState[TextKeys]) -> Iterator[_Documents]:
    """Yield a file's documents in batches, without the comments or header of a sequence list."""
    options = state.options
    paragraphs = options.separator is None and options.document == "paragraph"
    commented = options.alphabet != "text" and options.document == "line"
    # Blank lines around the text make a break of any that it starts or ends with.
    frame = b"\n\n" if paragraphs else b""
    line, position = 1 - len(frame), -len(frame)
    for text, line_ends, spans, used in _split(infile, state, frame):
        if paragraphs:
            spans = spans[spans[:, 1] > spans[:, 0]]
        marks = np.append(spans[:, 0], used)
        lines = line + np.searchsorted(line_ends, marks)
        if options.split.tail:
            marks -= np.searchsorted(places_of(text & 0xC0, 0x80), marks)
        texts = gather(text, *spans.T)
        documents = _Documents(texts, lines[:-1], position + marks[:-1])
        line, position = lines[-1], position + marks[-1]
        del text, line_ends
        if commented and options.separator is None:
            wanted = np.fromiter(map(_is_sequence, texts.to_strings()), bool)
            state.counts["comment_lines"] += int((~wanted).sum())
            documents = documents.select(wanted)
        if len(documents.texts):
            yield documents


def _is_sequence(line: str) -> bool:
    """Tell that a line of a list is no comment, nor the header of a table with one column."""
    is_header = len(line) <= 20 and line.strip().lower() in _HEADERS
    return not (is_header or line.startswith(("#", ";")))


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
        self._cuts_documents = finder_for(state.options) is None

    def divide(self, documents: _Documents) -> tuple[_Documents, list[str]]:
        """Give each document the split in which it starts. A whole file is cut at the splits."""
        if not self._cuts_documents:
            numbers = np.searchsorted(self._starts, documents.starts, "right").tolist()
            return documents, [self._splits[number] for number in numbers]
        (text,), starts = documents.texts.to_strings(), [0, *self._starts]
        texts = Ragged.of_strings([text[a:b] for a, b in pairwise([*starts, len(text)])])
        lines = [1 + text.count("\n", 0, start) for start in starts]
        return _Documents(texts, np.array(lines), np.array(starts)), self._splits


def _split(
    infile: InputFile, state: ReadState[TextKeys], frame: bytes
) -> Iterator[tuple[Array, Array, Array, int]]:
    """Yield a file in blocks of UTF-8, each with its line ends' places and its documents' spans.

    The last item is where in the block the next one starts.
    """
    before, find = state.progress.done, finder_for(state.options)

    def cut(data: bytes) -> tuple[Array, Array, Array]:
        letters = np.frombuffer(data, np.uint8)
        line_ends = places_of(letters, LINE_END)
        starts, ends = find(letters, line_ends) if find else (line_ends[:0], line_ends[:0])
        spans = np.column_stack((np.append(0, ends), np.append(starts, len(data))))
        for start, end in spans[np.diff(spans).ravel() > LONGEST_TEXT + 1]:
            if _characters(letters[start:end]) > LONGEST_TEXT + 1:
                raise SeqmillError(
                    f"{infile.path}: a document is past the limit of {LONGEST_TEXT:,} characters. "
                    "Divide the file with `document` or `separator`."
                )
        return letters, line_ends, spans

    with open_text(infile.path, state.options.encoding) as (text, file):
        held, open_length = frame + text.read(1).removeprefix(BYTE_ORDER_MARK).encode(), 0
        # Reads grow with a long document, so that searching it again stays linear.
        while block := text.read(
            max(state.batch_size, min(len(held), LONGEST_TEXT + 2 - open_length))
        ):
            held += block.encode()
            del block
            letters, line_ends, spans = cut(held)
            open_length = _characters(letters[spans[-1, 0] :])
            used = int(spans[-2:][0, 0])  # the last boundary may go on in the next block
            held = held[used:]
            yield letters, line_ends, spans[:-2], used
            del letters, line_ends
            state.progress.update(before + file.tell())
    letters, line_ends, spans = cut(held + frame)
    start, end = spans[-1]
    spans[-1, 1] -= end > start and letters[-1] == LINE_END
    is_left_out = len(spans) > 1 and spans[-1, 1] == start
    yield letters, line_ends, spans[: len(spans) - is_left_out], len(letters)


def _characters(utf8: Array) -> int:
    return int(np.count_nonzero(utf8.view(np.int8) >= -0x40))


def _batch(
    file_name: str, documents: _Documents, faults: dict[int, str], splits: list[str] | None
) -> Batch:
    texts, lines, _ = documents
    names = Ragged.of_strings([f"{file_name}:{line}" for line in lines.tolist()])
    records = Records.whole(names, texts)
    return Batch(records, lambda index: f"line {lines[index]:,}", faults, splits=splits)
