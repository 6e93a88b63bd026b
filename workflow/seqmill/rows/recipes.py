"""How each field is built from a shard, for all the rows of a `Selection` at once."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from seqmill.base.arrays import IGNORE, Array, Ragged
from seqmill.rows.selection import Selection, parts
from seqmill.store.array_file import Arrays
from seqmill.store.fields import FIELDS, Field, track_fields
from seqmill.store.records import BASE, blocks_within
from seqmill.store.token_shards import TOKEN

# A field's values for some rows. Numbers are one array, with the rows end to end on its first axis.
# Text is cut into the rows' UTF-8. Any column may also be a list with each row's value.
Column = Array | Ragged | list[Any]
Builder = Callable[[Selection, Field], Column]
Builders = dict[Field, Builder]


class Recipe(NamedTuple):
    """Builds a field in the shards that have any of `needs`, as an array or in their header."""

    build: Builder
    needs: tuple[str, ...]
    in_packed_rows: bool = True


def builders_of(shard: Arrays) -> Builders:
    """Give the fields of a shard's rows, in order, each with the function that builds it."""
    held = {*shard.arrays, *(key for key, value in shard.header.items() if value is not None)}
    is_packed = "position_ids" in shard
    builders: Builders = {}
    for name, field in FIELDS.items():
        if name == "soft_mask":
            for track in shard.header.get("tracks", ()):
                means, values = track_fields(track.removeprefix(BASE))
                builders |= {means: _token_means, values: _stored}
            for track in shard.header.get("token_tracks", ()):
                builders[track_fields(track)[0]] = _packed_means
        recipe = RECIPES.get(name, Recipe(_stored, (name,)))
        if held.intersection(recipe.needs) and (recipe.in_packed_rows or not is_packed):
            builders[field] = recipe.build
    return builders


def _stored(selection: Selection, field: Field) -> Column:
    """Read a field from the shard's array of the same name."""
    name, is_text = field.name, field.dtype in (str, dict)
    if field.per == "record":
        return selection.items(name) if is_text else selection.by_record(name)
    if field.per == "token":
        return selection.with_template(selection.by_token(name), field)
    if field.per == "base":
        values = selection.by_base(name)
        return selection.cut(values, selection.lengths("base")) if is_text else values
    return [flat.reshape((math.isqrt(len(flat)),) * 2) for flat in parts(selection.items(name))]


def _names(selection: Selection, field: Field) -> Column:
    """Name each row's record, or for a packed row the record that it starts in."""
    return selection.items("names")


def _row_in_record(selection: Selection, field: Field) -> Column:
    return selection.column(selection.rows.row_in_record)


def _truncated(selection: Selection, field: Field) -> Column:
    return selection.column(selection.rows.truncated != 0)


def _input_ids(selection: Selection, field: Field) -> Column:
    """Give the rows' ids, each row's between the special tokens of the template."""
    ids = selection.with_template(selection.stored_ids, field)
    return _with_ends(selection, ids, selection.before, selection.after)


def _with_ends(selection: Selection, values: Array, before: list[int], after: list[int]) -> Array:
    """Write each row's first and last values, which are those of its template."""
    lengths = selection.lengths("token")
    firsts = selection.firsts(lengths)
    for place, value in enumerate(before):
        values[firsts + place] = value
    for place, value in enumerate(after, -len(after)):
        values[firsts + lengths + place] = value
    return values


def _token_types(selection: Selection, field: Field) -> Column:
    types = selection.with_template(selection.by_token(field.name), field)
    return _with_ends(selection, types, *selection.shard.header["template_types"])


def _attention_mask(selection: Selection, field: Field) -> Column:
    special = selection.count * (len(selection.before) + len(selection.after))
    return np.ones(len(selection.stored_ids) + special, field.dtype)


def _offsets(selection: Selection, field: Field) -> Column:
    """Give each token's start and end in its record, as that was before `context` trimmed it."""
    spans = selection.spans
    if "origins" in selection.shard:
        spans = spans + selection.for_each_token(selection.integers("origins"), axes=2)
    return selection.with_template(spans, field)


def _sequence(selection: Selection, field: Field) -> Column:
    return selection.cut(selection.text(), selection.lengths("base"))


def _metadata(selection: Selection, field: Field) -> Column:
    """Give each record's JSON, which is an empty object where the source had no metadata."""
    return _stored(selection, field) if "metadata" in selection.shard else ["{}"] * selection.count


def _dataset(selection: Selection, field: Field) -> Column:
    """Name each row's dataset. Only a packed shard mixes several."""
    if "datasets" in selection.shard:
        return selection.items("datasets")
    return [selection.shard.header["dataset"]] * selection.count


def _position(selection: Selection, field: Field) -> Column:
    """Give each row's `start` or `end` on its chromosome. A record on `-` runs from its far end."""
    if "blocks" in selection.shard:
        edge = (0, 0) if field.name == "start" else (-1, 1)
        return np.array([blocks[edge] for blocks in _blocks(selection, field)])
    (low, high, strand), rows = selection.coordinates, selection.rows
    forward, reverse = (rows.start, rows.end) if field.name == "start" else (rows.end, rows.start)
    return selection.column(selection.where(strand > 0, low + forward, high - reverse))


