"""Handing a job to the run's fork server, which `seqmill.runner.fork_server` describes."""

import marshal
import os
import socket

ADDRESS_VARIABLE = "SEQMILL_FORK_SERVER"
KILLED = 137  # the status that a shell gives for SIGKILL


def run_in_fork_server(arguments: list[str]) -> int | None:
    """Wait for the job and give its exit status. Give None if the run has no fork server."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[ADDRESS_VARIABLE])
        except (KeyError, OSError):
            return None
        try:
            connection.sendall(marshal.dumps((arguments, os.getcwd(), dict(os.environ))))  # noqa: PTH109
            status = connection.recv(1)
        except OSError:
            return KILLED
    return status[0] if status else KILLED
