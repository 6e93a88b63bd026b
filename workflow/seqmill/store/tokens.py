"""`Tokens`: what a tokenizer makes of a batch of records."""

from dataclasses import dataclass

import numpy as np

from seqmill.base.arrays import Array, Ragged

TokenArrays = tuple[Array, Array, Array, Array]  # ids, steps, widths, offsets

NO_OFFSETS = np.empty((0, 2), np.int64)


@dataclass(frozen=True)
class Tokens:
    """Each record's token ids and offsets, without a template such as `[CLS]` ... `[SEP]`.

    Most tokenizers imply the offsets: a record's first token starts at 0, token `id` is
    `widths[id]` bytes long, and the next one starts `steps[id]` bytes further on.
    """

    ids: Ragged
    steps: Array  # int64, one for each id of the vocabulary
    widths: Array
    offsets: Array | None = None  # (tokens, 2), within the record, where not implied

    @property
    def as_arrays(self) -> TokenArrays:
        """The tuple (ids, steps, widths, offsets) for kernels, with empty offsets for None."""
        offsets = NO_OFFSETS if self.offsets is None else self.offsets.astype(np.int64, copy=False)
        return self.ids.values, self.steps, self.widths, offsets
