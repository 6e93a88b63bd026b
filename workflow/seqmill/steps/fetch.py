"""Download a pretrained model's tokenizer."""

from pathlib import Path

from seqmill.config.registry import Settings
from seqmill.tokenizers.hub import fetch


def run(settings: Settings, source: Path) -> None:
    fetch(settings["model"], settings["revision"], source.parent)
