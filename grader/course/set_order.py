"""Pickles sets in one order, whatever the string hashes of the grader's own process are.

Where two members of a set collide, the one that was added first decides how the set iterates.
"""

from typing import Any

_SETS = (set, frozenset)


class _OrderedSet:
    """Is unpickled as a real set."""

    def __init__(self, kind: type, members: list[Any]) -> None:
        self._reduced = kind, (members,)

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return self._reduced

    def __repr__(self) -> str:
        return repr(self._reduced)


def in_one_order(value: Any) -> Any:
    """A stand-in for the value, which is good only for pickling."""
    kind = type(value)
    if kind is dict:
        return {in_one_order(key): in_one_order(item) for key, item in value.items()}
    if not isinstance(value, (list, tuple, *_SETS)) or set(map(type, value)) <= {int, float, bool}:
        return value  # a number has one hash in any process
    members = [in_one_order(member) for member in value]
    return _OrderedSet(kind, sorted(members, key=repr)) if kind in _SETS else kind(members)
