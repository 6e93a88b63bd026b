"""Running one step as a job: its arguments, its log, its messages to the user and its receipt."""

import logging
import os
import sys
import time
import warnings
from importlib import import_module
from pathlib import Path

from seqmill.base.errors import GIVEN_WARNINGS, SeqmillError, SeqmillWarning, describe_os_error
from seqmill.base.files import WRITTEN_RESULTS
from seqmill.base.ledger import keeping_ledger, note_checksums
from seqmill.base.progress import LOG, LOG_HEADING, QUIET_JOBS_VARIABLE
from seqmill.base.run_lock import require_lock_of_this_run
from seqmill.config.input_files import require_unchanged
from seqmill.jobs.job import Job
from seqmill.jobs.plan import read_job
from seqmill.runner.messages import leave, write_progress
from seqmill.store.receipts import checksum_of, write_receipt
from seqmill.store.result_paths import ResultPaths

# Kept out of the terminal, where the run's end shows them, but written to the log.
LOG_ONLY = logging.DEBUG


def main(arguments: list[str]) -> int:
    """Run the job that a rule's command line describes, and give the exit status."""
    outdir, key, *late = arguments
    try:
        job = read_job(ResultPaths(outdir), key)[0].started(dict(v.split("=", 1) for v in late))
    except (OSError, SeqmillError) as fault:
        print(f"Error: {fault}", file=sys.stderr)
        return 1
    log, started = Path(job.paths.log(job.key)), time.monotonic()
    _start_logging(job, log)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SeqmillWarning)
        error = _attempt(job, log)
    messages = []
    for warning in caught:
        if warning.category is SeqmillWarning:
            messages.append(f"Warning: {warning.message}")
        else:
            LOG.log(LOG_ONLY, f"{warning.category.__name__}: {warning.message}")
    if error:
        messages.append(f"Error: {error}")
    leave(log, messages)
    for message in messages:
        LOG.log(LOG_ONLY, message)
    LOG.log(LOG_ONLY, f"{'Failed' if error else 'Done'} after {time.monotonic() - started:.2f} s")
    return 1 if error else 0


def run_job(job: Job) -> None:
    """Call the job's step, and write its receipt."""
    require_unchanged(job.signatures)
    with keeping_ledger(job.outdir):
        try:
            with WRITTEN_RESULTS.recording() as written, GIVEN_WARNINGS.recording() as said:
                import_module(f"seqmill.steps.{job.step}").run(job)
        finally:  # a file that changes under its reader also explains an error
            require_unchanged(job.signatures)
        checksums = {file: checksum_of(file) for file in written}
        note_checksums(checksums)
    require_lock_of_this_run(job.outdir)
    write_receipt(job.receipt, checksums, said, job.origin)


def prepare(arguments: list[str]) -> None:
    """Import what the job with this command line needs, and call its step's `preload`, if any."""
    job, modules = read_job(ResultPaths(arguments[0]), arguments[1])
    warm_up(modules)
    if preload := getattr(import_module(f"seqmill.steps.{job.step}"), "preload", None):
        with warnings.catch_warnings(action="ignore"):  # the job itself gives them
            preload(job)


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


def _attempt(job: Job, log: Path) -> str | None:
    """Run the job. Return a message for the user if it fails, and else None."""
    try:
        run_job(job)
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


class _LogFile(logging.FileHandler):
    """A log that starts with a heading, so that later runs can tell it from a user's file."""

    def format(self, record: logging.LogRecord) -> str:
        heading = "" if self.stream and self.stream.tell() else f"{LOG_HEADING}\n"
        return heading + super().format(record)


class _ProgressFile(logging.Handler):
    """Hands the progress that a job logs to the run, which draws it as a bar."""

    def __init__(self, log: Path) -> None:
        super().__init__()
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        if status := getattr(record, "status", None):
            write_progress(self._log, status)


def _start_logging(job: Job, log: Path) -> None:
    logging.raiseExceptions = False  # a full disk is reported once, by the step
    LOG.setLevel(LOG_ONLY)
    LOG.addHandler(_LogFile(log, "w", encoding="utf-8", delay=True))
    if QUIET_JOBS_VARIABLE in os.environ:
        LOG.addHandler(_ProgressFile(log))
    else:
        terminal = logging.StreamHandler(sys.stderr)
        terminal.setLevel(logging.INFO)
        title = job.title.format_map(vars(job)).replace("%", "%%")
        terminal.setFormatter(logging.Formatter(f"{title}: %(message)s"))
        LOG.addHandler(terminal)
