"""Writing dataclasses as JSON, and reading them back as the same classes."""

import json
from dataclasses import fields
from typing import Any

_CLASS_KEY = ""  # no key of a config or of a user's table is empty
_CLASSES: dict[str, type] = {}


class Typed:
    """The base of the dataclasses that `to_json` writes. It omits fields with `compare=False`."""

    def __init_subclass__(cls) -> None:
        _CLASSES[cls.__name__] = cls


def to_json(value: object) -> str:
    """Write a value on one line, with sorted keys, so that equal values give equal text."""
    return json.dumps(
        value,
        sort_keys=True,
        default=lambda item: _fields(item) | {_CLASS_KEY: type(item).__name__},
    )


def from_json(text: str | bytes) -> Any:
    """Read what `to_json` wrote. The modules that define its classes must have been imported."""

    def build(keys: dict[str, Any]) -> Any:
        return _CLASSES[keys.pop(_CLASS_KEY)](**keys) if _CLASS_KEY in keys else keys

    return json.loads(text, object_hook=build)


def to_plain(value: object) -> Any:
    """Give a value with each dataclass in it turned into a plain mapping."""

    def by_key(item: Any) -> dict[str, Any]:
        return {name.removesuffix("_"): own for name, own in _fields(item).items()}

    return json.loads(json.dumps(value, default=by_key))


def _fields(item: Any) -> dict[str, Any]:
    return {field.name: getattr(item, field.name) for field in fields(item) if field.compare}
