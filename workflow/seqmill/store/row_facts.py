"""What a token shard says of its records, so that a batch can crop, turn and encode them again."""

from dataclasses import dataclass, field
from typing import Any

from seqmill.base.typed_json import Typed


@dataclass(frozen=True)
class TrackFacts(Typed):
    """How a dataset's tracks lie on its bases and strands."""

    bin: int | None = None
    pairs: dict[str, str] = field(default_factory=dict)  # each stranded track's other strand
    unpaired: list[str] = field(default_factory=list)  # two that seem stranded, and have no `pair`


@dataclass(frozen=True)
class RowFacts:
    """Stands in the header of each unpacked shard of DNA or protein, under `facts`."""

    max_length: int | None
    label_rule: str | None
    stranded_labels: bool  # whether the config gives a base's or a record's label to one strand
    keeps_rare_residues: bool
    tracks: TrackFacts
    core_lengths: list[int]  # the least and the greatest, among its rows
    has_short_bins: bool  # whether a record's length is no multiple of `bin`

    @classmethod
    def of_header(cls, header: dict[str, Any]) -> "RowFacts | None":
        if (stored := header.get("facts")) is None:
            return None
        return cls(**stored | {"tracks": TrackFacts(**stored["tracks"])})
