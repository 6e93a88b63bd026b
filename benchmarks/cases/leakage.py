"""What measuring and dropping leaks add to a genome's run."""

import json
import shutil
from dataclasses import replace

import dna
import markov_genome
from measuring import Bench
from report import Row, Table
from runs import NAME, ROOT, dna_bpe

NEEDS = ["fasta"]
HELD_OUT = ["chr2", "chr15"]  # a tenth of the bases


def run(bench: Bench) -> list[Table]:
    fasta = bench.scratch / "markov.fa"
    bases = markov_genome.write(fasta, bench.options.fasta, bench.options.genome_mb)
    plain, rows = dna_bpe(bench, "leakage", fasta), list[Row]()
    for action in ("ignore", "report", "drop"):
        keys = {"split": {"records": {"test": HELD_OUT}}, "leakage": action}
        tiny = {"path": str(plain.tiny_input), "split": None, "leakage": None}
        ours = replace(plain, name=action, dataset=plain.dataset | keys, tiny_input=tiny)
        if action == "report":  # its kernels
            small = dna.write_fasta(bench.scratch / "small.fa", [dna.random_bases(999)] * 15)
            replace(ours, name="small", dataset=ours.dataset | {"path": str(small)}).snakemake()
        timed = ours.snakemake("--profile", ROOT / "profiles" / "laptop")
        stats = json.loads((ours.outdir / "outputs" / NAME / "stats.json").read_text())
        remark = ""
        if figures := stats["splits"]["test"].get("leakage"):
            alone = bench.measure("seqmill_leakage", {"config": ours.config()}, threads=2)
            remark = (
                f"{figures['leaked']:,} of {figures['measured']:,} leak; the step alone takes "
                f"{alone.seconds:.1f} s and {alone.peak / 1e6:,.0f} MB"
            )
        first = rows[0] if rows else None
        rows.append(Row(f"`leakage: {action}`", timed, against=first, remark=remark))
        shutil.rmtree(ours.outdir)
    fasta.unlink()
    note = (
        f"{markov_genome.DESCRIPTION} It is cut into 10 kb windows, and two chromosomes, a tenth "
        "of it, are held out. The time is the whole `snakemake` command with the laptop profile, "
        "from FASTA to BPE token shards, and the memory that of its largest process."
    )
    return [Table(f"Leakage in {bases / 1e6:,.0f} Mb, 2 cores", note, rows)]
