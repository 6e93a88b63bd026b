"""Checking that an output's dataset, tokenizer, row length and exports go together."""

from collections.abc import Iterator

from seqmill.base.errors import did_you_mean
from seqmill.config import schema
from seqmill.config.checks.tokenizer import alphabet_mismatch_message
from seqmill.config.registry import EXPORTS, LETTERED, TOKENIZERS, Settings


def check_output(output: Settings, written: Settings, config: Settings) -> Iterator[str]:
    """Yield a message for each problem in an output's entry, and complete the entry in place."""
    for key in ("dataset", "tokenizer"):
        name, known = output[key], config[f"{key}s"]
        if name is not None and name not in known:
            yield f"the {key} '{name}' is not known. {did_you_mean(name, known)}"
    dataset = config["datasets"].get(output["dataset"])
    tokenizer = config["tokenizers"].get(output["tokenizer"])
    output["export"] = list(dict.fromkeys(output["export"] or []))
    schema.default_by_alphabet(output, written, dataset and dataset["alphabet"])
    yield from _check_row_length(output, written, tokenizer)
    if not dataset:
        return
    if output["context"] is not None and dataset["format"] != "hdf5" and not dataset.get("flank"):
        yield (
            f"`context` is for HDF5 windows and for `flank`, and the dataset '{output['dataset']}' "
            "has neither."
        )
    if not tokenizer:
        return
    suits = TOKENIZERS[tokenizer["type"]].alphabets
    if tokenizer["alphabet"] in LETTERED:  # it would read other letters as its own
        suits = (tokenizer["alphabet"],)
    if dataset["alphabet"] and dataset["alphabet"] not in suits:
        yield alphabet_mismatch_message(tokenizer["type"], suits, output["dataset"], dataset)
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
