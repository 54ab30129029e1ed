"""Loads one submission and answers the grader's requests to call it."""

import contextlib
import faulthandler
import io
import linecache
import os
import pickle
import random
import signal
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import thread_time  # under a CPU limit, process_time advances only once a tick
from types import CodeType, FunctionType
from typing import Any, BinaryIO, NoReturn

from grader import wire
from grader.sandbox.child import namespace
from grader.sandbox.child.policy import FILENAME, Refused, compile_submission

_OWN_FRAMES = 8  # added to the recursion limit, so that a submission has all of its own
_MOST_FRAMES = 8
_MOST_NAMES = 500
_TEXT_LENGTH = 1000
_REHEARSAL = """
def f(values: list[int]) -> int | None:
    for index, value in enumerate(values):
        if value.real > 1 and all(abs(each - 1) <= 2 for each in values):
            return min([(index, -value)])[0]
"""


@dataclass(frozen=True)
class Settings:
    """All that a child knows before it is given a submission."""

    modules: list[str]
    memory_bytes: int
    answer_bytes: int
    answer_depth: int
    cpu_seconds: int


class _Missing(Exception):
    """The module lacks the function. The text lists the names that it has."""


class Runner:
    """Built once in the fork server; each child uses its own copy for one submission."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.builtins = namespace.make_builtins(settings.modules)
        self.printed = namespace.Printed()
        self.reply_fd = -1
        self.started = 0.0

    def attach(self, reply_fd: int) -> None:
        """Takes over the streams. A crash, or the grader's SIGUSR1, writes the stack as text."""
        self.reply_fd = reply_fd
        self.printed.install()
        faulthandler.enable(reply_fd, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1, reply_fd, all_threads=False)
        sys.setrecursionlimit(sys.getrecursionlimit() + _OWN_FRAMES)

    def rehearse(self) -> None:
        """Fills the interpreter's caches once, so that no child has to."""
        calls = [pickle.dumps(([1, 2],), pickle.HIGHEST_PROTOCOL)] * 20
        script = [pickle.dumps((_REHEARSAL, "f")), *calls]
        for _ in range(3):
            requests = b"".join(wire.request(0, each) for each in script)
            with contextlib.suppress(struct.error):
                self.answer(io.BytesIO(requests))

    def serve(self, requests: BinaryIO) -> NoReturn:
        try:
            self.send(b'["ready",%d]\n' % os.getpid())
            self.answer(requests)
        except MemoryError as error:
            try:
                self.send(b'["memory",%d]\n' % _own_lines(error)[-1])
            except (MemoryError, IndexError):
                self.send(b'["memory",0]\n')
        finally:
            os._exit(0)

    def answer(self, requests: BinaryIO) -> None:
        source, name = pickle.loads(_read(requests)[1])
        try:
            code = compile_submission(source)
        except (SyntaxError, Refused, ValueError, RecursionError, MemoryError) as error:
            return self.reply("raised", 0.0, *_describe_compile_error(error), "")
        linecache.cache[FILENAME] = (len(source), None, source.splitlines(True), FILENAME)
        self.send(b'["compiled"]\n')
        self.started = thread_time()
        try:
            function = self.load(code, name)
        except BaseException as error:
            return self.reply_raised(error, wire.WITH_TEXT)
        self.send(b'["returned",%f,null,null,""]\n' % (thread_time() - self.started))
        while True:
            flags, pickled = _read(requests)
            arguments = pickle.loads(pickled)
            self.started = thread_time()
            try:
                if flags & wire.RELOAD:
                    function = self.load(code, name)
                    self.started = thread_time()
                answer = function(*arguments)
            except BaseException as error:
                self.reply_raised(error, flags)
            else:
                self.reply_returned(answer, arguments, pickled, flags)
                del answer

    def load(self, code: CodeType, name: str) -> Callable[..., object]:
        random.seed(0)
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed(0)
        names = vars(namespace.new_module(self.builtins))
        exec(code, names)
        self.printed.take()
        function: Callable[..., object] | None = names.get(name)
        if not callable(function):
            raise _Missing(" ".join([n for n in names if _is_function(names[n])][:_MOST_NAMES]))
        return function

    def reply_returned(self, answer: object, arguments: object, before: bytes, flags: int) -> None:
        seconds = thread_time() - self.started
        size, depth = self.settings.answer_bytes, self.settings.answer_depth
        simple = answer is None or (type(answer) is int and answer.bit_length() < 64)
        if not simple or len(before) > 16384:
            self.send(b'["packing"]\n')  # what follows is our work, not the student's
        if simple:
            packed = b"null" if answer is None else b"%d" % answer  # type: ignore[str-format]
        else:
            packed = wire.encode(answer, size, depth)
        after = b"null"
        if not _is_unchanged(arguments, before):
            self.send(b'["packing"]\n')
            after = wire.encode(arguments, size + 8 * len(before), depth + 1)
        printed = wire.dump(self.printed.take()) if flags & wire.WITH_TEXT else b'""'
        self.send(b'["returned",%f,%b,%b,%b]\n' % (seconds, packed, after, printed))

    def reply_raised(self, error: BaseException, flags: int) -> None:
        if isinstance(error, MemoryError):
            raise error
        seconds = thread_time() - self.started
        if flags & wire.WITH_TEXT:
            self.reply("raised", seconds, *_describe(error), self.printed.take())
        else:
            self.reply("raised", seconds, "exception", "", [], "")

    def reply(self, *message: object) -> None:
        self.send(wire.dump(message) + b"\n")

    def send(self, line: bytes, write: Callable[[int, Any], int] = os.write) -> None:
        sent = write(self.reply_fd, line)
        while sent < len(line):
            sent += write(self.reply_fd, memoryview(line)[sent:])


