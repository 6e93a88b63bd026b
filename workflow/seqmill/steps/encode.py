"""Turn one record shard into a token shard."""

from pathlib import Path

from seqmill.base.array_file import write_arrays
from seqmill.base.errors import RecordError, SeqmillError
from seqmill.config.registry import TOKENIZERS, Settings
from seqmill.data import indexes
from seqmill.data.labels.decision import scheme_of_dataset
from seqmill.data.labels.matching import LabelKeys
from seqmill.data.labels.scheme import Numbers
from seqmill.data.records import read_records
from seqmill.encoding.reference_check import check_sample
from seqmill.encoding.token_shard import build_shard
from seqmill.tokenizers import folder


def run(
    settings: Settings, records: Path, labels: list[Path], tokenizer: Path, shard: Path
) -> None:
    """Encode one shard. `labels` are the indexes of all the splits, which name the classes."""
    dataset = records.parents[1].name
    settings = settings | {"dataset": dataset} | settings["datasets"][dataset]
    trained = folder.read(tokenizer)
    _require_suited(trained, settings)
    model = trained.load()
    source = read_records(records)
    scheme = scheme_of_dataset(dataset, labels, LabelKeys(**settings["label_keys"]))
    if source.label_text is not None:
        source = scheme.apply(source)
    if settings["genome_labels"] == "record" and source.label is not None:
        scheme = Numbers(length=source.label.shape[1], binary=True)
    try:
        built, encoded, tokens = build_shard(source, model, settings, scheme)
    except RecordError as error:
        raise SeqmillError(
            f"the tokenizer '{settings['tokenizer']}' cannot take the record "
            f"'{source.names[error.record].tobytes().decode()}' of the dataset "
            f"'{settings['dataset']}': {error}"
        ) from error
    check_sample(tokenizer, model, encoded, tokens)
    indexes.mark_outdated(shard.parent)
    write_arrays(shard, built.header, built.arrays)


def _require_suited(trained: folder.TrainedTokenizer, settings: Settings) -> None:
    """Refuse a `pretrained` file that is for another alphabet, which the config cannot tell."""
    alphabet = settings["alphabet"]
    if "text" not in TOKENIZERS[trained.type].alphabets and trained.alphabet != alphabet:
        raise SeqmillError(
            f"the tokenizer '{settings['tokenizer']}' is a {trained.type} tokenizer for "
            f"{trained.alphabet}, but the dataset '{settings['dataset']}' is {alphabet}."
        )
