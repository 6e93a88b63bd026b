"""A tokenizer's folder: `tokenizer.json`, and what `transformers` and people read beside it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqmill.base.files import read_json, require_version, write_json, write_text
from seqmill.config.input_files import EXTRA_FILES
from seqmill.config.registry import TOKENIZERS
from seqmill.config.special_tokens import ROLES
from seqmill.tokenizers.model import Model
from seqmill.tokenizers.spec import Spec

VERSION = 1
SPEC_FILE = "tokenizer.json"
CONFIG_FILE = "tokenizer_config.json"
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

    def load(self) -> Model:
        """Build the `Model` that encodes with this tokenizer."""
        model: Model = TOKENIZERS[self.type].load().load(self.spec)
        model.stated_roles, model.kept_residues = self.roles, self.kept_residues
        return model


Trained = TrainedTokenizer  # its name in a `Tokenizer` that 0.1.0 pickled


def save(trained: TrainedTokenizer, folder: Path) -> None:
    """Write `tokenizer.json`, `tokenizer_config.json`, `vocab.txt` and any extra files."""
    model = trained.load()
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        **{f"{role}_token": model.tokens[number] for role, number in model.roles.items()},
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
        **(trained.config or {}),
        "seqmill": {
            "format_version": VERSION,
            "type": trained.type,
            "alphabet": trained.alphabet,
            "vocab_size": len(model.tokens),
            "roles": model.roles,
            "files": sorted(trained.extra_files),
            "input": "overlapping k-mers separated by spaces" if model.overlapping else "raw text",
            **({"kept_residues": trained.kept_residues} if trained.kept_residues else {}),
        },
    }
    # This file says that the folder is complete, so it goes first and comes last.
    (folder / SPEC_FILE).unlink(missing_ok=True)
    write_json(folder / CONFIG_FILE, config)
    write_text(
        folder / "vocab.txt", "".join(f"{token.translate(_ESCAPES)}\n" for token in model.tokens)
    )
    for name in EXTRA_FILES:
        if name in trained.extra_files:
            write_json(folder / name, {"format_version": VERSION, **trained.extra_files[name]})
        else:
            (folder / name).unlink(missing_ok=True)
    write_text(folder / SPEC_FILE, json.dumps(trained.spec, ensure_ascii=False) + "\n")


def read(spec_path: Path) -> TrainedTokenizer:
    """Read the tokenizer in a folder that `save` wrote, given the path of its `tokenizer.json`."""
    config_path = spec_path.with_name(CONFIG_FILE)
    own, config = read_seqmill_section(config_path), read_json(config_path)
    roles = {role: config[f"{role}_token"] for role in ROLES if f"{role}_token" in config}
    spec, kept = read_json(spec_path), own.get("kept_residues", "")
    return TrainedTokenizer(own["type"], own["alphabet"], spec, roles, kept_residues=kept)


def read_seqmill_section(config_path: Path) -> dict[str, Any]:
    """Read the `seqmill` section of a `tokenizer_config.json`, and check its format version."""
    own: dict[str, Any] = read_json(config_path)["seqmill"]
    require_version(config_path, own, VERSION)
    return own
