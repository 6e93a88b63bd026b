"""A tokenizer's folder: `tokenizer.json`, and what `transformers` and people read beside it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqmill.files import read_json, require_version, write_json, write_text
from seqmill.registry import TOKENIZERS
from seqmill.tokenizers.model import Model, role_tokens
from seqmill.tokenizers.spec import Spec

VERSION = 1
SPEC_FILE = "tokenizer.json"
CONFIG_FILE = "tokenizer_config.json"


@dataclass(frozen=True)
class Trained:
    type: str
    spec: Spec
    takes: str = "raw sequences"  # what `tokenizer.json` takes as input
    extra_files: dict[str, dict[str, Any]] = field(default_factory=dict)

    def load(self) -> Model:
        model: Model = TOKENIZERS[self.type].load().load(self.spec)
        return model


def save(trained: Trained, folder: Path) -> None:
    tokens = trained.load().tokens
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        **{f"{role}_token": token for role, token in role_tokens(trained.spec).items()},
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
        "seqmill": {
            "format_version": VERSION,
            "type": trained.type,
            "vocab_size": len(tokens),
            "input": trained.takes,
        },
    }
    write_json(folder / CONFIG_FILE, config)
    write_text(folder / "vocab.txt", "".join(f"{_on_one_line(token)}\n" for token in tokens))
    for name, content in trained.extra_files.items():
        write_json(folder / name, {"format_version": VERSION, **content})
    # Last, since this is the file that says the folder is complete.
    write_text(folder / SPEC_FILE, json.dumps(trained.spec, ensure_ascii=False) + "\n")


def read(spec_path: Path) -> Trained:
    config_path = spec_path.with_name(CONFIG_FILE)
    own = read_json(config_path)["seqmill"]
    require_version(config_path, own, VERSION)
    return Trained(own["type"], read_json(spec_path), own["input"])


def _on_one_line(token: str) -> str:
    return token if token.isprintable() else token.encode("unicode_escape").decode()
