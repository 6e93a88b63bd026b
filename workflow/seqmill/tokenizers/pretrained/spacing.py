"""Adapting tokenizers that expect DNA or protein already cut up, with spaces between tokens.

Given a raw sequence, they would read all of it as one unknown word. Their vocabulary tells how the
sequence is to be cut.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace

import tokenizers

from seqmill.base.progress import LOG
from seqmill.config.keys.tokenizers import KmerKeys
from seqmill.store.alphabets import DNA
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Spec
from seqmill.tokenizers.types import kmer

LARGEST_BY_LETTER = 300  # tokens, of a vocabulary that is only letters and special tokens
_PROBES = ("ACGTTGCA", "ACGUUGCA", "MKVLAAGW")


def for_raw_sequences(trained: TrainedTokenizer) -> TrainedTokenizer:
    """Adapt a tokenizer to give a raw sequence the ids that it gives the spaced one."""
    model = trained.load()
    if spec := _as_kmers(model):
        adjacent = "N" in spec["model"]["vocab"]
        way = "side by side" if adjacent else "that overlap, as DNABERT's do"
        LOG.info(f"its vocabulary is of {kmer.length_in(model.tokens)}-mers, read as k-mers {way}")
        roles = trained.roles | {"unk": spec["model"]["unk_token"]}
        return replace(trained, type="kmer", alphabet="dna", spec=spec, roles=roles)
    if len(model.tokens) <= LARGEST_BY_LETTER and (spec := _by_letter(model)):
        LOG.info("it expects a space between letters, and will read a sequence as if it had them")
        return replace(trained, spec=spec)
    return trained


def _as_kmers(model: Model) -> Spec | None:
    """Give a spec of the type `kmer` with the model's ids, if its vocabulary is all k-mers."""
    if model.spec["model"]["type"] not in ("WordLevel", "WordPiece") or "unk" not in model.roles:
        return None
    ids = {token: number for number, token in enumerate(model.tokens)}
    k, words = kmer.length_in(ids), ids.keys() - model.specials.keys()
    kmers, letters = set(kmer.all_kmers(k)), set(DNA.letters)
    if len(ids) < len(model.tokens) or words not in (kmers, kmers | letters):
        return None
    # A file that cuts k-mers itself keeps its own way, unless that is Nucleotide Transformer's.
    if words == kmers:
        if model.reference_ids("ACGT" * k) != [model.roles["unk"]]:
            return None
    elif not _cuts_side_by_side(model, k):
        return None
    kmer_spec = kmer.train(KmerKeys(type="kmer", k=k, overlapping=words == kmers)).spec
    before, after = ([model.tokens[number] for number in side] for side in model.template)
    return specs.assemble(
        specs.lookup_model(model.tokens, model.tokens[model.roles["unk"]]),
        sorted(model.specials, key=ids.__getitem__),
        **{key: kmer_spec[key] for key in ("normalizer", "pre_tokenizer")},
        decoder=model.spec["decoder"],
        template=(before, after),
    )


def _cuts_side_by_side(model: Model, k: int) -> bool:
    probes = [f"{('ACGT' * k)[:before]}N{('TGCA' * k)[: 3 * k - 1]}" for before in range(2 * k + 1)]
    cuts = [re.findall(f"[ACGT]{{{k}}}|.", probe) for probe in probes]
    return [[model.tokens[n] for n in model.reference_ids(probe)] for probe in probes] == cuts


def _by_letter(model: Model) -> Spec | None:
    """Give a spec that cuts between all characters, if the model knows only spaced letters."""
    spec = model.spec | {"pre_tokenizer": specs.by_character(model.spec["pre_tokenizer"])}
    unknown, cutting = model.roles.get("unk"), tokenizers.Tokenizer.from_str(json.dumps(spec))
    for probe in _PROBES:
        with suppress(Exception):  # no unknown token; `tokenizers` has no error class
            spaced = model.reference_ids(" ".join(probe))
            if unknown not in spaced and unknown in model.reference_ids(probe):
                return (
                    spec if cutting.encode(probe, add_special_tokens=False).ids == spaced else None
                )
    return None
