"""Running one step as a job: its arguments, its log, and its messages to the user."""

import argparse
import inspect
import json
import logging
import sys
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from seqmill.base import job_messages
from seqmill.base.errors import SeqmillError, SeqmillWarning, describe_os_error
from seqmill.base.progress import LOG

# Kept out of the terminal, where the run's end shows them, but written to the log.
LOG_ONLY = logging.DEBUG


def main(arguments: list[str]) -> int:
    step, settings, *options = arguments
    run = import_module(f"seqmill.steps.{step}").run
    values = _parse(run, options)
    log: Path = values.pop("log")
    _start_logging(log)
    started = time.monotonic()
    messages = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SeqmillWarning)
        error = _attempt(lambda: run(json.loads(settings), **values), log)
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


def _attempt(action: Callable[[], None], log: Path) -> str | None:
    """The message for the user, if the action fails."""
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


def _parse(run: Callable[..., None], options: list[str]) -> dict[str, Any]:
    """A step's options are the parameters of its `run`, after the settings."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--log", type=Path, required=True)
    for name, parameter in list(inspect.signature(run).parameters.items())[1:]:
        if parameter.annotation == list[Path]:
            parser.add_argument(f"--{name}", type=Path, nargs="*", required=True)
        else:
            parser.add_argument(f"--{name}", type=parameter.annotation, required=True)
    return vars(parser.parse_args(options))


def _start_logging(log: Path) -> None:
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(
        logging.Formatter(f"{job_messages.job_name(log).replace('%', '%%')}: %(message)s")
    )
    logging.raiseExceptions = False  # a full disk is reported once, by the step
    LOG.setLevel(LOG_ONLY)
    LOG.addHandler(terminal)
    LOG.addHandler(logging.FileHandler(log, "w", encoding="utf-8", delay=True))
