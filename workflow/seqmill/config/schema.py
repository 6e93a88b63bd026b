"""Applying the JSON Schema: typing values, filling in defaults and wording what is wrong.

A section whose keys depend on its `format` or `type` is a `oneOf`, with that key as its
`x-chosen-by`. Each choice takes the shared keys through `allOf`. A key that takes a word or a
mapping lists its words under `x-words`.
"""

import copy
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from numbers import Integral
from typing import Any

import yaml
from jsonschema import Draft202012Validator

from seqmill.base.bundle import ROOT
from seqmill.base.errors import did_you_mean

Schema = dict[str, Any]

_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_WORDS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping of keys to values",
}


@cache
def root() -> Schema:
    """Return the whole of `config.schema.yaml`, which is read only once."""
    text = (ROOT / "workflow" / "schemas" / "config.schema.yaml").read_text(encoding="utf-8")
    schema: Schema = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return schema


def definition(name: str) -> Schema:
    """Return the schema that `$defs` has under `name`, expanded."""
    return expanded(root()["$defs"][name])


def expanded(schema: Schema) -> Schema:
    """Return the schema with those that its `$ref` and `allOf` name merged into it."""
    parents = [expanded(parent) for parent in schema.get("allOf", [])]
    if "$ref" in schema:
        parents.append(definition(schema["$ref"].removeprefix("#/$defs/")))
    merged: Schema = {}
    for part in (*parents, schema):
        properties = merged.get("properties", {})
        for key, rules in part.get("properties", {}).items():
            properties = properties | {key: properties.get(key, {}) | rules}
        merged |= part | ({"properties": properties} if properties else {})
    return {key: value for key, value in merged.items() if key not in ("$ref", "allOf")}


def resolve(value: Any, schema: Schema, where: str, problems: list[str]) -> Any:
    """Check a config value against its schema, and return it typed and with defaults filled in.

    A bad value becomes None, and adds a message to `problems`. `where` is its path in the config,
    such as `datasets.genome.window`.
    """
    schema = expanded(schema)
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    value = _coerce_type(value, types)
    if "x-words" in schema and isinstance(value, str):
        schema = schema | {"enum": schema["x-words"]}
    if "enum" in schema and isinstance(value, str):
        value = value.strip().lower()
    fault = _violation_message(value, schema, types)
    if fault:
        problems.append(f"{where}: {fault}")
        return None
    if isinstance(value, list):
        items = [resolve(item, schema["items"], where, problems) for item in value]
        return None if None in items else items
    if not isinstance(value, dict):
        return value
    if "oneOf" in schema:
        return _resolve_choice(value, schema, where, problems)
    if "properties" in schema:
        return _resolve_keys(value, schema, where, problems)
    return _resolve_names(value, schema, where, problems)


def default_by_alphabet(entry: Schema, written: Schema, alphabet: str | None) -> None:
    """Fill into `entry` the defaults that depend on the alphabet, for keys not set in `written`.

    A key that is written as null gets its default too, except `max_length`, which stays unset.
    """
    for key, value in root()["x-defaults-by-alphabet"].get(alphabet, {}).items():
        if (
            key in entry
            and written.get(key) is None
            and (key != "max_length" or key not in written)
        ):
            entry[key] = value


def _coerce_type(value: Any, types: list[str]) -> Any:
    """Convert a value to one of the schema's `types` where it can be, as `"1e6"` to 1000000.

    YAML reads `1e6` as text and `1` as a number, and `--config` gives only text.
    """
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, Integral) and not isinstance(value, int):  # NumPy's
        value = int(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, str) and "string" not in types:
        if "boolean" in types:
            return _WORDS.get(value.lower(), value)
        if {"integer", "number"} & set(types) and _NUMBER.fullmatch(value.strip()):
            exact = Decimal(value.strip().replace("_", ""))
            value = int(exact) if "integer" in types and exact == int(exact) else float(exact)
    if isinstance(value, float) and "integer" in types and value.is_integer():
        return int(value)
    if type(value) in (int, float, bool) and "string" in types and "number" not in types:
        value = str(value)
    if types[0] == "array" and value is not None:  # one item stands for a list of it
        return [value]
    return value


