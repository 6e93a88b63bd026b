"""What the tokenizers of both glycan notations have in common."""

from seqmill.tokenizers.model import Model


class GlycanModel(Model):
    """Encodes raw text with `tokenizers`, which unlike `encode` also takes a glycan's fragment."""

    takes_excerpts = False

    def encode_text(self, text: str, alphabet: str) -> list[int]:
        return self.reference_ids(text.strip())

    def encode_texts(self, texts: list[str], alphabet: str) -> list[list[int]]:
        encodings = self._reference.encode_batch_fast(
            [*map(str.strip, texts)], add_special_tokens=False
        )
        return [encoding.ids for encoding in encodings]
