"""The special tokens of a trained tokenizer: its type's defaults, or `special_tokens`."""

from dataclasses import dataclass, field

from seqmill.config.keys.tokenizers import TrainedKeys
from seqmill.config.special_tokens import roles_of
from seqmill.tokenizers.spec import Spec, template_of

BERT_SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
TEXT_SPECIALS = ["<|endoftext|>", "<|unk|>"]


@dataclass(frozen=True)
class Specials:
    tokens: list[str]  # from id 0
    unknown: str | None
    template: tuple[list[str], list[str]]  # for the types that wrap a row
    stated_roles: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_keys(cls, keys: TrainedKeys, usual: list[str]) -> "Specials":
        """Take the config's special tokens, or else the `usual` ones.

        A row starts with `cls` or else `bos`, and ends with `sep` or else `eos`.
        """
        tokens = usual if keys.specials is None else keys.specials
        roles = roles_of(tokens, stated := keys.special_roles)
        edges = roles.get("cls", roles.get("bos")), roles.get("sep", roles.get("eos"))
        before, after = ([token] if token else [] for token in edges)
        return cls(tokens, roles.get("unk"), (before, after), stated)

    @classmethod
    def of_spec(cls, spec: Spec) -> "Specials":
        tokens = [token["content"] for token in spec.get("added_tokens") or []]
        before, after = ([t for t in side if t in tokens] for side in template_of(spec))
        return cls(tokens, spec["model"].get("unk_token"), (before, after))
