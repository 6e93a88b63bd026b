"""Encoding a batch of records into the arrays of a token shard."""

import re
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from seqmill.base.arrays import Array, Ragged, downcast
from seqmill.base.errors import SeqmillError
from seqmill.base.kernels import kernel
from seqmill.config.keys.output import RowKeys
from seqmill.encoding.glycan_features import feature_arrays
from seqmill.encoding.pairs import join_pairs
from seqmill.encoding.unknown_tokens import count_unexplained
from seqmill.encoding.whole_records import require_one_row_each, variant_tokens
from seqmill.jobs.outputs import Encoding
from seqmill.labels.onto_tokens import TokenLabels, count_bases, label_tokens, label_tokens_by_class
from seqmill.labels.scheme import LabelScheme
from seqmill.labels.word_spans import without_spaces
from seqmill.store.alphabets import ALPHABETS, letters_of
from seqmill.store.array_file import Arrays, ragged_arrays
from seqmill.store.records import LABELS, Records, stored_arrays
from seqmill.store.row_facts import RowFacts
from seqmill.store.row_windows import cut_rows, only_unknown, with_whole_characters
from seqmill.store.token_shards import FORMAT, VERSION, WHOLE_CHARACTERS, RowTable
from seqmill.store.tokens import Tokens
from seqmill.tokenizers.model import Model


def trim_context(records: Records, context: int | None, flank: int) -> tuple[Records, Array | None]:
    """Trim the context on each side of the records to at most `context` bases.

    The context is the `flank` or, with none, what lies outside the core. Also returns where each
    record now starts in the untrimmed one. With `context` None, nothing is trimmed and the starts
    are None.
    """
    if context is None:
        return records, None
    spans = _without_context(records, flank) + np.array([-context, context])
    spans = np.clip(spans, 0, records.sequence.lengths[:, None])
    return records.within(spans), spans[:, 0]


def _without_context(records: Records, flank: int) -> Array:
    """Give each record's start and end within its `flank`, or within the context that HDF5 has."""
    if records.chrom is None:
        return records.core
    lengths = records.sequence.lengths[:, None]
    inner: Array = np.clip(lengths * np.array([0, 1]) + np.array([flank, -flank]), 0, lengths)
    return inner


