"""Finding what already stands at the paths that a run's jobs may write to.

A split's number of shards is known only once it is read, so every shard name counts as needed.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from seqmill.base.run_lock import lock_path
from seqmill.jobs.plan import Plan
from seqmill.store.result_paths import ResultPaths

_PATHS = ResultPaths(".")
# What each wildcard that is left in a path can stand for. No name of the config has a brace.
_WILDCARDS = {
    "{shard}": r"(\d+-)?\d{5,}-\d{5,}",
    "{number}": r"\d+",
    "{part}": r"\d{5,}",
    "{suffix}": r"[^/]+",
}


def taken_paths(outdir: Path, plan: Plan) -> list[str]:
    """Give each needed path that already holds something, as a path from `outdir`.

    That includes a file that stands where a folder is needed.
    """
    by_folder = defaultdict(set)
    for pattern in _needed_paths(plan):
        folder, _, name = pattern.rpartition("/")
        by_folder[folder].add(name)
    taken = set()
    for folder, names in by_folder.items():
        if (outdir / folder).is_dir():
            is_needed = _matcher(names).fullmatch
            found = (path.name for path in (outdir / folder).iterdir())
            taken |= {str(PurePosixPath(folder, name)) for name in found if is_needed(name)}
        elif folder:
            above = map(str, (folder, *PurePosixPath(folder).parents[:-1]))
            taken |= {name for name in above if _is_no_folder(outdir / name)}
    plots = (outdir / _PATHS.plots()).rglob("*")  # Snakemake deletes this folder whole
    taken |= {path.relative_to(outdir).as_posix() for path in plots if not path.is_dir()}
    return sorted(taken)


def _needed_paths(plan: Plan) -> Iterator[str]:
    """Yield the needed paths, relative to `outdir`. Their file names may hold `_WILDCARDS`."""
    yield from (_PATHS.settings(), str(lock_path(Path())))
    for key, job in plan.jobs.items():
        yield from (_PATHS.receipt(key), _PATHS.log(key))
        yield from replace(job, paths=_PATHS).writes(plan.config)


def _is_no_folder(path: Path) -> bool:
    return os.path.lexists(path) and not path.is_dir()


def _matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    parts = (re.split(r"(\{\w+\})", pattern) for pattern in patterns)
    return re.compile(
        "|".join("".join(_WILDCARDS.get(p) or re.escape(p) for p in ps) for ps in parts)
    )
