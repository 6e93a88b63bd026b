"""Checking that an output's dataset, tokenizer, row length and exports go together."""

from collections.abc import Iterator

from seqmill.base.errors import did_you_mean
from seqmill.config import schema
from seqmill.config.checks.labels import check_output_labels
from seqmill.config.checks.tokenizer import alphabet_mismatch_message
from seqmill.config.datasets import of_output, splits
from seqmill.config.outputs import parquet_name
from seqmill.config.registry import EXPORTS, LETTERED, TOKENIZERS, Settings, lacks_an_end_token

MOST_REPEATS = 2_000  # rows that `overlap` may put one token in; exports write every one
LONGEST_PADDED_ROW = 50_000  # tokens; more than the longest known glycan has characters
PADDED_BYTES_PER_TOKEN = 6  # in the pickle's five padded arrays


def check_output(output: Settings, written: Settings, config: Settings) -> Iterator[str]:
    """Yield a message for each problem in an output's entry, and complete the entry in place."""
    names = of_output(output)
    for key, name in (
        *(("dataset", listed) for listed in names),
        ("tokenizer", output["tokenizer"]),
    ):
        if name is not None and name not in (known := config[f"{key}s"]):
            yield f"the {key} '{name}' is not known. {did_you_mean(name, known)}"
    datasets = {name: config["datasets"][name] for name in names if config["datasets"].get(name)}
    tokenizer = config["tokenizers"].get(output["tokenizer"])
    output["export"] = list(dict.fromkeys(output["export"] or []))
    if isinstance(output["shuffle"], bool):
        output["shuffle"] = (
            {"seed": schema.definition("seed")["default"]} if output["shuffle"] else None
        )
    alphabets = sorted({dataset["alphabet"] for dataset in datasets.values()} - {None})
    if output["pack"]:
        yield from _check_pack(output, written, tokenizer)
    else:
        schema.default_by_alphabet(output, written, next(iter(alphabets), None))
        yield from _check_row_length(output, written, tokenizer)
    if len(set(names)) < len(names):
        yield "`dataset` has a name twice."
    if len(alphabets) > 1:
        yield f"`dataset` mixes {' and '.join(alphabets)}."
    yield from check_output_labels(output, written, datasets)
    for name, dataset in datasets.items():
        yield from _check_dataset(output, name, dataset, tokenizer)
    if "parquet" in output["export"]:
        yield from _check_parquet_splits(datasets)


def _check_parquet_splits(datasets: dict[str, Settings]) -> Iterator[str]:
    """Yield a message for two splits that would have one name in Hugging Face `datasets`."""
    named = (split for dataset in datasets.values() for split in splits(dataset))
    taken: dict[str, str] = {}
    for split in dict.fromkeys(named):
        if (other := taken.setdefault(name := parquet_name(split), split)) != split:
            yield (
                f"`load_dataset` would read both the splits '{other}' and '{split}' of the export "
                f"parquet as '{name}', since it cannot hold every name. Rename one."
            )


def _check_pack(output: Settings, written: Settings, tokenizer: Settings | None) -> Iterator[str]:
    if written.get("max_length") is None:
        yield "`pack` needs `max_length`."
    if output["overlap"] or output["overflow"] == "truncate":
        yield "`pack` keeps every token once, so it takes no `overlap` and no `overflow: truncate`."
    if "pickle" in output["export"]:
        yield "the export pickle has a row for each glycan, so it does not go with `pack`."
    if tokenizer and lacks_an_end_token(tokenizer):
        yield "`pack` ends each record with `eos_id`. Give `special_tokens` the role `eos`."


def _check_dataset(
    output: Settings, name: str, dataset: Settings, tokenizer: Settings | None
) -> Iterator[str]:
    if output["context"] is not None and dataset["format"] != "hdf5" and not dataset.get("flank"):
        yield (
            f"`context` is for HDF5 windows and for `flank`, and the dataset '{name}' has neither."
        )
    if not tokenizer:
        return
    suits = TOKENIZERS[tokenizer["type"]].alphabets
    if tokenizer["alphabet"] in LETTERED:  # it would read other letters as its own
        suits = (tokenizer["alphabet"],)
    if dataset["alphabet"] and dataset["alphabet"] not in suits:
        yield alphabet_mismatch_message(tokenizer["type"], suits, name, dataset)
    for export in output["export"]:
        if reason := EXPORTS[export].refusal(output, dataset, tokenizer):
            yield f"the export {export} {reason}"


def _check_row_length(
    output: Settings, written: Settings, tokenizer: Settings | None
) -> Iterator[str]:
    overlap = output["overlap"] or 0
    if overlap and output["max_length"] is None and written.get("max_length") is None:
        yield "`overlap` needs `max_length`."
    elif overlap and output["overflow"] == "truncate":
        yield "`overlap` needs `overflow: window`."
    elif output["max_length"] is not None:
        added = 0
        if tokenizer and output["add_special_tokens"]:
            added = TOKENIZERS[tokenizer["type"]].template_length(tokenizer)
        if output["max_length"] - added <= overlap:
            yield (
                f"`max_length` is {output['max_length']}, which leaves no room for new tokens "
                f"beside {added} special tokens and an `overlap` of {overlap}."
            )
        elif (rows := (room := output["max_length"] - added) // (room - overlap)) > MOST_REPEATS:
            yield (
                f"an `overlap` of {overlap} in rows of {output['max_length']} puts each token in "
                f"{rows:,} rows, and the limit is {MOST_REPEATS:,}. `overlap` is what a row "
                f"repeats, and not its step. For steps of half a row, write `overlap: {room // 2}`."
            )
    if "pickle" in output["export"] and (output["max_length"] or 0) > LONGEST_PADDED_ROW:
        yield (
            f"the export pickle pads each glycan to `max_length`, which makes "
            f"{PADDED_BYTES_PER_TOKEN * output['max_length'] / 1e6:,.1f} MB of each. The limit is "
            f"{LONGEST_PADDED_ROW:,} tokens. For whole glycans with no padding, write "
            "`max_length: null`."
        )
