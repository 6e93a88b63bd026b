"""Running one step as a job: its arguments, its log, its messages to the user and its receipt."""

import argparse
import inspect
import logging
import os
import sys
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from seqmill.base import job_messages
from seqmill.base.errors import GIVEN_WARNINGS, SeqmillError, SeqmillWarning, describe_os_error
from seqmill.base.files import WRITTEN_RESULTS, read_stored
from seqmill.base.job_titles import job_title
from seqmill.base.ledger import keeping_ledger, note_checksums
from seqmill.base.progress import LOG, LOG_HEADING, QUIET_JOBS_VARIABLE
from seqmill.base.run_lock import require_lock_of_this_run
from seqmill.config.input_files import require_unchanged
from seqmill.config.registry import Settings
from seqmill.data.receipts import Origin, checksum_of, outdir_of, write_receipt

# Kept out of the terminal, where the run's end shows them, but written to the log.
LOG_ONLY = logging.DEBUG


def main(arguments: list[str]) -> int:
    """Run the job that a rule's command line describes, and give the exit status."""
    common, step_options = _parse_common(arguments)
    log: Path = common.log
    _start_logging(log)
    started = time.monotonic()

    def action() -> None:
        files = _parse_own(_step_function(common.receipt), step_options)
        run_job(read_stored(common.settings, None), common.receipt, **files)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SeqmillWarning)
        error = _attempt(action, log)
    messages = []
    for warning in caught:
        if warning.category is SeqmillWarning:
            messages.append(f"Warning: {warning.message}")
        else:
            LOG.log(LOG_ONLY, f"{warning.category.__name__}: {warning.message}")
    if error:
        messages.append(f"Error: {error}")
    job_messages.leave(log, messages)
    for message in messages:
        LOG.log(LOG_ONLY, message)
    LOG.log(LOG_ONLY, f"{'Failed' if error else 'Done'} after {time.monotonic() - started:.2f} s")
    return 1 if error else 0


def run_job(settings: Settings, receipt: Path, **files: Any) -> None:
    """Call the step that the receipt's path names, and write the receipt."""
    require_unchanged(settings.get("inputs", {}))
    outdir = outdir_of(receipt)
    with keeping_ledger(outdir):
        try:
            with WRITTEN_RESULTS.recording() as written, GIVEN_WARNINGS.recording() as said:
                _step_function(receipt)(settings | {"outdir": outdir}, **files)
        finally:  # a file that changes under its reader also explains an error
            require_unchanged(settings.get("inputs", {}))
        checksums = {file: checksum_of(file) for file in written}
        note_checksums(checksums)
    require_lock_of_this_run(outdir)
    write_receipt(receipt, checksums, said, Origin.of(settings))


def modules_of(arguments: list[str]) -> list[str]:
    """Give the modules that the job with this command line will import."""
    return list(read_stored(_parse_common(arguments)[0].settings, None)["modules"])


def warm_up(modules: list[str]) -> None:
    """Import these modules and what their libraries load on first use, before a fork."""
    for module in modules:
        import_module(module)
    if kernels := sys.modules.get("seqmill.base.kernels"):
        kernels.load_compiler()
        for module in ("numpy.ma", "numpy.random"):  # NumPy loads them on first use
            import_module(module)
    if pyarrow := sys.modules.get("pyarrow"):
        pyarrow.array([])  # its first array imports pandas, where that is installed


def _step_function(receipt: Path) -> Any:
    return import_module(f"seqmill.steps.{receipt.parent.name}").run


def _attempt(action: Callable[[], None], log: Path) -> str | None:
    """Run the action. Return a message for the user if it fails, and else None."""
    try:
        action()
    except SeqmillError as error:
        return str(error)
    except MemoryError:
        return f"the job that logs to {log} ran out of memory. Lower `shard_size`, or give it more."
    except Exception as error:
        LOG.log(LOG_ONLY, "", exc_info=True)
        if isinstance(error, OSError) and error.strerror:
            return describe_os_error(error)
        return f"seqmill failed unexpectedly ({error!r}). Please report it, with {log}."
    return None


def _parse_common(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ("settings", "receipt", "log"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    return parser.parse_known_args(arguments)


def _parse_own(run: Callable[..., None], options: list[str]) -> dict[str, Any]:
    """Parse a step's options, which are the parameters of its `run` after the settings."""
    parser = argparse.ArgumentParser()
    for name, parameter in list(inspect.signature(run).parameters.items())[1:]:
        if parameter.annotation == list[Path]:
            parser.add_argument(f"--{name}", type=Path, nargs="*", required=True)
        else:
            parser.add_argument(f"--{name}", type=parameter.annotation, required=True)
    return vars(parser.parse_args(options))


class _LogFile(logging.FileHandler):
    """A log that starts with a heading, so that later runs can tell it from a user's file."""

    def format(self, record: logging.LogRecord) -> str:
        heading = "" if self.stream and self.stream.tell() else f"{LOG_HEADING}\n"
        return heading + super().format(record)


def _start_logging(log: Path) -> None:
    logging.raiseExceptions = False  # a full disk is reported once, by the step
    LOG.setLevel(LOG_ONLY)
    LOG.addHandler(_LogFile(log, "w", encoding="utf-8", delay=True))
    if QUIET_JOBS_VARIABLE not in os.environ:
        terminal = logging.StreamHandler(sys.stderr)
        terminal.setLevel(logging.INFO)
        title = job_title(log).replace("%", "%%")
        terminal.setFormatter(logging.Formatter(f"{title}: %(message)s"))
        LOG.addHandler(terminal)
