"""Threads, memory and time for each job, from the size of its input.

Snakemake calls these before the inputs exist, too. It takes a `FileNotFoundError` on an input
to mean "not known yet", and asks again later.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from seqmill.config.datasets import of_output
from seqmill.config.registry import (
    GENOME,
    LONGEST_PARQUET_ROW,
    TOKENIZERS,
    Settings,
    counting,
    source_of,
)
from seqmill.data.leakage import BYTES_PER_KMER, KMER_LENGTHS, MOST_INDEXED, SAMPLED_BASES
from seqmill.wiring.inputs import Wildcards, read_index
from seqmill.wiring.job_settings import SettingsByJob, entry_name

BASE_MB = 700  # Python with its libraries, a kernel's first compilation, and Snakemake on a node
BASE_MINUTES = 10
UNPACKED = 5  # bytes of text for each byte of a file that may be compressed
LONGEST_CHROMOSOME = 250_000_000
SYMBOLS_PER_THREAD = 4_000_000
MOST_THREADS = 8
LEFT_AFTER_A_ROUND = {"dna": 0.45, "protein": 0.9}  # tokens for each letter
SORTING_BYTES = 400_000_000  # for shuffling, or for a row group
ROUNDS_BYTES = 100_000_000
MOST_TO_TRAIN = 16_000_000_000  # bytes, which most nodes have. More rounds make up for the rest.

Files = Any  # a job's named inputs


@dataclass(frozen=True)
class Demand:
    held: float  # bytes in memory at once
    processed: float  # bytes in all


class Request:
    """Turns a demand into the functions that a rule's `resources` takes."""

    def __init__(self, demand: Callable[[Wildcards, Files], Demand]) -> None:
        self._demand = demand

    def mem_mb(self, wildcards: Wildcards, input: Files, attempt: int) -> int:
        megabytes = BASE_MB + self._demand(wildcards, input).held / 1e6
        return math.ceil(megabytes * 2.0 ** (attempt - 1))

    def runtime(self, wildcards: Wildcards, input: Files, attempt: int) -> int:
        """Return the minutes at 1 MB/s: several times what a slow node on shared disks needs."""
        minutes = BASE_MINUTES + self._demand(wildcards, input).processed / 60e6
        return math.ceil(minutes * 2.0 ** (attempt - 1))


