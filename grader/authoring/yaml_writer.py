"""Writes a value so that the course's YAML reader gives it back, whatever the annotations."""

import base64
import json
from typing import Any

from grader.escaping import visible
from grader.values.arrays import Array, Scalar
from grader.values.encoding import Drained
from grader.values.printing import shortest, show

_WORDS = {"None": "null", "True": "true", "False": "false"}
_WORDS |= {"nan": ".nan", "inf": ".inf", "-inf": "-.inf"}


def flow(value: Any) -> str:
    """The value as YAML on one line."""
    kind = type(value)
    if kind is str:
        return visible(json.dumps(value, ensure_ascii=False))
    if kind is bytes:
        return f'!!binary "{base64.b64encode(value).decode()}"'
    if kind is Array:
        return _array(value)
    if kind is Scalar:  # YAML has no tag for NumPy's strings
        tag = "" if value.dtype == "str" else f"!{value.dtype} "
        return tag + _elements(value.value, value.dtype)
    if kind is Drained:
        return flow(list(value))
    if kind is dict:
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if kind in (list, tuple, set, frozenset):
        tag = "" if kind is list else f"!{kind.__name__} "
        return f"{tag}[{', '.join(map(flow, value))}]"
    return _WORDS.get(text := show(value), text)


def _array(array: Array) -> str:
    data = _elements(array.tolist() if array.size else [], array.dtype)
    if array.library == "numpy" and array.shape and array.size:
        return f"!{array.dtype} {data}"
    shape = "" if array.size else f", shape: {list(array.shape)}"
    gradient = ", requires_grad: true" if array.requires_grad else ""
    tag = "tensor" if array.library == "torch" else "array"
    return f"!{tag} {{dtype: {array.dtype}, data: {data}{shape}{gradient}}}"


def _elements(item: Any, dtype: str) -> str:
    if type(item) is list:
        return f"[{', '.join(_elements(each, dtype) for each in item)}]"
    return str(item).strip("()") if type(item) is complex else flow(shortest(item, dtype))
