"""What the config's dataclasses are made of: a base class, limits, and common types of keys."""

from collections.abc import Callable, Collection
from dataclasses import Field, dataclass, field, fields
from typing import Annotated, Any, ClassVar, Literal, TypeVar, cast

from seqmill.base.typed_json import Typed

Value = TypeVar("Value")

AlphabetName = Literal["dna", "protein", "glycan", "text"]
LETTERED = ("dna", "protein")
ANY_ALPHABET = (*LETTERED, "glycan", "text")
# These take the place of a key's own default, in a dataset of that alphabet and its outputs.
DEFAULTS_BY_ALPHABET: dict[str, dict[str, object]] = {
    "glycan": {
        "sequence_column": "wurcs",
        "sequence_field": "wurcs",
        "max_length": 256,
        "overflow": "truncate",
    },
    "text": {"sequence_column": "text", "sequence_field": "text"},
}


@dataclass(frozen=True, eq=False)
class Limits:
    """What a value must meet beside its type, as in `Annotated[int, Limits(least=1)]`."""

    least: int | None = None
    most: int | None = None
    above: int | None = None
    shortest: int = 0  # characters or items
    among: Collection[str] | None = None  # the allowed words
    is_name: bool = False  # whether it becomes a folder
    case_counts: bool = False  # whether two keys of a mapping may differ only in case
    entries_stand_alone: bool = False  # whether the others are still checked if one is refused


@dataclass(frozen=True, eq=False)
class ShortForm:
    """Another type that a key takes, with the function that expands it, as for `shuffle: true`."""

    hint: object
    expand: Callable[[Any], object]


FILLED = Limits(shortest=1)
Text = Annotated[str, FILLED]
Texts = Annotated[list[Text], FILLED]  # for any list, one item stands for a list of it
Cells = Annotated[list[str], FILLED]
Name = Annotated[str, Limits(is_name=True)]
Seed = Annotated[int, Limits(least=0)]
Share = Annotated[float, Limits(least=0, most=1)]
PositiveShare = Annotated[float, Limits(above=0, most=1)]
Length = Annotated[int, Limits(least=1, most=1_000_000_000)]


def not_a_key(default: Value) -> Value:
    """Declare a field that users cannot set: checks fill it in, or a subclass makes it a key."""
    if isinstance(default, list | dict):
        return field(default_factory=default.copy, metadata={"is_key": False})  # type: ignore[return-value]
    return field(default=default, metadata={"is_key": False})


@dataclass(kw_only=True)
class Section(Typed):
    """A mapping in the config. Its fields are the keys, and one with no default is required.

    Where one key decides which others there are, the base class names that key in `chosen_by`. Each
    choice is a subclass, which its `name=` enters in `choices`.
    """

    chosen_by: ClassVar[str] = ""
    choices: ClassVar[dict[str, Any]]

    # As the user wrote it. Only the checks have this.
    written: dict[str, Any] = field(
        default_factory=dict, compare=False, repr=False, metadata={"is_key": False}
    )

    def __init_subclass__(cls, name: str = "") -> None:
        super().__init_subclass__()
        if name:
            cls.choices[name] = cls

    @classmethod
    def key_fields(cls) -> dict[str, Field[Any]]:
        """Give the field of each key. That of a word of Python's, such as `from`, ends in `_`."""
        keys = (key for key in fields(cls) if key.metadata.get("is_key", True))
        return {key.name.removesuffix("_"): key for key in keys}

    def states(self, key: str) -> bool:
        """Tell whether the user gave this key a value."""
        return self.written.get(key) is not None

    def fill_in_defaults_of(self, alphabet: str) -> None:
        """Apply `DEFAULTS_BY_ALPHABET`. Only `max_length: null` keeps its key unset."""
        for key, value in DEFAULTS_BY_ALPHABET.get(alphabet, {}).items():
            is_set = key in self.written if key == "max_length" else self.states(key)
            if key in self.key_fields() and not is_set:
                setattr(self, key, value)


Columns = TypeVar("Columns", bound=str | list[str] | None)


def as_list(names: str | list[str] | None) -> list[str]:
    """Give a key that takes one name or several as a list. An empty name is none."""
    return [names] * bool(names) if isinstance(names, str) else names or []


def in_lower_case(names: Columns) -> Columns:
    """Spell one column's name, or several, as headers are read: stripped, and in lower case."""
    if isinstance(names, list):
        return cast(Columns, [name.strip().lower() for name in names])
    return cast(Columns, names.strip().lower() if isinstance(names, str) else None)