class Resources:
    def __init__(self, config: Settings, table: SettingsByJob) -> None:
        self._config = config
        self._table = table
        self.count_groups = Request(partial(self._extract, "count_groups"))
        self.assign_groups = Request(self._assign_groups)
        self.extract = Request(partial(self._extract, "extract"))
        self.leakage = Request(self._leakage)
        self.count = Request(self._count)
        self.train = Request(self._train)
        self.encode = Request(self._encode)
        self.pack = Request(self._pack)
        self.export = Request(self._export)
        self.report = Request(self._report)
        self.manifest = Request(self._manifest)

    def train_threads(self, wildcards: Wildcards, input: Files) -> int:
        if not all(Path(index).exists() for index in input.records):
            return 1
        symbols = sum(shard["training_symbols"] for shard in _listed(input.records))
        return min(1 + symbols // SYMBOLS_PER_THREAD, MOST_THREADS)

    def _extract(self, step: str, wildcards: Wildcards, input: Files) -> Demand:
        dataset = self._config["datasets"][wildcards.dataset]
        settings = self._table[entry_name(step, wildcards)]
        size = sum(file["size"] for file in settings["files"])
        if all(file["path"].endswith(".mat") for file in settings["files"]) and size < 2e9:
            return Demand(min(12 * size, 2.5e9), size)  # it may be MATLAB 5, which is read whole
        if "jobs" in settings:  # they share the files, and each reads a shard's worth at a time
            share = UNPACKED * size / settings["jobs"]
            return Demand(6 * min(share, self._config["shard_size"]), share)
        symbols = UNPACKED * size
        longest = 0 if dataset.get("window") else LONGEST_CHROMOSOME
        held = 4 * min(symbols, 2 * self._config["shard_size"] + longest)
        if source_of(dataset) is not GENOME:
            return Demand(held, symbols)
        return _genome_demand(dataset, settings, symbols, held)

    def _assign_groups(self, wildcards: Wildcards, input: Files) -> Demand:
        size = sum(Path(path).stat().st_size for path in input)
        return Demand(10 * size, size)

    def _leakage(self, wildcards: Wildcards, input: Files) -> Demand:
        """Estimate for a k-mer index, a hash per held-out record, and a few copies of one shard."""
        settings = self._table[entry_name("leakage", wildcards)]
        mix, dataset = settings["datasets"], settings["datasets"][wildcards.dataset]
        prefixes = tuple(f"extract,{name}," for name in mix)
        jobs = [job for key, job in self._table.items() if key.startswith(prefixes)]
        sizes = {file["path"]: file["size"] for job in jobs for file in job["files"]}
        symbols = UNPACKED * sum(sizes.values()) * settings["together"]
        indexed = MOST_INDEXED if dataset["staged"] else SAMPLED_BASES * len(dataset["splits"])
        indexed *= settings["alphabet"] in KMER_LENGTHS
        are_cut = all(self._config["datasets"][name].get("window") for name in mix)
        shard = min(symbols, self._config["shard_size"] + LONGEST_CHROMOSOME * (not are_cut))
        return Demand(BYTES_PER_KMER * min(symbols, indexed) + symbols / 50 + 6 * shard, symbols)

    def _train(self, wildcards: Wildcards, input: Files) -> Demand:
        """Estimate what training asks for. `steps/train.py` lowers it to the limits in force."""
        tokenizer = self._config["tokenizers"][wildcards.tokenizer]
        shards = _listed(input.records)
        if not shards or isinstance(input.shards, str):  # a dry run, before the checkpoint
            return Demand(0, 0)
        # Imported late, as it brings NumPy, which most starts of Snakemake do without.
        from seqmill.bpe.sizing import least_memory, memory_needed

        share = min(1.05 * tokenizer["sample"]["fraction"], 1) if tokenizer.get("sample") else 1
        symbols = int(share * sum(shard["training_symbols"] for shard in shards))
        if TOKENIZERS[tokenizer["type"]].counts_words:
            # By Heaps' law, distinct words grow about as the corpus's size to this power.
            largest = max(Path(words).stat().st_size for words in input.shards)
            distinct = largest * len(shards) ** 0.7
            merges = tokenizer.get("vocab_size") or tokenizer.get("num_merges") or 0
            return Demand(40 * distinct + 4000 * merges, distinct)
        records = sum(shard["records"] for shard in shards) + symbols // 10_000
        vocabulary = tokenizer["vocab_size"] or tokenizer["num_merges"] + 256
        left = int(symbols * LEFT_AFTER_A_ROUND[tokenizer["alphabet"]])
        at_once = memory_needed(left, records, vocabulary, False) + ROUNDS_BYTES
        return Demand(
            min(at_once, max(MOST_TO_TRAIN, 2 * least_memory(symbols, vocabulary))), symbols
        )

    def _count(self, wildcards: Wildcards, input: Files) -> Demand:
        size = Path(input.records).stat().st_size
        return Demand(TOKENIZERS[wildcards.type.partition("-")[0]].memory_per_byte * size, size)

    def _encode(self, wildcards: Wildcards, input: Files) -> Demand:
        output = self._config["outputs"][wildcards.name]
        tokenizer = self._config["tokenizers"][output["tokenizer"]]
        type_name = tokenizer["type"]
        if counting(tokenizer)[0] != type_name:  # some records may go through `tokenizers`
            type_name = "pretrained"
        size = Path(input.records).stat().st_size
        held = TOKENIZERS[type_name].memory_per_byte * size
        if self._config["datasets"][of_output(output)[0]]["alphabet"] == "glycan":
            held += 30 * size * (type_name != "wurcs_bpe")  # features, at one token per character
        if type_name == "pretrained":
            held += 250 * min(size, 5_000_000)  # what `tokenizers` takes for the longest record
        return Demand(held, size)

    def _pack(self, wildcards: Wildcards, input: Files) -> Demand:
        sizes = [Path(path).stat().st_size for path in input if path.endswith(".h5")]
        length = self._config["outputs"][wildcards.name]["max_length"]
        return Demand(SORTING_BYTES + 4 * max(sizes, default=0) + 40 * length, sum(sizes))

    def _export(self, wildcards: Wildcards, input: Files) -> Demand:
        shards = _listed([input.listing])
        sizes = [Path(input.listing).with_name(shard["file"]).stat().st_size for shard in shards]
        if wildcards.export == "pickle":  # held whole, with a matrix for each glycan
            return Demand(25 * sum(sizes), 10 * sum(sizes))
        # A row is built whole, and without `max_length` it may be a chromosome.
        longest = max((shard["longest_row"] for shard in shards), default=0)
        row = {"parquet": 400 * min(longest, LONGEST_PARQUET_ROW), "dnabert": 20 * longest}
        held = SORTING_BYTES + 6 * max(sizes, default=0) + row.get(wildcards.export, 0)
        return Demand(held, 5 * sum(sizes))

    def _report(self, wildcards: Wildcards, input: Files) -> Demand:
        shards = _listed(input.records)
        largest = max((shard["symbols"] for shard in shards), default=0)
        return Demand(10 * largest, largest)

    def _manifest(self, wildcards: Wildcards, input: Files) -> Demand:
        """Estimate for hashing every copy of the data, at ten times the other steps' speed."""
        outputs = self._config["outputs"].values()
        copies = 2 + sum(1 + 3 * len(output["export"]) for output in outputs)
        return Demand(0, copies * sum(shard["symbols"] for shard in _listed(input.records)) / 10)


def _genome_demand(dataset: Settings, job: Settings, symbols: int, of_plain_fasta: int) -> Demand:
    """Add to a plain FASTA job's demand a chromosome, the tracks, and the other files' tables."""
    labels = dataset["labels"] or {}
    classes = len(labels["classes"]) if labels.get("multi") else bool(labels)
    # A shard's tracks are bounded, but not those of a whole chromosome.
    tracks = 1 if dataset["window"] else classes + 4 * len(dataset["tracks"] or {})
    strands = 2 if dataset["strands"] == "both" else 1
    others = set(job["inputs"]) - {file["path"] for file in job["files"]}
    text = sum(
        Path(path).stat().st_size * (4 * UNPACKED if path.endswith(("z", "zst", "bz2")) else 1)
        for path in others
        if not path.lower().endswith((".bw", ".bigwig"))
    )
    held = 300e6 + 2 * min(symbols, LONGEST_CHROMOSOME) + text
    return Demand(held + of_plain_fasta * strands * (1 + tracks / 2), symbols * strands + text)


def _listed(index_paths: list[str]) -> list[Settings]:
    return [shard for path in index_paths for shard in read_index(Path(path))["shards"]]
