"""Watching whether a file has the column or header field that holds the labels."""

import difflib
from collections.abc import Callable, Collection
from functools import cache

from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import InputFile
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.labels.matching import LabelKeys
from seqmill.sources.base import ReadState

MOST_FIELDS = 1000
_USUAL_NAMES = {"label", "labels", "target", "class", "y"}


def may_lack_labels(state: ReadState[DatasetKeys]) -> bool:
    """Tell whether the dataset has other files, which may have the labels that this one lacks."""
    return bool(state.several_files or state.several_sources)


class LabelField:
    """Tracks which of a file's records have the label field, so that files can be compared.

    `any_record_has_it` reads the file again. `not_labels` are the fields that have other uses.
    """

    def __init__(
        self,
        infile: InputFile,
        state: ReadState[DatasetKeys],
        any_record_has_it: Callable[[], bool],
        not_labels: Collection[str],
    ) -> None:
        self.name = state.options.label_field
        self.beside_labels: set[str] = set()
        self.without_labels: dict[str, None] = {}  # in the order met
        self._has_unlabelled_records = False
        self._infile = infile
        self._state = state
        self._any_record_has_it = cache(any_record_has_it)
        self._not_labels = set(not_labels)

    @property
    def is_missing(self) -> bool:
        """Whether there were records, and none had the field."""
        return self._has_unlabelled_records and not self.beside_labels

    def file_is_unlabelled(self, fields: Collection[str]) -> bool:
        """Note a record's fields, and tell whether it has no label because its file has none.

        Only `multi` and `per_letter` tell that from an empty cell, so other types get False.
        """
        if self.name in fields:
            if len(self.beside_labels) < MOST_FIELDS:
                self.beside_labels.update(fields)
            return False
        self._has_unlabelled_records = True
        if len(self.without_labels) < MOST_FIELDS:
            self.without_labels |= dict.fromkeys(fields)
        differs = self._state.options.label_type in ("multi", "per_letter")
        return differs and not self.beside_labels and not self._any_record_has_it()

    def finish(self) -> None:
        """Add the findings to the job's facts. Raises if some labels seem to be misnamed."""
        facts, options = self._state.facts, self._state.options
        others = [field for field in self.without_labels if field not in self._not_labels]
        if not self.name:
            return
        if options.label_names or options.label_ignore:
            facts["labels_stated"] = True
        if self.beside_labels:
            self._refuse_other_name([field for field in others if field not in self.beside_labels])
            if may_lack_labels(self._state):
                facts.setdefault("fields_beside_labels", set()).update(self.beside_labels)
        elif self.is_missing and (may_lack_labels(self._state) or "labels" in others):
            file = self._infile.name
            facts.setdefault("unlabelled_example", file)
            facts["fields_without_labels"] = dict.fromkeys(others, file) | facts.get(
                "fields_without_labels", {}
            )
            facts["label_field"] = self.name
            facts["label_field_required"] = is_required(self._state)

    def _refuse_other_name(self, extra: list[str]) -> None:
        """Stop if the records with no label seem to have it under another name."""
        keys = LabelKeys(None, self._state.options.label_ignore)
        alike = [field for field in extra if field in _USUAL_NAMES]
        alike += difflib.get_close_matches(self.name, extra, cutoff=0.85)
        if alike and "" not in (keys.ignore or []):
            raise SeqmillError(
                f"{self._infile.path}: some records have no '{self.name}', but have '{alike[0]}', "
                f"which the others lack. If those are their labels, name them '{self.name}'. If "
                f"they have none, set {keys.ignoring([''])}."
            )


def is_required(state: ReadState[DatasetKeys]) -> bool:
    """Tell whether the config asks for labels, so that some file must have them."""
    keys = state.options
    return any((keys.label_column, keys.label_type, keys.label_names, keys.label_ignore))
