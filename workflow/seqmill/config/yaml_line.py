"""Writing a line that the user can paste into a config."""

import json
import re
from collections.abc import Mapping
from typing import Any

_PLAIN = re.compile(r"[A-Za-z0-9_][\w./+-]*", re.ASCII)
# YAML would take these for another type than text, and respell them.
_OTHER_TYPE = re.compile(r"(?i)null|yes|no|on|off|[\d_.+-]*\d[\w.+-]*")


def yaml_line(key: str, value: Any) -> str:
    """Give a key and its value on one line, as `split: {where: {test: {set: "held out"}}}`."""
    return f"{key}: {_flow(value)}"


def _flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(yaml_line(_flow(key), item) for key, item in value.items()) + "}"
    if isinstance(value, list):
        return _flow(value[0]) if len(value) == 1 else f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _OTHER_TYPE.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
