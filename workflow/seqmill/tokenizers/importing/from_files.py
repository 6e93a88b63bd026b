"""From a path to a tokenizer, whichever kind of file it holds."""

import json
from dataclasses import replace
from pathlib import Path

import tokenizers

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_stored
from seqmill.config.input_files import EXTRA_FILES, tokenizer_files
from seqmill.config.registry import TOKENIZERS
from seqmill.tokenizers import folder
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.importing.spacing import for_raw_sequences
from seqmill.tokenizers.importing.transformers_config import (
    Config,
    configured,
    kept_keys,
    read_config,
    stated_roles,
)
from seqmill.tokenizers.importing.vocabulary_file import read_vocabulary
from seqmill.tokenizers.importing.word_pickle import read_pickle
from seqmill.tokenizers.spec import Spec


def import_tokenizer(path: Path) -> TrainedTokenizer:
    """Read a `tokenizer.json`, a `vocab.txt`, a folder with either, or a pickle."""
    main, *companions = tokenizer_files(str(path))
    if main.suffix == ".gz":
        raise SeqmillError(f"{main}: unpack this file first.")
    files = {file.name: file for file in companions}
    config, content = read_config(files), main.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if content.lstrip().startswith(b"{"):
        trained = _from_spec(_read_spec(main, content), config, main)
    elif main.suffix == ".txt" or content.startswith((b"[PAD]", b"<cls>", b"<unk>")):
        trained = _from_spec(
            read_vocabulary(main, config), config | {"tokenizer_class": None}, main
        )
    else:
        trained = read_pickle(main)

    if "seqmill" in config:
        own = folder.read_seqmill_section(files[folder.CONFIG_FILE])
        if own["type"] == trained.type:
            kept = own.get("kept_residues", "")
            trained = replace(trained, alphabet=own["alphabet"], kept_residues=kept)
    extra = {name: read_stored(files[name], None) for name in EXTRA_FILES if name in files}
    return replace(trained, extra_files=trained.extra_files | extra, config=kept_keys(config))


def _read_spec(path: Path, content: bytes) -> Spec:
    try:
        text = content.decode()
        tokenizers.Tokenizer.from_str(text)
    except Exception as error:  # `tokenizers` has no class of its own
        raise SeqmillError(f"{path}: `tokenizers` cannot read this file: {error}") from error
    spec: Spec = json.loads(text)
    return spec


def _from_spec(written: Spec, config: Config, path: Path) -> TrainedTokenizer:
    try:
        spec = configured(written, config)
    except Exception as error:  # `tokenizers` has no class of its own
        raise SeqmillError(f"{path}: its config does not fit it: {error!r}") from error
    roles = stated_roles(config)
    # A file that seqmill wrote gets its own type back, and with that its speed and features.
    if isinstance(spec["model"]["vocab"], dict) and spec["model"]["vocab"]:
        types = (entry.load() for name, entry in TOKENIZERS.items() if name != "pretrained")
        if own := next(filter(None, (module.recognise(spec) for module in types)), None):
            as_written = own.spec if own.spec != written else written
            return replace(own, spec=as_written, roles=roles)  # type: ignore[no-any-return]
    model = spec["model"]
    unknown = model["vocab"][model["unk_id"]][0] if model.get("unk_id") is not None else None
    if unknown := model.get("unk_token") or unknown:
        roles = {"unk": unknown} | roles
    return for_raw_sequences(TrainedTokenizer("pretrained", "text", spec, roles))
