"""Finding the problems in the results, which the report lists before its other sections."""

from collections.abc import Iterator
from typing import NamedTuple

from seqmill.base.errors import count_of
from seqmill.report.results import Extraction, Output
from seqmill.report.vocabulary_sizes import Training
from seqmill.store.figures.leakage import Duplicates, Figures
from seqmill.store.figures.reading import WORTH_A_LOOK, describe_reading
from seqmill.store.figures.statistics import LONG_ROW

# Shares up to which these are not listed as problems.
MOST_UNKNOWN = 0.01  # of tokens, for known letters that the tokenizer lacks
MOST_BLANK = 0.25  # of tokens that are unknown for any reason
MOST_EMPTY = 0.5  # of rows, which are left out; the padding of SpliceAI's windows gives a third
MOST_UNMEASURABLE = 0.1  # of a split's records
MOST_LEAKED = 0.05  # of a split's records, where none is a near-copy
_HOMOLOGY = (
    "Distant homology between the splits was not measured, and no `split.groups` are given, so "
    "a family may be in several. Cluster the proteins with MMseqs2, and split by its file."
)


class Finding(NamedTuple):
    """One problem in the results, as a sentence for the report."""

    serious: bool  # whether data is lost or leaks
    kind: str  # with `name`, the section that it is about
    name: str
    text: str


def findings(
    extractions: dict[str, Extraction],
    outputs: list[Output],
    duplicates: dict[str, list[Duplicates]],
    leakages: dict[str, dict[str, Figures]],
    unmeasured: list[str],
    trainings: list[Training],
) -> list[Finding]:
    """List the problems of all datasets, outputs and tokenizers, with the serious ones first."""
    found = [
        Finding(True, "dataset", name, _leak_message(pair))
        for name, pairs in duplicates.items()
        for pair in pairs
        if pair.shared
    ]
    for name, by_split in leakages.items():
        for split, figures in by_split.items():
            found += [Finding(s, "dataset", name, t) for s, t in _leakage_findings(split, figures)]
    found += [Finding(False, "dataset", name, _HOMOLOGY) for name in unmeasured]
    for output in outputs:
        found += [
            Finding(serious, "output", output.name, text)
            for serious, text in _output_findings(output)
        ]
    for name, extraction in extractions.items():
        warnings = (text.removeprefix(f"datasets.{name}: ") for text in extraction.warnings)
        found += [Finding(True, "dataset", name, text) for text in warnings]
        unasked = {key: n for key, n in extraction.counts.items() if key in WORTH_A_LOOK}
        if notes := list(describe_reading(unasked)):
            found.append(Finding(False, "dataset", name, f"{'; '.join(notes)}."))
    for training in trainings:
        if training.sizes[-1] < training.asked_size:
            text = f"Training stopped at {training.sizes[-1]:,} of {training.asked_size:,} tokens."
            found.append(Finding(False, "tokenizer", training.name, text))
    return sorted(dict.fromkeys(found), key=lambda finding: not finding.serious)


def _leak_message(pair: Duplicates) -> str:
    return (
        f"{count_of(pair.shared, 'sequence is', 'sequences are')} in both {pair.splits[0]} and "
        f"{pair.splits[1]}, which makes a model look better than it is."
    )


def _leakage_findings(split: str, figures: Figures) -> Iterator[tuple[bool, str]]:
    leaked, near_copies, measured = (figures[key] for key in ("leaked", "near_copies", "measured"))
    if leaked > figures["dropped"] and (near_copies or leaked > MOST_LEAKED * measured):
        yield (
            near_copies > 0,
            f"{leaked / measured:.1%} of the records in {split} leak from train, and "
            f"{near_copies / measured:.1%} are near-copies. Repeats count too. `leakage: drop` "
            "leaves such records out.",
        )
    if (short := figures["unmeasurable"]) > MOST_UNMEASURABLE * measured:
        yield (
            False,
            f"Only exact copies can be found for {count_of(short, 'record')} in {split}, with too "
            "few known letters in a row for a k-mer, or with all of them masked.",
        )


def _output_findings(output: Output) -> Iterator[tuple[bool, str]]:
    """Yield (whether it is serious, message) for each problem in an output's statistics."""
    total = output.stats["total"]
    for split, figures in output.stats["splits"].items():
        if not figures["rows"]:
            yield True, f"The split {split} has no rows."
        if missing := figures.get("records_without_label"):
            yield (
                True,
                f"{count_of(missing, 'record has', 'records have')} no label, in {split}.",
            )
    for name, sites in total.get("sites", {}).items():
        if sites["lost"]:
            yield (
                True,
                (
                    f"{sites['lost']:,} of {count_of(sites['source'], f'{name} site')} "
                    f"{'labels' if sites['lost'] == 1 else 'label'} no token. "
                    "Shorter tokens, `label_rule: any` and `overflow: window` keep more."
                ),
            )
    if total["truncated_rows"]:
        yield (
            True,
            (
                f"{total['truncated_rows']:,} of {count_of(total['rows'], 'row')} "
                f"{'is' if total['truncated_rows'] == 1 else 'are'} truncated at "
                f"{count_of(output.stats['max_length'], 'token')}."
            ),
        )
    if short := total["records_without_tokens"]:
        yield True, f"{count_of(short, 'record is', 'records are')} too short to give a token."
    if cut := total.get("labelled_records_in_several_rows"):
        yield (
            True,
            f"{count_of(cut, 'labelled record is', 'labelled records are')} cut into several rows, "
            "each with the whole record's label. `overflow: truncate` gives one row per record.",
        )
    if (dropped := total["dropped_rows"]) > MOST_EMPTY * (total["rows"] + dropped):
        yield (
            False,
            f"{count_of(dropped, 'row was', 'rows were')} left out by `drop_empty`, for having "
            "only unknown letters or no label.",
        )
    lacking = output.tally.counts["unexplained_tokens"] > MOST_UNKNOWN * total["tokens"]
    if lacking or total["unknown_tokens"] > MOST_BLANK * total["tokens"]:
        yield False, f"{total['unknown_tokens'] / total['tokens']:.1%} of the tokens are unknown."
    if total["length"]["max"] > LONG_ROW:
        yield False, f"The longest row has {total['length']['max']:,} tokens. Set `max_length`."
