"""Starting and stopping this process's one fork server, which `steps.fork_server` describes."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from seqmill.base.bundle import PACKAGE
from seqmill.runner.fork_client import ADDRESS_VARIABLE

_running: list[tuple[subprocess.Popen[bytes], Path]] = []  # with its socket


def start() -> None:
    """Start the server unless it is running. If no socket can be made, jobs start without it."""
    if _running:
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        address = Path(tempfile.mkdtemp(prefix="seqmill-"), "jobs")  # for this user alone
        listener.bind(str(address))
        listener.listen(socket.SOMAXCONN)
        script = [sys.executable, "-P", str(PACKAGE / "run_step.py")]
        process = subprocess.Popen(
            [*script, "--fork-server", str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
        _running.append((process, address))


def send_jobs_to_it() -> None:
    for _, address in _running:
        os.environ[ADDRESS_VARIABLE] = str(address)


def stop() -> None:
    """Stop the server. An unused one is killed, since it may still be importing libraries."""
    was_used = os.environ.pop(ADDRESS_VARIABLE, None)
    while _running:
        process, address = _running.pop()
        if not was_used:
            process.kill()
        process.communicate()
        shutil.rmtree(address.parent, ignore_errors=True)
