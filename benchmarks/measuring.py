"""Running one side of a comparison in a process of its own."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peers

WORKER = Path(__file__).with_name("worker.py")
SHORT_SECONDS = 5  # below this, a measurement is the median of three

Job = dict[str, Any]


class SideFailed(Exception):
    pass


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak: int  # bytes
    digest: str | None  # of the result
    details: dict[str, Any]


def median(runs: Sequence[Measurement]) -> Measurement:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


@dataclass(eq=False)
class Bench:
    options: argparse.Namespace
    scratch: Path  # deleted when the run ends
    environments: Path

    def measure(
        self,
        side: str,
        job: Job,
        *,
        threads: int,
        warm_up: Job | None = None,
        peer: str | None = None,
        clear: Path | None = None,
        once: bool = False,
    ) -> Measurement:
        """Time `sides.SIDE.run(**job)`. Unless `once` is set, a short run is repeated.

        An untimed call comes first, with `warm_up` laid over the job. The folder `clear` is
        deleted before each process starts.
        """
        request = json.dumps(
            {"side": side, "job": job, "warm_up": warm_up, "threads": threads}, default=str
        )
        python = peers.python(peer, self.environments) if peer else Path(sys.executable)

        def attempt() -> Measurement:
            if clear:
                shutil.rmtree(clear, ignore_errors=True)
            return self._spawn(python, request, threads)

        measured = attempt()
        if once:
            return measured
        if measured.details.get("compiled"):  # that took time and memory
            measured = attempt()
        if measured.seconds < SHORT_SECONDS:
            measured = median([measured, attempt(), attempt()])
        print(f"  {peer or side}: {measured.seconds:.2f} s", file=sys.stderr)
        return measured

    def _spawn(self, python: Path, request: str, threads: int) -> Measurement:
        reply = self.scratch / "reply.json"
        limits = {"RAYON_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(
            [python, WORKER, request, reply],
            env=os.environ | limits,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            raise SideFailed(f"{request}\nended with status {done.returncode}:\n{done.stdout}")
        return Measurement(**json.loads(reply.read_text()))
