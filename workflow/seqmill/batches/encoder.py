"""Encoding and labelling drawn bases as the workflow does, with the output's own tokenizer."""

import hashlib
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.encoding.token_shard import as_the_model_reads
from seqmill.labels.onto_tokens import label_tokens, label_tokens_by_class
from seqmill.rows.opened_split import OpenedSplit
from seqmill.store.array_file import Arrays, ragged_arrays
from seqmill.store.records import LABELS
from seqmill.store.row_facts import RowFacts
from seqmill.store.row_windows import cut_rows
from seqmill.store.token_shards import RowTable, Vocabulary
from seqmill.tokenizers import folder


class Encoder:
    """The tokenizer that made a split's rows. It pickles as the tokenizer's data."""

    def __init__(self, trained: folder.TrainedTokenizer) -> None:
        self._trained, self.model = trained, trained.load()

    def __reduce__(self) -> tuple[type, tuple[folder.TrainedTokenizer]]:
        return Encoder, (self._trained,)

    @classmethod
    def of_split(cls, split: OpenedSplit) -> "Encoder":
        path: Path = split.folder.parents[1] / "tokenizer" / folder.SPEC_FILE
        with suppress(FileNotFoundError):
            if hashlib.sha256(path.read_bytes()).hexdigest() == split.index["tokenizer_sha256"]:
                return cls(folder.read(path))
        raise SeqmillError(
            f"{path} is missing, or is not the tokenizer of these rows. If a run is rebuilding the "
            "output, let it finish and open the rows again. Otherwise, run the config again."
        )

    def token_arrays(
        self, arrays: dict[str, Array], facts: RowFacts, vocabulary: Vocabulary, labelled: bool
    ) -> dict[str, Array]:
        """Give the arrays of a token shard with one row for each record in `arrays`."""
        records = Arrays({}, arrays)
        letters = records.ragged("sequence")
        as_read = as_the_model_reads(letters, self.model) if facts.keeps_rare_residues else letters
        tokens = self.model.encode(as_read)
        added = len(vocabulary.before) + len(vocabulary.after)
        rows = cut_rows(tokens, facts.max_length and facts.max_length - added, 0, truncate=True)
        made = ragged_arrays("input_ids", tokens.ids) | {"rows": _for_all(rows, tokens.ids)}
        if tokens.offsets is not None:
            made["offsets"] = tokens.offsets
        if labelled and facts.label_rule:
            labels, rule = records.ragged(LABELS), facts.label_rule
            if labels.values.ndim > 1:
                made["labels"] = label_tokens_by_class(tokens, labels, rows, rule).labels
            else:
                classes = int(labels.values.max(initial=0)) + 1
                made["labels"] = label_tokens(tokens, labels, rows, rule, classes).labels
        return made


def _for_all(rows: RowTable, ids: Ragged) -> Array:
    """Give the table as a matrix, with an empty row for each record that has no token."""
    matrix = np.zeros((len(ids), len(fields(RowTable))), np.int64)
    matrix[:, 0] = np.arange(len(ids))
    matrix[rows.record] = rows.matrix()
    return matrix
