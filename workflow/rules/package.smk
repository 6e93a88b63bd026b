# Snakemake fetches a module from a git URL file by file, but the rules need the whole package.
import subprocess
import sys
import tempfile
from pathlib import Path


def unpack_from_git(source, cache):
    """Unpack the commit that Snakemake reads this file from into its cache, and give the folder."""
    clone = source.hosted_repo.repo_clone if hasattr(source, "hosted_repo") else source.repo_path
    git = ["git", "-C", str(clone)]
    commit = subprocess.check_output([*git, "rev-parse", f"{source.ref}^0"], text=True)
    folder = Path(cache, "seqmill", commit.strip())
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            archive = subprocess.check_output([*git, "archive", "--prefix=tree/", folder.name])
            subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
            if not folder.exists():  # another job may have been faster
                Path(scratch, "tree").rename(folder)
    return folder


if hasattr(workflow.current_basedir, "ref"):
    unpacked = unpack_from_git(workflow.current_basedir, workflow.sourcecache.cache_path)
    sys.path.insert(0, str(unpacked / "workflow"))
