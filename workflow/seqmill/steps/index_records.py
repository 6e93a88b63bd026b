"""Gather the receipts of a split's extraction, check them as a whole, and list the shards."""

from collections import Counter
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError, comma_list, warn
from seqmill.base.files import read_json, write_text
from seqmill.config.datasets import name_lists
from seqmill.config.registry import Settings
from seqmill.data import indexes
from seqmill.data.labels import merged_facts

Receipt = dict[str, Any]

FEWEST_RECORDS = 5  # that a fraction must amount to, for chance to come near it


def run(settings: Settings, plans: list[Path], index: Path) -> None:
    """`plans` has the split's own plan, and the others where a name may match there instead."""
    source, split = settings["source"], settings["split"]
    every = {plan.parent.name: _receipts(plan, index.parents[1]) for plan in plans}
    _require_matches(settings, [receipt for receipts in every.values() for receipt in receipts])
    receipts = every[source]
    shards = [shard for receipt in receipts for shard in receipt["shards"][split]]
    counts = sum((Counter(receipt["counts"]) for receipt in receipts), Counter[str]())
    skipped = [line for receipt in receipts for line in receipt["skipped"]]
    if skipped:
        counts["skipped_records"] = len(skipped)

    paths = comma_list(settings["patterns"])
    if not any(any(receipt["shards"].values()) for receipt in receipts) and not (
        counts["excluded_records"] and len(every) > 1
    ):
        why = [f"{n:,} {what.replace('_', ' ')}" for what, n in counts.items()] + skipped[:1]
        raise SeqmillError(
            f"datasets.{settings['name']}: no record is left from {paths}"
            + (f" ({'; '.join(why)})" if why else ", which holds none.")
        )
    if split == source:
        _list_skipped(settings, skipped, index.with_name("skipped.txt"))
    _warn_of_size(settings, receipts, bool(shards))

    for counted in index.parents[3].glob("words/*"):
        folder = counted.joinpath(*index.parts[-3:-1])
        indexes.remove_others(folder, "*.h5", {shard["file"] for shard in shards})
    indexes.write_index(
        index,
        {
            "alphabet": settings["options"]["alphabet"],
            "source": source,
            "reading": dict(sorted(counts.items())),
            "facts": merged_facts(receipt["facts"] for receipt in receipts),
            "shards": shards,
        },
    )


def _receipts(plan: Path, dataset_folder: Path) -> list[Receipt]:
    folder = dataset_folder / plan.parent.name / "parts"
    names = [f"{part}.json" for part in read_json(plan)["parts"]]
    indexes.remove_others(folder, "*.json", set(names))
    return [read_json(folder / name) for name in names]


def _require_matches(settings: Settings, receipts: list[Receipt]) -> None:
    paths = comma_list(settings["patterns"])
    for key, patterns in name_lists(settings["options"]).items():
        matched = {pattern for receipt in receipts for pattern in receipt["matched"][key]}
        if missing := [repr(pattern) for pattern in patterns if pattern not in matched]:
            raise SeqmillError(
                f"datasets.{settings['name']}.{key}: no record in {paths} "
                f"is named {comma_list(missing)}. Names are matched whole, and letter case counts."
            )


def _list_skipped(settings: Settings, skipped: list[str], path: Path) -> None:
    if not skipped:
        return path.unlink(missing_ok=True)
    write_text(path, "".join(f"{line}\n" for line in skipped))
    warn(
        f"datasets.{settings['name']}: skipped {len(skipped):,} bad records, which {path} lists. "
        f"The first: {skipped[0]}"
    )


def _warn_of_size(settings: Settings, receipts: list[Receipt], has_records: bool) -> None:
    name, split = settings["name"], settings["split"]
    fraction = ((settings["options"]["split"] or {}).get("fractions") or {}).get(split)
    records = sum((Counter(receipt["whole_records"]) for receipt in receipts), Counter[str]())
    total = records.total()
    if fraction and (
        total * fraction < FEWEST_RECORDS or abs(records[split] / total - fraction) > fraction / 2
    ):
        warn(
            f"datasets.{name}: too few distinct records to meet `fractions`: the split '{split}' "
            f"asks for {fraction * 100:g}% and got {records[split]:,} of {total:,}. A record goes "
            "to one split whole, so for a few long ones, name them under `split.records`."
        )
    elif not has_records:
        warn(f"datasets.{name}: the split '{split}' has no records.")
