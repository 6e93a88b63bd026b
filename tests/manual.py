"""The manual's code blocks, and the files that its configs name."""

import csv
import gzip
import pickle
import re
import shutil

import pytest
import yaml

from genome_files import bigwig, tabbed, written
from helpers import fasta, random_dna, residue_table
from shared_data import REPOSITORY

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


def write_inputs(folder, more_bases=""):
    """The files that the manual's configs name."""
    for split in ("train", "test"):
        shutil.copy(EXAMPLE / f"splice_{split}.h5", folder / f"{split}.h5")
    write_genome(folder, more_bases)
    with (EXAMPLE / "glycans.tsv").open() as tsv, (folder / "glycans.csv").open("w") as table:
        rows = list(csv.reader(tsv, delimiter="\t"))
        csv.writer(table).writerows(rows)
    (folder / "sequences.pkl").write_bytes(pickle.dumps({r[0]: {"wurcs": r[1]} for r in rows[1:]}))
    residue_table(folder / "residues.csv")
    proteins = {f"p{n}": random_dna(90, n, "ACDEFGHIKLMNPQRSTVWY") for n in range(20)}
    fasta(folder, proteins, "proteins.fa")
    write_benchmarks(folder, proteins, [row[2] for row in rows[1:]])
    (folder / "books").mkdir()
    shutil.copy(EXAMPLE / "notes.txt", folder / "books")
    shutil.copy(EXAMPLE / "notes.txt", folder / "manuals.txt")


def write_benchmarks(folder, proteins, glycans):
    """Made-up files in the shapes of FLIP, GlycanML, DeepSTARR and a table of interactions."""
    fasta(folder, proteins, "sequences.fasta")
    fasta(folder, dict.fromkeys(proteins, "0" + "1" * 89), "resolved.fasta")
    sets = ["SET=train VALIDATION=False", "SET=train VALIDATION=True", "SET=test VALIDATION=False"]
    classes = {f"{name} {sets[n % 3]}": random_dna(90, n, "CEH") for n, name in enumerate(proteins)}
    fasta(folder, classes, "sampled.fasta")
    taxa, named = ["Eukarya,Animalia", "Bacteria,Bacillati"], list(proteins.items())
    tables = {
        "glycan_classification.csv": ["target,domain,kingdom,train,validation,test"]
        + [f"{g},{taxa[n % 2]},{n > 9},{n < 5},{5 <= n <= 9}" for n, g in enumerate(glycans)],
        "deepstarr.tsv": ["sequence\tset\tDev_log2_enrichment\tHk_log2_enrichment"]
        + [
            f"{random_dna(249, n)}\t{s}\t0.{n}5\t-1.{n}"
            for n, s in enumerate(["Train", "Val", "Test"])
        ],
        "interactions.csv": ["protein_a,sequence_a,protein_b,sequence_b,label"]
        + [",".join((*named[n], *named[n + 10], str(n % 2))) for n in range(10)],
    }
    for name, lines in tables.items():
        written(folder, name, "\n".join(lines))


def write_genome(folder, more_bases):
    """The example's genome as chr1 and chr2, each with half of `more_bases`, and made-up files."""

    def renamed(name):
        text = gzip.decompress((EXAMPLE / name).read_bytes()).decode()
        return text.replace("chr16_left", "chr1").replace("chr16_right", "chr2")

    genome, genes = renamed("genome.fa.gz"), renamed("genes.gff3.gz")
    entries = (entry.splitlines() for entry in genome.split(">")[1:])
    letters = {lines[0].split()[0]: "".join(lines[1:]) for lines in entries}
    half = len(more_bases) // 2
    letters = {
        "chr1": letters["chr1"] + more_bases[:half],
        "chr2": letters["chr2"] + more_bases[half:],
    }
    genome = "".join(f">{name}\n{bases}\n" for name, bases in letters.items())
    places = [(name, at) for name in letters for at in range(500, len(letters[name]) - 500, 5000)]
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
        if (
            config.keys() & {"datasets", "outputs"} and "extending" not in block.id
        ):  # that page has its own test
            merged = pages.setdefault(block.id.partition(":")[0], {})
            for key, value in config.items():
                earlier = merged.get(key, {})
                merged[key] = earlier | value if isinstance(value, dict) else value
                assert key == "outdir" or earlier.items() <= merged[key].items(), block.id
    return pages
