"""Check a split as a whole once all its extraction jobs are done, and write its shard index."""

from collections import Counter
from pathlib import Path

from seqmill.base.errors import SeqmillError, comma_list, count_of, warn
from seqmill.base.files import write_text
from seqmill.base.ledger import remove_written
from seqmill.config.keys.fasta import FastaKeys
from seqmill.extraction.repeated_names import repeated_names
from seqmill.genome.chromosome_names import check_names
from seqmill.genome.intron_check import check_all_introns
from seqmill.glycans.notations import require_one_notation
from seqmill.jobs.records import IndexRecords
from seqmill.labels.facts import merged_facts
from seqmill.splits.held_out_marks import MarkTally
from seqmill.splits.record_names import listed_names
from seqmill.splits.sizes import empty_split_error, warn_of_unmet_fraction
from seqmill.splits.unused_marks import require_marks_used
from seqmill.store import indexes
from seqmill.store.figures.leakage import read_leakage
from seqmill.store.parts import Part, extracted_folder, extracted_shards, read_parts
from seqmill.store.records import read_column


def run(job: IndexRecords) -> None:
    source, split = job.source, job.split
    index = Path(job.paths.record_index(job.dataset, split))
    # The split's own source, and the others where a name in the config may match there instead.
    every = read_parts(job.paths, job.dataset, job.extraction_jobs)
    _require_matches(job, [part for parts in every.values() for part in parts])
    parts = every[source]
    shards = extracted_shards(every, split)
    if split in job.staged:
        shards = read_leakage(job.outdir, job.dataset)["shards"][split]
    counts = sum((Counter(part["counts"]) for part in parts), Counter[str]())
    skipped = [line for part in parts for line in part["skipped"]]
    if skipped:
        counts["skipped_records"] = len(skipped)

    named = [part.get("chromosome_names", {}) for parts in every.values() for part in parts]
    unmatched, warnings = check_names(f"datasets.{job.dataset}", named)
    if source == min(every):  # it is about all sources, and counts once
        counts += Counter(features_on_other_chromosomes=unmatched)
        for warning in warnings if split == source else ():
            warn(warning)

    paths = comma_list(job.patterns)
    if not any(any(part["shards"].values()) for part in parts):
        why = [f"{n:,} {what.replace('_', ' ')}" for what, n in counts.items()] + skipped[:1]
        raise SeqmillError(
            f"datasets.{job.dataset}: no record is left from {paths}"
            + (f" ({'; '.join(why)})" if why else ", which holds none.")
        )
    if split == source:
        if isinstance(job.keys, FastaKeys):
            check_all_introns(f"datasets.{job.dataset}", counts, job.keys)
        marks = MarkTally.join(part["marks"] for part in parts if "marks" in part)
        require_marks_used(job.dataset, job.keys, job.sources, marks)
        _list_skipped(job, skipped, index.with_name("skipped.txt"))
        has_sheet = isinstance(job.keys, FastaKeys) and job.keys.samples  # which names them apart
        if job.several_files and job.keys.has_fields and not (has_sheet or job.keys.has_pairs):
            _warn_of_repeated_names(job, parts)
    _check_size(job, parts)
    facts = merged_facts(part["facts"] for part in parts)
    require_one_notation(f"datasets.{job.dataset}", facts)

    indexes.write_index(
        index,
        {
            "alphabet": job.keys.alphabet,
            "source": source,
            "reading": dict(sorted(counts.items())),
            "facts": facts,
            "shards": shards,
            **_gc_content(parts),
        },
    )


def _gc_content(parts: list[Part]) -> dict[str, dict[str, list[int]]]:
    """Add up the histograms of GC content of the regions and of their background, if any."""
    found = [part["gc_content"] for part in parts if "gc_content" in part]
    if not found:
        return {}
    by_kind = {kind: zip(*(some[kind] for some in found), strict=True) for kind in found[0]}
    return {"gc_content": {kind: list(map(sum, bins)) for kind, bins in by_kind.items()}}


def _require_matches(job: IndexRecords, parts: list[Part]) -> None:
    paths = comma_list(job.patterns)
    for key, patterns in job.keys.name_lists.items():
        matched = {pattern for part in parts for pattern in part["matched"][key]}
        if missing := [
            repr(pattern) for pattern in listed_names(patterns) if pattern not in matched
        ]:
            raise SeqmillError(
                f"datasets.{job.dataset}.{key}: no record in {paths} "
                f"is named {comma_list(missing)}. Names are matched whole, and letter case counts."
            )


def _list_skipped(job: IndexRecords, skipped: list[str], path: Path) -> None:
    if not skipped:
        return remove_written(path)
    write_text(path, "".join(f"{line}\n" for line in skipped))
    warn(
        f"datasets.{job.dataset}: skipped {count_of(len(skipped), 'bad record')}, which "
        f"{path} lists. The first: {skipped[0]}"
    )


def _warn_of_repeated_names(job: IndexRecords, parts: list[Part]) -> None:
    listed = (shard for part in parts for shards in part["shards"].values() for shard in shards)
    count, example = repeated_names(
        _shard_paths(job, parts),
        sum(shard["records"] for shard in listed),
        windowed=bool(job.keys.window),
    )
    # Those within one FASTA file have had their warning.
    if count > sum(part["counts"].get("repeated_names", 0) for part in parts):
        warn(
            f"datasets.{job.dataset}: record names repeat in its files, such as {example!r}. "
            "All are kept, and a row's `metadata` has the `file` that it came from."
        )


def _check_size(job: IndexRecords, parts: list[Part]) -> None:
    name, split, options = job.dataset, job.split, job.keys
    records = sum((Counter(part["whole_records"]) for part in parts), Counter[str]())
    if not any(part["shards"][split] for part in parts):
        raise empty_split_error(name, split, options, records, _last_name(job, parts))
    warn_of_unmet_fraction(name, split, options, records)


def _last_name(job: IndexRecords, parts: list[Part]) -> str:
    """Give the name by which `split.records` knows the last record that was kept."""
    for path in _shard_paths(job, parts)[-1:]:
        column = "chrom" if job.keys.format == "fasta" else "names"
        return read_column(path, column).to_strings()[-1]
    return ""


def _shard_paths(job: IndexRecords, parts: list[Part]) -> list[Path]:
    return [
        extracted_folder(job.outdir, job.dataset, split, job.staged) / shard["file"]
        for part in parts
        for split, shards in part["shards"].items()
        for shard in shards
    ]
