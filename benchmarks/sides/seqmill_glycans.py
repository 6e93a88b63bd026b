"""seqmill's WURCS parser, with the features of every character."""

from pathlib import Path

import numpy as np

from seqmill.base.arrays import Ragged
from seqmill.wurcs.features import glycan_features


def run(glycans: str) -> dict[str, int]:
    sequence = Ragged.of_bytes(Path(glycans).read_bytes().splitlines())
    _, distances = glycan_features(sequence, np.arange(len(sequence.values)))
    return {"read": len(distances)}
