"""What a finished run tells the user."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from seqmill.base.files import read_stored
from seqmill.config.keys.exports import EXPORTS, NANOGPT_VAL
from seqmill.config.keys.output import OutputKeys
from seqmill.config.model import Config
from seqmill.store.figures.leakage import (
    describe_leakage,
    leakages_in,
    read_duplicates,
    read_leakage,
)
from seqmill.store.figures.reading import describe_introns, describe_reading
from seqmill.store.result_paths import ResultPaths

_NO_VAL_BIN = "nanogpt has no val.bin: hold out a split named validation, as test does not stand in"


def summary(config: Config, snakemake_paths: ResultPaths, targets: Collection[str]) -> str:
    """Describe the results that are among `targets`, the files that the run had as targets."""
    layout = ResultPaths(config.outdir)
    tokenizers = [
        _tokenizer(Path(layout.tokenizer(name, "tokenizer_config.json")))
        for name in config.tokenizers
        if snakemake_paths.tokenizer(name) in targets
    ]
    finished = [name for name in config.outputs if snakemake_paths.stats(name) in targets]
    lines = ["Tokenizers", *tokenizers] if tokenizers else []
    if finished:
        lines.append("Outputs")
        for name in finished:
            output = config.outputs[name]
            remarks = _copies(config, output)
            for_nanogpt = EXPORTS["nanogpt"].extra_files(config.splits_of(output))
            if "nanogpt" in output.export and NANOGPT_VAL not in for_nanogpt:
                remarks.append(_NO_VAL_BIN)
            lines += _output(Path(layout.stats(name)), output.export, remarks)
        folder = str(Path(layout.stats(finished[0])).parent)
        split = next(iter(_read_statistics(Path(layout.stats(finished[0])))["splits"]))
        lines.append(f"Read rows with seqmill.open_output({folder!r}, split={split!r})")
    if snakemake_paths.report() in targets:
        lines.append(f"See {layout.report()} for lengths, samples and what needs attention")
    return "\n".join(lines)


def _read_statistics(path: Path) -> dict[str, Any]:
    return read_stored(path, None, "total", "splits")


def _tokenizer(config_path: Path) -> str:
    described = read_stored(config_path, None, "seqmill")["seqmill"]
    return f"  {config_path.parent}: {described['type']}, vocab_size {described['vocab_size']}"


def _copies(config: Config, output: OutputKeys) -> list[str]:
    """Describe the sequences that an output's splits share, and the copies that were dropped."""
    outdir, names, notes = Path(config.outdir), output.datasets, []
    for name in (name for name in names if config.has_splits_to_compare(name)):
        start, leakage = f"{name}: " * (len(names) > 1), read_leakage(outdir, name)
        notes += [start + pair.describe() for pair in read_duplicates(outdir, name) if pair.shared]
        notes += [
            f"{start}copies dropped from {split}: {count:,}"
            for split, count in leakage["dropped"].items()
            if count and split not in leakage["figures"]  # else its figures say so
        ]
    return notes


def _output(path: Path, exports: list[str], remarks: list[str]) -> list[str]:
    stats = _read_statistics(path)
    total = stats["total"]
    rows = ", ".join(f"{split} {figures['rows']:,}" for split, figures in stats["splits"].items())
    length = total["length"]
    lines = [
        f"  {path.parent}" + (f", exported as {', '.join(exports)}" if exports else ""),
        f"    rows: {rows}; tokens per row: least {length['min']:,}, mean {length['mean']:,.1f}, "
        f"greatest {length['max']:,}",
    ]
    if notes := list(describe_reading(stats["reading"], with_letters=False)):
        lines.append(f"    {'; '.join(notes)}")
    if introns := describe_introns(stats["reading"]):
        lines.append(f"    {introns}")
    if mix := stats.get("mix"):
        shares = (f"{n} {own['share']:.1%} in {own['passes']:.3g} passes" for n, own in mix.items())
        lines.append(f"    train's tokens: {', '.join(shares)}")
    if total.get("sites"):
        kept = (f"{name} {s['kept']:,} of {s['source']:,}" for name, s in total["sites"].items())
        lines.append(f"    sites kept: {', '.join(kept)}")
    for dataset, split, leakage in leakages_in(stats):
        where = split if dataset == stats["dataset"] else f"{dataset}'s {split}"
        lines.append(f"    {describe_leakage(where, leakage)}")
        counts = " ".join(f"{count:,}" for count in leakage["histogram"])
        lines.append(f"      records by the share found in train, in tenths from 0: {counts}")
    lines += [f"    {note}" for note in remarks]
    if total["truncated_rows"]:
        lines.append(f"    truncated rows: {total['truncated_rows']:,}")
    lines.append(
        f"    train with vocab_size {stats['vocab_size']}, "
        f"max_length {stats['max_length'] or length['max']}"
    )
    return lines
