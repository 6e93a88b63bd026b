"""Labelled k-mers as one would write them in plain Python, with NumPy for the one-hot labels."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from sides import results


def run(windows: str, k: int, out: str) -> None:
    with h5py.File(windows) as file, Path(out).open("w") as stream:
        for chunk in sorted(int(key[1:]) for key in file if key.startswith("X")):
            onehot = file[f"Y{chunk}"][:]
            onehot = onehot.reshape(onehot.shape[-3:])
            classes = np.where(onehot.any(axis=-1), onehot.argmax(axis=-1), -100)
            for letters, middle in zip(file[f"X{chunk}"][:], classes, strict=True):
                sequence = letters.decode().upper()
                context = [0] * ((len(sequence) - len(middle)) // 2)
                labels = context + middle.tolist() + context
                lines = [f"{sequence[i : i + k]} {labels[i]}\n" for i in range(len(labels) - k + 1)]
                stream.write("".join(lines) + "\n")


def result(out: str, **_: object) -> Iterator[bytes]:
    return results.blocks(out)
