"""The keys of an output."""

from dataclasses import dataclass, field, fields
from typing import Annotated, Literal

from seqmill.config.keys.exports import EXPORTS
from seqmill.config.keys.section import (
    FILLED,
    Length,
    Limits,
    Section,
    Seed,
    Share,
    ShortForm,
    Text,
    Texts,
    as_list,
)

Count = Annotated[int, Limits(least=0, most=1_000_000_000)]


@dataclass(kw_only=True)
class RowKeys(Section):
    """The keys that decide how a record's tokens become rows."""

    max_length: Length | None = None
    overflow: Literal["window", "truncate"] = "window"
    overlap: Count = 0
    context: Count | None = None
    drop_empty: bool = True
    add_special_tokens: bool = True
    label_rule: Literal["first", "center", "any", "majority"] | None = None


@dataclass(kw_only=True)
class ShuffleKeys(Section):
    seed: Seed = 0


_TRUE_OR_FALSE = ShortForm(bool, lambda shuffles: ShuffleKeys() if shuffles else None)


@dataclass(kw_only=True)
class OutputKeys(RowKeys):
    dataset: Text | Texts | Annotated[dict[Text, Annotated[float, Limits(above=0)]], FILLED]
    tokenizer: Text
    max_unknown_tokens: Share = 0.9
    max_label_conflicts: Annotated[int, Limits(least=0)] = 0
    pack: bool = False
    shuffle: Annotated[ShuffleKeys, _TRUE_OR_FALSE] | None = None
    export: list[Annotated[str, Limits(among=EXPORTS)]] = field(default_factory=list)

    @property
    def datasets(self) -> list[str]:
        return sorted(self.dataset) if isinstance(self.dataset, dict) else as_list(self.dataset)

    @property
    def shares(self) -> dict[str, float]:
        """Each dataset's share of `train`'s tokens, if they are stated."""
        weights = self.dataset if isinstance(self.dataset, dict) else {}
        return {name: weights[name] / sum(sorted(weights.values())) for name in sorted(weights)}

    @property
    def row_keys(self) -> RowKeys:
        return RowKeys(**{key.name: getattr(self, key.name) for key in fields(RowKeys)})

    def shard_prefix(self, dataset: str) -> str:
        """Give a token shard's prefix: its dataset's index, as `1-`, if this is a mix."""
        return "" if isinstance(self.dataset, str) else f"{self.datasets.index(dataset)}-"
