"""The surroundings in which a solution runs: its limits, its working folder and its modules."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path  # which a sandbox without files does not load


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

# Every exercise allows the standard modules that only compute.
# A sandbox always has these loaded. `sys` is a reduced one unless the exercise names it.
COMMON = frozenset(
    """__future__ abc array ast binascii bisect builtins calendar cmath codecs collections
    contextlib copy copyreg dataclasses datetime decimal dis enum errno fractions functools gc
    graphlib heapq inspect io itertools json keyword locale logging math numbers opcode operator
    pickle pprint random re reprlib stat statistics string struct sys textwrap time token tokenize
    traceback types typing unicodedata warnings weakref""".split()  # noqa: SIM905
)
# Loading these would double the time to start, so only a file that names one gets them.
RARE = frozenset(
    """argparse base64 bz2 cmd colorsys configparser contextvars csv difflib email.headerregistry
    email.mime.multipart email.mime.text email.parser email.policy fileinput fnmatch getopt gzip
    hashlib hmac html.parser http ipaddress lzma ntpath optparse pickletools plistlib
    posixpath queue quopri sched secrets shlex stringprep symtable tarfile timeit tomllib
    urllib.parse uuid wave xml.dom.minidom xml.dom.expatbuilder xml.etree.ElementTree
    zipfile zlib""".split()  # noqa: SIM905
)
FOR_FILES = frozenset({"glob", "os", "pathlib", "shutil", "tempfile"})  # allowed in a workspace
WITH_FILES = "/"  # among a sandbox's modules, it says that each child gets a working folder
WITH_IMAGES = "#"  # and this, that the child may have to read the images that a case leaves
WITH_RARE = "+"  # among a sandbox's modules, it stands for all the rare ones

_RARE_PACKAGES = frozenset(name.partition(".")[0] for name in RARE)
DEFAULT_MODULES = COMMON | _RARE_PACKAGES

_AFTER_IMPORT = re.compile(r"(?:import|from)(?:\\\n|.)*")

RUN_PROGRAM = "_run_program_"  # the function, known to a case's steps, that runs a program's file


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


class WorkFile(NamedTuple):
    """A file that the folder holds when a case starts. Equal ones have the same content."""

    name: str  # its path in the folder, with `/` between the parts
    content: bytes = b""
    original: "Path | None" = None  # a large one stays in the course, and has no `content` here
    digest: bytes = b""  # of such an original

    def read(self) -> bytes:
        """What it holds, however large that is."""
        return self.original.read_bytes() if self.original else self.content


class Workspace(NamedTuple):
    """What every case of an exercise finds in the folder. None of it is secret."""

    files: tuple[WorkFile, ...] = ()
    secrets: "tuple[Path, ...]" = ()  # which no solution may read, even if they lie in a library
    is_compared: bool = False  # by some check


def may_import_rare(source: str) -> bool:
    """Whether the name of a rare module follows `import` or `from` on some line."""
    rests = " ".join(_AFTER_IMPORT.findall(source)).replace("\\n", " ")  # an export's line breaks
    return not _RARE_PACKAGES.isdisjoint(re.findall(r"\w+", rests))


class SourceRequirement(NamedTuple):
    """What a source rule asks: `loops`, `recursion`, or names such as `numpy.convolve`."""

    rule: str  # its id
    forbidden: tuple[str, ...]
    required: tuple[str, ...]


class Environment(NamedTuple):
    """All that a child is told of an exercise before its first case. None of it is secret."""

    names: tuple[str, ...] = ()  # what the solution must define; none if it is a program
    functions: tuple[str, ...] = ()  # those of the names that must be callable
    given: str = ""  # the author's code that runs first in the solution's module
    modules: tuple[str, ...] = ()  # allowed beside the default ones
    limits: Limits = Limits()
    source_rules: tuple[SourceRequirement, ...] = ()
    shares_file: bool = False  # with other exercises, so it runs as a notebook does
    cut_statements: tuple[tuple[int, str], ...] = ()  # of a notebook, with how each ended a child
    watches_recursion: bool = False  # which slows a solution down, so never in a graded run
    only_compiles: bool = False  # a file that runs in parts: a syntax error in any is raised
    tried_names: tuple[str, ...] = ()  # those of the names that only a student's own steps ask for
    workspace: Workspace | None = None  # without one, no file can be opened
    course_modules: tuple[tuple[str, str], ...] = ()  # the exercise's `.py` files, and their code
    exercise: str = ""  # its id, after which a student may name the file to be graded

    @property
    def packages(self) -> frozenset[str]:
        """The top-level names that a solution may import."""
        if not (self.modules or self.workspace):
            return DEFAULT_MODULES  # a copy would touch each name, and a child would copy its page
        named = {name.partition(".")[0] for name in self.modules}
        return DEFAULT_MODULES | named | (FOR_FILES if self.workspace else set())

    @property
    def preloaded(self) -> tuple[str, ...]:
        """What a child's interpreter is started with."""
        if not self.workspace:
            return self.modules
        marks = WITH_RARE, WITH_FILES, *[WITH_IMAGES] * self.workspace.is_compared
        return tuple(dict.fromkeys((*self.modules, *marks)))
