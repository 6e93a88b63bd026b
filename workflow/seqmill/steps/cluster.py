"""Cluster a dataset's proteins with MMseqs2, into a file of groups."""

from pathlib import Path

import numpy as np

from seqmill.base.files import write_text
from seqmill.jobs.records import Cluster
from seqmill.splits import mmseqs
from seqmill.splits.groups.keys import KeyCounts


def run(job: Cluster) -> None:
    entries = KeyCounts.join([KeyCounts.read(Path(counts)) for counts in job.counts])
    # Sorted by digest, so that the clusters do not depend on the order of the input.
    digests, firsts = np.unique(entries.sequences, return_index=True)
    proteins = (
        (digests[part], entries.proteins.take(firsts[part])) for part in _slices(len(firsts))
    )
    lines = [f"{mmseqs.name_of(b'')}\t{mmseqs.name_of(b'')}\n"]
    with mmseqs.work_folder(Path(job.paths.scratch())) as folder:
        if mmseqs.write_fasta(folder / "all.fa", proteins):
            limits = ("--min-seq-id", job.identity, "-c", job.coverage)
            # Mode 1 joins all that are linked, so that the later search has little to drop.
            mode = ("--cluster-mode", 1, "--cov-mode", 0)
            mmseqs.run(folder, job.threads, "easy-cluster", "all.fa", "out", "tmp", *limits, *mode)
            lines += _by_first_member((folder / "out_cluster.tsv").read_text())
    write_text(Path(job.paths.clusters(job.dataset)), "".join(lines))


def _slices(count: int) -> list[slice]:
    return [slice(first, first + 100_000) for first in range(0, count, 100_000)]


def _by_first_member(table: str) -> list[str]:
    """Name each cluster by its least member, since chance decides which one represents it."""
    pairs, least = sorted(tuple(line.split()) for line in table.splitlines()), dict[str, str]()
    return sorted(f"{least.setdefault(group, name)}\t{name}\n" for group, name in pairs)
