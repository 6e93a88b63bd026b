"""What training has learned by the end of a round, so that a job that was stopped can go on."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from seqmill.base.errors import SeqmillError
from seqmill.base.files import atomic_path, read_stored

VERSION = 1
CHECKPOINT_FILE = "checkpoint.json"


@dataclass(frozen=True)
class Checkpoint:
    """It is written before its last round's merges are applied, which goes shard by shard."""

    identity: str  # of the corpus and the settings
    rounds: int
    pairs: list[list[int]]
    replaced: list[int]
    earlier_ids: int  # the vocabulary's size before the last round
    hot: list[int]  # that round's hot pairs, sorted
    hot_share: float  # of the stream's positions, for the next round to try

    def write(self, folder: Path) -> None:
        with atomic_path(folder / CHECKPOINT_FILE, is_result=False) as path:
            path.write_text(json.dumps({"format_version": VERSION, **asdict(self)}))

    @classmethod
    def read(cls, folder: Path, identity: str) -> "Checkpoint | None":
        """Give None unless the folder has a whole checkpoint of this very training."""
        try:
            stored = read_stored(folder / CHECKPOINT_FILE, VERSION, "identity")
        except (FileNotFoundError, SeqmillError):
            return None
        del stored["format_version"]
        return cls(**stored) if stored["identity"] == identity else None
