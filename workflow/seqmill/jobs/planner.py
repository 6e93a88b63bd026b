"""Working out every job that a config asks for, opening no large input file."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from pathlib import Path

from seqmill.config.input_files import InputFile, matching_files, signature, tokenizer_files
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.exports import EXPORTS
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.genome import unpaired
from seqmill.config.keys.output import OutputKeys
from seqmill.config.keys.split import TRAIN, SplitKeys
from seqmill.config.keys.tokenizers import MergingKeys, PretrainedKeys, TokenizerKeys
from seqmill.config.model import Config
from seqmill.jobs import records
from seqmill.jobs.job import Job
from seqmill.jobs.outputs import DatasetCard, Encode, Encoding, Export, IndexTokens, Stats
from seqmill.jobs.tokenizers import CountWords, Fetch, Train
from seqmill.jobs.whole_run import Cleanup, Manifest, Report
from seqmill.labels.matching import LabelKeys
from seqmill.store.row_facts import TrackFacts

# Where jobs can share a file, each gets this many bytes for each symbol of `shard_size`, as
# one-hot arrays take. Their number then follows from the files' size, with none opened.
FILE_BYTES_PER_SYMBOL = 4
LEAST_BYTES_PER_JOB = 1_000_000


class Planner:
    """Makes a config's jobs. One job stands for all those that differ only in their shard."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._signature = cache(signature)
        self._read: dict[str, str] = {}  # the signature of every file that any job reads
        self._extractions: dict[str, dict[str, list[records.Extract]]] = {}  # by dataset and source

    def jobs(self) -> Iterator[Job]:
        """Yield the jobs, each after those that it waits for."""
        config = self._config
        for name, dataset in config.datasets.items():
            yield from self._extract(name, dataset)
        for name, dataset in config.datasets.items():
            if config.has_splits_to_compare(name):
                yield from self._check_leakage(name, dataset)
            yield from (self._index_records(name, dataset, split) for split in dataset.splits)
        for name, tokenizer in config.tokenizers.items():
            yield from self._train(name, tokenizer)
        for name, output in config.outputs.items():
            yield from self._encode(name, output)
            yield from self._sum_up_and_export(name, output)
        yield from self._whole_run()

    def _extract(self, name: str, dataset: DatasetKeys) -> Iterator[Job]:
        by_source = {s: list(self._divide_source(name, dataset, s)) for s in dataset.sources}
        self._extractions[name] = by_source
        if groups := dataset.split.groups:
            for job in by_source[TRAIN]:
                reading = {k: v for k, v in vars(job).items() if k not in ("splits", "staged")}
                yield records.CountGroups(**reading)
            if groups.identity:
                yield records.Cluster(
                    dataset=name,
                    counting_jobs=len(by_source[TRAIN]),
                    identity=groups.identity,
                    coverage=groups.coverage,
                )
            yield records.AssignGroups(
                dataset=name,
                counting_jobs=len(by_source[TRAIN]),
                group_file=groups.file,
                is_clustered=bool(groups.identity),
                fractions=dataset.split.fractions,
                seed=dataset.split.seed,
                signatures=self._signatures([groups.file]),
            )
        yield from (job for jobs in by_source.values() for job in jobs)

    def _divide_source(
        self, name: str, dataset: DatasetKeys, source: str
    ) -> Iterator[records.Extract]:
        """Divide the files under one key of a dataset's `path` among jobs."""
        files, shard_size = _input_files(dataset, source), self._config.shard_size
        keys = dataset.for_extraction()
        if source != TRAIN:  # `split` divides only `train`, so other files need no field
            keys = replace(keys, split=SplitKeys())
        if dataset.divisible:
            share = max(FILE_BYTES_PER_SYMBOL * shard_size, LEAST_BYTES_PER_JOB)
            shares = [files] * (math.ceil(sum(file.size for file in files) / share) or 1)
        else:
            shares = _group_small_files(files, shard_size)
        for number, some in enumerate(shares):
            annotations = (file.sample.annotation for file in some if file.sample)
            read = (*(file.path for file in some), *annotations)
            yield records.Extract(
                dataset=name,
                source=source,
                number=number,
                keys=keys,
                files=some,
                sharing_jobs=len(shares) if dataset.divisible else 1,
                shard_size=shard_size,
                several_files=len(files) > 1,
                several_sources=bool(dataset.label_field) and len(dataset.sources) > 1,
                # Rounded down to a power of ten, so that one more file seldom reruns the others.
                files_at_least=10 ** int(math.log10(len(files))),
                splits=sorted(split for split, its in dataset.splits.items() if its == source),
                staged=dataset.staged_splits,
                signatures=self._signatures([*read, *dataset.name_files, *dataset.side_files]),
            )

    def _job_counts(self, name: str) -> dict[str, int]:
        return {source: len(jobs) for source, jobs in self._extractions[name].items()}

    def _check_leakage(self, name: str, dataset: DatasetKeys) -> Iterator[Job]:
        mix = {}
        for other, keys in self._config.mixed_with(name).items():
            jobs = (job for listed in self._extractions[other].values() for job in listed)
            sizes = {file.path: file.size for job in jobs for file in job.files}
            splits = sorted(keys.splits), keys.split.drawn, keys.staged_splits
            mix[other] = records.ComparedDataset(
                self._job_counts(other), sum(sizes.values()), *splits
            )
        if (groups := dataset.split.groups) and groups.identity:
            yield records.SearchHomologues(
                dataset=name, mix=mix, identity=groups.identity, coverage=groups.coverage
            )
        yield records.CheckLeakage(
            dataset=name,
            mix=mix,
            keys=dataset.leakage,
            alphabet=dataset.alphabet,
            soft_mask=dataset.soft_mask,
            records_together=dataset.records_together,
            are_pairs=dataset.has_pairs,
            identity=dataset.split.identity,
        )

    def _index_records(self, name: str, dataset: DatasetKeys, split: str) -> Job:
        source, sources = dataset.splits[split], dataset.sources
        # If the config or another file names records, a name may match in any source.
        checked = list(sources) if dataset.name_lists or dataset.side_files else [source]
        return records.IndexRecords(
            dataset=name,
            split=split,
            source=source,
            sources=sorted(sources),
            keys=dataset.for_extraction(),
            extraction_jobs={other: self._job_counts(name)[other] for other in checked},
            patterns=[pattern for other in checked for pattern in sources[other]],
            several_files=self._extractions[name][source][0].several_files,
            staged=dataset.staged_splits,
            signatures=self._signatures(dataset.name_files),
        )

    def _train(self, name: str, keys: TokenizerKeys) -> Iterator[Job]:
        splits, signatures = self._config.training_splits(keys), {}
        for dataset in splits if keys.counts_words else ():
            for split in splits[dataset]:
                yield CountWords(
                    counting=keys.counting, dataset=dataset, split=split, keys=keys.for_counting()
                )
        if isinstance(keys, PretrainedKeys) and keys.model:
            yield Fetch(tokenizer=name, model=keys.model, revision=keys.revision)
        elif isinstance(keys, PretrainedKeys) and keys.path:
            signatures = self._signatures(map(str, tokenizer_files(keys.path)))
        yield Train(tokenizer=name, keys=keys, splits=splits, signatures=signatures)

    def _encode(self, name: str, output: OutputKeys) -> Iterator[Job]:
        config, rows = self._config, output.row_keys
        datasets, label_keys = config.datasets_of(output), self._label_keys(output)
        with_cells = {
            n: list(dataset.splits) for n, dataset in datasets.items() if dataset.label_field
        }
        unpacked = {
            n for other in config.outputs.values() if not other.pack for n in other.datasets
        }
        binned = [d for d in datasets.values() if isinstance(d, FastaKeys) and d.bin]
        track_names = list(
            dict.fromkeys(t for d in binned or datasets.values() for t in d.track_names)
        )
        if output.pack:  # it takes whole records
            rows = replace(rows, max_length=None, add_special_tokens=False)
        encodings = {
            dataset: Encoding(
                rows,
                keys.alphabet,
                keys.rare_residues == "keep",
                keys.flank,
                keys.genome_labels,
                dataset if output.shard_prefix(dataset) else None,
                *_strands_and_tracks(keys),
                keys.has_pairs,
            )
            for dataset, keys in datasets.items()
        }
        for split, names in config.splits_of(output).items():
            shares = output.shares if split == TRAIN else {}
            for dataset in names:
                yield Encode(
                    output=name,
                    split=split,
                    tokenizer=output.tokenizer,
                    pack=output.pack,
                    label_keys=label_keys,
                    splits_with_cells=with_cells,
                    dataset=dataset,
                    prefix=output.shard_prefix(dataset),
                    encoding=encodings[dataset],
                )
            yield IndexTokens(
                output=name,
                split=split,
                tokenizer=output.tokenizer,
                pack=output.pack,
                label_keys=label_keys,
                splits_with_cells=with_cells,
                datasets=names,
                prefixes={n: output.shard_prefix(n) for n in names},
                class_names={n: datasets[n].class_names for n in names},
                only_packed=[n for n in names if n not in unpacked and datasets[n].asks_for_labels],
                alphabet=datasets[names[0]].alphabet,
                track_names=track_names,
                shares=shares,
                encodings=encodings if shares else {},
                max_length=output.max_length,
                shuffle_seed=output.shuffle.seed if output.shuffle else None,
            )

    def _sum_up_and_export(self, name: str, output: OutputKeys) -> Iterator[Job]:
        splits = list(self._config.splits_of(output))
        keys = replace(output, export=[], shuffle=None)
        yield Stats(
            output=name,
            keys=keys,
            splits=splits,
            measured=list(filter(self._config.has_splits_to_compare, output.datasets)),
            label_keys=self._label_keys(output),
            overflow_stated=output.states("overflow"),
        )
        keys = OutputKeys(
            **vars(output.row_keys), dataset=keys.dataset, tokenizer=keys.tokenizer, pack=keys.pack
        )
        for export in output.export:
            extra = EXPORTS[export].extra_files(splits)
            for split in splits:
                files = [file for file in extra if extra[file] == split]
                yield Export(output=name, export=export, split=split, keys=keys, extra_files=files)
        if "parquet" in output.export:
            yield DatasetCard(output=name, splits=sorted(splits))

    def _label_keys(self, output: OutputKeys) -> LabelKeys:
        """Give the `label_names` and `label_ignore` that an output's datasets with cells share."""
        datasets = list(self._config.datasets_of(output).values())
        first = next((dataset for dataset in datasets if dataset.label_field), datasets[0])
        return first.label_keys if first.label_field else LabelKeys(None, first.label_ignore)

    def _whole_run(self) -> Iterator[Job]:
        config = self._config
        used, tokenizers, outputs = config.used_splits(), [*config.tokenizers], [*config.outputs]
        yield Report(
            used_splits=used,
            tokenizers=tokenizers,
            outputs=outputs,
            bpe={n: keys for n, keys in config.tokenizers.items() if isinstance(keys, MergingKeys)},
            alphabets={name: dataset.alphabet for name, dataset in config.datasets.items()},
            compared=list(filter(config.has_splits_to_compare, config.datasets)),
            unmeasured=[
                name
                for name, dataset in config.datasets.items()
                if dataset.alphabet == "protein"
                and dataset.split.drawn
                and not dataset.split.groups
            ],
            jobs_that_warn={name: list(self._jobs_that_warn(name, used[name])) for name in used},
        )
        yield Cleanup(
            used_splits=used,
            tokenizers=tokenizers,
            outputs=outputs,
            config=config,
            extraction_jobs={name: self._job_counts(name) for name in used},
        )
        yield Manifest(
            used_splits=used,
            tokenizers=tokenizers,
            outputs=outputs,
            config=config,
            signatures=self._read,
        )

    def _jobs_that_warn(self, name: str, splits: list[str]) -> Iterator[str]:
        """Yield the keys of the jobs that may warn of a dataset, on the way to these splits."""
        dataset = self._config.datasets[name]
        for source in dict.fromkeys(dataset.splits[split] for split in splits):
            yield from (job.key for job in self._extractions[name][source])
        if dataset.split.groups:
            yield f"assign_groups/{name}"
        if set(splits).intersection(dataset.staged_splits):
            yield f"leakage/{name}"
        yield from (f"index_records/{name},{split}" for split in splits)
        # These give the warnings about what the labels mean.
        users = (user for user, output in self._config.outputs.items() if name in output.datasets)
        yield from (f"index_tokens/{user},{splits[0]}" for user in users)

    def _signatures(self, files: Iterable[str | None]) -> dict[str, str]:
        signatures = {file: self._signature(file) for file in filter(None, files)}
        self._read |= signatures
        return signatures


