"""The keys of each tokenizer type."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal, Self

from seqmill.base.errors import SeqmillError, did_you_mean
from seqmill.base.typed_json import to_json
from seqmill.config.input_files import SOURCE_FILE, tokenizer_files
from seqmill.config.keys.section import (
    ANY_ALPHABET,
    LETTERED,
    Length,
    Limits,
    PositiveShare,
    Section,
    Seed,
    Text,
    Texts,
    not_a_key,
)
from seqmill.config.special_tokens import ROLES, roles_of

TOKENIZERS: dict[str, type["TokenizerKeys"]] = {}  # by `type`
PATTERNS = ("gpt2", "gpt4")

SpecialToken = Annotated[str, Limits(shortest=2)]
Role = Annotated[str, Limits(among=(*ROLES, "others"))]
VocabSize = Annotated[int, Limits(least=1, most=1_000_000)]
MergeCount = Annotated[int, Limits(least=0, most=1_000_000)]
Frequency = Annotated[int, Limits(least=0, most=10**15)]


@dataclass(kw_only=True)
class TokenizerKeys(Section):
    """An entry of `tokenizers`. Each type subclasses it, and overrides what differs."""

    chosen_by = "type"
    choices = TOKENIZERS
    module: ClassVar[str]  # which is a `tokenizers.interface.TokenizerType`
    alphabets: ClassVar[tuple[str, ...]] = ANY_ALPHABET
    memory_per_byte: ClassVar[int]  # of a record shard, to count or to encode it
    counts_words: ClassVar[bool] = False  # whether it learns from word counts
    counting_keys: ClassVar[tuple[str, ...]] = ()  # the keys that those depend on
    every_split: ClassVar[bool] = False  # whether it learns from more than `train`

    type: str
    train_on: list[str] = not_a_key([])
    alphabet: str | None = not_a_key(None)  # of its datasets

    def problems(self) -> Iterator[str]:
        """Yield a message for each mistake among the type's own keys, which it may also tidy."""
        yield from ()

    def encoding_memory(self, shard_bytes: int) -> float:
        """Estimate the bytes in memory while a record shard is encoded."""
        return self.memory_per_byte * shard_bytes

    def for_counting(self) -> Self:
        """Give a copy with only the keys that word counts depend on."""
        return type(self)(type=self.type, **{key: getattr(self, key) for key in self.counting_keys})

    @property
    def counting(self) -> str:
        """A name for how it counts words. Tokenizers with the same one share their counts."""
        if (keys := self.for_counting()) == type(self)(type=self.type):
            return self.type
        return f"{self.type}-{hashlib.sha256(to_json(keys).encode()).hexdigest()[:8]}"

    @property
    def base(self) -> str | None:
        """The name of the tokenizer that it goes on from."""
        return None

    @property
    def modules(self) -> list[str]:
        """The modules that may serve it."""
        return [self.module]

    @property
    def extra_files(self) -> list[str]:
        """The files in its folder beside those that every tokenizer has."""
        return []

    @property
    def template_length(self) -> int:
        """How many special tokens wrap a row. If the config cannot tell, `encode` checks later."""
        return 0

    @property
    def lacks_an_end_token(self) -> bool:
        """Whether the config alone shows that it has no `eos_id`."""
        return False


@dataclass(kw_only=True)
class KmerKeys(TokenizerKeys, name="kmer"):
    module = "seqmill.tokenizers.types.kmer"
    alphabets = ("dna",)
    memory_per_byte = 6

    k: Annotated[int, Limits(least=1, most=8)]
    overlapping: bool = True

    @property
    def template_length(self) -> int:
        return 2 if self.overlapping else 1


@dataclass(kw_only=True)
class CodonKeys(TokenizerKeys, name="codon"):
    module = "seqmill.tokenizers.types.codon"
    alphabets = ("dna",)
    memory_per_byte = 20

    @property
    def template_length(self) -> int:
        return 2


