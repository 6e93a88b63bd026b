"""The `seqmill` command. Each subcommand imports only what it needs, so that all start fast."""

import argparse
import gc
import shlex
import shutil
import sys
from pathlib import Path

from seqmill import __version__
from seqmill.base.bundle import ROOT
from seqmill.base.errors import SeqmillError


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        status: int = options.command(options)
    except SeqmillError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("\nStopped. What was finished is kept.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as when `head` has read enough
        return 0
    except OSError as error:
        sys.exit(f"Error: {error}")
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="seqmill", description="Tokenizers and training-ready datasets from sequences."
    )
    parser.add_argument("--version", action="version", version=f"seqmill {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="write the example config, data and profiles")
    init.add_argument("folder", type=Path)
    init.set_defaults(command=_init)

    run = commands.add_parser("run", help="run the workflow")
    run.add_argument("config", type=Path)
    run.add_argument("options", nargs=argparse.REMAINDER, help="Snakemake's options and targets")
    run.set_defaults(command=_run)

    show = commands.add_parser("show", help="print a few rows of an output")
    show.add_argument("output", type=Path, help="a folder such as results/outputs/NAME")
    show.add_argument("--split", help="by default train, or else the first")
    show.add_argument("--start", type=int, default=0, help="the first row (default: 0)")
    show.add_argument("--rows", type=int, default=3, help="how many (default: 3)")
    show.add_argument("--tokens", type=int, default=40, help="the most from each (default: 40)")
    drawn = show.add_argument_group("to show the rows as a batch draws them")
    drawn.add_argument("--masked", type=float, metavar="SHARE", help="of the tokens, as 0.15")
    drawn.add_argument("--causal", action="store_true", default=None, help="predict every token")
    drawn.add_argument("--reverse-complement", type=float, metavar="CHANCE", help="as 0.5")
    drawn.add_argument("--crop", type=int, metavar="N", help="letters of the core")
    drawn.add_argument("--soft-mask-weight", type=float, metavar="W", help="of lower case")
    drawn.add_argument("--seed", type=int, help="by default 0")
    show.set_defaults(command=_show)

    verify = commands.add_parser("verify", help="check results against their manifest")
    verify.add_argument("results", type=Path)
    verify.set_defaults(command=_verify)
    return parser


def _init(options: argparse.Namespace) -> int:
    folder = options.folder.expanduser()
    copies = {folder / "example" / path.name: path for path in (ROOT / "config/example").iterdir()}
    copies |= {folder / path.relative_to(ROOT): path for path in ROOT.glob("profiles/*/*.yaml")}
    copies[folder / "config.md"] = ROOT / "config/README.md"
    config = folder / "config.yaml"
    if taken := [path for path in (config, *copies) if path.exists()]:
        raise SeqmillError(f"{taken[0]} exists, and init overwrites nothing. Name a new folder.")
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)  # not the mode: the install may be read-only
    text = (ROOT / "config/config.yaml").read_text(encoding="utf-8")
    text = text.replace("config/example/", "example/").replace("README.md", "config.md")
    config.write_text(text, encoding="utf-8")
    print(f"Wrote {config}. To run it:\n  cd {shlex.quote(str(folder))}\n  seqmill run config.yaml")
    return 0


def _run(options: argparse.Namespace) -> int:
    from seqmill.wiring import fork_server_process

    fork_server_process.start()  # so that it loads its libraries while Snakemake loads its own
    try:
        gc.disable()  # Snakemake's imports make no garbage, and looking for it is slow
        from seqmill.wiring.launch import launch

        gc.freeze()
        gc.enable()
        return 0 if launch(options.config.expanduser(), options.options) else 1
    finally:
        fork_server_process.stop()


def _show(options: argparse.Namespace) -> int:
    from seqmill.api.reader import open_output, splits_of
    from seqmill.api.show import format_row

    splits = splits_of(options.output)
    split = options.split or ("train" if "train" in splits else splits[0])
    rows = open_output(options.output, split)
    names = ("masked", "causal", "reverse_complement", "crop", "soft_mask_weight", "seed")
    drawn = {name: value for name in names if (value := getattr(options, name)) is not None}
    print(f"{options.output}, split {split}: {len(rows):,} rows")
    width = shutil.get_terminal_size().columns
    for index in range(len(rows))[options.start :][: max(options.rows, 0)]:
        print(f"\n{format_row(rows, index, max(options.tokens, 1), width, drawn)}")
    return 0


def _verify(options: argparse.Namespace) -> int:
    from seqmill.api.verify import differences

    count, faults = differences(options.results.expanduser())
    for fault in faults:
        print(fault)
    if faults:
        print(f"{len(faults):,} files differ. To mend a changed one, delete it and run again.")
    else:
        print(f"All {count:,} files match the manifest.")
    return 1 if faults else 0