def build_shard(
    source: Records, model: Model, encoding: Encoding, scheme: LabelScheme
) -> tuple[Arrays, Records, Tokens]:
    """Tokenize and label a batch of records, and cut it into rows.

    Returns the shard, and the records (as the model read them) and tokens that went into it.
    """
    keys = encoding.rows
    records, origins = trim_context(source, keys.context, encoding.flank)
    as_read = (
        replace(records, sequence=as_the_model_reads(records.sequence, model))
        if encoding.keeps_rare_residues
        else None
    )
    widens = model.spans_whole_characters and encoding.alphabet == "text"
    widens &= not (records.tracks or encoding.has_pairs)  # which need each token's offsets now
    if widens:
        tokens = model.contiguous_tokens(model.encode_ids(records.sequence))
    else:
        tokens = model.encode((as_read or records).sequence)
    encoded = as_read or records, tokens
    pairs = join_pairs(records, tokens, model, keys) if encoding.has_pairs else None
    template = pairs.template if pairs else model.template if keys.add_special_tokens else ([], [])
    added = sum(map(len, template))
    if pairs:
        records, tokens, rows = pairs.records, pairs.tokens, pairs.rows
    else:
        rows = cut_rows(tokens, _capacity(keys, added), keys.overlap, keys.overflow == "truncate")
    if widens:
        rows = with_whole_characters(rows, records.sequence)
    require_one_row_each(records, tokens, rows, added)
    tally: dict[str, Any] = {
        "records": len(records),
        "records_without_tokens": int((tokens.ids.lengths == 0).sum()),
        "dropped_rows": len(rows),
    }
    is_spelt = not (as_read or pairs) and model.spellings is not None and tokens.offsets is None
    arrays = _record_arrays(records, is_spelt) | _token_arrays(tokens, model)
    if encoding.alphabet == "text":
        tally["special_tokens_as_text"] = _count_specials(records.sequence, model)
    if encoding.alphabet == "glycan":
        arrays |= feature_arrays(records.sequence, tokens)
    if records.variant is not None:
        found = variant_tokens(
            records.variant, tokens, rows, _anchor(model, tokens, keys.label_rule)
        )
        arrays["variant_token"] = downcast(found + len(template[0]))
    if origins is not None:
        arrays["origins"] = downcast(origins)

    letters, rule = ALPHABETS.get(encoding.alphabet), None
    if pairs:
        arrays |= pairs.arrays
    elif keys.drop_empty and letters:
        rows = rows.select(~only_unknown(records.sequence, rows, ord(letters.unknown)))
    if records.base_labels is not None and source.base_labels is not None:
        placed = encoding.genome_labels
        stretches = placed == "stretches" or scheme.covers_stretches
        usual = "first" if model.overlapping else "majority" if stretches else "any"
        rule = keys.label_rule or usual
        words = tokens
        if encoding.alphabet == "text":
            sites = records.base_labels.values if rule == "any" and not stretches else None
            words = without_spaces(tokens, records.sequence, sites)
        labelled, bases = _label(words, records.base_labels, source.base_labels.values, rows, rule)
        arrays["labels"] = labelled.labels
        unlabelled = scheme.lacks_base_labels(records)
        if unlabelled.any():
            tally["records_without_label"] = int(unlabelled.sum())
        if keys.drop_empty:
            rows = rows.select(labelled.has_label | unlabelled[rows.record])
        if stretches or placed:
            tally["bases"] = bases
        if not stretches:
            tally |= {"sites": [0, *bases[1:]], "sites_kept": labelled.sites_kept.tolist()}
        if labelled.labels.ndim > 1:
            tally["labelled_bases"] = int((source.base_labels.values[:, 0] >= 0).sum())
        tally["labelled_tokens"] = labelled.tokens.tolist()

    tally |= scheme.tally(records, np.bincount(rows.record, minlength=len(records)) > 0)
    tally["dropped_rows"] -= len(rows)
    tally["truncated_rows"] = int(rows.truncated.sum())
    tally["symbols"] = int((rows.end - rows.start).sum())
    tally["symbols"] += len(arrays["second_sequence"]) if pairs else 0
    arrays["rows"] = rows.matrix()
    arrays["id_counts"] = downcast(_id_counts(tokens, rows))
    if (unknown := model.roles.get("unk")) is not None and arrays["id_counts"][unknown]:
        kept = cut_rows(encoded[1], None, 0, False) if pairs else rows
        if count := count_unexplained(encoded[0].sequence, encoded[1], kept, unknown, letters):
            tally["unexplained_tokens"] = count
    header = {
        "format": FORMAT,
        "format_version": VERSION,
        "template": template,
        "roles": model.roles,
        "anchor": _anchor(model, tokens, keys.label_rule),
        "rows": len(rows),
        "longest_row": int((rows.stop_token - rows.first_token).max(initial=0)) + added,
        "tally": tally,
        **scheme.shard_header,
    }
    if pairs:
        header |= pairs.header
    elif letters:
        core = _without_context(source, encoding.flank) - (
            0 if origins is None else origins[:, None]
        )
        if (np.diff(core).ravel() < records.sequence.lengths).any():
            arrays["core_span"] = downcast(core)
        header["facts"] = asdict(_facts(encoding, rule, core[rows.record], rows))
    if widens:
        header[WHOLE_CHARACTERS] = True
    if records.extra_tracks:
        header["tracks"] = [k for k in records.tracks if k != LABELS]
    if encoding.dataset_in_mix:
        header["dataset"] = encoding.dataset_in_mix
    return Arrays(header, arrays), *encoded


