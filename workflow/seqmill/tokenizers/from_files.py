"""Reading the tokenizers that people already have."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import tokenizers

from seqmill.base import safe_pickle
from seqmill.base.errors import SeqmillError, warn
from seqmill.base.files import read_json
from seqmill.config.input_files import tokenizer_files
from seqmill.config.registry import TOKENIZERS
from seqmill.tokenizers import folder, kmer, word_bpe
from seqmill.tokenizers import spec as specs
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.model import ROLES
from seqmill.tokenizers.spec import Spec

END_OF_WORD = "</w>"


def import_tokenizer(path: Path) -> TrainedTokenizer:
    """Read a `tokenizer.json`, a DNABERT `vocab.txt`, a folder with either, or a pickle."""
    main, *companions = tokenizer_files(str(path))
    if main.suffix == ".gz":
        raise SeqmillError(f"{main}: unpack this file first.")
    content = main.read_bytes()
    if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        trained = _from_json(main, content)
    elif main.suffix == ".txt" or content.lstrip(b"\xef\xbb\xbf").startswith(b"[PAD]"):
        trained = _from_vocabulary(main, content)
    else:
        trained = _from_pickle(main)
    return _with_companions(trained, {file.name: file for file in companions})


def _from_json(path: Path, content: bytes) -> TrainedTokenizer:
    try:
        text = content.decode("utf-8-sig")
        normalized = json.loads(tokenizers.Tokenizer.from_str(text).to_str())
    except Exception as error:  # `tokenizers` has no class of its own
        raise SeqmillError(f"{path}: `tokenizers` cannot read this file: {error}") from error
    # A file that seqmill wrote gets its own type back, and with that its speed and features.
    written = json.loads(text)
    for entry in TOKENIZERS.values():
        if entry.module.endswith(".pretrained") or not isinstance(
            written["model"].get("vocab"), dict
        ):
            continue
        if own := entry.load().recognise(written):
            return own  # type: ignore[no-any-return]
    if "dropout" in normalized["model"]:
        normalized["model"]["dropout"] = None  # it would give other ids on every run
    return TrainedTokenizer(
        "pretrained", "text", normalized | {"padding": None, "truncation": None}
    )


def _from_vocabulary(path: Path, content: bytes) -> TrainedTokenizer:
    tokens = content.decode("utf-8-sig", errors="replace").split()
    k = len(tokens[-1]) if tokens else 0
    if len(tokens) == len(kmer.OVERLAPPING_SPECIALS) + 4**k:
        trained = kmer.train({"k": k, "overlapping": True})
        if list(trained.spec["model"]["vocab"]) == tokens:
            return trained
    raise SeqmillError(
        f"{path}: a vocab.txt is read only if it is DNABERT's, of k-mers. For another model, "
        "give its tokenizer.json."
    )


def _from_pickle(path: Path) -> TrainedTokenizer:
    """Convert a pickle that `BPE_tokenizer.save` wrote to a tokenizer that works as `word_bpe`."""
    if path.stat().st_size > safe_pickle.LARGEST:
        raise SeqmillError(f"{path}: this is too large to be a tokenizer.")
    with path.open("rb") as stream:
        saved = safe_pickle.load(stream, str(path))
    try:
        pairs, ids, specials = (
            safe_pickle.to_builtins(saved[k]) for k in ("merges", "token2id", "specials")
        )
        vocabulary = {_with_space_as_end(token): int(number) for token, number in ids.items()}
        # That class takes the text "</w>" for the end of a word. Merges that rest on this go.
        merges = [
            (_with_space_as_end(left), _with_space_as_end(right))
            for left, right in pairs
            if _with_space_as_end(left) + _with_space_as_end(right)
            == _with_space_as_end(left + right)
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SeqmillError(
            f"{path}: this is no tokenizer.json, DNABERT vocab.txt or BPE_tokenizer pickle."
        ) from error

    parts = {part for merge in merges for part in (*merge, "".join(merge))}
    lacking = sorted({*parts, *specials, word_bpe.END, word_bpe.UNKNOWN} - set(vocabulary))
    first = max(vocabulary.values(), default=-1) + 1
    vocabulary |= {token: number for number, token in enumerate(lacking, first)}
    if lacking:
        warn(
            f"{path} had no id for {len(lacking):,} tokens that its merges use. They got the ids "
            f"from {first:,} on, so a model needs a vocabulary of {first + len(lacking):,}."
        )
    model = specs.bpe_model([], merges, word_bpe.UNKNOWN) | {"vocab": vocabulary}
    specials = list(dict.fromkeys([*specials, word_bpe.UNKNOWN]))
    return TrainedTokenizer("pretrained", "text", word_bpe.word_spec(model, specials))


def _with_space_as_end(token: str) -> str:
    """Respell a token as `word_bpe` does: `"the</w>"` becomes `"the "`."""
    return token.removesuffix(END_OF_WORD) + word_bpe.END if token.endswith(END_OF_WORD) else token


def _with_companions(trained: TrainedTokenizer, files: dict[str, Path]) -> TrainedTokenizer:
    """Add what the files beside a tokenizer hold: special tokens' roles, and seqmill's records."""
    try:
        contents: dict[str, Spec] = {name: dict(read_json(path)) for name, path in files.items()}
    except (TypeError, ValueError) as error:
        raise SeqmillError(f"{next(iter(files.values())).parent}: bad JSON: {error}") from error
    config = contents.pop("special_tokens_map.json", {}) | contents.pop(folder.CONFIG_FILE, {})
    if "seqmill" in config:
        own = folder.read_seqmill_section(files[folder.CONFIG_FILE])
        if own["type"] == trained.type:
            trained = replace(trained, alphabet=own["alphabet"])
    roles = {role: _token_text(config.get(f"{role}_token")) for role in ROLES}
    return replace(
        trained,
        roles={role: token for role, token in roles.items() if isinstance(token, str)},
        extra_files=trained.extra_files | contents,
    )


def _token_text(token: Any) -> Any:
    """Return the text of a special token, which a config gives as a string or as a dict."""
    return token.get("content") if isinstance(token, dict) else token
