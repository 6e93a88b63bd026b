"""The whole config, and what follows from its datasets, tokenizers and outputs together."""

from dataclasses import dataclass, field
from typing import Annotated

from seqmill.config.keys import fasta, sources  # noqa: F401 (they enter the formats in `SOURCES`)
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.output import OutputKeys
from seqmill.config.keys.section import FILLED, Limits, Name, Section, Text
from seqmill.config.keys.split import TRAIN
from seqmill.config.keys.tokenizers import TokenizerKeys

_ENTRIES = Limits(entries_stand_alone=True)


@dataclass(kw_only=True)
class Config(Section):
    outdir: Text = "results"
    shard_size: Annotated[int, Limits(least=1, most=10**12)] = 32_000_000
    datasets: Annotated[dict[Name, DatasetKeys], _ENTRIES, FILLED]
    tokenizers: Annotated[dict[Name, TokenizerKeys], _ENTRIES] = field(default_factory=dict)
    outputs: Annotated[dict[Name, OutputKeys], _ENTRIES] = field(default_factory=dict)

    def names_under(self, section: str) -> list[str]:
        """Give the names that the user wrote in a section, those of refused entries too."""
        return list(map(str, self.written.get(section) or ()))

    def datasets_of(self, output: OutputKeys) -> dict[str, DatasetKeys]:
        """Give an output's datasets by name. One that the config lacks is left out."""
        return {name: self.datasets[name] for name in output.datasets if name in self.datasets}

    def splits_of(self, output: OutputKeys) -> dict[str, list[str]]:
        """Give an output's splits, each with those of its datasets that have it."""
        splits: dict[str, list[str]] = {}
        for name, dataset in self.datasets_of(output).items():
            for split in dataset.splits:
                splits.setdefault(split, []).append(name)
        return splits

    def mixed_with(self, name: str) -> dict[str, DatasetKeys]:
        """Give a dataset and all that share an output with it, by name, with itself last."""
        mixes = (self.datasets_of(output) for output in self.outputs.values())
        others = sorted({other for mix in mixes if name in mix for other in mix} - {name})
        return {other: self.datasets[other] for other in (*others, name)}

    def has_splits_to_compare(self, name: str) -> bool:
        """Tell whether a dataset has a held-out split, and its mix has another split too."""
        every = {split for dataset in self.mixed_with(name).values() for split in dataset.splits}
        return bool(self.datasets[name].held_out) and len(every) > 1

    def training_splits(self, tokenizer: TokenizerKeys) -> dict[str, list[str]]:
        """Give the splits that a tokenizer learns from, by dataset."""
        return {
            name: list(self.datasets[name].splits) if tokenizer.every_split else [TRAIN]
            for name in tokenizer.train_on
        }

    def used_splits(self) -> dict[str, list[str]]:
        """Give the splits that any tokenizer or output reads, by dataset. Both are sorted."""
        used: dict[str, set[str]] = {}
        for tokenizer in self.tokenizers.values():
            for name, splits in self.training_splits(tokenizer).items():
                used.setdefault(name, set()).update(splits)
        for output in self.outputs.values():
            used |= {name: set(keys.splits) for name, keys in self.datasets_of(output).items()}
        return {name: sorted(used[name]) for name in sorted(used)}
