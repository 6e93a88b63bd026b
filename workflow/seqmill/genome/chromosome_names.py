"""Checking that an annotation, BED, track or VCF names its chromosomes as the FASTA does.

A genome may lie in several files that separate jobs read. So each job keeps a JSON object of notes
for each other file, and `check_names` judges them together.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from seqmill.base.errors import SeqmillError, comma_list, count_of
from seqmill.config.yaml_line import yaml_line

SHOWN_NAMES = 5
MOST_WARNINGS = 10
MOST_ALIASES = 1000  # that a message offers to paste

Notes = dict[str, Any]


def new_notes(file_name: str, features: dict[str, int], covers_genome: bool) -> Notes:
    """Start the notes on one file. `features` counts its features by chromosome.

    `covers_genome` says that it should have every chromosome, as an annotation does but not a VCF.
    """
    return {
        "file": file_name,
        "features": features,
        "covers_genome": covers_genome,
        "matched": {},  # how many FASTA records have each of the file's names
        "unmatched": 0,  # FASTA records that the file lacks
        "examples": [],  # of those
    }


def note_records(notes: Notes, kept: list[str], left_out: list[str]) -> None:
    """Add the names of FASTA records. Those that the config leaves out need no features."""
    features, matched = notes["features"], notes["matched"]
    for name in filter(features.__contains__, (*kept, *left_out)):
        matched[name] = matched.get(name, 0) + 1
    lacking = [name for name in kept if name not in features]
    notes["unmatched"] += len(lacking)
    notes["examples"] = (notes["examples"] + lacking)[:SHOWN_NAMES]


def check_names(where: str, parts: list[dict[str, Notes]]) -> tuple[int, list[str]]:
    """Return the number of features on chromosomes that no FASTA has, and the warnings.

    Raises if a file's names and the FASTA's may be two ways to name the same chromosomes, or if
    several genomes would share one file.
    """
    by_file: dict[str, list[Notes]] = {}
    for part in parts:
        for key, notes in part.items():
            by_file.setdefault(key, []).append(notes)
    lost, warnings = 0, list[str]()
    for key, all_notes in by_file.items():
        matched = sum((Counter(notes["matched"]) for notes in all_notes), Counter[str]())
        only_there = {
            name: n for name, n in all_notes[0]["features"].items() if name not in matched
        }
        lost += sum(only_there.values())
        title = f"{where}: {all_notes[0]['file']} ({key})"
        warnings += _judge(title, all_notes, matched, only_there)
    if len(warnings) > MOST_WARNINGS:
        rest = len(warnings) - MOST_WARNINGS
        warnings[MOST_WARNINGS:] = [f"{where}: {rest:,} more such warnings are not shown."]
    return lost, warnings


def _judge(
    title: str, every: list[Notes], matched: Counter[str], only_there: dict[str, int]
) -> Iterator[str]:
    lacking = sum(notes["unmatched"] for notes in every)
    examples = [name for notes in every for name in notes["examples"]][:SHOWN_NAMES]
    in_fasta = _listed(examples, lacking)
    in_file = _listed(list(only_there)[:SHOWN_NAMES], len(only_there))
    if not every[0]["features"]:
        return
    if not matched and lacking:
        raise SeqmillError(
            f"{title} and the FASTA share no chromosome name. It has {in_file}, and the FASTA has "
            f"{in_fasta}. Map its names to the FASTA's with `aliases`."
        )
    if repeated := [name for name, count in matched.items() if count > 1]:
        raise SeqmillError(
            f"{title}: several FASTA files have a record {comma_list(repeated, SHOWN_NAMES)}, and "
            "each would get the same features. For several genomes, give each its own `annotation` "
            "under `samples`, or its own dataset."
        )
    lost = f"{count_of(len(only_there), 'chromosome')} that the FASTA lacks: {in_file}"
    if only_there and lacking:
        line = yaml_line("aliases", dict.fromkeys(list(only_there)[:MOST_ALIASES], ""))
        raise SeqmillError(
            f"{title} has features on {lost}. And it has nothing on the FASTA's {in_fasta}. If "
            "those are other names for the same, map them with `aliases`. If not, leave the bare "
            "records out with `include` or `exclude`, or give the others an empty alias:"
            f"\n    {line}"
        )
    if only_there:
        features = count_of(sum(only_there.values()), "feature is", "features are")
        yield f"{title}: {features} left out, on {lost}."
    elif lacking and every[0]["covers_genome"]:
        yield (
            f"{title} has nothing on {count_of(lacking, 'record')} of the FASTA: {in_fasta}. To "
            "leave them out, use `include` or `exclude`."
        )


def _listed(names: list[str], total: int) -> str:
    more = f" and {total - len(names):,} more" if total > len(names) else ""
    return ", ".join(repr(name[:60]) for name in names) + more
