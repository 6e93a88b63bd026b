"""Write the config's JSON Schema, which editors and Snakemake's catalog read, from its classes."""

from dataclasses import MISSING
from typing import Any, get_args, get_origin

import yaml

from seqmill.base.bundle import ROOT
from seqmill.config.keys.section import Section
from seqmill.config.model import Config
from seqmill.config.resolve import NAME, Form, forms_of

PATH = ROOT / "workflow/schemas/config.schema.yaml"
TYPES = {int: "integer", float: "number", str: "string", bool: "boolean"}
TYPES |= {list: "array", dict: "object"}
SHORTEST: dict[type, str] = {str: "minLength", list: "minItems", dict: "minProperties"}

Schema = dict[str, Any]


def schema_of(hint: Any) -> Schema:
    """Give the schema of a key's type. Where a list comes first, one item may stand for it."""
    forms = list(forms_of(hint))
    schemas = list(map(_of_form, forms))
    if forms[0].kind is list:
        schemas.append(schemas[0]["items"])
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _of_form(form: Form) -> Schema:
    limits, arguments = form.limits, get_args(form.hint)
    schema: Schema = {
        "type": TYPES[form.kind],
        "enum": limits.among and list(limits.among),
        "minimum": limits.least,
        "exclusiveMinimum": limits.above,
        "maximum": limits.most,
        "pattern": f"^{NAME.pattern}$" if limits.is_name else None,
        SHORTEST.get(form.kind, ""): limits.shortest or None,
    }
    if form.kind is list:
        schema["items"] = schema_of(*arguments)
    elif get_origin(form.hint) is dict:
        schema["propertyNames"], schema["additionalProperties"] = map(schema_of, arguments)
    elif form.kind is dict and form.hint.chosen_by:
        schema["oneOf"] = [_of_section(keys, name) for name, keys in form.hint.choices.items()]
    elif form.kind is dict:
        schema |= _of_section(form.hint)
    return {key: value for key, value in schema.items() if value is not None}


def _of_section(section: type[Section], chosen: str = "") -> Schema:
    properties, required = {}, []
    for name, key in section.key_fields().items():
        properties[name] = {"const": chosen} if name == section.chosen_by else schema_of(key.type)
        if key.default is MISSING and key.default_factory is MISSING:
            required.append(name)
        elif key.default not in (MISSING, None):
            properties[name]["default"] = key.default
    return {"required": required, "additionalProperties": False, "properties": properties}


def text() -> str:
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "seqmill config"}
    schema = yaml.safe_dump(heading | schema_of(Config), sort_keys=False, default_flow_style=None)
    return f"# `make schema` writes this from seqmill/config/keys/.\n{schema}"


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
