"""Batches through PyTorch's `DataLoader`: seqmill's and a peer's, which take turns."""

import statistics
import time
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

import seqmill

SIZE, TURNS, SECONDS_A_TURN = 256, 7, 0.5
OPTIONS: dict[str, dict[str, Any]] = {
    "Ids": {"causal": True},
    "Ids, by whole batches": {"causal": True},
    "Masked": {"masked": 0.15},
    "Masked and turned": {"masked": 0.15, "reverse_complement": 0.5},
    "BPNet's": {"one_hot": True, "targets": True, "crop": 1000, "reverse_complement": 0.5},
}


def run(kind: str, output: str) -> dict[str, float]:
    """Give each side's median rows per second."""
    torch.set_num_threads(1)
    rows = seqmill.open_output(output)
    collator = rows.collator(**OPTIONS[kind])
    theirs = _bpnet_lite(rows) if kind == "BPNet's" else _datasets(kind, output)
    loaders = (DataLoader(rows, SIZE, True, collate_fn=collator, drop_last=True), theirs)
    streams = [chain.from_iterable(repeat(loader)) for loader in loaders]
    turns = [[_speed(stream) for stream in streams] for _ in range(TURNS)]
    return dict(
        zip(("ours", "theirs"), map(statistics.median, zip(*turns, strict=True)), strict=True)
    )


def _speed(batches: Iterator[Any]) -> float:
    started, rows = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < SECONDS_A_TURN:
        rows += SIZE * len(list(islice(batches, 1)))
    return rows / seconds


def _datasets(kind: str, output: str) -> Any:
    import datasets  # type: ignore[import-untyped]
    import transformers

    table = datasets.load_dataset(f"{output}/parquet", split="train", cache_dir=f"{output}-cache")
    tokenizer = transformers.AutoTokenizer.from_pretrained(f"{output}/tokenizer")
    mask = transformers.DataCollatorForLanguageModeling(tokenizer, mlm_probability=0.15)
    complement, draws = str.maketrans("ACGT", "TGCA"), np.random.default_rng(0)

    def turn_and_mask(rows: list[dict[str, Any]]) -> Any:
        turned = np.flatnonzero(draws.random(len(rows)) < 0.5)
        texts = [rows[row]["sequence"][::-1].translate(complement) for row in turned]
        for row, ids in zip(
            turned, tokenizer(texts, truncation=True, max_length=512)["input_ids"], strict=True
        ):
            rows[row]["input_ids"] = ids
        return mask([{"input_ids": row["input_ids"]} for row in rows])

    ids = table.select_columns("input_ids").with_format("numpy")
    if kind == "Ids":
        full = ids.select(
            np.flatnonzero([len(row) == 512 for row in table["input_ids"]])
        )  # as it cannot pad
        return DataLoader(full.flatten_indices(), SIZE, True, drop_last=True)
    if kind == "Ids, by whole batches":
        sampler = torch.utils.data.BatchSampler(torch.utils.data.RandomSampler(ids), SIZE, True)
        return DataLoader(ids, None, sampler=sampler)
    columns = ["input_ids"] + ["sequence"] * (kind != "Masked")
    collate = mask if kind == "Masked" else turn_and_mask
    return DataLoader(table.select_columns(columns), SIZE, True, collate_fn=collate, drop_last=True)


def _bpnet_lite(rows: Any) -> Any:
    from bpnetlite.io import PeakNegativeSampler  # type: ignore[import-not-found]

    whole = rows.batch(range(len(rows)), one_hot=True, targets=True)
    # As its own reader gives them: int8 bases, and the channels first.
    bases = torch.from_numpy(whole["one_hot"].transpose(0, 2, 1).astype(np.int8, order="C"))
    signals = torch.from_numpy(whole["targets"].transpose(0, 2, 1).copy())
    peaks = PeakNegativeSampler(
        bases, signals, bases, signals, max_jitter=128, reverse_complement=True
    )
    return DataLoader(peaks, SIZE, drop_last=True)