def _read(requests: BinaryIO) -> tuple[int, bytes]:
    flags, length = wire.REQUEST.unpack(requests.read(wire.REQUEST.size))
    return flags, requests.read(length)


def _is_function(value: object) -> bool:
    return isinstance(value, FunctionType) or (callable(value) and hasattr(value, "__wrapped__"))


def _is_unchanged(arguments: object, before: bytes) -> bool:
    """Equal pickles prove it. Unequal ones prove nothing, and the grader compares the values."""
    try:
        return pickle.dumps(arguments, pickle.HIGHEST_PROTOCOL) == before
    except Exception:
        return False


def _describe_compile_error(error: Exception) -> tuple[str, str, list[int | None]]:
    if isinstance(error, Refused):
        return "forbidden", str(error), [error.line]
    if not isinstance(error, SyntaxError):
        return "syntax" if isinstance(error, ValueError) else "too_deep", str(error), []
    nested = error.msg.startswith("too many") and ("nested" in error.msg or "levels" in error.msg)
    text = f"{type(error).__name__}: {error.msg}"[:_TEXT_LENGTH]
    return "too_deep" if nested else "syntax", text, [error.lineno]


def _own_lines(error: BaseException) -> list[int]:
    lines: list[int] = []
    step = error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == FILENAME and lines[-1:] != [step.tb_lineno]:
            lines.append(step.tb_lineno)
        step = step.tb_next
    return lines[-_MOST_FRAMES:]


def _describe(error: BaseException) -> tuple[str, str, list[int]]:
    """The kind of failure, its text, and the submission's own lines on the way to it."""
    lines = _own_lines(error)
    try:
        text = str(error)
    except BaseException:
        text = ""
    if isinstance(error, _Missing):
        return "missing_function", text[: 20 * _TEXT_LENGTH], []
    if isinstance(error, namespace.RefusedImport):
        return "import", str(error.name)[:_TEXT_LENGTH], lines
    if isinstance(error, ImportError):
        text = text.replace(f" ({error.path})", "")  # the host's folders are no help
    if isinstance(error, Refused):
        return "input" if text == "input" else "forbidden", text[:_TEXT_LENGTH], lines
    text = f"{type(error).__name__}: {text}" if text else type(error).__name__
    return "exit" if isinstance(error, SystemExit) else "exception", text[:_TEXT_LENGTH], lines
