"""Every change that seqmill makes to Snakemake's internals, for want of a public API.

Any minor release of Snakemake may break these, so `pyproject.toml` caps its version.
`tests/workflow/test_snakemake_private.py` shows for each that it still has its effect.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from snakemake.io import IOFile

DEFAULT_JOB_RATE = (100, 1)  # Snakemake's limit, in jobs and seconds
CANDIDATES_PER_CORE = 4


def force(workflow: Any, output: str) -> None:
    """Make the job with this output run, as `--forcerun` would."""
    workflow.dag.forcefiles.add(output)


def skip_lock(workflow: Any) -> None:
    """Keep Snakemake from taking its lock on the working folder, as `--nolock` would."""
    workflow.persistence.lock = workflow.persistence.noop


def forget_jobs(workflow: Any, outputs: Iterable[Path]) -> None:
    """Drop Snakemake's notes on how these files were made, as `--cleanup-metadata` would."""
    for output in outputs:
        workflow.persistence.cleanup_metadata(IOFile(str(output)))


def before_deleting_all_output(workflow: Any, action: Callable[[bool], None]) -> None:
    """Have `--delete-all-output` call `action` first, and tell it whether this is a dry run."""
    delete_outputs = workflow.dag.clean

    async def act_and_delete(only_temp: bool = False, dryrun: bool = False) -> None:
        if not only_temp:
            action(dryrun)
        await delete_outputs(only_temp=only_temp, dryrun=dryrun)

    workflow.dag.clean = act_and_delete


def keep_scheduling_cheap(workflow: Any) -> None:
    """Keep the cost of choosing a job from growing with the run.

    Snakemake weighs every job that is ready whenever one ends. Its rate limit, which local
    jobs never reach, makes it do so again each second for each job that has ever ended.
    """
    scheduler = workflow.scheduler
    scheduler.subsample = scheduler.subsample or CANDIDATES_PER_CORE * workflow.cores
    limiter = scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == DEFAULT_JOB_RATE:
        scheduler.job_rate_limiter = None
