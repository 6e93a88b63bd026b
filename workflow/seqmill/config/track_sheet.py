"""Reading a sheet of tracks, in the columns of Basenji's `targets.txt`."""

import re
from functools import partial

from seqmill.base.errors import SeqmillError
from seqmill.config.keys.genome import TrackKeys
from seqmill.config.resolve import REFUSED, resolve
from seqmill.config.sheets import one_file_named, read_sheet

_KEYS = ("sum_stat", "scale", "clip_soft", "clip", "missing", "pair")
_COLUMNS = {key.replace("_", ""): key for key in (*_KEYS, "strand_pair")}  # as in `Sum Stat`
_EMPTY = ("", "na", "nan", "none")


def read_track_sheet(path: str) -> list[TrackKeys]:
    """Read the tracks in order. `strand_pair` holds the index of another row, or the row's own."""
    rows = list(read_sheet(path, "track", ("identifier", "file"), partial(_track, path)))
    indexes = (row.get("") or row.get("index") or str(n) for n, (_, row) in enumerate(rows))
    by_index = {
        index.removesuffix(".0"): track for index, (track, _) in zip(indexes, rows, strict=True)
    }
    for track, row in rows:
        if (index := row.get("strand_pair", "").removesuffix(".0")).lower() not in _EMPTY:
            if index not in by_index:
                raise SeqmillError(
                    f"{path}: the `strand_pair` of '{track.name}' is {index}, and no row has that "
                    "index in its first column."
                )
            track.pair = "" if by_index[index] is track else by_index[index].name
    return [track for track, _ in rows]


def _track(sheet: str, row: dict[str, str]) -> tuple[TrackKeys, dict[str, str]]:
    row = {_COLUMNS.get(re.sub(r"[\W_]", "", name), name): cell for name, cell in row.items()}
    written = {key: row[key] for key in _KEYS if row.get(key, "").lower() not in _EMPTY}
    problems: list[str] = []
    file = one_file_named(row["file"], sheet)
    track: TrackKeys = resolve(written | {"path": file}, TrackKeys, "", problems)
    if track is REFUSED:
        raise SeqmillError(problems[0])
    track.name = row["identifier"]
    return track, row
