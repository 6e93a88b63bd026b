"""The versions of what a run uses, for its manifest."""

import platform
import re
from functools import cache
from importlib import metadata

import yaml

from seqmill import __version__
from seqmill.base.bundle import ROOT


def pinned() -> dict[str, str]:
    """Return the pinned version of every package that a conda environment names."""
    specs = (yaml.safe_load(path.read_bytes()) for path in sorted((ROOT / "envs").glob("*.yaml")))
    pins = (pin.split("=") for spec in specs for pin in spec["dependencies"])
    return dict(sorted((re.sub("^python-|-base$", "", name), version) for name, version in pins))


@cache
def versions(in_conda: bool) -> dict[str, str | None]:
    """Return the versions of seqmill, Snakemake and the libraries, which are pinned under conda."""
    libraries: dict[str, str | None] = dict(pinned())
    if not in_conda:
        libraries = {name: _installed(name) for name in libraries}
        libraries["python"] = platform.python_version()
    return {"seqmill": __version__, "snakemake": _installed("snakemake"), **libraries}


def _installed(name: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=name)), None)
