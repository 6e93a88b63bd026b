"""The names of a dataset's classes."""

from typing import Any

SPLICE_CLASSES = ["none", "acceptor", "donor"]  # the order of SpliceAI and OpenSpliceAI


def label_names(facts: dict[str, Any], configured: list[str] | None) -> list[str] | None:
    classes = facts.get("classes")
    if configured is not None or classes is None:
        return configured
    return SPLICE_CLASSES if classes == len(SPLICE_CLASSES) else [str(c) for c in range(classes)]
