"""Turning a config as it was written into its dataclasses, and wording what is wrong with it."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, fields, replace
from decimal import Decimal
from numbers import Integral
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from seqmill.base.errors import did_you_mean
from seqmill.config.keys.section import Limits, Section, ShortForm

REFUSED: Any = object()  # stands for a value that has added a message to `problems`
NAME = re.compile(r"\w([\w.+-]{0,62}[\w+-])?")

_NAME_RULE = (
    'A name becomes a folder: use up to 64 letters, digits and "_", with ".", "+" or "-" inside.'
)
_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_WORDS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_KIND_NAMES = {
    int: "a whole number",
    float: "a number",
    str: "text",
    bool: "true or false",
    list: "a list",
    dict: "a mapping of keys to values",
}


class Form(NamedTuple):
    """One of the shapes that a key takes, such as a word or a mapping."""

    kind: type  # among `_KIND_NAMES`
    hint: Any
    limits: Limits
    expand: Callable[[Any], object] | None = None  # for a short form


def forms_of(hint: Any, limits: Limits = Limits()) -> Iterator[Form]:  # noqa: B008
    """Yield the forms that a type hint allows, each with its limits."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        for note in arguments[1:]:
            if isinstance(note, ShortForm):
                yield from (form._replace(expand=note.expand) for form in forms_of(note.hint))
            else:
                changed = (f.name for f in fields(note) if getattr(note, f.name) is not f.default)
                limits = replace(limits, **{name: getattr(note, name) for name in changed})
        yield from forms_of(arguments[0], limits)
    elif origin in (Union, UnionType):
        for member in arguments:
            yield from forms_of(member, limits)
    elif origin is Literal:
        yield Form(str, str, replace(limits, among=arguments))
    elif hint is not NoneType:
        kind = origin or hint
        yield Form(dict if issubclass(kind, Section) else kind, hint, limits)


def resolve(value: Any, hint: Any, where: str, problems: list[str]) -> Any:
    """Check a config value against a type hint, and return it typed and with its defaults.

    A bad value gives `REFUSED`, and adds a message to `problems`. `where` is its path in the
    config, such as `datasets.genome.window`.
    """
    return _resolve(value, list(forms_of(hint)), where, problems)


def _resolve(value: Any, forms: list[Form], where: str, problems: list[str]) -> Any:
    kinds = [form.kind for form in forms]
    value = _coerced(value, kinds)
    kind = next((kind for kind in (bool, str, int, float) if isinstance(value, kind)), type(value))
    form = next((f for f in forms if f.kind is kind or (f.kind, kind) == (float, int)), None)
    if form is None:
        expected = " or ".join(_KIND_NAMES[kind] for kind in kinds)
        fault = f"must be {expected}, but is {'empty' if value is None else repr(value)}."
    else:
        value = value.strip().lower() if form.limits.among else value
        fault = _broken_limit(value, form.limits)
    if form is None or fault:
        problems.append(f"{where}: {fault}")
        return REFUSED
    if form.expand:
        return form.expand(value)
    if kind is list:
        item_forms = list(forms_of(*get_args(form.hint)))
        items = [_resolve(item, item_forms, where, problems) for item in value]
        return REFUSED if REFUSED in items else items
    if kind is not dict:
        return value
    if get_origin(form.hint) is dict:
        return _resolve_names(value, form, where, problems)
    section = _chosen(value, form.hint, where, problems) if form.hint.chosen_by else form.hint
    return _resolve_keys(value, section, where, problems) if section else REFUSED


def _coerced(value: Any, kinds: list[type]) -> Any:
    """Convert a value to one of these kinds where it can be, as `"1e6"` to 1000000.

    YAML reads `1e6` as text and `1` as a number, and `--config` gives only text.
    """
    if isinstance(value, Mapping) and dict in kinds:
        return {str(key): item for key, item in value.items()}
    if isinstance(value, Integral) and not isinstance(value, int):  # NumPy's
        value = int(value)
    if isinstance(value, list | tuple):
        return list(value)
    if kinds[0] is list and value is not None:  # one item stands for a list of it
        return [value]
    if isinstance(value, str) and str not in kinds:
        if bool in kinds:
            return _WORDS.get(value.lower(), value)
        if {int, float} & set(kinds) and _NUMBER.fullmatch(value.strip()):
            exact = Decimal(value.strip().replace("_", ""))
            value = int(exact) if int in kinds and exact == int(exact) else float(exact)
    if isinstance(value, float) and int in kinds and value.is_integer():
        return int(value)
    return str(value) if type(value) in (int, float, bool) and str in kinds else value