def _violation_message(value: Any, schema: Schema, types: list[str]) -> str | None:
    """Return a message for the first rule that the value breaks. Its items are not checked."""
    if isinstance(value, float) and math.isnan(value):  # it would pass every limit
        return "must not be NaN."
    checked = ("type", "enum", "minimum", "maximum", "exclusiveMinimum", "pattern", "minItems")
    rules = {key: schema[key] for key in (*checked, "minProperties", "minLength") if key in schema}
    error = next(Draft202012Validator(rules).iter_errors(value), None)
    if error is None:
        return None
    limit = error.validator_value
    match error.validator:
        case "type":
            expected = " or ".join(_TYPE_NAMES[name] for name in types if name != "null")
            return f"must be {expected}, but is {'empty' if value is None else repr(value)}."
        case "enum":
            return f"{value!r} is not known. {did_you_mean(value, filter(None, schema['enum']))}"
        case "minimum":
            return f"must be at least {limit:,}, but is {value:,}."
        case "exclusiveMinimum":
            return f"must be more than {limit:,}, but is {value:,}."
        case "maximum":
            return f"must be at most {limit:,}, but is {value:,}."
        case "pattern":
            return f"{value!r} is not allowed. {schema['description']}"
        case "minLength" if value:
            return f"{value!r} must have at least {limit} characters."
    return "is empty."


def _resolve_choice(value: Schema, schema: Schema, where: str, problems: list[str]) -> Any:
    """Resolve a section by the `oneOf` schema that its `format` or `type` chooses."""
    key = schema["x-chosen-by"]
    choices = {c["properties"][key]["enum"][0]: c for c in map(expanded, schema["oneOf"])}
    chosen = value[key].strip().lower() if isinstance(value.get(key), str) else value.get(key)
    if not isinstance(chosen, str) or chosen not in choices:
        fault = f"`{key}` is missing." if chosen is None else f"the {key} {chosen!r} is not known."
        problems.append(f"{where}: {fault} {did_you_mean(chosen or '', choices)}")
        known = {name for choice in choices.values() for name in choice["properties"]}
        problems += [
            _unknown_key(where, name, sorted(known)) for name in value if name not in known
        ]
        return None
    for name in [name for name in value if name not in choices[chosen]["properties"]]:
        if owners := [other for other, choice in choices.items() if name in choice["properties"]]:
            problems.append(
                f"{where}: `{name}` is for the {key} {' or '.join(owners)}, not {chosen}."
            )
            del value[name]
    return _resolve_keys(value, choices[chosen], where, problems)


def _resolve_keys(value: Schema, schema: Schema, where: str, problems: list[str]) -> Schema:
    """Resolve a mapping with fixed keys: report unknown and missing ones, and fill in defaults."""
    properties = schema["properties"]
    problems += [
        _unknown_key(where, key, list(properties)) for key in value if key not in properties
    ]
    resolved = {}
    for key, key_schema in properties.items():
        inner = f"{where}.{key}" if where else key
        if value.get(key) is not None:
            resolved[key] = resolve(value[key], key_schema, inner, problems)
        elif key in schema.get("required", []):
            problems.append(f"{where or 'config'}: `{key}` is missing.")
            resolved[key] = None
        else:
            resolved[key] = copy.deepcopy(expanded(key_schema).get("default"))
    return resolved


def _resolve_names(value: Schema, schema: Schema, where: str, problems: list[str]) -> Schema:
    """Resolve a mapping whose keys the user chooses, such as `datasets`.

    The keys become folders, so two may not differ only in case.
    """
    by_case: dict[str, str] = {}
    for name in value:
        resolve(name, schema["propertyNames"], where, problems)
        if by_case.setdefault(name.casefold(), name) != name and "x-case-counts" not in schema:
            problems.append(
                f"{where}: '{name}' and '{by_case[name.casefold()]}' differ only in case."
            )
    return {
        name: resolve(item, schema["additionalProperties"], f"{where}.{name}", problems)
        for name, item in value.items()
    }


def _unknown_key(where: str, key: str, known: list[str]) -> str:
    return f"{where or 'config'}: the key '{key}' is not known. {did_you_mean(key, known)}"
