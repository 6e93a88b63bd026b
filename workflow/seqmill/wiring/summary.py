"""What a finished run tells the user."""

from pathlib import Path

from seqmill.base.files import read_json
from seqmill.config.registry import Settings
from seqmill.data.result_paths import ResultPaths


def summary(config: Settings) -> str:
    """Of the results that exist: a run may have had only some of them as targets."""
    layout = ResultPaths(config["outdir"])
    paths = (Path(layout.tokenizer(name, "tokenizer_config.json")) for name in config["tokenizers"])
    tokenizers = [
        _tokenizer(path)
        for path in paths
        if path.exists() and path.with_name("tokenizer.json").exists()
    ]
    finished = [name for name in config["outputs"] if Path(layout.stats(name)).exists()]
    lines = ["Tokenizers", *tokenizers] if tokenizers else []
    if finished:
        lines.append("Outputs")
        for name in finished:
            lines += _output(Path(layout.stats(name)), config["outputs"][name]["export"])
        folder = str(Path(layout.stats(finished[0])).parent)
        split = next(iter(read_json(Path(layout.stats(finished[0])))["splits"]))
        lines.append(f"Read rows with seqmill.open_output({folder!r}, split={split!r})")
    if Path(layout.report()).exists():
        lines.append(f"See {layout.report()} for lengths, samples and what needs attention")
    return "\n".join(lines)


def _tokenizer(config_path: Path) -> str:
    own = read_json(config_path)["seqmill"]
    return f"  {config_path.parent}: {own['type']}, vocab_size {own['vocab_size']}"


def _output(path: Path, exports: list[str]) -> list[str]:
    stats = read_json(path)
    total = stats["total"]
    rows = ", ".join(f"{split} {figures['rows']:,}" for split, figures in stats["splits"].items())
    length = total["length"]
    lines = [
        f"  {path.parent}" + (f", exported as {', '.join(exports)}" if exports else ""),
        f"    rows: {rows}; tokens a row: least {length['min']:,}, mean {length['mean']:,.1f}, "
        f"greatest {length['max']:,}",
    ]
    if "sites" in total:
        kept = (f"{name} {s['kept']:,} of {s['source']:,}" for name, s in total["sites"].items())
        lines.append(f"    sites kept: {', '.join(kept)}")
    if total["truncated_rows"]:
        lines.append(f"    truncated rows: {total['truncated_rows']:,}")
    lines.append(
        f"    train with vocab_size {stats['vocab_size']}, "
        f"max_length {stats['max_length'] or length['max']}"
    )
    return lines