def _broken_limit(value: Any, limits: Limits) -> str:
    """Give a message for the first limit that a value breaks, or "". Its items are not checked."""
    if isinstance(value, float) and math.isnan(value):  # it would pass every limit
        return "must not be NaN."
    if limits.among and value not in limits.among:
        return f"{value!r} is not known. {did_you_mean(value, limits.among)}"
    if limits.least is not None and value < limits.least:
        return f"must be at least {limits.least:,}, but is {value:,}."
    if limits.most is not None and value > limits.most:
        return f"must be at most {limits.most:,}, but is {value:,}."
    if limits.above is not None and value <= limits.above:
        return f"must be more than {limits.above:,}, but is {value:,}."
    if limits.is_name and not NAME.fullmatch(value):
        return f"{value!r} is not allowed. {_NAME_RULE}"
    if limits.shortest and len(value) < limits.shortest:
        return (
            f"{value!r} must have at least {limits.shortest} characters." if value else "is empty."
        )
    return ""


def _chosen(
    value: dict[str, Any], base: type[Section], where: str, problems: list[str]
) -> type[Section] | None:
    """Give the class that a section's `format` or `type` chooses. Drop others' keys."""
    key, choices = base.chosen_by, base.choices
    chosen = value[key].strip().lower() if isinstance(value.get(key), str) else value.get(key)
    if not isinstance(chosen, str) or chosen not in choices:
        fault = f"`{key}` is missing." if chosen is None else f"the {key} {chosen!r} is not known."
        problems.append(f"{where}: {fault} {did_you_mean(chosen or '', choices)}")
        known = sorted({name for choice in choices.values() for name in choice.key_fields()})
        problems += [_unknown_key(where, name, known) for name in value if name not in known]
        return None
    section: type[Section] = choices[chosen]
    value[key] = chosen
    for name in [name for name in value if name not in section.key_fields()]:
        if owners := [other for other, choice in choices.items() if name in choice.key_fields()]:
            problems.append(
                f"{where}: `{name}` is for the {key} {' or '.join(owners)}, not {chosen}."
            )
            del value[name]
    return section


def _resolve_keys(
    value: dict[str, Any], section: type[Section], where: str, problems: list[str]
) -> Any:
    """Resolve a mapping with fixed keys, and report unknown and missing ones."""
    known = section.key_fields()
    problems += [_unknown_key(where, key, list(known)) for key in value if key not in known]
    resolved = {}
    for key, field in known.items():
        if value.get(key) is not None:
            inner = f"{where}.{key}" if where else key
            resolved[field.name] = resolve(value[key], field.type, inner, problems)
        elif field.default is MISSING and field.default_factory is MISSING:
            problems.append(f"{where or 'config'}: `{key}` is missing.")
            resolved[key] = REFUSED
    return REFUSED if REFUSED in resolved.values() else section(**resolved, written=value)


def _resolve_names(value: dict[str, Any], form: Form, where: str, problems: list[str]) -> Any:
    """Resolve a mapping whose keys the user chooses, such as `datasets`.

    The keys may become folders, so two may not differ only in case.
    """
    name_forms, item_forms = (list(forms_of(hint)) for hint in get_args(form.hint))
    by_case: dict[str, str] = {}
    for name in value:
        _resolve(name, name_forms, where, problems)
        if by_case.setdefault(name.casefold(), name) != name and not form.limits.case_counts:
            problems.append(
                f"{where}: '{name}' and '{by_case[name.casefold()]}' differ only in case."
            )
    items = {name: _resolve(value[name], item_forms, f"{where}.{name}", problems) for name in value}
    kept = {name: item for name, item in items.items() if item is not REFUSED}
    return kept if len(kept) == len(items) or form.limits.entries_stand_alone else REFUSED


def _unknown_key(where: str, key: str, known: list[str]) -> str:
    return f"{where or 'config'}: the key '{key}' is not known. {did_you_mean(key, known)}"