@dataclass(kw_only=True)
class TrainedKeys(TokenizerKeys):
    """The keys of the types that learn from datasets."""

    train_on: Texts = field(default_factory=list)
    special_tokens: list[SpecialToken] | dict[Role, SpecialToken | list[SpecialToken]] | None = None
    # The same in order, which a job's sorted JSON would lose, and the roles that it names.
    specials: list[str] | None = not_a_key(None)
    special_roles: dict[str, str] = not_a_key({})

    def problems(self) -> Iterator[str]:
        if not isinstance(self.special_tokens, dict):
            self.specials = self.special_tokens
            if len(set(self.specials or [])) < len(self.specials or []):
                yield "`special_tokens` has a token twice."
            return
        named = {key.strip().lower(): value for key, value in self.special_tokens.items() if value}
        for role, token in named.items():
            if role != "others" and isinstance(token, str):
                self.special_roles[role] = token
            elif role != "others":
                yield (
                    f"`special_tokens.{role}` must be one token. If it has brackets, put it in "
                    "quotes, as in '[PAD]'."
                )
                return
        every = ([value] if isinstance(value, str) else value for value in named.values())
        self.specials = list(dict.fromkeys(token for value in every for token in value))

    def lacks_role(self, role: str) -> bool:
        """Tell whether `special_tokens` is set and has no token for this role."""
        return self.specials is not None and role not in roles_of(self.specials, self.special_roles)

    @property
    def lacks_an_end_token(self) -> bool:
        return self.lacks_role("eos")


@dataclass(kw_only=True)
class MergingKeys(TrainedKeys):
    """The keys of every BPE type. Once checked, it has either `vocab_size` or `num_merges`."""

    base_size: ClassVar[dict[str, int]]  # tokens before any merge, by alphabet

    vocab_size: VocabSize | None = None
    num_merges: MergeCount | None = None
    min_frequency: Frequency = 2
    max_token_length: Length | None = None

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.states("vocab_size") and self.states("num_merges"):
            yield "give either `vocab_size` or `num_merges`, not both."
        elif self.states("vocab_size"):
            self.num_merges = None
        elif self.states("num_merges"):
            self.vocab_size = None
        fixed = 0 if self.base else self.base_size.get(self.alphabet or "", 0)
        if fixed and self.specials is not None:
            fixed += len(self.specials) - (2 if self.alphabet == "text" else 5)
        if self.vocab_size is not None and self.vocab_size < fixed:
            yield (
                f"`vocab_size` is {self.vocab_size}, but the special tokens and the alphabet "
                f"alone take {fixed}."
            )

    def merges_wanted(self, base_size: int) -> int:
        """Give the number of merges to learn, on top of so many tokens."""
        return (self.num_merges or 0) if self.vocab_size is None else self.vocab_size - base_size

    @property
    def sampling(self) -> "SampleKeys | None":
        """The part of its datasets that it learns from, if that is not all."""
        return None

    @property
    def extra_files(self) -> list[str]:
        return ["training.json"]

    @property
    def template_length(self) -> int:
        return 2 if self.specials is None and "text" not in self.alphabets else 0


@dataclass(kw_only=True)
class SampleKeys(Section):
    fraction: PositiveShare
    seed: Seed = 0


@dataclass(kw_only=True)
class GrowingKeys(MergingKeys):
    """The keys of the BPE types that can go on from another tokenizer."""

    from_: Text | None = None
    learns: bool = not_a_key(True)  # or else it only keeps the first merges of `from`

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if not self.from_:
            return
        if not (self.states("vocab_size") or self.states("num_merges")):
            yield "with `from`, give the new `vocab_size`, or `num_merges` for that many more."
        for key in filter(self.states, ("special_tokens", "pattern", "normalize")):
            yield f"it keeps the special tokens and the rules of `from`, so it takes no `{key}`."

    @property
    def base(self) -> str | None:
        return self.from_

    def encoding_memory(self, shard_bytes: int) -> float:
        return _library_memory(shard_bytes) if self.from_ else super().encoding_memory(shard_bytes)

    @property
    def modules(self) -> list[str]:
        return [self.module, *[PretrainedKeys.module] * bool(self.from_)]

    @property
    def template_length(self) -> int:
        return 0 if self.from_ else super().template_length


@dataclass(kw_only=True)
class LetterBpeKeys(GrowingKeys, name="bpe"):
    module = "seqmill.tokenizers.types.letter_bpe"
    alphabets = LETTERED
    memory_per_byte = 4
    base_size: ClassVar = {"dna": 10, "protein": 26}

    vocab_size: VocabSize | None = 4096
    sample: SampleKeys | None = None

    @property
    def sampling(self) -> SampleKeys | None:
        return self.sample