def _input_files(dataset: DatasetKeys, source: str) -> list[InputFile]:
    """List the files of a source, each with its row of any sample sheet."""
    samples = dataset.sample_rows
    paths = [sample.path for sample in samples] or matching_files(dataset.sources[source])
    common = os.path.commonpath([Path(path).absolute().parent for path in paths])
    return [
        InputFile(path, os.path.relpath(path, common), Path(path).stat().st_size, sample)
        for path, sample in zip_longest(paths, samples)
    ]


def _group_small_files(files: list[InputFile], shard_size: int) -> list[list[InputFile]]:
    """Group neighbouring files while they have at most `shard_size` bytes together."""
    groups: list[list[InputFile]] = []
    filled = 0
    for file in files:
        if not groups or filled + file.size > shard_size:
            groups.append([])
            filled = 0
        groups[-1].append(file)
        filled += file.size
    return groups


def _strands_and_tracks(keys: DatasetKeys) -> tuple[bool, TrackFacts]:
    """Tell whether a dataset's labels hold on one strand only, and how its tracks turn."""
    if not isinstance(keys, FastaKeys):
        return False, TrackFacts()
    stranded = keys.genome_labels == "sites" or bool(keys.labels and keys.labels.stranded)
    pairs = {track.name: track.pair for track in keys.track_list if track.pair}
    return stranded, TrackFacts(keys.bin, pairs, [t.name for t in unpaired(keys.track_list)])
