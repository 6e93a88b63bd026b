"""Building each job's settings. The rule `settings` writes each entry to a file in `settings/`.

A job runs again when its file changes. So an entry holds only what its results depend on: keys of
the config, signatures of input files, and the step's version.
"""

import hashlib
import json
import math
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from seqmill.config import datasets, label_keys, outputs
from seqmill.config.input_files import matching_files, signature, tokenizer_files
from seqmill.config.registry import (
    EXPORTS,
    TOKENIZERS,
    Settings,
    counting,
    genome_labels,
    source_of,
)
from seqmill.config.step_versions import STEP_VERSIONS
from seqmill.data.result_paths import JOB_WILDCARDS, ResultPaths

VERSION = 1
# Where jobs can share a file, each gets this many bytes for each symbol of `shard_size`, as
# one-hot arrays take. Their number then follows from the files' size, with none opened.
FILE_BYTES_PER_SYMBOL = 4
LEAST_BYTES_PER_JOB = 1_000_000


SettingsByJob = dict[str, Settings]  # by `entry_name`

# Jobs that differ only in these wildcards share their settings.
_NOT_IN_ENTRY = {
    "count": ("dataset", "split", "shard"),
    "encode": ("split", "shard"),
    "index_tokens": ("split",),
    "export": ("split", "suffix"),
}


def entry_name(step: str, wildcards: Mapping[str, str]) -> str:
    """Name the entry that a job gets, as `encode,genome` for each shard of that output."""
    names = (name for name in JOB_WILDCARDS[step] if name not in _NOT_IN_ENTRY.get(step, ()))
    return ",".join((step, *(wildcards[name] for name in names)))


def as_text(settings: Settings) -> str:
    """Give an entry's JSON, sorted so that the order of a config's keys does not count."""
    return json.dumps(settings, sort_keys=True)


