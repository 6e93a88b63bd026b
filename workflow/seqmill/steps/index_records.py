"""Check a split as a whole once all its extraction jobs are done, and write its shard index."""

from collections import Counter
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list, count_of, warn
from seqmill.base.files import write_text
from seqmill.base.ledger import remove_written
from seqmill.config.datasets import name_lists
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.data.labels.facts import merged_facts
from seqmill.data.leakage import read_leakage
from seqmill.data.parts import Part, extracted_folder, extracted_shards, read_parts
from seqmill.data.records import read_column
from seqmill.extraction.held_out_marks import MarkTally
from seqmill.extraction.record_names import listed_names
from seqmill.extraction.repeated_names import repeated_names
from seqmill.extraction.split_sizes import empty_split_error, warn_of_unmet_fraction
from seqmill.extraction.unused_marks import require_marks_used
from seqmill.sources.chromosome_names import check_names


def run(settings: Settings, index: Path) -> None:
    source, split = settings["source"], settings["split"]
    # The split's own source, and the others where a name in the config may match there instead.
    every = read_parts(settings["outdir"], settings["name"], settings["extraction_jobs"])
    _require_matches(settings, [part for parts in every.values() for part in parts])
    parts = every[source]
    shards = extracted_shards(every, split)
    if split in settings["options"]["staged"]:
        shards = read_leakage(settings["outdir"], settings["name"])["shards"][split]
    counts = sum((Counter(part["counts"]) for part in parts), Counter[str]())
    skipped = [line for part in parts for line in part["skipped"]]
    if skipped:
        counts["skipped_records"] = len(skipped)

    named = [part.get("chromosome_names", {}) for parts in every.values() for part in parts]
    unmatched, warnings = check_names(f"datasets.{settings['name']}", named)
    if source == min(every):  # it is about all sources, and counts once
        counts += Counter(features_on_other_chromosomes=unmatched)
        for warning in warnings if split == source else ():
            warn(warning)

    paths = comma_list(settings["patterns"])
    if not any(any(part["shards"].values()) for part in parts):
        why = [f"{n:,} {what.replace('_', ' ')}" for what, n in counts.items()] + skipped[:1]
        raise SeqmillError(
            f"datasets.{settings['name']}: no record is left from {paths}"
            + (f" ({'; '.join(why)})" if why else ", which holds none.")
        )
    if split == source:
        marks = MarkTally.join(part["marks"] for part in parts if "marks" in part)
        require_marks_used(settings["name"], settings["options"], settings["sources"], marks)
        _list_skipped(settings, skipped, index.with_name("skipped.txt"))
        options = settings["options"]
        names_differ = options["format"] not in ("hdf5", "text") and not options.get("samples")
        if settings["several_files"] and names_differ:
            _warn_of_repeated_names(settings, parts)
    _check_size(settings, parts)

    indexes.write_index(
        index,
        {
            "alphabet": settings["options"]["alphabet"],
            "source": source,
            "reading": dict(sorted(counts.items())),
            "facts": merged_facts(part["facts"] for part in parts),
            "shards": shards,
        },
    )


def _require_matches(settings: Settings, parts: list[Part]) -> None:
    paths = comma_list(settings["patterns"])
    for key, patterns in name_lists(settings["options"]).items():
        matched = {pattern for part in parts for pattern in part["matched"][key]}
        if missing := [
            repr(pattern) for pattern in listed_names(patterns) if pattern not in matched
        ]:
            raise SeqmillError(
                f"datasets.{settings['name']}.{key}: no record in {paths} "
                f"is named {comma_list(missing)}. Names are matched whole, and letter case counts."
            )


def _list_skipped(settings: Settings, skipped: list[str], path: Path) -> None:
    if not skipped:
        return remove_written(path)
    write_text(path, "".join(f"{line}\n" for line in skipped))
    warn(
        f"datasets.{settings['name']}: skipped {count_of(len(skipped), 'bad record')}, which "
        f"{path} lists. The first: {skipped[0]}"
    )


def _warn_of_repeated_names(settings: Settings, parts: list[Part]) -> None:
    listed = (shard for part in parts for shards in part["shards"].values() for shard in shards)
    count, example = repeated_names(
        _shard_paths(settings, parts),
        sum(shard["records"] for shard in listed),
        windowed=bool(settings["options"].get("window")),
    )
    # Those within one FASTA file have had their warning.
    if count > sum(part["counts"].get("repeated_names", 0) for part in parts):
        warn(
            f"datasets.{settings['name']}: record names repeat in its files, such as {example!r}. "
            "All are kept, and a row's `metadata` has the `file` that it came from."
        )


def _check_size(settings: Settings, parts: list[Part]) -> None:
    name, split, options = settings["name"], settings["split"], settings["options"]
    records = sum((Counter(part["whole_records"]) for part in parts), Counter[str]())
    if not any(part["shards"][split] for part in parts):
        raise empty_split_error(name, split, options, records, _last_name(settings, parts))
    warn_of_unmet_fraction(name, split, options, records)


def _last_name(settings: Settings, parts: list[Part]) -> str:
    """Give the name by which `split.records` knows the last record that was kept."""
    for path in _shard_paths(settings, parts)[-1:]:
        column = "chrom" if settings["options"]["format"] == "fasta" else "names"
        return read_column(path, column).to_strings()[-1]
    return ""


def _shard_paths(settings: Settings, parts: list[Part]) -> list[Path]:
    outdir, name, staged = settings["outdir"], settings["name"], settings["options"]["staged"]
    return [
        extracted_folder(outdir, name, split, staged) / shard["file"]
        for part in parts
        for split, shards in part["shards"].items()
        for shard in shards
    ]
