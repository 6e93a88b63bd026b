"""Each change that seqmill makes to Snakemake's private objects still has its effect."""

import os
import sys
import textwrap

from helpers import run

SNAKEFILE = """
from pathlib import Path
from seqmill.wiring import snakemake_private as private

def as_the_graph_is_built(wildcards):
{change}
    return "in.txt"

rule:
    input: as_the_graph_is_built
    output: "out.txt"
    shell: "cp {{input}} {{output}}; echo ran >> runs.txt"

onstart:
{at_start}
"""


def snakemake_with(folder, change, *options, at_start="pass"):
    """Run a workflow of one rule with these lines in it. Give how often the rule has ever run."""
    lines = {"change": change, "at_start": at_start}
    text = SNAKEFILE.format(**{key: textwrap.indent(value, "    ") for key, value in lines.items()})
    (folder / "Snakefile").write_text(text)
    if not (folder / "in.txt").exists():
        (folder / "in.txt").write_text("in")
    run(folder, sys.executable, "-m", "snakemake", "--cores", "1", "--scheduler=greedy", *options)
    return (folder / "runs.txt").read_text().count("ran")


def test_force_and_skip_lock(tmp_path):
    for name in ("in.txt", "out.txt"):
        (tmp_path / name).write_text("in")
    (tmp_path / ".snakemake/locks").mkdir(parents=True)
    (tmp_path / ".snakemake/locks/0.output.lock").write_text("out.txt\n")
    change = "private.force(workflow, 'out.txt'); private.skip_lock(workflow)"
    assert snakemake_with(tmp_path, change) == 1


def test_forget_jobs_and_keep_scheduling_cheap(tmp_path):
    at_start = (
        "scheduler = workflow.scheduler\n"
        "assert scheduler.job_rate_limiter and not scheduler.subsample\n"
        "private.keep_scheduling_cheap(workflow)\n"
        "assert not scheduler.job_rate_limiter and scheduler.subsample == 4"
    )
    assert snakemake_with(tmp_path, "pass", at_start=at_start) == 1
    os.utime(tmp_path / "out.txt", (1000, 1000))
    assert snakemake_with(tmp_path, "pass") == 1  # it knows the input's checksum
    assert snakemake_with(tmp_path, "private.forget_jobs(workflow, [Path('out.txt')])") == 2


def test_before_deleting_all_output(tmp_path):
    for name in ("runs.txt", "out.txt"):
        (tmp_path / name).write_text("")
    action = "lambda dry: Path('seen.txt').write_text(f'{dry} ' + str(Path('out.txt').exists()))"
    snakemake_with(
        tmp_path, f"private.before_deleting_all_output(workflow, {action})", "--delete-all-output"
    )
    assert (tmp_path / "seen.txt").read_text() == "False True"
    assert not (tmp_path / "out.txt").exists()
