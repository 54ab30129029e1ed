"""Prints, in the reference's child, the values that a case hands to the solution's code."""

import re
import sys
from types import FrameType, ModuleType
from typing import Any

from grader.sandbox.child.policy import FILENAME
from grader.sandbox.child.recall import Recall
from grader.sandbox.child.solution import seed_generators

HANDED, HELD = "\0handed ", "\0held "  # these begin its lines
LINE = re.compile(f"({HANDED}|{HELD})(.*)\n")

_CHARACTERS_PER_STEP = 200_000


def watch() -> None:
    """Also undoes the seed that loading sets, since a student's own Python does not set it."""
    seed_generators("elsewhere", 2**31 - 1)
    Recall.noise = LINE
    steps = room = 0

    def on_call(frame: FrameType, _event: str, _argument: Any) -> None:
        nonlocal steps, room
        code, caller = frame.f_code, frame.f_back
        if (code.co_filename, code.co_name) == ("<step>", "<module>"):
            steps, room = steps + 1, _CHARACTERS_PER_STEP
            if steps == 2:  # the setup has just ended
                own = (value for name, value in frame.f_globals.items() if name[:2] != "__")
                print(HELD + " ".join(map(written, own)))
        elif code.co_filename == FILENAME and caller and caller.f_code.co_filename != FILENAME:
            for value in list(frame.f_locals.values()) if room > 0 else ():
                if steps > 1 or not _is_own(value):  # the setup would repeat `self` at each call
                    print(HANDED + (text := written(value)))
                    room -= len(text) + 100

    sys.settrace(on_call)


def written(value: Any) -> str:
    """What a value holds, with no address in it. An object of the solution's starts with `<`."""
    try:
        return _written(value, {})
    except Exception:
        return "<>"


def _written(value: Any, met: dict[int, object]) -> str:
    kind = type(value)
    if value is None or kind in (bool, int, float, complex, str, bytes):
        return repr(value)
    if kind in (list, tuple, dict, set, frozenset):
        if id(value) in met:
            return "..."
        met[id(value)] = value
        items = [_written(item, met) for item in (value.items() if kind is dict else value)]
        del met[id(value)]
        return f"[{','.join(sorted(items) if kind in (set, frozenset) else items)}]"
    if id(value) in met or isinstance(value, type | ModuleType):
        return "<>"
    met[id(value)] = value
    try:
        _maker, *state = value.__reduce_ex__(4)
    except Exception:
        return "<>"
    state[2:4] = [list(items or ()) for items in state[2:4]]
    return ("<{}>" if _is_own(value) else "({})").format(_written(state, met))


def _is_own(value: object) -> bool:
    return type(value).__module__ == "solution"
