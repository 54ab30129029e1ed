"""What a submission may use."""

from typing import NamedTuple

MIB = 1024 * 1024
SOURCE_BYTES = 256 * 1024
PRINTED_BYTES = 16 * 1024

# Modules that every exercise allows. `sys` is a reduced one unless the exercise names it.
DEFAULT_MODULES = frozenset(
    """__future__ abc array bisect cmath collections contextlib copy dataclasses datetime decimal
    enum fractions functools graphlib heapq itertools json logging math numbers operator pprint
    random re statistics string sys textwrap time traceback types typing unicodedata
    warnings""".split()  # noqa: SIM905
)

# Compiling a submission and packing its answers is the grader's work, and has its own allowance.
OVERHEAD_SECONDS = 5.0

# A check that is timed against the reference gets at most this many times the time limits.
MAX_STRETCH = 20


class Limits(NamedTuple):
    call_seconds: float = 0.5
    total_seconds: float = 2.0
    wall_seconds: float = 3.0
    memory_mib: int = 256
    answer_mib: int = 8
    answer_depth: int = 100
