"""Run seqmill beside its peers, and print the figures as Markdown. `make bench` calls this."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from subprocess import CalledProcessError

import plot
import report
from cases import CASES, ON_REQUEST
from measuring import Bench, SideFailed

INPUTS = {
    "fasta": "DNA, plain or compressed",
    "text": "UTF-8 text in paragraphs, plain or compressed",
    "glycans": "a gzipped TSV with the columns wurcs and iupac_name",
}


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in INPUTS.items():
        parser.add_argument(f"--{name}", type=lambda s: Path(s).expanduser(), help=meaning)
    parser.add_argument("--only", help=f"some of {','.join(CASES)}")
    parser.add_argument("--folder", type=Path, default=Path("results/benchmarks"))
    parser.add_argument("--genome-mb", type=float, default=3100, help="the simulated genome")
    parser.add_argument("--corpus-mb", type=float, default=12_000, help="several such genomes")
    parser.add_argument("--text-mb", type=float, default=1000, help="documents drawn from TEXT")
    parser.add_argument("--turns", type=int, default=5, help="timed runs of a whole command")
    options = parser.parse_args(arguments)

    usual = [name for name in CASES if name not in ON_REQUEST]
    options.only = options.only.split(",") if options.only else usual
    if unknown := [name for name in options.only if name not in CASES]:
        parser.error(f"there is no case {unknown[0]!r}. The cases are {', '.join(CASES)}.")
    for path in filter(None, (getattr(options, name) for name in INPUTS)):
        if not path.is_file():
            parser.error(f"{path}: no such file")
    return options


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    folder = options.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    remarks, failed = [], False
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=folder) as scratch:
        bench = Bench(options, Path(scratch), folder / "peers")
        for name in options.only:
            case = import_module(f"cases.{name}")
            inputs = {need: getattr(options, need) for need in case.NEEDS}
            if missing := [need.upper() for need, path in inputs.items() if path is None]:
                remarks.append(f"`{name}` was left out of this run: no {missing[0]}= was named.")
                continue
            print(f"{name}:", file=sys.stderr)
            try:
                report.store(folder / f"{name}.json", case.run(bench), list(inputs.values()))
            except (SideFailed, CalledProcessError) as error:  # the other cases still run
                print(error, file=sys.stderr)
                remarks.append(f"`{name}` failed in this run.")
                failed = True

    stored = report.load(folder, CASES)
    text = "\n\n".join([*map(report.markdown, stored.values()), *remarks]) + "\n"
    (folder / "tables.md").write_text(text, encoding="utf-8")
    if "dna" in stored:
        plot.draw_dna(stored["dna"], folder / "performance.png")
    if "memory" in stored:
        plot.draw_memory(stored["memory"], folder / "memory.png")
    print(text)
    print(f"The tables, figures and plot are in {options.folder}.", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
