"""Write one split of an output in a trainer's format."""

from pathlib import Path

from seqmill.config.registry import EXPORTS, Settings


def run(settings: Settings, index: Path, export: Path) -> None:
    EXPORTS[settings["export"]].load().write(index, export, settings)
