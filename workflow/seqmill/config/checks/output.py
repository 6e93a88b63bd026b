"""Checking that an output's dataset, tokenizer, row length and exports go together."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from seqmill.base.errors import did_you_mean
from seqmill.config.checks.tokenizer import alphabet_mismatch_message
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.exports import EXPORTS, parquet_name
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.output import OutputKeys
from seqmill.config.keys.section import LETTERED
from seqmill.config.keys.split import TRAIN
from seqmill.config.keys.tokenizers import TokenizerKeys
from seqmill.config.model import Config

MOST_REPEATS = 2_000  # rows that `overlap` may put one token in; exports write every one
LONGEST_PADDED_ROW = 50_000  # tokens; more than the longest known glycan has characters
PADDED_BYTES_PER_TOKEN = 6  # in the pickle's five padded arrays


def check_output(name: str, config: Config) -> Iterator[str]:
    """Yield a message for each problem in an output's entry, and complete the entry in place."""
    output = config.outputs[name]
    for key, listed in (("dataset", output.datasets), ("tokenizer", [output.tokenizer])):
        known = config.names_under(f"{key}s")
        for unknown in (other for other in listed if other not in known):
            yield f"the {key} '{unknown}' is not known. {did_you_mean(unknown, known)}"
    datasets, tokenizer = config.datasets_of(output), config.tokenizers.get(output.tokenizer)
    output.export = list(dict.fromkeys(output.export))
    alphabets = sorted({dataset.alphabet for dataset in datasets.values()})
    if output.pack:
        yield from _check_pack(output, tokenizer)
    else:
        output.fill_in_defaults_of(next(iter(alphabets), ""))
        yield from _check_row_length(output, tokenizer)
    if len(set(output.datasets)) < len(output.datasets):
        yield "`dataset` has a name twice."
    if len(alphabets) > 1:
        yield f"`dataset` mixes {' and '.join(alphabets)}."
    with_cells = [dataset for dataset in datasets.values() if dataset.label_field]
    if len({repr(replace(dataset.label_keys, ignore=None)) for dataset in with_cells}) > 1:
        yield (
            "its datasets share their classes, so they need the same `label_names`, and the same "
            "list of label columns."
        )
    for lacking in (n for n, d in datasets.items() if output.shares and TRAIN not in d.splits):
        yield f"`dataset` gives '{lacking}' a share of {TRAIN}, but it has no such split."
    if output.shares and "pickle" in output.export:
        yield "the export pickle has each glycan once, and a weighted mix repeats them."
    yield from _check_pairs(output, [dataset.has_pairs for dataset in datasets.values()])
    if len({frozenset(dataset.label_ignore or []) for dataset in with_cells}) > 1:
        yield "its datasets share their classes, so they need the same `label_ignore`."
    binned = [d for d in datasets.values() if isinstance(d, FastaKeys) and d.bin]
    if len({(dataset.bin, *dataset.track_names) for dataset in binned}) > 1:
        yield "its datasets share `targets`, so they need the same `bin` and tracks' names."
    for dataset_name, dataset in datasets.items():
        yield from _check_dataset(output, dataset_name, dataset, tokenizer)
    if "parquet" in output.export:
        yield from _check_parquet_splits(config.splits_of(output))


def _check_pairs(output: OutputKeys, have_pairs: list[bool]) -> Iterator[str]:
    if any(have_pairs):
        if not all(have_pairs):
            yield "`dataset` mixes pairs and single sequences."
        for key in ("pack", "overlap"):
            if getattr(output, key):
                yield f"a pair is one row, so the output takes no `{key}`."
        for export in sorted(set(output.export) - {"parquet"}):
            yield f"the export {export} cannot tell a pair's two sequences apart. Use parquet."


def _check_parquet_splits(splits: Iterable[str]) -> Iterator[str]:
    """Yield a message for two splits that would have one name in Hugging Face `datasets`."""
    taken: dict[str, str] = {}
    for split in splits:
        if (other := taken.setdefault(name := parquet_name(split), split)) != split:
            yield (
                f"`load_dataset` would read both the splits '{other}' and '{split}' of the export "
                f"parquet as '{name}', since it cannot hold every name. Rename one."
            )


def _check_pack(output: OutputKeys, tokenizer: TokenizerKeys | None) -> Iterator[str]:
    if output.max_length is None:
        yield "`pack` needs `max_length`."
    if output.overlap or output.overflow == "truncate":
        yield "`pack` keeps every token once, so it takes no `overlap` and no `overflow: truncate`."
    if "pickle" in output.export:
        yield "the export pickle has a row for each glycan, so it does not go with `pack`."
    if tokenizer and tokenizer.lacks_an_end_token:
        yield "`pack` ends each record with `eos_id`. Give `special_tokens` the role `eos`."


def _check_dataset(
    output: OutputKeys, name: str, dataset: DatasetKeys, tokenizer: TokenizerKeys | None
) -> Iterator[str]:
    if output.context is not None and dataset.format != "hdf5" and not dataset.flank:
        yield (
            f"`context` is for HDF5 windows and for `flank`, and the dataset '{name}' has neither."
        )
    if isinstance(dataset, FastaKeys):
        yield from _check_genome(output, name, dataset, tokenizer)
    if not tokenizer:
        return
    suits = tokenizer.alphabets
    if tokenizer.alphabet in LETTERED:  # it would read other letters as its own
        suits = (tokenizer.alphabet,)
    if dataset.alphabet not in suits:
        yield alphabet_mismatch_message(tokenizer, suits, name, dataset)
    for export in output.export:
        if reason := EXPORTS[export].refusal(output, dataset, tokenizer):
            yield f"the export {export} {reason}"


def _check_genome(
    output: OutputKeys, name: str, dataset: FastaKeys, tokenizer: TokenizerKeys | None
) -> Iterator[str]:
    if dataset.bin and output.pack:
        yield f"packed rows join records, so they cannot have the bins of '{name}'."
    if tokenizer and tokenizer.type == "codon" and dataset.spliced == "cds":
        sizes = {key: getattr(dataset, key) for key in ("window", "stride", "flank")}
        for key, size in (sizes | {"context": output.context}).items():
            if size and size % 3:
                yield f"`{key}` is {size}, which moves the frame of '{name}'. Use a multiple of 3."


def _check_row_length(output: OutputKeys, tokenizer: TokenizerKeys | None) -> Iterator[str]:
    overlap, length = output.overlap, output.max_length
    if overlap and length is None:
        yield "`overlap` needs `max_length`."
    elif overlap and output.overflow == "truncate":
        yield "`overlap` needs `overflow: window`."
    elif length is not None:
        added = tokenizer.template_length if tokenizer and output.add_special_tokens else 0
        if (room := length - added) <= overlap:
            yield (
                f"`max_length` is {length}, which leaves no room for new tokens beside {added} "
                f"special tokens and an `overlap` of {overlap}."
            )
        elif (rows := room // (room - overlap)) > MOST_REPEATS:
            yield (
                f"an `overlap` of {overlap} in rows of {length} puts each token in {rows:,} rows, "
                f"and the limit is {MOST_REPEATS:,}. `overlap` is what a row repeats, and not its "
                f"step. For steps of half a row, write `overlap: {room // 2}`."
            )
    if "pickle" in output.export and length and length > LONGEST_PADDED_ROW:
        yield (
            f"the export pickle pads each glycan to `max_length`, which makes "
            f"{PADDED_BYTES_PER_TOKEN * length / 1e6:,.1f} MB of each. The limit is "
            f"{LONGEST_PADDED_ROW:,} tokens. For whole glycans with no padding, write "
            "`max_length: null`."
        )
