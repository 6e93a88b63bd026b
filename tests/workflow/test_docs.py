"""The manual's examples run, and its tables agree with the code."""

import csv
import doctest
import gzip
import pickle
import re
import shlex
import shutil
from dataclasses import MISSING

import pytest
import yaml

from genome_files import bigwig, tabbed, written
from helpers import fasta, random_dna, residue_table, seqmill_run, snakemake, stats_of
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
EXAMPLE = REPOSITORY / "config/example"
PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    REPOSITORY / "config/README.md",
    *sorted(REPOSITORY.glob("docs/*.md")),
]


def blocks(language):
    return [
        pytest.param(text, id=f"{page.relative_to(REPOSITORY)}:{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text()))
    ]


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


def write_inputs(folder):
    """The files that the manual's configs name."""
    for split in ("train", "test"):
        shutil.copy(EXAMPLE / f"splice_{split}.h5", folder / f"{split}.h5")
    write_genome(folder)
    with (EXAMPLE / "glycans.tsv").open() as tsv, (folder / "glycans.csv").open("w") as table:
        rows = list(csv.reader(tsv, delimiter="\t"))
        csv.writer(table).writerows(rows)
    (folder / "sequences.pkl").write_bytes(pickle.dumps({r[0]: {"wurcs": r[1]} for r in rows[1:]}))
    residue_table(folder / "residues.csv")
    proteins = {f"p{n}": random_dna(90, n, "ACDEFGHIKLMNPQRSTVWY") for n in range(20)}
    fasta(folder, proteins, "proteins.fa")
    written(folder, "proteins.tsv", tabbed(("id", "sequence"), *proteins.items()))
    written(folder, "families_cluster.tsv", tabbed(*((name, name) for name in proteins)))
    (folder / "books").mkdir()
    shutil.copy(EXAMPLE / "notes.txt", folder / "books")
    shutil.copy(EXAMPLE / "notes.txt", folder / "manuals.txt")


def write_genome(folder):
    """The example's genome as chr1 and chr2, and made-up files of the other kinds."""

    def renamed(name):
        text = gzip.decompress((EXAMPLE / name).read_bytes()).decode()
        return text.replace("chr16_left", "chr1").replace("chr16_right", "chr2")

    genome, genes = renamed("genome.fa.gz"), renamed("genes.gff3.gz")
    entries = (entry.splitlines() for entry in genome.split(">")[1:])
    letters = {lines[0].split()[0]: "".join(lines[1:]) for lines in entries}
    places = [(name, at) for name in letters for at in range(500, len(letters[name]) - 500, 3000)]
    variants = (
        (c, at + 1, ".", letters[c][at], "GG", ".", ".", "CLNSIG=Benign") for c, at in places
    )
    packed = {
        "genome.fa.gz": genome,
        "genes.gff3.gz": genes,
        "clinvar.vcf.gz": tabbed(*variants),
    }
    for name, text in packed.items():
        written(folder, name, gzip.compress(text.encode()))
    peaks = ((c, at, at + 300, ".", 0, ".", 1, -1, -1, 120) for c, at in places)
    written(folder, "atac.narrowPeak", tabbed(*peaks))
    for step, name in enumerate(("ctcf.bed", "h3k27ac.bed"), 2):
        written(folder, name, tabbed(*((c, at, at + 200) for c, at in places[::step])))
    lengths = {name[3:]: len(own) for name, own in letters.items()}
    bigwig(folder / "rna.bw", lengths, [(c[3:], at, at + 100, 2.0) for c, at in places])
    for name in ("plus.bw", "minus.bw"):
        bigwig(folder / name, {f"chr{c}": n for c, n in lengths.items()}, [("chr1", 9, 900, 1.0)])
    written(folder, "blacklist.bed", tabbed(("chr1", 0, 900)))
    sheet = [("", "identifier", "file", "sum_stat", "strand_pair")]
    sheet += [(0, "cage+", "plus.bw", "sum_sqrt", 1), (1, "cage-", "minus.bw", "sum_sqrt", 0)]
    written(folder, "targets.txt", tabbed(*sheet))
    shutil.copy(folder / "genome.fa.gz", folder / "other.fa.gz")
    sheet = "a,genome.fa.gz,genes.gff3.gz,train,x\nb,other.fa.gz,genes.gff3.gz,test,y\n"
    written(folder, "species.csv", f"name,path,annotation,split,clade\n{sheet}")


def configs_by_page():
    """A page's configs run as one, which saves starting Snakemake for each."""
    pages = {}
    for block in blocks("yaml"):
        config = yaml.safe_load(block.values[0])
        if "datasets" in config and "extending" not in block.id:  # that page has its own test
            merged = pages.setdefault(block.id.partition(":")[0], {})
            for key, value in config.items():
                earlier = merged.get(key, {})
                merged[key] = earlier | value if isinstance(value, dict) else value
                assert key == "outdir" or earlier.items() <= merged[key].items(), block.id
    return [pytest.param(config, id=page) for page, config in pages.items()]


@pytest.mark.parametrize("config", configs_by_page())
@pytest.mark.slow
def test_configs(tmp_path, config):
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
