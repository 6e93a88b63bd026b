"""`seqmill verify`: checking a results folder against its manifest."""

from pathlib import Path

from seqmill.store.manifest import checksums, read_manifest, result_files


def differences(outdir: Path) -> tuple[int, list[str]]:
    """Give the number of results that the manifest lists, and a line for each that differs."""
    expected, covered = read_manifest(outdir)
    found = checksums(result_files(outdir, covered))
    faults = {name: "missing" for name in expected if name not in found}
    for name, checksum in found.items():
        if checksum != expected.get(name):
            faults[name] = "changed" if name in expected else "not in the manifest"
    return len(expected), [f"{name}: {fault}" for name, fault in sorted(faults.items())]
