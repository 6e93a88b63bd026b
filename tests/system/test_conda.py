import json
import os
import sys

import pytest
import yaml

from helpers import plain, rows_of, run, snakemake, stats_of
from seqmill.config.keys.dataset import SOURCES
from seqmill.config.keys.exports import EXPORTS
from seqmill.config.keys.tokenizers import TOKENIZERS
from shared_data import REPOSITORY

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("conda")]

EXTRACTING = ["count_groups", "extract", "index_records"]
STEPS = {
    "extract": [*EXTRACTING, "assign_groups", "cluster", "homologues"],
    "genome": EXTRACTING,
    "tables": [*EXTRACTING, "export", "dataset_card"],
    "tokenize": ["leakage", "count", "train", "fetch", "encode", "index_tokens", "stats", "export"],
    "report": ["report", "cleanup", "manifest"],
}
LATE_IMPORTS = {
    "tokenize": ["xopen"],
    "tables": ["xopen", "seqmill.sources.table.xlsx", "pyarrow.parquet", "backports.zstd"],
    "genome": ["xopen", "seqmill.genome.reader"],
    "extract": ["xopen", "backports.zstd", "scipy.io"],
}

# As run_step.py does, and then where every module came from.
IMPORTING = """
import importlib, importlib.util, json, sys
spec = importlib.util.spec_from_file_location("seqmill", sys.argv[1])
sys.modules["seqmill"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["seqmill"])
for name in sys.argv[2:]:
    importlib.import_module(name)
print(json.dumps([getattr(module, "__file__", None) for module in list(sys.modules.values())]))
"""


@pytest.fixture(scope="module")
def in_conda(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conda")
    snakemake(folder, None, "--sdm", "conda")
    return folder


def test_the_example_gives_the_same_tokenizers_and_rows(in_conda, example):
    results = in_conda / "results"
    for path in example.glob("tokenizers/*/*"):
        assert (results / path.relative_to(example)).read_bytes() == path.read_bytes()
    for name in (folder.name for folder in (example / "outputs").iterdir()):
        for split in stats_of(example, name)["splits"]:
            assert plain(rows_of(results, split, name)) == plain(rows_of(example, split, name))


def test_every_step_has_an_environment():
    modules = {path.stem for path in (REPOSITORY / "workflow/seqmill/steps").glob("[a-z]*.py")}
    assert modules == {step for steps in STEPS.values() for step in steps}
    assert set(STEPS) == {path.stem for path in (REPOSITORY / "envs").iterdir()}


@pytest.mark.parametrize("name", STEPS)
def test_an_environment_imports_its_steps_with_nothing_from_the_host(in_conda, name):
    wanted = yaml.safe_load((REPOSITORY / f"envs/{name}.yaml").read_text())
    specs = (in_conda / ".snakemake/conda").glob("*.yaml")
    (prefix,) = (
        spec.with_suffix("") for spec in specs if yaml.safe_load(spec.read_text()) == wanted
    )
    every = (*SOURCES.values(), *EXPORTS.values())
    entries = [entry for entry in every if entry.environment == name]
    entries += TOKENIZERS.values() if name == "tokenize" else []
    modules = ["seqmill.runner.job", *(f"seqmill.steps.{step}" for step in STEPS[name])]
    modules += [*(entry.module for entry in entries), *LATE_IMPORTS.get(name, [])]

    package = REPOSITORY / "workflow/seqmill"
    command = [prefix / "bin/python", "-I", "-c", IMPORTING, package / "__init__.py", *modules]
    said = run(in_conda, *command, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})
    files = [file for file in json.loads(said.stdout) if file]
    assert len(files) > 100
    assert [file for file in files if not file.startswith((str(prefix), str(package)))] == []
