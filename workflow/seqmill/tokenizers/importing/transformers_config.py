"""What the files beside a `tokenizer.json` change in it, and what of them a saved folder keeps."""

import copy
import json
from pathlib import Path
from typing import Any

import tokenizers

from seqmill.base.errors import SeqmillError
from seqmill.base.files import read_json
from seqmill.config.special_tokens import ROLES
from seqmill.tokenizers.spec import Spec, steps_of

Config = dict[str, Any]

# These classes take `tokenizer.json` as it is. A model's own class builds it anew from the config.
PLAIN_CLASSES = ("PreTrainedTokenizerFast", "TokenizersBackend")
_BERT_KEYS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}
_PARTS = ("normalizer", "pre_tokenizer", "post_processor")
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_EXTRA_SPECIALS = ("additional_special_tokens", "extra_special_tokens")
# They name a class or a place, or are now part of `tokenizer.json`.
_NOT_KEPT = {
    *("tokenizer_class", "auto_map", "backend", "is_local", "local_files_only", "seqmill"),
    *("name_or_path", "added_tokens_decoder"),
    *(f"{role}_token" for role in ROLES),
}


def read_config(files: dict[str, Path]) -> Config:
    """Join the files beside a tokenizer, which are given by name, into one config."""

    def content(name: str) -> Config:
        try:
            return dict(read_json(files[name])) if name in files else {}
        except (TypeError, ValueError) as error:
            raise SeqmillError(f"{files[name]}: bad JSON: {error}") from error

    config, older = content("tokenizer_config.json"), content("special_tokens_map.json")
    if "added_tokens_decoder" in config or "seqmill" in config:
        config = older | config
    else:  # as `transformers` wrote them before it had that key
        added = {str(n): {"content": token} for token, n in content("added_tokens.json").items()}
        config = config | older | {"added_tokens_decoder": added}
    if template := files.get("chat_template.jinja"):
        config["chat_template"] = template.read_text("utf-8")
    return config


def special_token(value: Any) -> str | None:
    """Give the text of a special token, which a config has as a string or as a dict."""
    text = value.get("content") if isinstance(value, dict) else value
    return text if isinstance(text, str) and text else None


def stated_roles(config: Config) -> dict[str, str]:
    roles = {role: special_token(config.get(f"{role}_token")) for role in ROLES}
    return {role: token for role, token in roles.items() if token}


def kept_keys(config: Config) -> Config:
    return {k: v for k, v in config.items() if k not in _NOT_KEPT and not k.endswith("_file")}


def configured(spec: Spec, config: Config) -> Spec:
    """Give the spec with what the config sets, and with all that `tokenizers` fills in."""
    spec = spec | copy.deepcopy({key: spec.get(key) for key in _PARTS})
    if config.get("tokenizer_class") not in PLAIN_CLASSES:
        _set_options(spec, config)
    library = tokenizers.Tokenizer.from_str(json.dumps(spec))
    for token in _tokens_to_add(config, library):
        library.add_tokens([token])
    complete: Spec = json.loads(library.to_str())
    if "dropout" in complete["model"]:
        complete["model"]["dropout"] = None  # it would give other ids on every run
    return complete | {"padding": None, "truncation": None}


def _set_options(spec: Spec, config: Config) -> None:
    for step in steps_of(spec["normalizer"]):
        if step["type"] == "BertNormalizer":
            step |= {own: config[key] for key, own in _BERT_KEYS.items() if key in config}
    if not isinstance(adds_space := config.get("add_prefix_space"), bool):
        return
    for step in (*steps_of(spec["pre_tokenizer"]), *steps_of(spec["post_processor"])):
        is_pre_tokenizer = any(step is own for own in steps_of(spec["pre_tokenizer"]))
        if step["type"] == ("ByteLevel" if is_pre_tokenizer else "RobertaProcessing"):
            step["add_prefix_space"] = adds_space
        elif step["type"] == "Metaspace" and not adds_space:
            step.pop("add_prefix_space", None)
            step["prepend_scheme"] = "never"


def _tokens_to_add(config: Config, library: Any) -> list[Any]:
    """Give the config's added tokens in the order of their ids, and then its new special ones."""
    extra = (config.get(key) or [] for key in _EXTRA_SPECIALS)
    listed = [token for own in extra for token in (own.values() if isinstance(own, dict) else own)]
    order = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")  # in which new ones get their ids
    named = [
        *filter(None, map(special_token, [*(config.get(f"{r}_token") for r in order), *listed]))
    ]

    tokens, known = [], {token.content for token in library.get_added_tokens_decoder().values()}
    described = (config.get("added_tokens_decoder") or {}).items()
    for _, token in sorted(described, key=lambda item: int(item[0])):
        flags = {flag: token[flag] for flag in _FLAGS if flag in token}
        if flags or token["content"] not in known:
            flags["special"] = flags.get("special") or token["content"] in named
            tokens.append(tokenizers.AddedToken(token["content"], **flags))
            known.add(token["content"])
    new = (token for token in dict.fromkeys(named) if token not in known)
    return [*tokens, *(tokenizers.AddedToken(token, special=True) for token in new)]
