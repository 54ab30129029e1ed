"""Writes a value so that the course's YAML reader gives it back, whatever the annotations."""

import base64
import json
from typing import Any

from grader.text import visible
from grader.values import show

_WORDS = {"None": "null", "True": "true", "False": "false"}
_WORDS |= {"nan": ".nan", "inf": ".inf", "-inf": "-.inf"}


def flow(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return visible(json.dumps(value, ensure_ascii=False))
    if kind is bytes:
        return f'!!binary "{base64.b64encode(value).decode()}"'
    if kind is dict:
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if kind in (list, tuple, set, frozenset):
        tag = "" if kind is list else f"!{kind.__name__} "
        return f"{tag}[{', '.join(map(flow, value))}]"
    return _WORDS.get(text := show(value), text)
