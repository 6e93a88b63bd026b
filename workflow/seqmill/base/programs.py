"""The one outside program that a config may need."""

import shutil
import subprocess

MMSEQS = "mmseqs"
HOW_TO_GET_MMSEQS = (
    "Install it with `apt install mmseqs2`, `conda install -c conda-forge -c bioconda mmseqs2` or "
    "`brew install mmseqs2`."
)


def mmseqs_version() -> str | None:
    if not shutil.which(MMSEQS):
        return None
    return subprocess.run([MMSEQS, "version"], capture_output=True, text=True).stdout.strip()
