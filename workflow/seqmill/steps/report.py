"""Write `report.html`, and its plots as files for `snakemake --report`."""

import base64
from pathlib import Path

import jinja2

from seqmill.base.code_hash import PACKAGE
from seqmill.base.errors import count_of
from seqmill.base.files import write_text
from seqmill.config.registry import Settings
from seqmill.data.reading import describe_introns
from seqmill.report import findings, results
from seqmill.report.plots import compression, row_lengths, vocabulary_use


def run(settings: Settings, report: Path, plots: Path) -> None:
    outdir = report.parent
    outputs = [results.read_output(outdir / "outputs" / name) for name in settings["outputs"]]
    splits = {output.stats["dataset"]: list(output.stats["splits"]) for output in outputs}
    duplicates = {
        name: results.find_duplicates(outdir / "records" / name, own)
        for name, own in splits.items()
    }
    extracted: dict[str, list[str]] = {}
    for name, split in settings["extracted"]:
        extracted.setdefault(name, []).append(split)
    extractions = {
        name: results.read_extraction(outdir, name, own, settings["extraction_jobs"][name], outputs)
        for name, own in extracted.items()
    }
    trainings = [
        results.read_training(outdir / "tokenizers" / name, tokenizer)
        for name, tokenizer in settings["bpe"]
    ]

    drawn = {f"tokenizers/{own.name}/compression": compression(own) for own in trainings}
    for output in outputs:
        if output.stats["total"]["rows"]:
            drawn[f"outputs/{output.name}/row_lengths"] = row_lengths(output)
            drawn[f"outputs/{output.name}/vocabulary_use"] = vocabulary_use(output)
    plots.mkdir(parents=True, exist_ok=True)
    for name, svg in drawn.items():
        write_text(plots / f"{name}.svg", svg)

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE / "report"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    page = templates.get_template("page.html").render(
        format=format,
        count_of=count_of,
        describe_introns=describe_introns,
        findings=findings.findings(extractions, outputs, duplicates, trainings),
        outputs=outputs,
        duplicates=duplicates,
        trainings=trainings,
        plots={name: base64.b64encode(svg.encode()).decode() for name, svg in drawn.items()},
    )
    write_text(report, page.lstrip())
