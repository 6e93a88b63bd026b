"""The versions of what a run uses, for its manifest."""

import platform
from importlib import metadata

import yaml

from seqmill import __version__
from seqmill.base.bundle import ROOT


def pinned() -> dict[str, str]:
    """Every package that a conda environment names."""
    specs = (yaml.safe_load(path.read_bytes()) for path in sorted((ROOT / "envs").glob("*.yaml")))
    pins = (pin.split("=") for spec in specs for pin in spec["dependencies"])
    return dict(sorted((name.removesuffix("-base").replace("_", "-"), v) for name, v in pins))


def versions(in_conda: bool) -> dict[str, str | None]:
    libraries: dict[str, str | None] = dict(pinned())
    if not in_conda:
        libraries = {name: _installed(name) for name in libraries}
        libraries["python"] = platform.python_version()
    return {"seqmill": __version__, "snakemake": _installed("snakemake"), **libraries}


def _installed(name: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=name)), None)
