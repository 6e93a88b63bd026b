"""Search a dataset's held-out proteins against `train` with MMseqs2, and list those that hit."""

from collections.abc import Iterator
from pathlib import Path

from seqmill.base.arrays import Array, Ragged
from seqmill.base.files import write_text
from seqmill.config.keys.split import TRAIN
from seqmill.jobs.records import SearchHomologues
from seqmill.splits import mmseqs
from seqmill.splits.leakage.extracted import ExtractedSplit, extracted_splits
from seqmill.splits.sequence_digests import sequence_digests
from seqmill.store.records import read_column

# Its most sensitive setting, with room for every member of a large family.
SEARCHING = ("-s", 7.5, "-e", 0.1, "--max-seqs", 2000, "--comp-bias-corr", 0)


def run(job: SearchHomologues) -> None:
    every = list(extracted_splits(job))
    train = [split for split in every if split.name == TRAIN]
    held_out = [split for split in every if split.name != TRAIN and split.dataset == job.dataset]
    found: set[str] = set()
    with mmseqs.work_folder(Path(job.paths.scratch())) as folder:
        files = {"held_out.fa": held_out, "train.fa": train}
        if all(mmseqs.write_fasta(folder / name, _proteins(own)) for name, own in files.items()):
            wanted = ("--min-seq-id", job.identity, "--format-output", "query,qcov,tcov")
            mmseqs.run(
                folder, job.threads, "easy-search", *files, "hits", "tmp", *wanted, *SEARCHING
            )
            with (folder / "hits").open() as hits:
                for name, *shares in map(str.split, hits):
                    if max(map(float, shares)) >= job.coverage:  # of either protein
                        found.add(name)
    write_text(Path(job.paths.homologues(job.dataset)), "".join(f"{n}\n" for n in sorted(found)))


def _proteins(splits: list[ExtractedSplit]) -> Iterator[tuple[Array, Ragged]]:
    for path in (path for split in splits for path in split.paths):
        sequences = read_column(path, "sequence")
        yield sequence_digests(sequences, "protein"), sequences
