"""What a submission may use."""

from typing import NamedTuple

MIB = 1024 * 1024
SOURCE_BYTES = 256 * 1024
NOTEBOOK_BYTES = 64 * MIB  # with its outputs; its code has the limit above
NOTEBOOK_CELLS = 5000
PRINTED_BYTES = 16 * 1024
SMALL_ANSWER_BYTES = 64 * 1024

# Compiling a submission and packing its answers is the grader's work, and has its own allowance.
OVERHEAD_SECONDS = 5.0

# A check that is timed against the reference gets at most this many times the time limits.
MAX_TIME_FACTOR = 20


class Limits(NamedTuple):
    """CPU time for a case and for all, time asleep in a case, memory, and an answer's size."""

    call_seconds: float = 0.5
    total_seconds: float = 2.0
    wall_seconds: float = 3.0
    memory_mib: int = 256
    answer_mib: int = 8
    answer_depth: int = 100
    seconds_per_kib: float = 0.0
    reserve_seconds: float = 0.0
    disk_mib: int = 64  # that a case may write
    file_count: int = 1000  # that a case may add to its folder, with the folders among them

    def call_seconds_for(self, case_bytes: int) -> float:
        """The CPU time of one case, which may grow with each whole KiB of its input."""
        return self.call_seconds + self.seconds_per_kib * (case_bytes // 1024)

    def loosened(self) -> "Limits":
        """For runs that give no grade, and to which a tight limit was not fitted."""
        return self._replace(call_seconds=max(self.call_seconds, Limits().call_seconds))

    @property
    def backstop_seconds(self) -> int:
        """The grader keeps the real time limits. This ends a child whose grader is suspended."""
        return int(MAX_TIME_FACTOR * self.total_seconds + OVERHEAD_SECONDS) + 60

    def room_for(self, expected_bytes: int, widest_array_bytes: int = 0) -> int:
        """The most that an answer may take, so that a wrong one costs little more than a right one.

        A float within a tolerance can have six times the digits. Arrays get room for their widest
        dtype even past `answer_mib`. The result is rounded coarsely, because the child is told it.
        """
        room = min(_rounded_up(8 * expected_bytes), self.answer_mib * MIB)
        if widest_array_bytes:
            return max(room, _rounded_up(expected_bytes + widest_array_bytes))
        return room


def _rounded_up(size: int) -> int:
    room = SMALL_ANSWER_BYTES
    while room < size:
        room *= 4
    return room
