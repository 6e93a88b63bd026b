"""The records that must be one row each: those with bins, and the alleles of variants."""

import numpy as np

from seqmill.base.arrays import Array
from seqmill.base.errors import RecordError
from seqmill.base.kernels import kernel
from seqmill.store.records import Records
from seqmill.store.token_shards import RowTable
from seqmill.store.tokens import TokenArrays, Tokens


def require_one_row_each(records: Records, tokens: Tokens, rows: RowTable, added: int) -> None:
    """Raise if `max_length` parts a record from its bins, or spreads an allele over two rows."""
    has_bins = records.targets is not None
    is_cut = (rows.row_in_record > 0) | ((rows.truncated > 0) & has_bins)
    if (has_bins or records.variant is not None) and is_cut.any():
        record, longest = int(rows.record[is_cut.argmax()]), int(tokens.ids.lengths.max()) + added
        why = "its `targets` are for all of it" if has_bins else "an allele must be one row"
        raise RecordError(
            record,
            f"it has {tokens.ids.lengths[record] + added:,} tokens, more than `max_length`, and "
            f"{why}. Leave `max_length` out, raise it to {longest:,} or more, or make the records "
            "shorter.",
        )


def variant_tokens(variant: Array, tokens: Tokens, rows: RowTable, anchor: int | None) -> Array:
    """Give the index, within its record, of the token on each variant's first base.

    Of overlapping k-mers, that is the one which stands for the base. Raises if a row lacks it.
    """
    found = _tokens_at(tokens.as_arrays, tokens.ids.bounds, variant - (anchor or 0))
    for row in np.flatnonzero(found[rows.record] >= rows.stop_token - rows.first_token)[:1]:
        raise RecordError(
            int(rows.record[row]),
            "`overflow: truncate` cuts its variant off. Raise `max_length`, or shorten `window`.",
        )
    return found


@kernel
def _tokens_at(tokens: TokenArrays, bounds: Array, positions: Array) -> Array:
    """Give each record's last token that starts at or before its position."""
    (ids, steps, _, offsets), found = tokens, np.zeros(len(positions), np.int64)
    for record, position in enumerate(positions):
        start = 0
        for token in range(bounds[record], bounds[record + 1]):
            if (offsets[token, 0] if len(offsets) else start) > position:
                break
            found[record], start = token - bounds[record], start + steps[ids[token]]
    return found