def _facts(encoding: Encoding, rule: str | None, cores: Array, rows: RowTable) -> RowFacts:
    lengths = np.diff(np.clip(cores, rows.start[:, None], rows.end[:, None])).ravel()
    return RowFacts(
        encoding.rows.max_length,
        rule,
        encoding.stranded_labels,
        encoding.keeps_rare_residues,
        encoding.tracks,
        [int(lengths.min()), int(lengths.max())] if len(rows) else [],
        bool((lengths % (encoding.tracks.bin or 1)).any()),
    )


def as_the_model_reads(proteins: Ragged, model: Model) -> Ragged:
    """Give the proteins with X for each rare residue that the model has no token for."""
    letters = letters_of("protein", model.known_residues())
    assert letters is not None
    values = np.frombuffer(proteins.values.tobytes().translate(letters.table), np.uint8)
    return Ragged(values, proteins.bounds)


def _label(
    tokens: Tokens, base_labels: Ragged, untrimmed: Array, rows: RowTable, rule: str
) -> tuple[TokenLabels, list[int]]:
    """Give the tokens' labels, and how many bases each class had before `context` trimmed any."""
    if untrimmed.ndim > 1:
        bases = np.count_nonzero(untrimmed == 1, axis=0)
        return label_tokens_by_class(tokens, base_labels, rows, rule), bases.tolist()
    classes = int(untrimmed.max(initial=0)) + 1
    labelled = label_tokens(tokens, base_labels, rows, rule, classes)
    return labelled, count_bases(untrimmed, classes).tolist()


def _anchor(model: Model, tokens: Tokens, rule: str | None) -> int | None:
    """Return the offset within an overlapping k-mer of the base that it stands for, else None."""
    if not model.overlapping:
        return None
    return int(tokens.widths[-1]) // 2 if rule == "center" else 0


def _count_specials(sequence: Ragged, model: Model) -> int:
    """Count the places where a record's text happens to spell a special token."""
    if not model.specials:
        return 0
    matches = re.finditer(model.special_pattern.pattern[1:-1].encode(), sequence.values.data)
    spans = np.fromiter((match.span() for match in matches), np.dtype((np.int64, 2)))
    # A match that runs from one record into the next does not count.
    ends = sequence.bounds[np.searchsorted(sequence.bounds, spans[:, 0], "right")]
    return int((spans[:, 1] <= ends).sum())


def _capacity(keys: RowKeys, added: int) -> int | None:
    """Return how many tokens fit in a row beside `added` special ones, or None for no limit."""
    if keys.max_length is None:
        return None
    capacity = keys.max_length - added
    if capacity <= keys.overlap:
        raise SeqmillError(
            f"`max_length` is {keys.max_length}, which leaves no room for new tokens beside "
            f"{added} special tokens and an `overlap` of {keys.overlap}."
        )
    return capacity


def _record_arrays(records: Records, tokens_spell_them: bool) -> dict[str, Array]:
    left_out = {"core", "label_text", "variant"} | ({"sequence"} if tokens_spell_them else set())
    columns = {k: column for k, column in records.columns().items() if k not in left_out}
    return stored_arrays(columns)


def _token_arrays(tokens: Tokens, model: Model) -> dict[str, Array]:
    ids = tokens.ids.values.astype(np.min_scalar_type(len(model.tokens) - 1), copy=False)
    arrays = (
        ragged_arrays("input_ids", Ragged(ids, tokens.ids.bounds))
        | ragged_arrays("vocabulary", model.names)
        | {"steps": downcast(tokens.steps), "widths": downcast(tokens.widths)}
    )
    if model.spellings is not None and model.spellings is not model.names:
        arrays |= ragged_arrays("spellings", model.spellings)
    if tokens.offsets is not None:
        arrays["offsets"] = downcast(tokens.offsets)
    return arrays


def _id_counts(tokens: Tokens, rows: RowTable) -> Array:
    counts = np.zeros(len(tokens.widths), np.int64)
    _count_ids(tokens.ids.values, rows.first_token, rows.stop_token, counts)
    return counts


@kernel
def _count_ids(ids: Array, firsts: Array, stops: Array, counts: Array) -> None:
    for row in range(len(firsts)):
        for token_id in ids[firsts[row] : stops[row]]:
            counts[token_id] += 1
