"""Following docs/extending.md adds a source, a tokenizer type, an export and a key of rows."""

import inspect
import os
import re
import shutil
import sys
import typing
from importlib import import_module

import pyarrow.parquet as pq
import pytest
import yaml

from helpers import run, seqmill_run
from seqmill.config.keys.dataset import SOURCES
from seqmill.config.keys.exports import EXPORTS
from seqmill.config.keys.tokenizers import TOKENIZERS
from seqmill.config.model import Config  # noqa: F401 (it fills those tables)
from seqmill.exports.interface import Exporter
from seqmill.sources.base import DivisibleSource, Source
from seqmill.tokenizers.interface import CountingType, TokenizerType
from shared_data import REPOSITORY

GUIDE = (REPOSITORY / "docs/extending.md").read_text()
EDIT = re.compile(r"(?s)```(?:python|text)\n# ([\w/.]+)(?:, after: ([^\n]+))?\n(.*?)```")


@pytest.mark.slow
def test_the_guides_examples_work_together(tmp_path):
    for name in ("workflow", "envs"):
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    sections = [edits for part in GUIDE.split("\n## ") if (edits := EDIT.findall(part))]
    assert [len({file for file, _, _ in edits}) for edits in sections] == [2] * 4  # and its docs
    for file, line, code in EDIT.findall(GUIDE):
        path = tmp_path / "workflow/seqmill" / file
        text = path.read_text() if path.exists() else ""
        path.write_text(text.replace(f"{line}\n", f"{line}\n{code}") if line else text + code)

    (tmp_path / "reads.fastq").write_text("@a\nacgtNAAA\n+\n!!!!!!!!\n@b\nTTG\n+\n!!!\n")
    config = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", GUIDE)[1])
    of_the_copy = os.environ | {"PYTHONPATH": str(tmp_path / "workflow")}
    seqmill_run(tmp_path, config, env=of_the_copy)
    output = tmp_path / "results/outputs/reads"
    assert (output / "ids/train.txt").read_text() == "1 2 1 2 0 1\n2 2 1\n"
    table = pq.read_table(output / "parquet").to_pydict()
    assert (table["id"], table["is_unknown"]) == (["a", "b"], [[0, 0, 0, 0, 1, 0], [0, 0, 0]])
    shown = run(tmp_path, sys.executable, "-m", "seqmill", "show", output, env=of_the_copy)
    assert "is_unknown" in shown.stdout

    config["datasets"]["reads"]["first_letters"] = 0
    said = seqmill_run(tmp_path, config, env=of_the_copy, check=False).stdout
    assert "datasets.reads.first_letters: must be at least 1" in said


@pytest.mark.parametrize(
    ("module", "interface"),
    [
        ("seqmill.genome.reader", Source),
        *((s.module, DivisibleSource if s.divisible else Source) for s in SOURCES.values()),
        *(
            (t.module, CountingType if t.counts_words else TokenizerType)
            for t in TOKENIZERS.values()
        ),
        *((export.module, Exporter) for export in EXPORTS.values()),
    ],
)
def test_a_module_has_the_functions_of_its_interface(module, interface):
    declared = (base for base in interface.__mro__ if typing.Protocol in base.__bases__)
    functions = {n: f for base in declared for n, f in vars(base).items() if n[0] != "_"}
    assert functions
    for name, function in functions.items():
        found = inspect.signature(getattr(import_module(module), name))
        assert list(found.parameters) == list(inspect.signature(function).parameters)[1:]
