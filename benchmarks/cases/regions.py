"""Peaks with GC-matched background beside tangermeme, and binned bigWigs beside a pyBigWig loop."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyBigWig
from scipy import stats

import dna
import markov_genome
import seqmill
from measuring import Bench, Job
from report import Row, Table
from runs import NAME, ROOT, Run, dna_bpe

NEEDS = ["fasta"]
WIDTH, WINDOW, BIN, INTERVALS = 2114, 131_072, 128, 1_000_000
TANGERMEME, PYBIGWIG = "tangermeme 1.6.0", "pyBigWig 0.3.29"


def run(bench: Bench) -> list[Table]:
    real = dna.write_fasta(bench.scratch / "real.fa", dna.read_fasta(bench.options.fasta))
    markov_genome.write(whole := bench.scratch / "whole.fa", real, bench.options.genome_mb)
    tables = [_matching(bench, real, 2000), _matching(bench, whole, 100_000)]
    whole.unlink()
    return [*tables, *(_binning(bench, mean_run) for mean_run in (50, 10, 1))]


def _genome(bench: Bench, fasta: Path, keys: Job, tiny: Path | None = None) -> Run:
    ours = dna_bpe(bench, fasta.stem, fasta, whole=True)
    return replace(ours, dataset=ours.dataset | keys, tokenizer={"type": "char"}, tiny_input=tiny)


def _matching(bench: Bench, fasta: Path, count: int) -> Table:
    """Draw peaks that are much richer in GC than the genome, and let each side match them."""
    genome = {f"chr{n}": letters for n, letters in enumerate(dna.read_fasta.__wrapped__(fasta), 1)}

    def gc(places: list[tuple[str, int]]) -> list[int]:
        return [sum(map(genome[chrom][at : at + WIDTH].count, b"GC")) for chrom, at in places]

    tiles = [(c, at) for c in genome for at in range(0, len(genome[c]) - WIDTH, WIDTH + 100)]
    weights = np.exp(40 * (np.array(everywhere := gc(tiles)) / WIDTH).clip(0, 0.5))
    chosen = np.random.default_rng(0).choice(len(tiles), count, False, weights / weights.sum())
    peaks, bed, out = (
        [tiles[n] for n in chosen],
        fasta.with_suffix(".bed"),
        fasta.with_suffix(".out"),
    )
    bed.write_text("".join(f"{chrom}\t{at}\t{at + WIDTH}\n" for chrom, at in peaks))

    def closeness(others: list[int]) -> str:
        area = stats.mannwhitneyu(own := gc(peaks), others).statistic / count / len(others)
        return f"{len(others):,}: AUC {area:.4f}, KS {stats.ks_2samp(own, others).statistic:.4f}"

    keys = {"regions": {"bed": str(bed), "width": WIDTH}, "background": {"match": "gc"}}
    ours = _genome(bench, fasta, keys)
    row = Row("seqmill, to record shards", ours.steps("extract", threads=2))
    command = ours.whole("--profile", ROOT / "profiles" / "laptop")
    made = seqmill.open_output(ours.outdir / "outputs" / NAME)
    background = gc([(own["chrom"], own["start"]) for own in made if not own["label"]])
    job = {"bed": bed, "fasta": fasta, "width": WIDTH, "out": out}
    theirs = bench.measure("tangermeme_match", job, threads=2, peer=TANGERMEME)
    negatives = gc([(chrom, int(at)) for chrom, at in map(str.split, out.read_text().splitlines())])
    together = f"{command.details['together'] / 1e6:,.0f} MB for all processes together"
    rows = [
        replace(row, remark=closeness(background)),
        Row("seqmill through Snakemake, to token shards", command, remark=together),
        Row(f"{TANGERMEME}, to places", theirs, against=row, remark=closeness(negatives)),
    ]
    return Table(
        f"{count:,} peaks in {fasta.name}, against all tiles {closeness(everywhere)}", rows
    )


def _binning(bench: Bench, mean_run: int) -> Table:
    """Bin copies of a bigWig whose intervals have `mean_run` bases on average."""
    bases = INTERVALS * mean_run
    fasta = dna.write_fasta(bench.scratch / f"runs{mean_run}.fa", [dna.random_bases(bases)])
    random, paths = np.random.default_rng(0), [bench.scratch / f"t{n}.bw" for n in range(100)]
    edges = np.r_[0, np.flatnonzero(random.random(bases) < 1 / mean_run) + 1]
    values = random.poisson(3, len(edges) - 1) * 0.25
    with pyBigWig.open(str(paths[0]), "w") as file:
        file.addHeader([("chr1", bases)], maxZooms=0)
        file.addEntries(
            ["chr1"] * len(values), edges[:-1].tolist(), edges[1:].tolist(), values.tolist()
        )
    for path in paths[1:]:
        shutil.copyfile(paths[0], path)
    rows = []
    for count in (10, 100):
        tracks = {path.stem: {"path": str(path), "sum_stat": "sum"} for path in paths[:count]}
        keys = {"tracks": tracks, "bin": BIN, "window": WINDOW, "short_windows": "drop"}
        rows.append(
            Row(
                f"seqmill, {count} tracks",
                _genome(bench, fasta, keys, fasta).steps("extract", threads=2),
            )
        )
    job = {"paths": paths, "window": WINDOW, "size": BIN, "out": bench.scratch / "bins.npy"}
    theirs = bench.measure("pybigwig_bins", job, threads=2, peer=PYBIGWIG)
    rows.append(Row(f"{PYBIGWIG}, 100 tracks", theirs, against=rows[-1], check=True))
    for path in paths:
        path.unlink()
    return Table(f"Bins of {BIN} over {bases / 1e6:.0f} Mb, in intervals of {mean_run}", rows)
