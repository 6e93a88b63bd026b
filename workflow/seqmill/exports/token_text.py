"""Writing rows as text, token by token: the loop behind the text exports."""

from collections.abc import Iterator

import numpy as np

from seqmill.base.arrays import Array, Ragged, padded_uint64_view, uint64_view
from seqmill.base.kernels import hot_loop, kernel
from seqmill.store.array_file import Arrays
from seqmill.store.token_shards import RowTable, Vocabulary, read_tokens
from seqmill.store.tokens import TokenArrays

WORD = 8  # bytes; text is copied a machine word at a time, even where that runs past its end
UNKNOWN = 2**32 - 1
BUFFER = 1 << 20  # bytes; small enough to stay in the cache


def row_texts(
    shard: Arrays, vocabulary: Vocabulary, endings: list[bytes], row_end: bytes
) -> Iterator[tuple[Array, Ragged]]:
    """Yield a shard's rows as text, in batches of (row numbers, their text).

    A token is followed by `endings[1 + label]` if there are such endings and it has a label, else
    by `endings[0]`, and a row by `row_end`. An unknown token is spelt with its own letters.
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
    names = _name_tables(vocabulary.tokens, unknown)
    ending_words = np.frombuffer(b"".join(e.ljust(WORD) for e in (*endings, row_end)), np.uint64)
    ending_lengths = np.array([len(ending) for ending in (*endings, row_end)], np.uint64)
    buffer = np.empty(BUFFER, np.uint8)
    bounds = np.zeros(len(rows) + 1, np.int64)
    done = 0
    while done < len(rows):
        written = _write_rows(
            table[done:],
            tokens.as_arrays,
            labels,
            sequence.values,
            names,
            (ending_words, ending_lengths),
            (buffer, uint64_view(buffer), bounds),
        )
        if not written:
            buffer = np.empty(2 * len(buffer), np.uint8)
            continue
        text = Ragged(buffer[: bounds[written]].copy(), bounds[: written + 1].copy())
        yield np.arange(done, done + written), text
        done += written


def _name_tables(names: Ragged, unknown: int) -> tuple[Array, Array, Array, Array]:
    """Build the tables, indexed by token id, that `_write_rows` copies token names from.

    They are each name's first 8 bytes, its length (or UNKNOWN), all names' bytes, and their bounds.
    """
    lengths = names.lengths.astype(np.uint32)
    if unknown >= 0:
        lengths[unknown] = UNKNOWN
    return padded_uint64_view(names.values)[names.bounds[:-1]], lengths, names.values, names.bounds


@kernel
def _write_rows(
    rows: Array,
    as_arrays: TokenArrays,
    labels: Array,
    sequence: Array,
    names: tuple[Array, Array, Array, Array],
    endings: tuple[Array, Array],
    out: tuple[Array, Array, Array],
) -> int:
    """Write as many whole rows as fit into the buffer in `out`, and return their number."""
    ids, steps, widths, offsets = as_arrays
    heads, lengths, name_text, name_bounds = names
    ending_words, ending_lengths = endings
    text, words, bounds = out
    at = np.uint64(0)
    for row in range(len(rows)):
        token, stop, first_labelled, stop_labelled, record_start, position = rows[row]
        located = token  # `position` is where this token starts
        while token < stop:
            # Room for the rest of the row, if all its names are short.
            if np.int64(at) + 2 * WORD * (stop - token + 1) > len(text):
                return row
            labelled = first_labelled <= token < stop_labelled
            until = (
                stop_labelled if labelled else first_labelled if token < first_labelled else stop
            )
            run_labels = labels[token:until] if labelled else labels[:0]
            written, at = _write_short_tokens(
                ids[token:until],
                run_labels,
                heads,
                lengths,
                ending_words,
                ending_lengths,
                words,
                at,
            )
            token += written
            if token == until:
                continue

            token_id = ids[token]
            if lengths[token_id] != UNKNOWN:
                name = name_text[name_bounds[token_id] : name_bounds[token_id + 1]]
            elif len(offsets):
                name = sequence[record_start + offsets[token, 0] : record_start + offsets[token, 1]]
            else:
                for earlier in ids[located:token]:
                    position += steps[earlier]
                located = token
                name = sequence[record_start + position :][: widths[token_id]]
            if np.int64(at) + len(name) + 2 * WORD > len(text):
                return row
            for letter in name:
                text[at] = letter
                at += np.uint64(1)
            ending = max(labels[token] + 1, 0) if labelled else 0
            words[at] = ending_words[ending]
            at += ending_lengths[ending]
            token += 1
        words[at] = ending_words[-1]
        at += ending_lengths[-1]
        bounds[row + 1] = at
    return len(rows)


@hot_loop
def _write_short_tokens(
    ids: Array,
    labels: Array,
    heads: Array,
    lengths: Array,
    ending_words: Array,
    ending_lengths: Array,
    words: Array,
    at: np.uint64,
) -> tuple[int, np.uint64]:
    """Write tokens and their endings from byte `at`, stopping at one that is unknown or long.

    A long name has more than 8 bytes. Returns how many were written, and where the text now ends.
    """
    for token in range(len(ids)):
        length = lengths[ids[token]]
        if length > WORD:
            return token, at
        words[at] = heads[ids[token]]
        at += np.uint64(length)
        ending = np.uint64(max(labels[token] + 1, 0) if len(labels) else 0)
        words[at] = ending_words[ending]
        at += ending_lengths[ending]
    return len(ids), at
