"""Reading a sample sheet: a table with a row for each genome of a dataset."""

from functools import partial

from seqmill.base.errors import SeqmillError
from seqmill.config.input_files import Sample, file_identity
from seqmill.config.keys.section import Name
from seqmill.config.keys.split import TRAIN
from seqmill.config.resolve import REFUSED, resolve
from seqmill.config.sheets import files_named, one_file_named, read_sheet

NAMED_COLUMNS = ("", "name", "path", "annotation", "split")


def read_sample_sheet(path: str) -> list[Sample]:
    """Read a sheet into one entry per FASTA file, with its sample's columns."""
    rows = read_sheet(path, "sample", ("name", "path"), partial(_samples, path))
    samples = [sample for row in rows for sample in row]
    splits: dict[tuple[int, int], str | None] = {}
    for sample in samples:
        if (first := splits.setdefault(file_identity(sample.path), sample.split)) != sample.split:
            raise SeqmillError(f"{path}: {sample.path} is in both {first} and {sample.split}.")
    return samples


def _samples(sheet: str, row: dict[str, str]) -> list[Sample]:
    """Check a sample's row, and give an entry for each file that its `path` matches."""
    if row.get("split") == "":
        raise SeqmillError("`split` is empty.")
    split, problems = row.get("split", TRAIN).lower(), list[str]()
    if resolve(split, Name, "`split`", problems) is REFUSED:
        raise SeqmillError(problems[0])
    annotation = one_file_named(row["annotation"], sheet) if row.get("annotation") else None
    fields = {name: cell for name, cell in row.items() if name not in NAMED_COLUMNS}
    if "sample" in fields:
        fields["sheet.sample"] = fields.pop("sample")
    stated = split if "split" in row else None
    files = files_named(row["path"], sheet)
    return [Sample(row["name"], file, annotation, stated, dict(fields)) for file in files]
