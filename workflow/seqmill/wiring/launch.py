"""`seqmill run`: starting Snakemake on the bundled workflow, with defaults that suit it."""

import sys
from pathlib import Path
from typing import Any

from snakemake import cli
from snakemake.exceptions import print_exception

from seqmill.base.bundle import ROOT
from seqmill.base.run_lock import release_locks
from seqmill.config.yaml_file import read_nodes
from seqmill.wiring.terminal import STATE


def launch(config: Path, options: list[str]) -> bool:
    """Run Snakemake with these options of its own, and tell whether it succeeded.

    Raises `KeyboardInterrupt` if the user stopped the run.
    """
    read_nodes(config)  # its messages are clearer than Snakemake's
    snakefile = ["--snakefile", str(ROOT / "workflow/Snakefile")]
    arguments = ["--configfile", str(config), *snakefile, *options]
    sys.argv[1:] = arguments  # for Snakemake's log
    try:
        parser, parsed = cli.parse_args(arguments)
    except Exception as error:  # a profile that it cannot read
        print_exception(error)
        return False
    # Only the last --configfile counts, so the user's own would drop the first config.
    if list(map(Path, parsed.configfile)) != [config]:
        parsed.configfile = [config, *parsed.configfile]
    _fill_in_defaults(parser, parsed)

    wants_snakemakes_lines = parsed.dryrun or parsed.verbose or parsed.quiet is not None
    wants_snakemakes_lines |= bool(parsed.printshellcmds or parsed.debug_dag or parsed.logger)
    if not wants_snakemakes_lines:
        parsed.logger = ["seqmill"]
    succeeded = False
    try:
        succeeded = bool(cli.args_to_api(parsed, parser))
    except Exception as error:
        print_exception(error)
    finally:
        release_locks()
    if STATE.stopped_by_user:
        raise KeyboardInterrupt
    return succeeded


def _fill_in_defaults(parser: Any, parsed: Any) -> None:
    """Apply seqmill's defaults to the options that neither the command line nor a profile sets."""
    sources = parser.get_source_to_settings_dict()
    typed = [word for _, words in sources.get("command_line", {}).values() for word in words]
    given = {word.partition("=")[0] for word in typed}
    for name, settings in sources.items():
        given |= {f"--{key}" for key in settings if name.startswith("config_file")}
    if parsed.cores is None and parsed.jobs is None and parsed.executor in (None, "local"):
        parsed.cores = cli.parse_cores("all")
    if not (given & {"--rerun-incomplete", "--ri"} or parsed.ignore_incomplete):
        parsed.rerun_incomplete = True
    if "--scheduler" not in given:  # the default starts a solver for each job, to no gain here
        parsed.scheduler = "greedy"
