"""Encoding a dataset's records for an output, with its tokenizer and its classes."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from seqmill.base.errors import RecordError, SeqmillError
from seqmill.config.keys.tokenizers import TOKENIZERS
from seqmill.encoding.reference_check import check_sample, load_reference
from seqmill.encoding.token_shard import build_shard
from seqmill.glycans.notations import require_one_notation
from seqmill.jobs.outputs import Encoding, SplitOfOutput
from seqmill.labels.decision import scheme_of_dataset
from seqmill.labels.scheme import Numbers
from seqmill.store import indexes
from seqmill.store.array_file import Arrays
from seqmill.store.records import Records
from seqmill.tokenizers import folder
from seqmill.tokenizers.model import Model


@lru_cache(maxsize=8)
def _loaded(path: Path, *contents: bytes) -> tuple[folder.TrainedTokenizer, Model, Any]:
    """Load a tokenizer, by seqmill and by `tokenizers`. Its files' contents key the cache."""
    trained = folder.read(path)
    return trained, trained.load(), load_reference(path)


class ShardEncoder:
    """Turns batches of one dataset's records into token shards."""

    def __init__(self, job: SplitOfOutput, dataset: str, encoding: Encoding) -> None:
        self._job, self._dataset, self._encoding = job, dataset, encoding
        self._tokenizer = Path(job.paths.tokenizer(job.tokenizer))
        files = map(Path, job.paths.tokenizer_files(job.tokenizer)[:2])
        trained, self._model, self._reference = _loaded(
            self._tokenizer, *map(Path.read_bytes, files)
        )
        self._require_suited(trained)
        self._scheme = scheme_of_dataset(dataset, job.label_indexes, job.label_keys)

    def encode(self, source: Records) -> Arrays:
        scheme = self._scheme
        if source.label_text is not None:
            source = scheme.apply(source)
        if self._encoding.genome_labels == "record" and source.label is not None:
            scheme = Numbers(length=source.label.shape[1], binary=True)
        try:
            built, encoded, tokens = build_shard(source, self._model, self._encoding, scheme)
        except RecordError as error:
            raise SeqmillError(
                f"the tokenizer '{self._job.tokenizer}' cannot take the record "
                f"'{source.names[error.record].tobytes().decode()}' of the dataset "
                f"'{self._dataset}': {error}"
            ) from error
        check_sample(self._tokenizer, self._reference, self._model, encoded, tokens)
        return built

    def _require_suited(self, trained: folder.TrainedTokenizer) -> None:
        """Refuse a tokenizer for another alphabet or notation, which the config cannot tell."""
        job, alphabet = self._job, self._encoding.alphabet
        if "text" not in TOKENIZERS[trained.type].alphabets and trained.alphabet != alphabet:
            raise SeqmillError(
                f"the tokenizer '{job.tokenizer}' is a {trained.type} tokenizer for "
                f"{trained.alphabet}, but the dataset '{self._dataset}' is {alphabet}."
            )
        if alphabet == "glycan":
            index = indexes.read_index(Path(job.paths.record_index(self._dataset, job.split)))
            require_one_notation(f"datasets.{self._dataset}", index["facts"], trained.type)
