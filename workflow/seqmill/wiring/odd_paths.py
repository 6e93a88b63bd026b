"""Handling paths that Snakemake misreads: it takes {this} for a wildcard, <this> for a variable."""

import hashlib
import re
from pathlib import Path


def snakemake_can_spell(path: str) -> bool:
    return not re.search(r"[{}<>]|^-", path)


def spelling_for_snakemake(outdir: str) -> str:
    """Return `outdir`, or, if Snakemake would misread it, the link that `make_link` makes to it."""
    if snakemake_can_spell(outdir):
        return outdir
    return f".snakemake/outdir-{hashlib.sha256(bytes(Path(outdir).absolute())).hexdigest()[:12]}"


def make_link(outdir: str) -> None:
    if not snakemake_can_spell(outdir):
        link = Path(spelling_for_snakemake(outdir))
        Path(outdir).mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(Path(outdir).absolute())
