"""What the run's own process says to the user, and what that settles for its console."""

import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from types import FrameType
from typing import ParamSpec, TypeVar

from seqmill.base.errors import SeqmillError, describe_os_error

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@dataclass
class RunState:
    has_ended: bool = False  # progress is no longer shown
    is_explained: bool = False  # the user has been told why the run fails
    stopped_by_user: bool = False
    take_down_bars: Callable[[], None] = lambda: None


STATE = RunState()


def say(*paragraphs: str) -> None:
    """End the display of progress, and print these paragraphs."""
    STATE.has_ended = True
    STATE.take_down_bars()
    for paragraph in filter(None, paragraphs):
        print(f"\n{paragraph}", file=sys.stderr, flush=True)


def stops_on_error(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a function print a user's error and exit, since Snakemake would add a traceback."""

    @wraps(function)
    def stopping(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except SeqmillError as error:
            say(f"Error: {error}")
        except PermissionError as error:
            say(f"Error: {describe_os_error(error)}")
        STATE.is_explained = True
        sys.exit(1)

    return stopping


def watch_for_stop() -> None:
    """Note a Ctrl-C or a SIGTERM, and then handle it as Snakemake does."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def note(number: int, frame: FrameType | None) -> None:
        STATE.stopped_by_user = True
        if callable(handler := handlers[signal.Signals(number)]):
            handler(number, frame)

    for number, handler in handlers.items():
        if callable(handler):
            signal.signal(number, note)
