"""Everything that crosses the channel between the grader and a child.

Requests hold pickles, since the child trusts the grader. Replies are lines of JSON, since the
grader trusts nothing: reading one builds plain values and runs no code. A reply with arrays is
a block: a line with `#` and its length, and then the line of JSON and the arrays' raw elements.
"""

import marshal
import os
import re
import struct
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, NamedTuple

from grader.model.environment import Environment, WorkFile
from grader.model.values import encoding

# What a step sends that returns a plain value and does nothing else: its line, seconds and value.
PLAIN_RETURN = re.compile(rb'(?:\["Packing"\]\n)?(\["Returned",(\d{1,9}\.\d{6}),(.*)\])\n')
# A `Raised` that takes a line's number. It is written out, since there is no room to encode one.
OUT_OF_MEMORY = b'["Raised",0.0,"memory","",[],[%d],false]\n'
OUT_OF_DISK = b'["Raised",0.0,"disk","",[],[%d],false]\n'
_STACK_LINE = re.compile(rb'File "solution\.py", line (\d{1,7}) in')
_LENGTH = struct.Struct("<Q")


class Trust(NamedTuple):
    """Marks a file as a course's own, which no policy binds."""

    path: str
    base: str  # more such code, which runs first in the same module
    folder: str  # the grader's current one
    variables: dict[str, str]  # the grader's environment


SentFile = tuple[str, bytes, str]  # its name, and its content or else the path of its original


def sent(files: Iterable[WorkFile]) -> tuple[SentFile, ...]:
    """Files in the form in which a child gets them."""
    return tuple((each.name, each.content, str(each.original or "")) for each in files)


class FolderOrder(NamedTuple):
    """What a child with a working folder is sent before it confines itself."""

    files: tuple[SentFile, ...]  # the exercise's
    originals: frozenset[str]  # those that it may read, for these files and for its cases
    secrets: tuple[str, ...]
    most_bytes: int
    most_files: int
    is_copied_for_course: bool = False  # so that the build sees which originals a case rewrites
    root: str = ""  # an empty folder of its own
    links: bool = False  # to the originals, which is safe only if the kernel guards them

    @property
    def folders(self) -> tuple[str, str]:
        """The current folder, and the one for temporary files."""
        return f"{self.root}{os.sep}work", f"{self.root}{os.sep}tmp"


class FileToLoad(NamedTuple):
    """The first thing that a child is sent once it is ready: the file to load."""

    environment: Environment
    source: str
    trusted: Trust | None = None
    starters: tuple[str, ...] = ()  # if any, the file is only compared with them
    others: tuple[str, ...] = ()  # apart from these names, which are other tasks'


