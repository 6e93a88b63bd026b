"""Write `report.html`, and its plots as files for `snakemake --report`."""

import base64
import operator
from pathlib import Path

import jinja2

from seqmill.base.bundle import PACKAGE
from seqmill.base.errors import count_of
from seqmill.base.files import write_text
from seqmill.jobs.whole_run import Report
from seqmill.report import findings, results
from seqmill.report.plots import (
    compression,
    found_shares,
    gc_content,
    rare_tokens,
    row_lengths,
    vocabulary_use,
)
from seqmill.report.vocabulary_sizes import read_training
from seqmill.store.figures.leakage import (
    KMER_LENGTHS,
    Figures,
    describe_baseline,
    describe_leakage,
    leakages_in,
    read_duplicates,
)
from seqmill.store.figures.reading import describe_introns, describe_reading


def run(job: Report) -> None:
    outdir, plots = job.outdir, Path(job.paths.plots())
    outputs = [results.read_output(outdir / "outputs" / name) for name in job.outputs]
    duplicates = {
        name: read_duplicates(outdir, name) if name in job.compared else []
        for output in outputs
        for name in output.datasets
    }
    extractions = {name: results.read_extraction(job, name) for name in job.used_splits}
    leakages: dict[str, dict[str, Figures]] = {name: {} for name in duplicates}
    for name, split, figures in (
        found for output in outputs for found in leakages_in(output.stats)
    ):
        leakages[name][split] = figures
    unmeasured = [name for name in job.unmeasured if name in duplicates]
    held_out = {out.stats["tokenizer"]: out.held_out for out in reversed(outputs) if out.held_out}
    trainings = [
        read_training(outdir / "tokenizers" / name, job.bpe[name], held_out.get(name, {}))
        for name in job.tokenizers
        if name in job.bpe
    ]

    drawn = {
        f"tokenizers/{training.name}/{plot.__name__}": plot(training)
        for training in trainings
        for plot in (compression, rare_tokens)
    }
    for output in outputs:
        if output.stats["total"]["rows"]:
            drawn[f"outputs/{output.name}/row_lengths"] = row_lengths(output)
            drawn[f"outputs/{output.name}/vocabulary_use"] = vocabulary_use(output)
    for name, by_split in leakages.items():
        for split, figures in by_split.items():
            drawn[f"datasets/{name}/leakage_{split}"] = found_shares(split, figures)
    for name, extraction in extractions.items():
        if extraction.gc_content:
            drawn[f"datasets/{name}/gc_content"] = gc_content(extraction.gc_content)
    plots.mkdir(parents=True, exist_ok=True)
    for name, svg in drawn.items():
        write_text(plots / f"{name}.svg", svg)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE / "report"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.tests["has"] = operator.contains
    page = templates.get_template("page.html").render(
        format=format,
        count_of=count_of,
        describe_introns=describe_introns,
        describe_reading=describe_reading,
        alphabets=job.alphabets,
        kmer_lengths=KMER_LENGTHS,
        describe_leakage=describe_leakage,
        describe_baseline=describe_baseline,
        findings=findings.findings(
            extractions, outputs, duplicates, leakages, unmeasured, trainings
        ),
        leakages=leakages,
        extractions=extractions,
        outputs=outputs,
        duplicates=duplicates,
        trainings=trainings,
        plots={name: base64.b64encode(svg.encode()).decode() for name, svg in drawn.items()},
    )
    write_text(Path(job.paths.report()), page.lstrip())
