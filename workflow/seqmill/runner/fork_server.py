"""Starting a local run's jobs from one process that has already imported their libraries.

Importing NumPy, h5py and numba takes most of a small job's time. So the command that Snakemake
starts only sends its arguments here, and waits while a fork of this process does the work.
Snakemake still decides what runs when, and a fork ends as soon as its command does.
"""

import gc
import marshal
import os
import select
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from seqmill.runner import job
from seqmill.runner.fork_client import KILLED

LIKELY_STEPS = ("extract", "train", "encode", "report")  # loaded while no job waits


def serve(descriptor: int) -> None:
    """Take jobs on this listening socket until standard input closes, as when the run ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with socket.socket(fileno=descriptor) as listener:
        unloaded = list(LIKELY_STEPS)
        while True:
            ready, *_ = select.select([sys.stdin, listener], [], [], 0 if unloaded else None)
            if sys.stdin in ready:
                break
            if not ready:
                with suppress(Exception):  # a job that needs it meets the fault, and reports it
                    job.warm_up([f"seqmill.steps.{unloaded.pop(0)}"])
                continue
            with listener.accept()[0] as connection:
                _start_job(connection)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
        shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
    with suppress(ChildProcessError):
        while os.wait():
            pass


def _start_job(connection: socket.socket) -> None:
    try:
        with connection.makefile("rb") as request:
            arguments, folder, environment = marshal.load(request)
    except (EOFError, OSError):  # the command was killed
        return
    os.chdir(folder)
    with suppress(Exception):  # the job meets the same fault, and reports it
        job.prepare(arguments)
    gc.freeze()  # or a collection in the job would copy every page that it walks
    if os.fork() == 0:
        os.environ.update(environment)
        _run_job(arguments, connection)


def _run_job(arguments: list[str], connection: socket.socket) -> NoReturn:
    def end_with_the_command() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(KILLED)

    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=end_with_the_command, daemon=True).start()
        connection.sendall(bytes([job.main(arguments)]))
    finally:
        os._exit(0)
