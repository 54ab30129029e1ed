"""Solutions that go wrong in ways that each system must notice by its own means."""

import textwrap

from tests.helpers import write_course

_BODIES = {
    "loop": "while True:\n    x += 1\n    x -= 1",
    "loop_in_c": "print('до')\nsum(range(10**15))",
    "sleep": "print('до')\ntime.sleep(1000)",
    "naps": "while True: time.sleep(0.02)",
    "memory_at_once": "x = [0] * 10**9",
    "memory_in_a_loop": "x = []\nwhile True: x.append([0] * 10**5)",
    "recursion": "return f(x)",
}
FAULTS = {
    name: f"import time\ndef f(x):\n    if x == 1:\n{textwrap.indent(body, 8 * ' ')}\n    return x"
    for name, body in _BODIES.items()
}


def write_fault_course(root):
    """Each fault costs the check `a`, and `b` then needs a new child."""
    checks = "[{id: a, cases: [{args: [1], public: true}]}, {id: b, cases: [{args: [2]}]}]"
    limits = "{call_seconds: 0.5, wall_seconds: 1, memory_mib: 64}"
    return write_course(root, f"{{function: f, limits: {limits}, checks: {checks}}}")