class JobSettings:
    """Builds the `table` of all jobs' settings from a config, opening no large input file."""

    def __init__(self, config: Settings, paths: ResultPaths) -> None:
        self.table: SettingsByJob = {}
        self._config = config
        self._paths = paths
        self._signature = cache(signature)
        self._inputs: list[str] = []
        self._extraction_jobs: dict[str, dict[str, int]] = {}
        for name, dataset in config["datasets"].items():
            self._add_dataset(name, dataset)
        for name, dataset in config["datasets"].items():
            if datasets.has_splits_to_compare(config, name):
                self._add_leakage(name, dataset)
        for name, tokenizer in config["tokenizers"].items():
            self._add_tokenizer(name, tokenizer)
        for name, output in config["outputs"].items():
            self._add_output(name, output)
        self._add_last_steps()

    def _add_dataset(self, name: str, dataset: Settings) -> None:
        # Extraction checks how many classes have names, but renaming or ignoring one must not
        # run it again.
        classes = dataset.get("label_names")
        options = _without(dataset, "path", "sample_rows", "label_names", "label_ignore", "leakage")
        options["named_classes"] = classes and len(classes)
        options |= label_keys.for_extraction(dataset)
        options["staged"] = datasets.staged_splits(dataset)
        sources = datasets.sources(dataset)
        jobs = {source: self._add_extraction(name, source, options) for source in sources}
        self._extraction_jobs[name] = jobs
        self._add_groups(name, dataset)
        for split, source in datasets.splits(dataset).items():
            together = datasets.sources_to_check(dataset, split)
            self._add(
                ("index_records", name, split),
                name=name,
                options=options,
                patterns=[pattern for other in together for pattern in sources[other]],
                extraction_jobs={other: jobs[other] for other in together},
                source=source,
                sources=sorted(sources),
                split=split,
                several_files=self.table[f"extract,{name},{source},0"]["several_files"],
                inputs=self._signatures(datasets.name_files(dataset)),
            )

    def _add_groups(self, name: str, dataset: Settings) -> None:
        jobs = self._extraction_jobs[name]
        if groups := datasets.groups(dataset):
            self._add(
                ("assign_groups", name),
                name=name,
                jobs=jobs[datasets.TRAIN],
                file=groups["file"],
                inputs=self._signatures(filter(None, [groups["file"]])),
                **{key: dataset["split"][key] for key in ("fractions", "seed")},
            )

    def _add_leakage(self, name: str, dataset: Settings) -> None:
        mix = {n: self._config["datasets"][n] for n in datasets.mixed_with(self._config, name)}
        alleles, strands = 1 + bool(dataset.get("variants")), 1 + (dataset.get("strands") == "both")
        self._add(
            ("leakage", name),
            name=name,
            alphabet=dataset["alphabet"],
            datasets={
                key: {
                    "extraction_jobs": self._extraction_jobs[key],
                    "splits": sorted(datasets.splits(entry)),
                    "drawn": datasets.drawn_splits(entry),
                    "staged": datasets.staged_splits(entry),
                }
                for key, entry in (mix | {name: dataset}).items()
            },
            soft_mask=bool(dataset.get("soft_mask")),
            together=alleles * strands,
            **dataset["leakage"],
        )

    def _add_extraction(self, name: str, source: str, options: Settings) -> int:
        """Divide one `path` of a dataset among jobs, and give their number."""
        dataset, shard_size = self._config["datasets"][name], self._config["shard_size"]
        reader = source_of(dataset)
        files = _input_files(dataset, source)
        if source != datasets.TRAIN:  # `split` divides only `train`, so other files need no field
            options = options | {"split": None}
        shared = {"dataset": name, "source": source, "options": options, "shard_size": shard_size}
        beside = datasets.name_files(dataset) + datasets.side_files(dataset)
        shared["several_files"] = len(files) > 1
        # Rounded down to a power of ten, so that one more file seldom reruns the others' jobs.
        shared["files_at_least"] = 10 ** int(math.log10(len(files)))
        shared["splits"] = datasets.splits_from(dataset, source)
        if reader.divisible:
            share = max(FILE_BYTES_PER_SYMBOL * shard_size, LEAST_BYTES_PER_JOB)
            count = math.ceil(sum(file["size"] for file in files) / share) or 1
            jobs = [{"jobs": count, **self._reading(files, beside)}] * count
        else:
            groups = _group_small_files(files, shard_size)
            jobs = [self._reading(group, beside) for group in groups]
        for job, reading in enumerate(jobs):
            self._add(
                ("extract", name, source, str(job)), reader.module, job=job, **shared, **reading
            )
            if datasets.groups(dataset):
                self._add(
                    ("count_groups", name, str(job)), reader.module, job=job, **shared, **reading
                )
        return len(jobs)

    def _add_tokenizer(self, name: str, tokenizer: Settings) -> None:
        kind = TOKENIZERS[tokenizer["type"]]
        if kind.counts_words:
            way, keys = counting(tokenizer)
            self._add(("count", way), kind.module, **keys)
        if tokenizer.get("model"):
            wanted = {key: tokenizer[key] for key in ("model", "revision")}
            self._add(("fetch", name), name=name, **wanted)
            tokenizer = tokenizer | {"path": str(Path(self._paths.download(name)).parent)}
        elif tokenizer.get("path"):
            files = map(str, tokenizer_files(tokenizer["path"]))
            tokenizer = tokenizer | {"inputs": self._signatures(files)}
        self._add(("train", name), *_modules(tokenizer), name=name, **tokenizer)

    def _add_output(self, name: str, output: Settings) -> None:
        config, limits = self._config, ("max_unknown_tokens", "max_label_conflicts")
        rows = _without(output, "export", "shuffle", "overflow_stated", *limits)
        labels = label_keys.for_output(config, output)
        used = {dataset: config["datasets"][dataset] for dataset in datasets.of_output(output)}
        first = next(iter(used.values()))
        whole_records = {"max_length": None, "add_special_tokens": False} if output["pack"] else {}
        self._add(
            ("encode", name),
            *_modules(config["tokenizers"][output["tokenizer"]]),
            datasets={key: _for_encoding(dataset) for key, dataset in used.items()},
            names_dataset=isinstance(output["dataset"], list),
            label_keys=labels,
            **rows | whole_records,
        )
        classes = {
            key: dataset.get("label_names") or (dataset.get("labels") or {}).get("classes")
            for key, dataset in used.items()
        }
        arranging = {key: output[key] for key in ("dataset", "pack", "shuffle", "max_length")}
        self._add(
            ("index_tokens", name),
            name=name,
            alphabet=first["alphabet"],
            label_names=classes,
            label_keys=labels,
            only_packed=label_keys.only_packed(config, output),
            **arranging,
        )
        self._add(
            ("stats", name),
            name=name,
            splits=sorted(outputs.splits_of(config, output)),
            measured=[key for key in used if f"leakage,{key}" in self.table],
            label_keys=labels,
            overflow_stated=output.get("overflow_stated"),
            **{key: output[key] for key in limits},
            **rows,
        )
        for export in output["export"]:
            val = {"val_split": outputs.val_split(config, output)} if export == "nanogpt" else {}
            module = EXPORTS[export].module
            self._add(("export", name, export), module, name=name, export=export, **val, **rows)
        if "parquet" in output["export"]:
            self._add(
                ("dataset_card", name), name=name, splits=sorted(outputs.splits_of(config, output))
            )

    def _add_last_steps(self) -> None:
        config = self._config
        self._add(
            ("report",),
            outputs=list(config["outputs"]),
            alphabets={name: dataset["alphabet"] for name, dataset in config["datasets"].items()},
            compared=[name for name in config["datasets"] if f"leakage,{name}" in self.table],
            bpe=[pair for pair in config["tokenizers"].items() if "vocab_size" in pair[1]],
            extracted=datasets.extracted(config),
            extraction_jobs=self._extraction_jobs,
            other_steps={name: self._other_steps(name) for name in config["datasets"]},
            unmeasured=[name for name, d in config["datasets"].items() if _is_unmeasured(d)],
        )
        self._add(
            ("cleanup",),
            splits={name: sorted(datasets.splits(d)) for name, d in config["datasets"].items()},
            extracted=datasets.extracted(config),
            extraction_jobs=self._extraction_jobs,
            staged={name: datasets.staged_splits(d) for name, d in config["datasets"].items()},
            outputs={
                name: {
                    "splits": outputs.splits_of(config, output),
                    "val_split": outputs.val_split(config, output),
                    **{key: output[key] for key in ("dataset", "export", "pack")},
                }
                for name, output in config["outputs"].items()
            },
        )
        self._add(("manifest",), config=config, inputs=self._signatures(list(self._inputs)))

    def _other_steps(self, name: str) -> list[str]:
        """Give the steps that run once for a dataset, on the way to the splits that are used."""
        dataset, used = self._config["datasets"][name], datasets.extracted(self._config)
        drops = any((name, split) in used for split in datasets.staged_splits(dataset))
        return ["assign_groups"] * bool(datasets.groups(dataset)) + ["leakage"] * drops

    def _reading(self, files: list[Settings], beside: list[str]) -> Settings:
        annotations = (file["where"]["annotation"] for file in files if "where" in file)
        read = [*(file["path"] for file in files), *filter(None, annotations), *beside]
        return {"files": files, "inputs": self._signatures(read)}

    def _signatures(self, files: Iterable[str]) -> dict[str, str]:
        """Give the `inputs` of an entry. Its jobs stop if one of these changes during the run."""
        signatures = {file: self._signature(file) for file in files}
        self._inputs += signatures
        return signatures

    def _add(self, entry: tuple[str, ...], *modules: str, **settings: Any) -> None:
        self.table[",".join(entry)] = (
            settings
            | {
                "format_version": VERSION,
                "modules": (f"seqmill.steps.{entry[0]}", *modules),  # for the fork server to import
                "settings_digest": hashlib.sha256(as_text(settings).encode()).hexdigest()[:16],
                "step_version": STEP_VERSIONS[entry[0]],
            }
        )


