"""A tokenizer's folder: `tokenizer.json`, and what `transformers` and people read beside it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from seqmill.base.errors import SeqmillError, comma_list
from seqmill.base.files import read_json, require_version, write_json, write_text
from seqmill.base.ledger import remove_written
from seqmill.config.input_files import EXTRA_FILES
from seqmill.config.special_tokens import ROLES
from seqmill.tokenizers.interface import tokenizer_type
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Spec

VERSION = 1
SPEC_FILE = "tokenizer.json"
CONFIG_FILE = "tokenizer_config.json"
VOCABULARY_FILE = "vocab.txt"
_PLAIN_KEYS = {  # whose defaults differ between versions of `transformers`
    "model_input_names": ["input_ids", "attention_mask"],
    "clean_up_tokenization_spaces": False,
}
# So that `vocab.txt` has one line for each token.
_ESCAPES = {ord(end): repr(end)[1:-1] for end in "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"}


@dataclass(frozen=True)
class TrainedTokenizer:
    """A tokenizer as data, ready to save or load. `spec` is the content of `tokenizer.json`."""

    type: str
    alphabet: str
    spec: Spec
    roles: dict[str, str] = field(default_factory=dict)  # where the usual names do not tell them
    extra_files: dict[str, dict[str, Any]] = field(default_factory=dict)  # among EXTRA_FILES
    kept_residues: str = ""  # the rare ones that it does not read as X
    config: dict[str, Any] | None = None  # what to keep of a model's `tokenizer_config.json`
    drop_unknown_letters: bool = False
    first_new_id: int | None = None  # with `from`: the size of the vocabulary that it kept

    def load(self) -> Model:
        """Build the `Model` that encodes with this tokenizer."""
        model = tokenizer_type(self.type).load(self.spec)
        model.stated_roles, model.kept_residues = self.roles, self.kept_residues
        model.drop_unknown_letters = self.drop_unknown_letters
        return model


def save_among_other_files(trained: TrainedTokenizer, folder: Path, overwrite: bool) -> None:
    """Save into any folder, replacing a tokenizer that seqmill saved there but no other file.

    With `overwrite`, it also replaces other files of the names that it writes.
    """
    earlier = set[str]()
    with suppress(OSError, LookupError, TypeError, ValueError):  # then it holds none of seqmill's
        extra = set(read_seqmill_section(folder / CONFIG_FILE)["files"]).intersection(EXTRA_FILES)
        earlier = {SPEC_FILE, CONFIG_FILE, VOCABULARY_FILE, *extra}
    names = {SPEC_FILE, CONFIG_FILE, VOCABULARY_FILE, *trained.extra_files}
    if not overwrite and (taken := sorted(n for n in names - earlier if (folder / n).exists())):
        raise SeqmillError(
            f"{folder} holds {comma_list(taken)}, which seqmill did not write. Save into another "
            "folder, or pass `overwrite=True`."
        )
    for name in earlier - (names - {SPEC_FILE}):  # `save` writes that one last
        (folder / name).unlink(missing_ok=True)
    save(trained, folder)


def save(trained: TrainedTokenizer, folder: Path) -> None:
    """Write `tokenizer.json`, `tokenizer_config.json`, `vocab.txt` and any extra files."""
    model, kept = trained.load(), trained.config or {}
    # A model whose class is known must not gain a role, such as BERT's `[SEP]` as `eos`.
    roles = {} if "tokenizer_class" in kept else model.roles
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        **{f"{role}_token": model.tokens[number] for role, number in roles.items()},
        **(_PLAIN_KEYS if kept.get("tokenizer_class") in (None, "PreTrainedTokenizerFast") else {}),
        **kept,
        "seqmill": {
            "format_version": VERSION,
            "type": trained.type,
            "alphabet": trained.alphabet,
            "vocab_size": len(model.tokens),
            "roles": model.roles,
            "files": sorted(trained.extra_files),
            "input": "overlapping k-mers separated by spaces" if model.overlapping else "raw text",
            **({"kept_residues": trained.kept_residues} if trained.kept_residues else {}),
            **({"drop_unknown_letters": True} if trained.drop_unknown_letters else {}),
            **({"first_new_id": trained.first_new_id} if trained.first_new_id else {}),
        },
    }
    # This file says that the folder is complete, so it is removed first and written last.
    remove_written(folder / SPEC_FILE)
    write_json(folder / CONFIG_FILE, config)
    lines = (f"{token.translate(_ESCAPES)}\n" for token in model.tokens)
    write_text(folder / VOCABULARY_FILE, "".join(lines))
    for name in EXTRA_FILES:
        if name in trained.extra_files:
            write_json(folder / name, {"format_version": VERSION, **trained.extra_files[name]})
        else:
            remove_written(folder / name)
    write_text(folder / SPEC_FILE, json.dumps(trained.spec, ensure_ascii=False) + "\n")


def read(spec_path: Path) -> TrainedTokenizer:
    """Read the tokenizer in a folder that `save` wrote, given the path of its `tokenizer.json`."""
    config_path = spec_path.with_name(CONFIG_FILE)
    section, config = read_seqmill_section(config_path), read_json(config_path)
    roles = {role: token for role in ROLES if (token := config.get(f"{role}_token"))}
    return TrainedTokenizer(
        section["type"],
        section["alphabet"],
        read_json(spec_path),
        roles,
        **reading_options(section),
    )


def read_whole(spec_path: Path) -> TrainedTokenizer:
    """Read it with its extra files and its config, so that `save` would write them again."""
    config = read_json(spec_path.with_name(CONFIG_FILE))
    extra = {name: read_json(spec_path.with_name(name)) for name in config.pop("seqmill")["files"]}
    return replace(read(spec_path), extra_files=extra, config=config)


def reading_options(section: dict[str, Any]) -> dict[str, Any]:
    """Give the optional `TrainedTokenizer` fields that a config's `seqmill` section sets."""
    return {
        key: section[key]
        for key in ("kept_residues", "drop_unknown_letters", "first_new_id")
        if key in section
    }


def read_seqmill_section(config_path: Path) -> dict[str, Any]:
    """Read the `seqmill` section of a `tokenizer_config.json`, and check its format version."""
    section: dict[str, Any] = read_json(config_path)["seqmill"]
    require_version(config_path, section, VERSION)
    return section
