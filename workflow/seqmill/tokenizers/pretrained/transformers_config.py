"""What the files beside a `tokenizer.json` change in it, and what of them a saved folder keeps."""

import copy
import json
from pathlib import Path
from typing import Any

import tokenizers

from seqmill.base.errors import SeqmillError
from seqmill.base.user_files.decoding import read_text
from seqmill.config.special_tokens import ROLES
from seqmill.tokenizers.pretrained.transformers_classes import (
    BERT,
    DISTILBERT,
    FAMILY_OF,
    PLAIN,
    ROBERTA,
    Config,
    class_of,
    class_to_save,
    known_class,
)
from seqmill.tokenizers.spec import Spec, steps_of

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
# For the classes that wrap a row in `cls` and `sep` even where the file does not, by their model.
_WRAPPING = {
    "WordPiece": tokenizers.processors.BertProcessing,
    "BPE": tokenizers.processors.RobertaProcessing,
}


def read_config(files: dict[str, Path], tokenizer_class: str | None = None) -> Config:
    """Join the files beside a tokenizer, which are given by name, into one config.

    Its `tokenizer_class` is the one given here, or else the one that `AutoTokenizer` would take.
    """

    def content(name: str) -> Config:
        text = read_text(files[name]) if name in files else "{}"
        try:
            return dict(json.loads(text))
        except (TypeError, ValueError) as error:
            raise SeqmillError(f"{files[name]}: bad JSON: {error}") from error

    config, older = content("tokenizer_config.json"), content("special_tokens_map.json")
    if "added_tokens_decoder" in config or "seqmill" in config:
        config = older | config
    else:  # as `transformers` wrote them before it had that key
        added = {str(n): {"content": token} for token, n in content("added_tokens.json").items()}
        config = config | older | {"added_tokens_decoder": added}
    if template := files.get("chat_template.jinja"):
        config["chat_template"] = read_text(template)
    if tokenizer_class:
        return config | {"tokenizer_class": known_class(tokenizer_class)}
    # A folder that seqmill saved may share its place with any model.
    model_config = {} if "seqmill" in config else content("config.json")
    return config | {"tokenizer_class": class_of(config, model_config)}


def with_defaults(config: Config, spec: Spec) -> Config:
    """Add to a config what `transformers` takes from the class, and from the file's own padding."""
    family = FAMILY_OF.get(config["tokenizer_class"])
    defaults = {}
    if truncation := spec.get("truncation"):
        defaults["truncation_side"] = truncation.get("direction", "right").lower()
    if padding := spec.get("padding"):
        defaults["padding_side"] = padding["direction"].lower()
        defaults["pad_token"] = padding["pad_token"]
    if family:  # a token that the vocabulary lacks would make it larger than the model's table
        known = {*_vocabulary(spec), *(token["content"] for token in spec.get("added_tokens", []))}
        defaults |= {k: v for k, v in family.supplied.items() if isinstance(v, list) or v in known}
    return defaults | config


def _vocabulary(spec: Spec) -> list[str]:
    vocabulary = spec["model"]["vocab"]  # Unigram's is a list, with a score for each token
    return list(vocabulary) if isinstance(vocabulary, dict) else [name for name, _ in vocabulary]


def special_token(value: Any) -> str | None:
    """Give the text of a special token, which a config has as a string or as a dict."""
    text = value.get("content") if isinstance(value, dict) else value
    return text if isinstance(text, str) and text else None


def stated_roles(config: Config) -> dict[str, str]:
    roles = {role: special_token(config.get(f"{role}_token")) for role in ROLES}
    return {role: token for role, token in roles.items() if token}


def config_to_save(config: Config, spec: Spec, is_recut: bool = False) -> Config:
    """Give the config keys that make `AutoTokenizer` read a saved `spec` as it reads the model.

    They have a `tokenizer_class` only where they state all of the model's special tokens.
    """
    kept = {k: v for k, v in config.items() if k not in _NOT_KEPT and not k.endswith("_file")}
    if not (name := class_to_save(config["tokenizer_class"], spec, is_recut)):
        return kept
    # A class builds these steps anew, with its own default for an option that is not stated.
    for step in (*steps_of(spec["normalizer"]), *steps_of(spec["pre_tokenizer"])):
        if name != PLAIN and step["type"] == "BertNormalizer":
            kept |= {key: step[option] for key, option in _BERT_KEYS.items()}
        elif name != PLAIN and step["type"] == "ByteLevel":
            kept["add_prefix_space"] = step["add_prefix_space"]
    roles = (f"{role}_token" for role in ROLES)
    tokens = {key: special_token(config[key]) for key in roles if key in config}
    return {"tokenizer_class": name, **tokens, **kept}


def configured(spec: Spec, config: Config) -> Spec:
    """Apply the config to the spec, and fill in the defaults of `tokenizers`."""
    spec = spec | copy.deepcopy({key: spec.get(key) for key in _PARTS})
    if config["tokenizer_class"] != PLAIN:
        _set_options(spec, config)
    library = tokenizers.Tokenizer.from_str(json.dumps(spec))
    for token in _tokens_to_add(config, library):
        library.add_tokens([token])
    wrapping = _WRAPPING.get(type(library.model).__name__)
    if wrapping and FAMILY_OF.get(config["tokenizer_class"]) in (BERT, DISTILBERT, ROBERTA):
        edges = [token for role in ("sep", "cls") if (token := stated_roles(config).get(role))]
        if len(edges) == 2 and not library.num_special_tokens_to_add(False):
            library.post_processor = wrapping(
                *((name, library.token_to_id(name)) for name in edges)
            )
    complete: Spec = json.loads(library.to_str())
    if "dropout" in complete["model"]:
        complete["model"]["dropout"] = None  # it would give other ids on every run
    return complete | {"padding": None, "truncation": None}


def _set_options(spec: Spec, config: Config) -> None:
    for step in steps_of(spec["normalizer"]):
        if step["type"] == "BertNormalizer":
            step |= {option: config[key] for key, option in _BERT_KEYS.items() if key in config}
    if not isinstance(adds_space := config.get("add_prefix_space"), bool):
        return
    for step in (*steps_of(spec["pre_tokenizer"]), *steps_of(spec["post_processor"])):
        is_pre_tokenizer = any(step is other for other in steps_of(spec["pre_tokenizer"]))
        if step["type"] == ("ByteLevel" if is_pre_tokenizer else "RobertaProcessing"):
            step["add_prefix_space"] = adds_space
        elif step["type"] == "Metaspace" and not adds_space:
            step.pop("add_prefix_space", None)
            step["prepend_scheme"] = "never"


def _tokens_to_add(config: Config, library: Any) -> list[Any]:
    """Give the config's added tokens in the order of their ids, and then its new special ones."""
    extra = (config.get(key) or [] for key in _EXTRA_SPECIALS)
    listed = [
        token for group in extra for token in (group.values() if isinstance(group, dict) else group)
    ]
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
