"""Checking a genome's `tracks` and `bin`, and listing the tracks in order."""

import re
from collections.abc import Iterator
from os.path import expanduser
from pathlib import Path

from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.config.keys.fasta import FastaKeys
from seqmill.config.keys.genome import TrackKeys
from seqmill.config.track_sheet import read_track_sheet

_FOR_BINS = ("sum_stat", "scale", "clip_soft", "clip")
_TRACK_FILE = re.compile(r"(?i).*\.(bw|bigwig|bg|bdg|bedgraph)(\.gz)?")


def check_tracks(dataset: FastaKeys) -> Iterator[str]:
    """Yield a message for each problem with the tracks, and fill in `track_list`."""
    if isinstance(dataset.tracks, dict):
        for name, track in dataset.tracks.items():
            track.name, track.path = name, expanduser(track.path)  # noqa: PTH111
        dataset.track_list = list(dataset.tracks.values())
    elif dataset.tracks and _TRACK_FILE.fullmatch(dataset.tracks):
        yield f"a lone path under `tracks` is a sheet. Name a track: `{{name: {dataset.tracks}}}`."
    elif dataset.tracks and Path(dataset.tracks).is_file():  # else the check of all paths says so
        try:
            dataset.track_list = read_track_sheet(dataset.tracks)
        except SeqmillError as error:
            yield str(error)
    yield from _check_pairs({track.name: track for track in dataset.track_list})
    if dataset.bin:
        yield from _check_bin(dataset, dataset.bin)
    elif dataset.track_list:
        yield from _check_without_bin(dataset.track_list)


def _check_pairs(tracks: dict[str, TrackKeys]) -> Iterator[str]:
    for name, track in tracks.items():
        if track.pair and track.pair not in tracks:
            hint = did_you_mean(track.pair, tracks)
            yield f"the `pair` of the track '{name}' is '{track.pair}', which is no track. {hint}"
        elif track.pair and tracks[track.pair].pair != name:
            yield (
                f"the track '{name}' has the `pair` '{track.pair}', which does not name it back. "
                f"Give that one `pair: {name}`."
            )


def _check_bin(dataset: FastaKeys, bases: int) -> Iterator[str]:
    if not dataset.tracks:
        yield "`bin` needs `tracks`."
    key, length = ("window", dataset.window) if dataset.window else ("regions.width", dataset.width)
    if length and length % bases:
        yield (
            f"`bin` is {bases}, which does not divide the `{key}` of {length}. The nearest that it "
            f"divides is {max(round(length / bases), 1) * bases}."
        )


def _check_without_bin(tracks: list[TrackKeys]) -> Iterator[str]:
    from seqmill.store.fields import FIELDS  # late, as it brings NumPy

    stated = ((track.name, key) for track in tracks for key in filter(track.states, _FOR_BINS))
    if found := next(stated, None):
        yield f"`{found[1]}` of the track '{found[0]}' needs `bin`. For every base, set `bin: 1`."
    taken = set(FIELDS) | {"base_labels_bounds", "base_soft_mask_bounds"}
    for name in (track.name for track in tracks):
        row_keys = {name, f"base_{name}", f"base_{name}_bounds"}
        if clashes := row_keys & taken:
            yield f"the track '{name}' clashes with the key `{min(clashes)}` of rows. Rename it."
        taken |= row_keys
