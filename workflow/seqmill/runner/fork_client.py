"""The command of a job outside conda: hand the job to the run's fork server, or else run it.

It runs as a script with `python -S`, and imports next to nothing, since every job waits for it.
"""

import _socket  # `socket` would double the time that this takes
import marshal
import os
import sys

ADDRESS_VARIABLE = "SEQMILL_FORK_SERVER"
INTERRUPTED, KILLED = 130, 137  # the statuses that a shell gives for SIGINT and SIGKILL


def run_in_fork_server(arguments: list[str]) -> int | None:
    """Wait for the job and give its exit status. Give None if the run has no fork server."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(os.environ[ADDRESS_VARIABLE])
    except (KeyError, OSError):
        return None
    try:
        connection.sendall(marshal.dumps((arguments, os.getcwd(), dict(os.environ))))  # noqa: PTH109
        status = connection.recv(1)
    except OSError:
        return KILLED
    except KeyboardInterrupt:
        return INTERRUPTED
    return status[0] if status else KILLED


if __name__ == "__main__":
    if (status := run_in_fork_server(sys.argv[1:])) is not None:
        os._exit(status)
    script = __file__.removesuffix("runner/fork_client.py") + "run_step.py"
    os.execv(sys.executable, [sys.executable, "-P", script, *sys.argv[1:]])
