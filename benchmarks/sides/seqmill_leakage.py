"""The step `leakage` alone, on results that a run has left."""

from typing import Any

from sides.seqmill_steps import Stages


def run(config: dict[str, Any]) -> None:
    Stages(config, 1).leakage()