def _for_encoding(dataset: Settings) -> Settings:
    return {
        "alphabet": dataset["alphabet"],
        "rare_residues": dataset["rare_residues"],
        "flank": dataset.get("flank", 0),
        "genome_labels": genome_labels(dataset),
    }


def _is_unmeasured(dataset: Settings) -> bool:
    """Tell whether `fractions` may put homologous proteins in different splits."""
    is_split = dataset["alphabet"] == "protein" and bool(datasets.drawn_splits(dataset))
    return is_split and not datasets.groups(dataset)


def _input_files(dataset: Settings, source: str) -> list[Settings]:
    """Give the fields of an `InputFile` for each file of a source, with any sample sheet row."""
    if not (samples := datasets.samples(dataset)):
        return _describe(matching_files(datasets.sources(dataset)[source]))
    files = _describe([sample["path"] for sample in samples])
    return [file | {"where": sample} for file, sample in zip(files, samples, strict=True)]


def _describe(paths: list[str]) -> list[Settings]:
    """Give the fields of an `InputFile` for each path."""
    common = os.path.commonpath([Path(path).absolute().parent for path in paths])
    return [
        {"path": path, "name": os.path.relpath(path, common), "size": Path(path).stat().st_size}
        for path in paths
    ]


def _group_small_files(files: list[Settings], shard_size: int) -> list[list[Settings]]:
    """Group neighbouring files while they have at most `shard_size` bytes together."""
    groups: list[list[Settings]] = []
    filled = 0
    for file in files:
        if not groups or filled + file["size"] > shard_size:
            groups.append([])
            filled = 0
        groups[-1].append(file)
        filled += file["size"]
    return groups


def _without(entry: Settings, *keys: str) -> Settings:
    return {name: value for name, value in entry.items() if name not in keys}


def _modules(tokenizer: Settings) -> list[str]:
    """Give the modules that may serve a tokenizer. A pretrained file may be of any type."""
    types = TOKENIZERS if tokenizer["type"] == "pretrained" else [tokenizer["type"]]
    return [TOKENIZERS[name].module for name in types]