@dataclass(kw_only=True)
class WurcsBpeKeys(MergingKeys, name="wurcs_bpe"):
    module = "seqmill.tokenizers.types.wurcs_bpe"
    alphabets = ("glycan",)
    memory_per_byte = 12
    counts_words = True
    base_size: ClassVar = {"glycan": 100}

    num_merges: MergeCount | None = 500
    max_token_length: Length | None = 20

    @property
    def extra_files(self) -> list[str]:
        return [*super().extra_files, "bpe_vocabulary.json"]


@dataclass(kw_only=True)
class IupacKeys(TrainedKeys, name="iupac"):
    module = "seqmill.tokenizers.types.iupac"
    alphabets = ("glycan",)
    memory_per_byte = 30
    counts_words = True

    min_frequency: Frequency = 1

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.lacks_role("unk"):
            yield "iupac needs a token for new residues: give `special_tokens` the role `unk`."

    @property
    def extra_files(self) -> list[str]:
        return ["bpe_vocabulary.json"]

    @property
    def template_length(self) -> int:
        return 2 if self.specials is None else 0


@dataclass(kw_only=True)
class TextBpeKeys(MergingKeys):
    """The keys of both BPE types for text."""

    alphabets = ("text",)
    counts_words = True

    min_frequency: Frequency = 1
    normalize: Literal["nfc", "nfkc"] | None = None

    def encoding_memory(self, shard_bytes: int) -> float:
        if self.counting == self.type:
            return super().encoding_memory(shard_bytes)
        return _library_memory(shard_bytes)  # some records may go through `tokenizers`


@dataclass(kw_only=True)
class ByteBpeKeys(TextBpeKeys, GrowingKeys, name="byte_bpe"):
    module = "seqmill.tokenizers.types.byte_bpe"
    memory_per_byte = 14
    counting_keys = ("pattern", "normalize", "from_")
    base_size: ClassVar = {"text": 258}

    vocab_size: VocabSize | None = 16000
    pattern: Text = "gpt2"

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        name = re.sub("[-_ ]", "", self.pattern.lower())
        if name in PATTERNS:
            self.pattern = name
        elif re.fullmatch(r"[\w-]+", self.pattern):  # as a pattern, it would cut at one word
            yield f"the `pattern` '{self.pattern}' is not known. {did_you_mean(name, PATTERNS)}"


@dataclass(kw_only=True)
class WordBpeKeys(TextBpeKeys, name="word_bpe"):
    module = "seqmill.tokenizers.types.word_bpe"
    memory_per_byte = 32
    counting_keys = ("normalize",)
    base_size: ClassVar = {"text": 4}

    num_merges: MergeCount | None = 1000

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.lacks_role("unk"):
            yield "word_bpe needs a token for new characters: give `special_tokens` the role `unk`."


@dataclass(kw_only=True)
class CharKeys(TrainedKeys, name="char"):
    module = "seqmill.tokenizers.types.char"
    memory_per_byte = 10
    counts_words = True
    every_split = True

    @property
    def lacks_an_end_token(self) -> bool:
        return self.specials is None or super().lacks_an_end_token


@dataclass(kw_only=True)
class PretrainedKeys(TokenizerKeys, name="pretrained"):
    module = "seqmill.tokenizers.types.pretrained"
    memory_per_byte = 32

    path: Text | None = None
    model: Text | None = None
    revision: Text | None = None
    eos_token: Text | None = None
    tokenizer_class: Text | None = None
    drop_unknown_letters: bool = False
    keeps_rare_residues: bool = not_a_key(False)  # as its datasets do

    def problems(self) -> Iterator[str]:
        if bool(self.path) == bool(self.model):
            yield "give either `path` or `model`."
        elif self.revision and self.path:
            yield "`revision` goes with `model`, not `path`."
        elif self.path:
            try:
                tokenizer_files(self.path)
            except SeqmillError as error:
                yield str(error)

    def encoding_memory(self, shard_bytes: int) -> float:
        return _library_memory(shard_bytes)

    @property
    def modules(self) -> list[str]:
        return [keys.module for keys in TOKENIZERS.values()]  # the file may be of any type

    @property
    def extra_files(self) -> list[str]:
        return [file.name for file in tokenizer_files(self.path)] if self.path else [SOURCE_FILE]


def _library_memory(shard_bytes: int) -> float:
    """Estimate the memory to encode a shard with `tokenizers`, which is most for a long record."""
    return PretrainedKeys.memory_per_byte * shard_bytes + 250 * min(shard_bytes, 5_000_000)
