"""The logger plugin through which `seqmill run` gets Snakemake's events.

Snakemake imports it in every workflow, so it loads seqmill only once it is chosen.
"""

import logging

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    writes_to_stream = True
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        from seqmill.wiring.console import QuietConsole

        self._console = QuietConsole(self.format)

    def emit(self, record: logging.LogRecord) -> None:
        self._console.note(record)

    def close(self) -> None:
        self._console.close()
        super().close()