def _core(selection: Selection, field: Field) -> Column:
    """Give the start and end on the chromosome of each row's record, without flanks or padding."""
    return selection.by_record("core_coordinates")


def _blocks(selection: Selection, field: Field) -> list[Array]:
    """Give the stretches of the chromosome that each row of a spliced record joins."""
    strands, spans = (
        np.atleast_1d(selection.coordinates[2]),
        (selection.rows.start, selection.rows.end),
    )
    return list(
        map(blocks_within, parts(selection.items("blocks")), strands, np.column_stack(spans))
    )


def _targets(selection: Selection, field: Field) -> Column:
    return parts(selection.items("targets"))


def _packed_means(selection: Selection, field: Field) -> Column:
    return selection.by_token(TOKEN + field.name)


def _strand(selection: Selection, field: Field) -> Column:
    return selection.column(selection.where(selection.coordinates[2] > 0, "+", "-"))


def _token_labels(selection: Selection, field: Field) -> Column:
    """Give the tokens' labels, with IGNORE where rows overlap and the other row has the label."""
    rows = selection.rows
    first, stop = rows.first_labelled, rows.stop_labelled
    head = len(selection.before) + first - rows.first_token
    tail = len(selection.after) + rows.stop_token - stop
    return selection.pad(selection.slices("labels", first, stop), stop - first, head, tail, field)


def _token_means(selection: Selection, field: Field) -> Column:
    """Average a track over each token's bases, less those that are NaN. None left gives NaN."""
    values = selection.by_base(BASE + field.name)
    shifts = selection.firsts(selection.lengths("base")) - selection.rows.start
    spans = selection.spans + selection.for_each_token(shifts, axes=2)
    known = ~np.isnan(values)
    terms = np.zeros((2, len(values) + 1))
    terms[0, :-1], terms[1, :-1] = np.where(known, values, 0), known
    sums, counts = np.add.reduceat(terms, spans.ravel(), axis=1)[:, ::2]
    filled = (counts > 0) & (spans[:, 1] > spans[:, 0])
    means = np.divide(sums, counts, out=np.full(len(spans), np.nan), where=filled)
    return selection.with_template(means, field)


def _record_label(selection: Selection, field: Field) -> Column:
    """Give a number or a vector for each row. Whole numbers are int64, and floats stay floats."""
    if "label_classes" in selection.shard:
        classes = parts(selection.items("label_classes"))
        return _class_vectors(classes, selection.shard.header["classes"])
    labels = selection.by_record("label")
    kind = labels.dtype.kind
    if labels.ndim == 1:
        return labels.astype({"f": float, "b": bool}.get(kind, np.int64))
    return labels.astype(np.promote_types(labels.dtype, np.float32) if kind == "f" else np.int64)


def _class_vectors(classes: list[Array], length: int) -> Array:
    """Give 1 for each class that a record has, and else 0. One with no label has only IGNORE."""
    vectors = np.zeros((len(classes), length), np.int64)
    for row, present in enumerate(classes):
        if IGNORE in present.tolist():
            vectors[row] = IGNORE
        else:
            vectors[row][present] = 1
    return vectors


def _token_distances(selection: Selection, field: Field) -> Column:
    """Give for each pair of a glycan's tokens the distance between their residues."""
    residue_ids = selection.with_template(selection.by_token("residue_ids"), FIELDS["residue_ids"])
    by_row = parts(selection.cut(residue_ids, selection.lengths("token")))
    matrices = []
    for residues, flat in zip(by_row, parts(selection.items("residue_distances")), strict=True):
        count = math.isqrt(len(flat))
        # One more row and column, which the -1 of the tokens with no residue indexes.
        bordered = np.full((count + 1, count + 1), field.filler, field.dtype)
        bordered[:count, :count] = flat.reshape(count, count)
        matrices.append(bordered.take(residues, axis=0).take(residues, axis=1))
    return matrices


def _anchor(selection: Selection, field: Field) -> Column:
    return selection.column(selection.shard.header["anchor"])


# The fields that are not stored as they are.
RECIPES = {
    "id": Recipe(_names, ("names",)),
    "row_in_record": Recipe(_row_in_record, ("rows",)),
    "truncated": Recipe(_truncated, ("rows",)),
    "input_ids": Recipe(_input_ids, ("rows",)),
    "attention_mask": Recipe(_attention_mask, ("rows",)),
    "token_type_ids": Recipe(_token_types, ("token_type_ids",)),
    "offsets": Recipe(_offsets, ("rows",), in_packed_rows=False),
    "sequence": Recipe(_sequence, ("rows",), in_packed_rows=False),
    "metadata": Recipe(_metadata, ("rows",)),
    "dataset": Recipe(_dataset, ("dataset", "datasets")),
    "start": Recipe(_position, ("chrom",)),
    "end": Recipe(_position, ("chrom",)),
    "strand": Recipe(_strand, ("chrom",)),
    "core": Recipe(_core, ("core_coordinates",)),
    "blocks": Recipe(_blocks, ("blocks",)),
    "targets": Recipe(_targets, ("targets",)),
    "labels": Recipe(_token_labels, ("labels",)),
    "label": Recipe(_record_label, ("label", "label_classes")),
    "distance_matrix": Recipe(_token_distances, ("residue_distances",)),
    "anchor": Recipe(_anchor, ("anchor",)),
}
