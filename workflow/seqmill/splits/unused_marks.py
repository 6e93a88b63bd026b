"""Refusing a config that puts records in `train` although a field marks them as held out."""

from seqmill.base.errors import SeqmillError, comma_list, count_of
from seqmill.base.typed_json import to_plain
from seqmill.config.keys.dataset import DatasetKeys
from seqmill.config.keys.split import TRAIN, SplitKeys
from seqmill.config.yaml_line import yaml_line
from seqmill.sources.split_column import matching_cells
from seqmill.splits.held_out_marks import Mark, MarkTally

Conditions = dict[str, list[str]]  # an entry of `split.where`: the values of each field
Where = dict[str, Conditions]


def require_marks_used(name: str, dataset: DatasetKeys, paths: list[str], tally: MarkTally) -> None:
    """Raise if records marked as held out would be in `train`, and suggest a `split` to write.

    `paths` are the splits that have files of their own.
    """
    split = dataset.split
    # The config uses these fields explicitly, so what they put in `train` is meant to be there.
    meant = {dataset.label_field, split.column, *split.where.get(TRAIN, ())}
    unused = [m for m in tally.held_out_marks() if m.field not in meant and tally.in_train(m)]
    current = _as_where(dataset)
    # A word such as `casp12` is part of the rest that `split.where` gives to `train`.
    settled = _fields_in_use(current, tally)
    if not (unused := [mark for mark in unused if mark.word or mark.field not in settled]):
        return
    where, left_over = _with_marks(current, unused, tally, paths)
    told = [m for m in unused if m.value != "false"] or unused  # `train: false` repeats the others
    found = (f"`{m.field}` is {m.value} in {count_of(tally.in_train(m), 'record')}" for m in told)
    lines = [
        f"datasets.{name}: records that are marked as held out would be in {TRAIN}: "
        f"{comma_list(found)}."
    ]
    if all(not marks.isdisjoint(unused) for marks, in_train in tally.records if in_train):
        lines += [f"That is all of {TRAIN}. For a held-out file, write `path: {{test: FILE}}`."]
    elif where != current:
        which = f" It leaves {comma_list(f'`{f}`' for f in left_over)} unused." * bool(left_over)
        lines += [f"To hold them out, give the dataset this `split.where`.{which}"]
        lines += [f"    {_split_line(split, where, bool(left_over))}"]
    lines += ['To train on them all the same, say with `split.column: ""` that this is meant:']
    lines += [f"    {_split_line(split, current if _has_fields(split) else {}, True, True)}"]
    raise SeqmillError("\n".join(lines))


def _fields_in_use(where: Where, tally: MarkTally) -> set[str]:
    """Return the fields that `where` tests, except those whose value may be mistyped."""
    asked = [(f, cell) for entry in where.values() for f, cells in entry.items() for cell in cells]
    unmet = {f for f, cell in asked if matching_cells([cell]).isdisjoint(tally.values.get(f, ()))}
    return {field for field, _ in asked} - unmet


def _has_fields(split: SplitKeys) -> bool:
    return bool(split.column or split.where)


def _as_where(dataset: DatasetKeys) -> Where:
    """Express the dataset's current splits by field as one `split.where`."""
    split = dataset.split
    column = split.column or "split"  # else that of a sample sheet
    values = split.values or {name: [name] for name in dataset.sample_splits}
    where: Where = {name: {column: cells} for name, cells in values.items() if name != TRAIN}
    within_train = {column: values[TRAIN]} if TRAIN in values else {}
    return where | {name: within_train | c for name, c in split.where.items()}


def _with_marks(
    current: Where, unused: list[Mark], tally: MarkTally, paths: list[str]
) -> tuple[Where, list[str]]:
    """Add a split to `current` for each mark. Also return the fields whose marks clash."""
    where = {name: conditions for name, conditions in current.items() if name != TRAIN}
    left_over = {}
    for mark in unused:
        marked = [(marks, in_train) for marks, in_train in tally.records if mark in marks]
        free = [m for m, bound in marked if bound and not _matches_any(where, m)]
        if not free:
            continue
        conditions = {mark.field: [mark.value]}
        if len(free) < len(marked):  # some are in another split, so ask for `set: train` too
            shared = sorted(frozenset.intersection(*free))
            conditions |= {other.field: [other.value] for other in shared if other.is_training}
        name = mark.split + f"_from_{TRAIN}" * (mark.split in paths)
        taken = (m for m, _ in marked if _matches_any(where, m))
        if name in where or any(_matches_any({name: conditions}, marks) for marks in taken):
            left_over[mark.field] = True
        else:
            where[name] = conditions
    if not where.keys() - current.keys():
        return current, list(left_over)
    if TRAIN in current:  # it must no longer match what the new splits take
        fields = {mark.field for mark in unused} - left_over.keys()
        where[TRAIN] = current[TRAIN] | {f: _other_values(f, unused, tally) for f in sorted(fields)}
    return where, list(left_over)


def _other_values(field: str, marks: list[Mark], tally: MarkTally) -> list[str]:
    marked = matching_cells([mark.value for mark in marks if mark.field == field])
    return sorted(tally.values[field] - marked)


def _matches_any(where: Where, marks: frozenset[Mark]) -> bool:
    values = dict(marks)
    return any(
        all(values.get(field) in matching_cells(cells) for field, cells in conditions.items())
        for conditions in where.values()
    )


def _split_line(
    split: SplitKeys, where: Where, ignores_marks: bool, keeps_all: bool = False
) -> str:
    """Write the dataset's `split` as a line of YAML, with `where` for the splits it names."""
    line: dict[str, object] = {"column": ""} if ignores_marks else {}
    line |= {"where": where} if where else {}
    for key in ("fractions", "records"):
        rest = {
            n: v for n, v in to_plain(getattr(split, key)).items() if keeps_all or n not in where
        }
        if key == "fractions":
            rest.pop(TRAIN, None)
        line |= {key: rest} if rest else {}
    if "fractions" in line:
        groups = {key: value for key, value in (to_plain(split.groups) or {}).items() if value}
        line |= {key: v for key, v in (("seed", split.seed), ("groups", groups)) if v}
    return yaml_line("split", line)
