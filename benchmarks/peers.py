"""The peers' environments, each made on first use."""

import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).absolute().parents[1]
LOCK = REPOSITORY / "requirements.lock"
RELEASE = "seqmill 0.2.0"
NUMPY = "numpy==2.3.5"  # the fastest way for ids out of `tokenizers` and into a file

# By the name that the tables show.
REQUIREMENTS = {
    "tokenizers 0.23.3": ["tokenizers==0.23.3", NUMPY],
    "tokenizers 1.0.0": ["tokenizers==1.0.0", NUMPY],
    "rustbpe 0.1.0": ["rustbpe==0.1.0"],
    "gigabpe 0.1.0": ["gigabpe==0.1.0"],
    "sentencepiece 0.2.3": ["sentencepiece==0.2.3"],
    RELEASE: [f"seqmill@git+{REPOSITORY.as_uri()}@a65deae", f"--constraint={LOCK}"],
    "gigatoken 0.10.0": ["gigatoken==0.10.0", NUMPY],
    "fastokens 0.3.5": ["fastokens==0.3.5", NUMPY],
    "snaptokens 0.2.6": ["snaptokens==0.2.6", NUMPY],
    "tiktoken 0.14.0": ["tiktoken==0.14.0", NUMPY],
    "pyBigWig 0.3.29": ["pybigwig==0.3.29", NUMPY],
    "loaders": [
        *(f"--editable={REPOSITORY}", f"--constraint={LOCK}", "torch==2.13.0"),
        *("datasets", "transformers", "bpnet-lite==1.1.0"),
    ],
    "tangermeme 1.6.0": ["tangermeme==1.6.0"],
}


def python(peer: str, environments: Path) -> Path:
    """Return the interpreter of a peer's environment, installing the peer if need be."""
    folder = environments / peer.replace(" ", "-")
    interpreter, installed = folder / "bin" / "python", folder / "installed"
    wanted = REQUIREMENTS[peer]
    if not installed.exists() or installed.read_text().split() != wanted:
        uv: list[str | Path] = [Path(sys.executable).with_name("uv"), "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        install = [*uv, "pip", "install", "--compile-bytecode", "--python", interpreter]
        subprocess.run([*install, *wanted], check=True)
        installed.write_text("\n".join(wanted))
    return interpreter
