"""Finding the problems in the results that the report lists first."""

from collections.abc import Iterator
from typing import NamedTuple

from seqmill.data.statistics import LONG_ROW
from seqmill.report.results import Duplicates, Output, Training

MOST_UNKNOWN = 0.01
LEAST_VOCABULARY_USED = 0.5


class Finding(NamedTuple):
    """One problem in the results, as a sentence for the report."""

    serious: bool  # whether data is lost or leaks
    kind: str  # with `name`, the section that it is about
    name: str
    text: str


def findings(
    outputs: list[Output], duplicates: dict[str, list[Duplicates]], trainings: list[Training]
) -> list[Finding]:
    """List the problems of all datasets, outputs and tokenizers, with the serious ones first."""
    found = [
        Finding(True, "dataset", name, _leak_message(pair))
        for name, pairs in duplicates.items()
        for pair in pairs
        if pair.shared
    ]
    for output in outputs:
        found += [
            Finding(serious, "output", output.name, text)
            for serious, text in _output_findings(output)
        ]
        if skipped := output.stats["reading"].get("skipped_records"):
            text = f"{skipped:,} bad records were skipped. skipped.txt in records/ lists them."
            found.append(Finding(True, "dataset", output.stats["dataset"], text))
    for training in trainings:
        if training.sizes[-1] < training.asked_size:
            text = f"Training stopped at {training.sizes[-1]:,} of {training.asked_size:,} tokens."
            found.append(Finding(False, "tokenizer", training.name, text))
    return sorted(dict.fromkeys(found), key=lambda finding: not finding.serious)


def _leak_message(pair: Duplicates) -> str:
    return (
        f"{pair.shared:,} sequences are in both {pair.splits[0]} and {pair.splits[1]}, which "
        "makes a model look better than it is."
    )


def _output_findings(output: Output) -> Iterator[tuple[bool, str]]:
    """Yield (whether it is serious, message) for each problem in an output's statistics."""
    total, size = output.stats["total"], output.stats["vocab_size"]
    for split, figures in output.stats["splits"].items():
        if not figures["rows"]:
            yield True, f"The split {split} has no rows."
        if missing := figures.get("records_without_label"):
            yield True, f"{missing:,} of {figures['records']:,} records in {split} have no label."
    for name, sites in total.get("sites", {}).items():
        if sites["lost"]:
            yield (
                True,
                (
                    f"{sites['lost']:,} of {sites['source']:,} {name} sites label no token. "
                    "Shorter tokens, `label_rule: any` and `overflow: window` keep more."
                ),
            )
    if total["truncated_rows"]:
        yield (
            True,
            (
                f"{total['truncated_rows']:,} of {total['rows']:,} rows are truncated at "
                f"{output.stats['max_length']:,} tokens."
            ),
        )
    if total["records_without_tokens"]:
        yield True, f"{total['records_without_tokens']:,} records are too short to give a token."
    if total["unknown_tokens"] > MOST_UNKNOWN * total["tokens"]:
        yield False, f"{total['unknown_tokens'] / total['tokens']:.1%} of the tokens are unknown."
    if total["length"]["max"] > LONG_ROW:
        yield False, f"The longest row has {total['length']['max']:,} tokens. Set `max_length`."
    if total["rows"] and total["vocabulary_used"] < LEAST_VOCABULARY_USED * size:
        yield False, f"Only {total['vocabulary_used']:,} of the {size:,} tokens occur."
