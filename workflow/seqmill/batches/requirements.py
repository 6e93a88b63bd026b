"""Checking that an output's rows can serve a batch's options, so that no later step fails."""

from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.batches.masking import GLYCAN_FEATURES
from seqmill.batches.options import Options
from seqmill.labels.names import SPLICE_CLASSES
from seqmill.rows.opened_split import OpenedSplit
from seqmill.store.alphabets import ALPHABETS
from seqmill.store.records import BASE, LABELS

_OF_TOKENS = ("truncated", "variant_token", "anchor")


def require_served(split: OpenedSplit, options: Options, uses_labels: bool) -> None:
    """Raise, with the reason, if `split` cannot give batches with these options."""
    if not len(split):
        raise SeqmillError(f"{split}: it has no rows.")
    checks = [_bases] if options.on_bases else []
    checks += [_turning] * bool(options.reverse_complement) + [_cropping] * bool(options.crop)
    for check in (*checks, _keys):
        if cause := check(split, options, uses_labels):
            raise SeqmillError(f"{split}: {cause}")


def _bases(split: OpenedSplit, options: Options, uses_labels: bool) -> str | None:
    name = options.on_bases[0]
    if "token_type_ids" in split.first_arrays:
        return f"`{name}` is for rows of one sequence, and these are pairs."
    if "position_ids" in split.first_arrays:
        return f"`{name}` works on a row's bases, which packed rows lack. Set `pack: false`."
    if "tokenizer_sha256" not in split.index:
        return f"`{name}` needs what only seqmill 0.3.0 and later store. Run its config again."
    alphabet = split.index["alphabet"]
    if alphabet not in ALPHABETS or (options.reverse_complement and alphabet != "dna"):
        suited = "DNA" if options.reverse_complement else "DNA and protein"
        return f"`{name}` is for {suited}, and its alphabet is {alphabet}."
    tracks = {BASE + track for track in split.index.get("track_names", ())}
    if options.targets and not (
        "targets" in split.fields or (tracks and tracks <= split.fields.keys())
    ):
        return "`targets` needs the same `tracks` in each of its datasets."
    if (
        options.redraws
        and _uses_record_label(options, uses_labels)
        and len(split.labels.shape) > 1
        and split.labels.key == "label"
    ):
        return (
            f"its `label` is a matrix, and `{name}` cannot tell how that lies on the bases. Read "
            "the genome with `tracks` and `bin` instead."
        )
    return None


def _uses_record_label(options: Options, uses_labels: bool) -> bool:
    return uses_labels or "label" in options.keys


def _turning(split: OpenedSplit, options: Options, uses_labels: bool) -> str | None:
    names = {name.casefold() for name in split.index["label_names"] or ()}
    are_sites = "labels" in split.fields and not names.isdisjoint(SPLICE_CLASSES[1:])
    wants_labels = uses_labels or not {"label", "labels", LABELS}.isdisjoint(options.keys)
    if wants_labels and (are_sites or any(facts.stranded_labels for facts in split.facts)):
        return (
            "its labels hold on one strand only, so `reverse_complement` would make them wrong. To "
            "train on both strands, set the genome's `strands: both` instead."
        )
    wants_bins = "targets" in split.fields and _wants_targets(options)
    for facts in split.facts:
        asked = {key.removeprefix(BASE) for key in options.keys}
        if (unpaired := facts.tracks.unpaired) and (
            wants_bins or options.targets or asked & {*unpaired}
        ):
            return (
                f"the tracks '{unpaired[0]}' and '{unpaired[1]}' seem to be two strands, which "
                '`reverse_complement` must swap. Give each the other as its `pair`, or `pair: ""` '
                "for none, and run again."
            )
        if wants_bins and facts.has_short_bins:
            return (
                "some records end in a short bin, so `reverse_complement` would move their bins. "
                "Set `short_windows: drop` or `pad`, and run again."
            )
    return None


def _wants_targets(options: Options) -> bool:
    return options.targets or "targets" in options.keys or not options.predicts_tokens


def _cropping(split: OpenedSplit, options: Options, uses_labels: bool) -> str | None:
    for size in filter(None, (facts.tracks.bin for facts in split.facts)):
        if options.crop and options.crop % size:
            return f"`crop` is {options.crop}, and must be a multiple of its `bin`, {size}."
    if "variant_token" in split.fields:
        return "`crop` could cut a row's variant off. Shorten the genome's `window` instead."
    return None


def _keys(split: OpenedSplit, options: Options, uses_labels: bool) -> str | None:
    if options.soft_mask_weight is not None and "soft_mask" not in split.fields:
        return "`soft_mask_weight` needs `soft_mask: true` in each of its datasets."
    for key in options.keys:
        if key not in split.fields:
            return f"not all its rows have the key {key!r}. {did_you_mean(str(key), split.fields)}"
        is_of_tokens = split.fields[key].per == "token" or key in _OF_TOKENS
        if options.one_hot and is_of_tokens and key not in ("attention_mask", "labels"):
            return f"the key '{key}' is about tokens, and `one_hot` gives none."
        if options.redraws and key == "variant_token":
            return "`variant_token` is for rows as they are stored. Set `strands: both` instead."
        if options.causal and key in GLYCAN_FEATURES:
            return f"the key '{key}' tells of later tokens, which `causal` is to predict."
    return None
