"""The manual's examples run, and its tables agree with the code."""

import doctest
import re
import shlex
from dataclasses import MISSING

import pytest

from helpers import seqmill_run, snakemake, stats_of
from manual import PAGES, blocks, configs_by_page, write_inputs
from seqmill import cli
from seqmill.config.keys.dataset import SOURCES
from seqmill.config.keys.exports import EXPORTS
from seqmill.config.keys.genome import SetKeys, TrackKeys
from seqmill.config.keys.output import OutputKeys
from seqmill.config.keys.section import Section
from seqmill.config.keys.split import NameFile
from seqmill.config.keys.tokenizers import TOKENIZERS
from seqmill.config.model import Config
from seqmill.config.resolve import forms_of
from shared_data import REPOSITORY

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at")


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    snakemake(folder)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in p.read_text()], ids=lambda p: p.name)
def test_python_examples(example, page, monkeypatch):
    monkeypatch.chdir(example)
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


CONFIGS = configs_by_page()
for page in ("recipes", "splits", "training"):  # which the system tests run
    del CONFIGS[f"docs/{page}.md"]


@pytest.mark.parametrize("page", CONFIGS)
@pytest.mark.slow
def test_configs(tmp_path, page):
    config = CONFIGS[page]
    write_inputs(tmp_path)
    seqmill_run(tmp_path, config)
    results = tmp_path / config.get("outdir", "results")
    for name in config["outputs"]:
        assert all(split["rows"] for split in stats_of(results, name)["splits"].values())


def test_commands_parse():
    lines = [line for block in blocks("sh") for line in block.values[0].splitlines()]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("seqmill ")]
    assert len(commands) > 1
    assert all(cli._parser().parse_args(command).command for command in commands)
    targets = re.findall(r"^([\w-]+):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)
    for page in PAGES:
        assert set(re.findall(r"(?m)(?:`|^)make ([\w-]+)", page.read_text())) <= set(targets)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links(page):
    for target in re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text()):
        assert (page.parent / target).exists(), target


def documented():
    """For each heading of config/README.md, its keys with their defaults."""
    sections = (REPOSITORY / "config/README.md").read_text().split("\n## ")[1:]
    row = re.compile(r"^\| `([\w.]+)` \|([^|]*)\|", re.MULTILINE)
    return {
        s.splitlines()[0]: {key: cell.strip(" `") for key, cell in row.findall(s)} for s in sections
    }


APART = {SetKeys: "Sets of regions", TrackKeys: "Tracks"}  # which have headings of their own


def defined(section, prefix=""):
    keys = {}
    for name, key in section.key_fields().items():
        default = "" if key.default in (MISSING, None) else str(key.default)
        default = default.lower() if isinstance(key.default, bool) else default
        is_required = key.default is MISSING and key.default_factory is MISSING
        keys[prefix + name] = "required" if is_required else default
        for inner in (form.hint for form in forms_of(key.type) if form.hint is not NameFile):
            if isinstance(inner, type) and issubclass(inner, Section) and inner not in APART:
                keys |= defined(inner, f"{prefix}{name}.")
    return keys


def test_every_key_is_documented_with_its_default():
    pages = documented()
    assert pages["Top level"] == defined(Config)
    assert pages["Every output"] == defined(OutputKeys)
    assert all(pages[heading] == defined(section) for section, heading in APART.items())
    for entry, title, choices in ("dataset", "Format", SOURCES), ("tokenizer", "Type", TOKENIZERS):
        for name, choice in choices.items():
            keys = pages[f"Every {entry}"] | (pages["Every BPE type"] if "bpe" in name else {})
            keys |= pages["Labels of `table` and `fasta`"] if name in ("table", "fasta") else {}
            keys |= pages["Genomes"] if name == "fasta" else {}
            keys = {k: "" if v == "by type" else v for k, v in keys.items()}
            assert keys | pages[f"{title} `{name}`"] == defined(choice)
    formats = (REPOSITORY / "docs/formats.md").read_text()
    assert all(f"| `{export}` |" in formats for export in EXPORTS)
