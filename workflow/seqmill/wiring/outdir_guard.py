"""Locking `outdir` before any job runs, and checking that no user's file would be overwritten."""

import hashlib
import os
from pathlib import Path
from typing import Any

from seqmill.base import run_lock
from seqmill.base.bundle import ROOT
from seqmill.base.ledger import Ledger, in_the_way
from seqmill.jobs.plan import Plan
from seqmill.outdir.survey import survey
from seqmill.store import receipts
from seqmill.wiring import odd_paths, snakemake_private
from seqmill.wiring.terminal import stops_on_error


class OutdirGuard:
    """Protects the files in `outdir` that seqmill did not write, or that were edited since.

    Snakemake deletes a job's outputs before it starts, so no job can check them in time.
    """

    def __init__(self, plan: Plan, workflow: Any) -> None:
        self._plan = plan
        self._outdir = Path(plan.config.outdir)
        self._paths = plan.paths
        self._workflow = workflow
        self._is_module = not workflow.modifier.is_main_snakefile()
        self._edited: list[Path] = []

    @property
    def is_run(self) -> bool:
        """Whether Snakemake will run or touch jobs. It knows once it has read the Snakefile."""
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    def check(self) -> None:
        """Lock `outdir` and leave the run's jobs in it. Raise if a user's file is in the way.

        Call this as Snakemake starts to build its DAG, which another run could otherwise outdate.
        Read-only commands take no lock and write nothing.
        """
        workflow = self._workflow
        if not workflow.is_main_process:
            return run_lock.require_lock_of_this_run(self._outdir)
        snakemake_private.before_deleting_all_output(workflow, self._delete_undeclared_results)
        if self.is_run and not run_lock.last_run(self._outdir):
            self._survey()  # so that a refused run leaves nothing in a stranger's folder
        if not self.is_run or (self._outdir.exists() and not os.access(self._outdir, os.W_OK)):
            self._survey()
            return
        self._lock()
        ledger = self._survey()
        ledger.remove_scratch()
        ledger.join_journals()
        self._plan.write_settings()
        if self._edited and (self._is_module or workflow.execution_settings.no_hooks):
            raise in_the_way(self._edited)  # nothing will call `spare_edited_results`

    def spare_edited_results(self) -> None:
        """Raise if the run may overwrite a result that the user edited. The DAG must be built."""
        if not self._edited or self._workflow.touch:
            return
        dag, current = self._workflow.dag, set()
        for job in dag.jobs:
            receipt = job.output.get("receipt")
            if receipt and not dag.needrun(job) and receipts.is_receipt(Path(receipt)):
                current |= {file.resolve() for file in receipts.read_receipt(Path(receipt))}
        if endangered := [path for path in self._edited if path.resolve() not in current]:
            raise in_the_way(endangered)

    @stops_on_error
    def _delete_undeclared_results(self, is_dry_run: bool) -> None:
        """Delete the results that only receipts list, such as record shards. Downloads stay."""
        if self._edited:
            raise in_the_way(self._edited)
        if is_dry_run or not self._outdir.exists():
            return
        run_lock.take_lock(self._outdir)
        ledger, jobs = self._survey(), list(self._workflow.dag.jobs)
        declared = {Path(output) for job in jobs for output in job.output}
        for receipt in declared & set(receipts.all_receipts(Path(self._paths.outdir))):
            if receipt.parent.name != "fetch":
                for file in receipts.read_receipt(receipt).keys() - declared:
                    ledger.remove(self._outdir / file.relative_to(self._paths.outdir))

    def _survey(self) -> Ledger:
        """Return the ledger and note edited results. Raise if a user's file is at a needed path."""
        ledger, self._edited = survey(self._plan)
        return ledger

    def _lock(self) -> None:
        odd_paths.make_link(str(self._outdir))
        earlier = run_lock.last_run(self._outdir)
        this_run = run_lock.take_lock(self._outdir)
        if Path(str(self._workflow.main_snakefile)).resolve() in _OWN_SNAKEFILES:
            # Snakemake's lock adds nothing to this one, and would outlast a killed run.
            snakemake_private.skip_lock(self._workflow)
        # Snakemake skips a job whose inputs have the checksums that it noted in this working
        # folder. If the results were last written from another, its notes describe other files.
        spelling = hashlib.sha256(os.fsencode(self._paths.outdir)).hexdigest()[:12]
        last_from_here = Path(".snakemake", f"seqmill-run-{spelling}")
        if not last_from_here.exists() or last_from_here.read_text() != earlier:
            every_job = Path(self._paths.outdir).glob("receipts/*/*.json")
            snakemake_private.forget_jobs(self._workflow, every_job)
        last_from_here.write_text(this_run)


_OWN_SNAKEFILES = [(ROOT / name).resolve() for name in ("Snakefile", "workflow/Snakefile")]
