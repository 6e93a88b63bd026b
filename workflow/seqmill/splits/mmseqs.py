"""Running MMseqs2 on proteins that are named by their digests."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from seqmill.base.arrays import Array, Ragged
from seqmill.base.errors import SeqmillError
from seqmill.base.programs import MMSEQS
from seqmill.base.progress import LOG

# Identities come from real alignments, and no stretch is hidden for its low complexity.
ALIGNING = ["--alignment-mode", "3", "--mask", "0", "--dbtype", "1"]


@contextmanager
def work_folder(scratch: Path) -> Iterator[Path]:
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="mmseqs-", dir=scratch) as folder:
        yield Path(folder)


def name_of(digest: bytes) -> str:
    """Name a protein by its digest, from which NumPy may have taken final zeros."""
    return digest.ljust(16, b"\0").hex()


def write_fasta(path: Path, parts: Iterable[tuple[Array, Ragged]]) -> int:
    """Write each distinct protein of these digests and sequences. Give their number."""
    seen: set[bytes] = {b""}  # which has only unknown residues
    with path.open("wb") as file:
        for digests, sequences in parts:
            for digest, sequence in zip(digests.tolist(), sequences.to_bytes(), strict=True):
                if digest not in seen:
                    seen.add(digest)
                    file.write(b">%b\n%b\n" % (name_of(digest).encode(), sequence))
    return len(seen) - 1


def run(folder: Path, threads: int, *arguments: object) -> None:
    """Run one of its workflows in a folder. What it prints goes to the job's log."""
    command = [MMSEQS, *map(str, arguments), *ALIGNING, "--threads", str(threads), "-v", "2"]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise SeqmillError(f"`{MMSEQS}` is not on the PATH where this job runs.") from None
    LOG.debug(f"{' '.join(command)}\n{done.stdout}")
    if done.returncode:
        said = " ".join(done.stdout.strip().splitlines()[-3:])
        raise SeqmillError(f"`{MMSEQS} {arguments[0]}` failed, perhaps for lack of memory: {said}")
