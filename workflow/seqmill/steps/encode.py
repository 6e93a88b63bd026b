"""Turn one record shard into a token shard."""

from pathlib import Path

from seqmill.base.errors import RecordError, SeqmillError
from seqmill.config.keys.tokenizers import TOKENIZERS
from seqmill.encoding.reference_check import check_sample
from seqmill.encoding.token_shard import build_shard
from seqmill.jobs.outputs import Encode
from seqmill.labels.decision import scheme_of_dataset
from seqmill.labels.scheme import Numbers
from seqmill.store import indexes
from seqmill.store.array_file import write_arrays
from seqmill.store.records import read_records
from seqmill.tokenizers import folder


def run(job: Encode) -> None:
    tokenizer, shard = Path(job.paths.tokenizer(job.tokenizer)), Path(job.tokens)
    trained = folder.read(tokenizer)
    _require_suited(trained, job)
    model = trained.load()
    source = read_records(Path(job.records))
    scheme = scheme_of_dataset(job.dataset, job.label_indexes, job.label_keys)
    if source.label_text is not None:
        source = scheme.apply(source)
    if job.encoding.genome_labels == "record" and source.label is not None:
        scheme = Numbers(length=source.label.shape[1], binary=True)
    try:
        built, encoded, tokens = build_shard(source, model, job.encoding, scheme)
    except RecordError as error:
        raise SeqmillError(
            f"the tokenizer '{job.tokenizer}' cannot take the record "
            f"'{source.names[error.record].tobytes().decode()}' of the dataset "
            f"'{job.dataset}': {error}"
        ) from error
    check_sample(tokenizer, model, encoded, tokens)
    indexes.mark_outdated(shard.parent)
    write_arrays(shard, built.header, built.arrays)


def _require_suited(trained: folder.TrainedTokenizer, job: Encode) -> None:
    """Refuse a `pretrained` file that is for another alphabet, which the config cannot tell."""
    alphabet = job.encoding.alphabet
    if "text" not in TOKENIZERS[trained.type].alphabets and trained.alphabet != alphabet:
        raise SeqmillError(
            f"the tokenizer '{job.tokenizer}' is a {trained.type} tokenizer for "
            f"{trained.alphabet}, but the dataset '{job.dataset}' is {alphabet}."
        )