class Request(NamedTuple):
    """Asks the child to run the same steps on the values of one or more cases."""

    reload: bool  # run the module afresh first, to drop any state
    drain: bool  # take the items out of a value that is an iterator
    line_by_line: bool  # send each printed line at once, so that it outlives a crash
    output_only: bool  # what is printed is compared, so standard error is no part of it
    answer_bytes: int
    printed_bytes: int
    steps: bytes
    stdin: bytes | None = None
    experiment: tuple[Any, ...] | None = None  # the fields of an `Experiment`
    exact_inputs: bool = True  # a subclass that takes a container's place in them is a change
    files: tuple[SentFile, ...] = ()  # the case's own
    collects_files: bool = False
    prints_prompts: bool = False  # `input()` writes to standard output
    recalls: bool = False  # the steps get `raised` and `printed`
    raises_late: bool = True  # an exception from draining is of the class that a step must raise
    sizes: tuple[int, ...] = ()  # of each case's pickled values, which follow the request

    def room_with(self, pickled: bytes) -> int:
        """The most bytes that a case may send back at once, since its values may be among them."""
        return self.answer_bytes + 8 * len(pickled)

    def header(self) -> bytes:
        """The request as it is sent."""
        fields = marshal.dumps(tuple(self))
        return _LENGTH.pack(len(fields)) + fields

    @classmethod
    def read(cls, stream: BinaryIO) -> "Request":
        """The next request. Raises `struct.error` at the end of the stream."""
        (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
        return cls._make(marshal.loads(stream.read(length)))


class Starting(NamedTuple):
    """The file is valid, and code that is not ours is about to run.

    A child's first reply is this, a `Raised` or `Broken`. Only that reply can be believed.
    """

    source_faults: list  # type: ignore[type-arg]
    graded_lines: list  # type: ignore[type-arg]


class Broken(NamedTuple):
    """Our own code in the child has raised an error."""

    cause: str


class Running(NamedTuple):
    """A notebook's statement begins. It is needed if the graded names visibly depend on it."""

    statement: int
    is_needed: bool


class Failed(NamedTuple):
    """A needed statement of a notebook did not run to its end. See `CellFault`."""

    ending: str
    text: str
    lines: list  # type: ignore[type-arg]
    is_vital: bool


class Rebound(NamedTuple):
    """A line of a notebook gave a new value to a name that the graded code uses."""

    name: str
    line: int


class Printed(NamedTuple):
    """Some of what the running step has printed."""

    data: bytes


class Prompted(NamedTuple):
    """All that the step has printed, with the prompts of `input()` in their places."""

    data: bytes


class Packing(NamedTuple):
    """The step is over. What follows is the grader's work, not the student's."""


class Changed(NamedTuple):
    """The case's values as they are now. It comes before the last step's reply."""

    values: object


class Left(NamedTuple):
    """The files that the case has changed. It comes before the last step's reply."""

    files: object


class Returned(NamedTuple):
    """A step has ended well. After loading, the value lists the names that are missing."""

    seconds: float
    value: object


class Raised(NamedTuple):
    """A step has failed. The fields are those of an `Outcome`."""

    seconds: float
    ending: str
    text: str
    classes: list  # type: ignore[type-arg]
    lines: list  # type: ignore[type-arg]
    is_deliberate: bool = False


class Stuck(NamedTuple):
    """The lines that lead to an endless loop, from a child that is about to be stopped."""

    lines: list  # type: ignore[type-arg]


class Visited(NamedTuple):
    """A line that the running step has come to, with the variables there."""

    record: list  # type: ignore[type-arg]


class Recursed(NamedTuple):
    """One of the solution's functions has been called from within itself."""


_OfNotebook = Running | Failed | Rebound
_OfExperiment = Visited | Recursed
_OfStep = Printed | Prompted | Packing | Changed | Left | Returned | Raised | Stuck
Reply = Starting | Broken | _OfStep | _OfNotebook | _OfExperiment

_REPLIES: dict[str, tuple[Any, list[type]]] = {
    kind.__name__: (kind, [*kind.__annotations__.values()]) for kind in Reply.__args__
}


def dump(reply: Reply) -> bytes:
    """A reply as a line. A field that is `Encoded` already goes in as it is."""
    fields = [each if type(each) is encoding.Encoded else encoding.encode(each) for each in reply]
    line = b"[%b]\n" % b",".join([b'"%b"' % type(reply).__name__.encode(), *fields])
    return _block(line, [data for field in fields for data in field.elements])


def returned(seconds: float, value: encoding.Encoded) -> bytes:
    """A `Returned` as a line. It is by far the commonest reply, and so is written directly."""
    line = b'["Returned",%f,%b]\n' % (seconds, value)
    return _block(line, value.elements) if value.elements else line


def returned_simply(seconds: float, value: int | None) -> bytes:
    """The same for None or an int of up to 62 bits, which need no encoder."""
    if value is None:
        return b'["Returned",%f,null]\n' % seconds
    return b'["Returned",%f,%d]\n' % (seconds, value)


def _block(line: bytes, elements: Sequence[memoryview]) -> bytes:
    if not elements:
        return line
    return b"".join([b"#%d\n" % (len(line) + sum(map(len, elements))), line, *elements])


def parse(line: bytes | bytearray) -> Reply | None:
    """The reply on a line, or None if the line is not one."""
    match encoding.decode(line):
        case [str(name), *fields] if name in _REPLIES:
            kind, types = _REPLIES[name]
            if len(fields) == len(types) and all(map(isinstance, fields, types)):
                reply: Reply = kind._make(fields)
                return reply
    return None


def line_in(stack: bytes | bytearray) -> int:
    """The solution's first line in a stack that `faulthandler` wrote as text, or else 0."""
    found = _STACK_LINE.search(stack)
    return int(found[1]) if found else 0
