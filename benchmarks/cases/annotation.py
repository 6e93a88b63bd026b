"""From a genome and its annotation to windows with their splice sites."""

import shutil
from dataclasses import replace

import dna
from made_up_genes import with_annotation
from measuring import Bench, Job
from report import Row, Table
from runs import ROOT, Run

NEEDS = ["fasta"]
PEER = "OpenSpliceAI 0.0.7"
SPLICE_SITES = {"format": "fasta", "alphabet": "dna", "labels": "splice_sites", "window": 5000}
MADE_UP = (
    "Not a real genome: the FASTA is repeated with seeded changes, and its genes are made up, "
    "with three transcripts each and attributes as long as GENCODE's."
)


def run(bench: Bench) -> list[Table]:
    return [_beside_the_peer(bench), _whole_genome(bench)]


def _beside_the_peer(bench: Bench) -> Table:
    files, size = _write_genome(bench, "tenth", bench.options.genome_mb / 10)
    keys = {"regions": "longest_transcripts", "flank": 5000}
    ours = _run(bench, "tenth", files | keys)
    job: Job = {"config": ours.config()}
    warm_up = {"config": ours.config(tiny=True)}
    timed = bench.measure("seqmill_windows", job, threads=2, warm_up=warm_up, clear=ours.outdir)
    mine, whole = Row("seqmill's extraction", timed), ours.snakemake()
    job = {"fasta": files["path"], "annotation": files["annotation"], "out": bench.scratch / "peer"}
    theirs = bench.measure("openspliceai_create", job, threads=2, peer=PEER)
    return Table(
        f"Splice windows from {size}, 2 cores",
        f"{MADE_UP} Both cut each gene's longest transcript into 5,000 bases with 5,000 on each "
        "side, and write those windows and their labels to HDF5. That is seqmill's extraction and "
        "the peer's `create-data`, both without start-up. Results are the same if all windows' "
        "labelled bases and labels are. The whole `snakemake` command also trains BPE with 4,096 "
        "tokens, and writes token shards, the report and the manifest.",
        [
            mine,
            Row("seqmill's whole command", whole, against=mine),
            Row(PEER, theirs, against=mine, check=True),
        ],
    )


def _whole_genome(bench: Bench) -> Table:
    files, size = _write_genome(bench, "genome", bench.options.genome_mb)
    keys = {"regions": "longest_transcripts", "flank": 200}
    genes = _run(bench, "genes", files | keys)
    whole = replace(genes, name="whole", dataset=genes.dataset | {"regions": None})
    rows = []
    for title, own in (("Longest transcripts", genes), ("Whole chromosomes", whole)):
        rows.append(Row(title, own.snakemake("--profile", ROOT / "profiles" / "laptop")))
        shutil.rmtree(own.outdir)
        rows.append(Row(f"{title}, extraction alone", own.steps("extract")))
        shutil.rmtree(own.outdir)
    return Table(
        f"Labelled token shards from {size}, 2 cores",
        "The same kind of input, in windows of 5,000 bases with 200 on each side. The time is the "
        "whole command with the laptop profile, and the memory that of its largest process. "
        "Extraction alone is on one core, without start-up.",
        rows,
    )


def _run(bench: Bench, name: str, keys: Job) -> Run:
    tiny, _ = _write_genome(bench, "tiny", 2)
    return Run(bench, name, SPLICE_SITES | keys, {"type": "bpe", "vocab_size": 4096}, {}, tiny)


def _write_genome(bench: Bench, name: str, megabases: float) -> tuple[Job, str]:
    """Give a dataset's keys for the files, and their size in words."""
    lengths, annotation = dna.chromosome_lengths(megabases), bench.scratch / f"{name}.gff3"
    records = dna.repeated(b"".join(dna.read_fasta(bench.options.fasta)), lengths)
    fasta = dna.write_fasta(bench.scratch / f"{name}.fa", with_annotation(records, annotation))
    with annotation.open("rb") as lines:
        size = f"{sum(lengths) / 1e6:,.0f} Mb and {sum(1 for _ in lines):,} lines of GFF3"
    return {"path": str(fasta), "annotation": str(annotation)}, size
