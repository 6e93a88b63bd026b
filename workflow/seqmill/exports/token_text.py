"""Writing rows as text, token by token: the loop behind the text exports."""

from collections.abc import Iterator

import numpy as np

from seqmill.arrayfile import Arrays
from seqmill.arrays import Array, Ragged
from seqmill.kernels import kernel
from seqmill.token_shards import RowTable, Vocabulary, read_tokens

WORD = 8  # bytes; text is copied a machine word at a time, even where that runs past its end
BUFFER = 1 << 19  # bytes; small enough to stay in the cache


def row_texts(
    shard: Arrays, vocabulary: Vocabulary, endings: list[bytes], row_end: bytes
) -> Iterator[tuple[RowTable, Ragged]]:
    """The shard's rows as text, in batches that share one buffer.

    A token is followed by `endings[1 + label]` if there are such endings and it has a label,
    else by `endings[0]`. An unknown token is spelt with its own letters.
    """
    tokens = read_tokens(shard, vocabulary)
    rows = RowTable.of_matrix(shard.read("rows"))
    labelled = len(endings) > 1
    labels = shard.read("labels") if labelled else np.empty(0, np.int8)
    unknown = vocabulary.roles.get("unk", -1)
    if unknown >= 0 and "sequence" in shard and shard.read("id_counts")[unknown]:
        sequence = shard.ragged("sequence")
    else:
        unknown = -1
        sequence = Ragged(np.empty(0, np.uint8), np.zeros_like(tokens.ids.bounds))

    table = np.column_stack(
        (
            rows.first_token,
            rows.stop_token,
            rows.first_labelled,
            rows.stop_labelled if labelled else rows.first_labelled,
            sequence.bounds[rows.record],
            rows.start,
        )
    )
    names = vocabulary.tokens
    name_words = _words(np.concatenate((names.values, np.zeros(WORD, np.uint8))))
    ending_words = np.frombuffer(b"".join(e.ljust(WORD) for e in (*endings, row_end)), np.uint64)
    ending_lengths = np.array([len(ending) for ending in (*endings, row_end)])
    buffer = np.empty(BUFFER, np.uint8)
    bounds = np.zeros(len(rows) + 1, np.int64)
    done = 0
    while done < len(rows):
        written = _write_rows(
            table[done:],
            (tokens.ids.values, tokens.steps, tokens.widths, tokens.listed_offsets),
            labels,
            (sequence.values, unknown),
            (name_words, names.bounds),
            (ending_words, ending_lengths),
            (buffer, _words(buffer), bounds),
        )
        if not written:
            buffer = np.empty(2 * len(buffer), np.uint8)
            continue
        text = Ragged(buffer[: bounds[written]], bounds[: written + 1])
        yield rows.select(slice(done, done + written)), text
        done += written


def _words(text: Array) -> Array:
    """A view in which item i is the word that starts at byte i."""
    return np.ndarray((len(text) - WORD + 1,), np.uint64, text.data, strides=(1,))


@kernel
def _write_rows(
    rows: Array,
    tokens: tuple[Array, Array, Array, Array],
    labels: Array,
    unknowns: tuple[Array, int],
    names: tuple[Array, Array],
    endings: tuple[Array, Array],
    out: tuple[Array, Array, Array],
) -> int:
    """Write as many whole rows as fit, and give their number."""
    ids, steps, widths, offsets = tokens
    sequence, unknown = unknowns
    name_words, name_bounds = names
    ending_words, ending_lengths = endings
    text, words, bounds = out
    room = len(text) - 3 * WORD
    at = 0
    for row in range(len(rows)):
        first, stop, first_labelled, stop_labelled, record_start, position = rows[row]
        for token in range(first, stop):
            token_id = np.uint64(ids[np.uint64(token)])
            if token_id == unknown:
                start, length = position, widths[token_id]
                if len(offsets):
                    start, length = offsets[token, 0], offsets[token, 1] - offsets[token, 0]
                if at + length > room:
                    return row
                for letter in range(length):
                    text[at + letter] = sequence[record_start + start + letter]
            else:
                start = name_bounds[token_id]
                length = name_bounds[token_id + np.uint64(1)] - start
                if at + length > room:
                    return row
                words[np.uint64(at)] = name_words[np.uint64(start)]
                copied = WORD
                while copied < length:
                    words[at + copied] = name_words[start + copied]
                    copied += WORD
            at += length
            position += steps[token_id]

            ending = np.uint64(0)
            if first_labelled <= token < stop_labelled:
                ending = np.uint64(max(labels[np.uint64(token)] + 1, 0))
            words[np.uint64(at)] = ending_words[ending]
            at += ending_lengths[ending]
        words[at] = ending_words[-1]
        at += ending_lengths[-1]
        bounds[row + 1] = at
    return len(rows)
