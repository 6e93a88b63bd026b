"""The roles that special tokens play."""

from collections.abc import Collection

# The special tokens that usually play each role, in order of preference.
ROLES = {
    "unk": ("[UNK]", "<unk>", "<|unk|>"),
    "pad": ("[PAD]", "<pad>", "<|pad|>"),
    "eos": ("<|endoftext|>", "[SEP]", "<eos>", "</s>", "[EOS]", "<|eos|>", "<|end_of_text|>"),
    "bos": ("<bos>", "<s>", "[BOS]", "<|bos|>"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]",),
    "mask": ("[MASK]", "<mask>"),
}


def roles_of(tokens: Collection[str], stated: dict[str, str]) -> dict[str, str]:
    """Map each role to its stated token, or else to one of `tokens` with a usual name for it."""
    chosen = {
        role: stated.get(role) or next((name for name in usual if name in tokens), None)
        for role, usual in ROLES.items()
    }
    return {role: token for role, token in chosen.items() if token}
