"""Importing a tokenizer from a path, whichever kind of file it holds."""

import json
from dataclasses import replace
from pathlib import Path

import tokenizers

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_stored
from seqmill.base.user_files.decoding import read_text
from seqmill.config.input_files import SOURCE_FILE, tokenizer_files
from seqmill.config.keys.tokenizers import TOKENIZERS
from seqmill.tokenizers import folder
from seqmill.tokenizers.folder import TrainedTokenizer
from seqmill.tokenizers.interface import tokenizer_type
from seqmill.tokenizers.pretrained.spacing import for_raw_sequences
from seqmill.tokenizers.pretrained.transformers_classes import Config
from seqmill.tokenizers.pretrained.transformers_config import (
    config_to_save,
    configured,
    read_config,
    stated_roles,
    with_defaults,
)
from seqmill.tokenizers.pretrained.vocabulary_file import read_vocabulary
from seqmill.tokenizers.pretrained.word_pickle import read_pickle
from seqmill.tokenizers.spec import Spec


def import_tokenizer(path: Path, tokenizer_class: str | None = None) -> TrainedTokenizer:
    """Read a `tokenizer.json`, a `vocab.txt`, a folder with either, or a pickle."""
    return _import_files(tokenizer_files(str(path)), tokenizer_class)


def import_download(downloads: Path, tokenizer_class: str | None = None) -> TrainedTokenizer:
    """Read the files that `hub.fetch` put into a folder, and no other that is there."""
    source = read_stored(downloads / SOURCE_FILE, None, "files")
    trained = _import_files([downloads / name for name in source["files"]], tokenizer_class)
    return replace(trained, extra_files=trained.extra_files | {SOURCE_FILE: source})


def _import_files(paths: list[Path], tokenizer_class: str | None) -> TrainedTokenizer:
    """Read a tokenizer from its main file, which comes first, and the files that describe it."""
    main, *companions = paths
    if main.suffix == ".gz":
        raise SeqmillError(f"{main}: unpack this file first.")
    files = {file.name: file for file in companions}
    config = read_config(files, tokenizer_class)
    content = main.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if main.suffix == ".json" or content.lstrip().startswith(b"{"):
        trained = _from_spec(_read_spec(main), config, main)
    elif main.suffix == ".txt" or content.startswith((b"[PAD]", b"<cls>", b"<unk>")):
        trained = _from_spec(*read_vocabulary(main, config), main)
    else:
        trained = read_pickle(main)
    if "seqmill" not in config:
        return trained

    section = folder.read_seqmill_section(files[folder.CONFIG_FILE])
    if section["type"] == trained.type:
        trained = replace(trained, alphabet=section["alphabet"], **folder.reading_options(section))
    extra = {name: read_stored(files[name], None) for name in section["files"] if name in files}
    return replace(trained, extra_files=trained.extra_files | extra)


def _read_spec(path: Path) -> Spec:
    text = read_text(path)
    try:
        tokenizers.Tokenizer.from_str(text)
    except Exception as error:  # `tokenizers` has no class of its own
        raise SeqmillError(f"{path}: `tokenizers` cannot read this file: {error}") from error
    spec: Spec = json.loads(text)
    return spec


def _from_spec(written: Spec, config: Config, path: Path) -> TrainedTokenizer:
    try:
        config = with_defaults(config, written)
        spec = configured(written, config)
    except Exception as error:  # `tokenizers` has no class of its own
        raise SeqmillError(f"{path}: its config does not fit it: {error!r}") from error
    roles = stated_roles(config)
    # A file that seqmill wrote gets its own type back, and with that its speed and features.
    if isinstance(spec["model"]["vocab"], dict) and spec["model"]["vocab"]:
        recognised = (tokenizer_type(name).recognise(spec) for name in TOKENIZERS)
        if native := next(filter(None, recognised), None):
            as_written = native.spec if native.spec != written else written
            return replace(
                native, spec=as_written, roles=roles, config=config_to_save(config, spec)
            )
    trained = for_raw_sequences(TrainedTokenizer("pretrained", "text", spec, roles))
    return replace(trained, config=config_to_save(config, trained.spec, trained.spec is not spec))
