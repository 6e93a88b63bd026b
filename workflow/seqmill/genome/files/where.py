"""Matching a dataset's `where` against the attributes of an annotation."""

import re
from collections import Counter
from urllib.parse import unquote

from seqmill.base.errors import SeqmillError, comma_list, did_you_mean

SAMPLED_LINES = 50  # of each chunk, whose attributes' names a message can show
MOST_VALUES = 1000  # that are remembered for a message
_GFF3_KEY = re.compile(r"(?:^|;)\s*([^=;]+?)\s*=")
_GTF_KEY = re.compile(r'(?:^|;)\s*([^\s;"]+)\s+(?:"[^"]*"|[^;]*)')


class Where:
    """Tests attributes against `where`, and remembers them to explain why nothing matched."""

    def __init__(self, wanted: dict[str, list[str]] | None) -> None:
        self.wanted = {key: set(values) for key, values in (wanted or {}).items()}
        self.all_keys = (1 << len(self.wanted)) - 1  # the bits of a full match
        self._keys: Counter[str] = Counter()
        self._values: dict[str, Counter[str]] = {key: Counter() for key in self.wanted}

    def bits_of(self, attributes: list[str], is_gff3: list[bool]) -> tuple[list[int], list[int]]:
        """Give each line two bit masks: bit i says that it has key i, and with a wanted value."""
        lines = list(zip(attributes, is_gff3, strict=True))
        for text, gff3 in lines[:: len(lines) // SAMPLED_LINES + 1]:
            self._keys.update((_GFF3_KEY if gff3 else _GTF_KEY).findall(text))
        stated, bits = [0] * len(lines), [0] * len(lines)
        for bit, (key, wanted) in enumerate(self.wanted.items()):
            in_gff3 = re.compile(rf";\s*{re.escape(key)}\s*=([^;]*)")
            in_gtf = re.compile(rf';\s*{re.escape(key)}\s+("[^"]*"|[^;]*)')
            seen = self._values[key]
            for index, (text, gff3) in enumerate(lines):
                if key not in text:
                    continue
                found = (in_gff3 if gff3 else in_gtf).findall(f";{text}")
                if gff3:
                    values = [
                        unquote(item.strip()) for listed in found for item in listed.split(",")
                    ]
                else:
                    values = [value.strip().strip('"') for value in found]
                stated[index] |= bool(values) << bit
                bits[index] |= (not wanted.isdisjoint(values)) << bit
                for value in values:
                    if len(seen) < MOST_VALUES or value in seen or value in wanted:
                        seen[value] += 1
        return stated, bits

    def nothing_matches(self, path: str) -> SeqmillError:
        return SeqmillError(f"{path}: `where` matches no transcript. {self._cause()}")

    def _cause(self) -> str:
        for key, seen in self._values.items():
            if not seen:
                keys = [name for name, _ in self._keys.most_common()]
                hint = did_you_mean(key, keys)
                return (
                    f"No gene or transcript has the attribute `{key}`. They have: "
                    f"{comma_list(keys, 30) or 'none'}." + f" {hint}" * hint.startswith("Did")
                )
            if self.wanted[key].isdisjoint(seen):
                return (
                    f"`{key}` is never {' or '.join(map(repr, sorted(self.wanted[key])))}. It is "
                    f"{comma_list((repr(value) for value, _ in seen.most_common()), 12)}."
                )
        keys_shown = " and ".join(f"`{key}`" for key in self.wanted)
        return f"Some lines match {keys_shown}, but no transcript does so together with its gene."
