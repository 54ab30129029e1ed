"""Loads one file, runs the cases that the grader sends, and reports what each step did."""

import contextlib
import faulthandler
import io
import marshal
import os
import pickle
import signal
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from time import thread_time  # under a CPU limit, process_time advances only once a tick
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

from grader.model.environment import Environment
from grader.model.observation import Ending
from grader.model.values.encoding import TOO_LARGE, Drained, Foreign, encode
from grader.model.values.inputs import is_pickled_as
from grader.sandbox import messages
from grader.sandbox.child import failures, namespace, tracing
from grader.sandbox.child.policy import FILENAME
from grader.sandbox.child.solution import SolutionModule, compile_file
from grader.sandbox.child.streams import Recall, Streams
from grader.sandbox.messages import FileToLoad, Raised, Request

if TYPE_CHECKING:
    from grader.sandbox.child.folder import WorkingFolder

_OWN_FRAMES = 10  # added to the recursion limit, so that a solution has all of its own
_PACKING = messages.dump(messages.Packing())
_FEW_LINES = 100  # an experiment that records no lines is told their count, if it is more
_QUICK_TO_PICKLE = 16384
_REHEARSAL = """
def f(values: list[int]) -> int | None:
    for index, value in enumerate(values):
        if value.real > 1 and all(abs(each - 1) <= 2 for each in values):
            return min([(index, -value)])[0]
"""
_NOTEBOOK = f"# %% cell 1\nimport math\n%time x = [1]\n# %% cell 2{_REHEARSAL}print(f(x))\n"
_REHEARSED_FILE = pickle.dumps(FileToLoad(Environment(("f",), ("f",)), _REHEARSAL))

_unpack_steps = lru_cache(maxsize=8)(marshal.loads)


class Runner:
    """Built once in the fork server. Each child uses its own copy, for one file."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        self._streams = Streams(lambda data: self._reply(messages.Printed(data)))
        self._builtins = namespace.make_builtins(modules, self._streams)
        self._reply_fd = -1
        self._records_left = 0
        self._out_of_memory = messages.OUT_OF_MEMORY % 0
        self._patch_failure: Raised | None = None  # why the last patch did not load
        self._folder: WorkingFolder | None = None
        self.after_loading: Callable[[], None] = lambda: None

    def attach(self, reply_fd: int) -> None:
        """Takes over the streams. A crash, or the grader's SIGUSR1, writes the stack as text."""
        self._reply_fd = reply_fd
        self._streams.install()
        faulthandler.enable(reply_fd, all_threads=False)
        if sys.platform != "win32":
            signal.signal(signal.SIGUSR2, self.before_stop)
            signal.signal(signal.SIGURG, self._note_line)
            faulthandler.register(signal.SIGUSR1, reply_fd, all_threads=False)
        sys.setrecursionlimit(sys.getrecursionlimit() + _OWN_FRAMES)

    def enter_folder(self, requests: BinaryIO) -> messages.FolderOrder:
        """Reads the order for a working folder, and makes that the current one."""
        from grader.sandbox.child.folder import WorkingFolder

        self._folder = WorkingFolder(pickle.load(requests), self._leave_for_full_folder)
        if sys.platform != "win32":
            signal.signal(signal.SIGXFSZ, lambda _signal, frame: self._leave_for_full_folder(frame))
        return self._folder.order

    def _leave_for_full_folder(self, frame: FrameType | None = None) -> NoReturn:
        self._send(messages.OUT_OF_DISK % _own_line(frame))
        os._exit(0)

    def rehearse(self, with_notebook: bool) -> None:
        """Fills the interpreter's caches once, so that no child has to."""
        for _ in range(3 * with_notebook):
            compile_file(FileToLoad(Environment(("f",), ("f",)), _NOTEBOOK))
        steps = marshal.dumps((("x",), (), (compile("f(x)", "<step>", "eval"),)))
        values = pickle.dumps(([1, 2],), pickle.HIGHEST_PROTOCOL)
        request = Request(False, False, False, False, 100, 0, steps, sizes=(len(values),) * 8)
        cases = request.header() + 8 * values
        stream = _REHEARSED_FILE + 3 * cases
        for _ in range(3):
            with contextlib.suppress(struct.error):
                self._answer(io.BytesIO(stream))

    def warm_up(self) -> None:
        """Has a new child copy the pages that loading a file touches, while nobody waits for it."""
        with contextlib.suppress(struct.error):
            self._answer(io.BytesIO(_REHEARSED_FILE))

    def serve(self, requests: BinaryIO) -> NoReturn:
        """Answers requests until the grader hangs up or memory runs out, then ends the process."""
        try:
            self._answer(requests)
        except MemoryError as error:
            try:
                self._send(messages.OUT_OF_MEMORY % failures.own_lines(error)[-1])
            except Exception:  # with no memory at all, only a reply that is ready can be sent
                self._send(self._out_of_memory)
        except BaseException as error:
            self._reply(failures.of_our_own(error))
        finally:
            os._exit(0)

    def _answer(self, requests: BinaryIO) -> None:
        file: FileToLoad = pickle.load(requests)
        environment = file.environment
        self._limits, self._depth = environment.limits, environment.limits.answer_depth
        self._names = environment.names
        try:
            compiled = compile_file(file)
        except failures.OF_COMPILING as error:
            self._reply(failures.of_compiling(error))
            return
        self._solution = SolutionModule(file, compiled, self._builtins, self._streams, self._reply)
        if file.trusted and environment.modules and not self._folder:
            from grader.sandbox.child.trusted_calls import watch_for_library_data

            watch_for_library_data(environment.modules)
        if environment.watches_recursion:
            tracing.watch_for_recursion(environment.names, lambda: self._reply(messages.Recursed()))
        if failure := self._load():
            self._reply(failure)
            return
        if environment.modules:
            self.after_loading()
        self._send(messages.returned(thread_time() - self._started, encode(self._solution.missing)))
        while True:
            self._serve_request(requests)

    def _load(self, patch: str = "") -> Raised | None:
        self._started, self._streams.room = thread_time(), 0
        try:
            if self._folder:
                with self._folder.loading(self._names):
                    self._solution.load(patch)
            else:
                self._solution.load(patch)
        except BaseException as error:
            if not self._solution.has_started:
                raise  # only our own code has run
            return self._failure(error)
        finally:
            self._streams.flush()
        return None

    def _serve_request(self, requests: BinaryIO) -> None:
        request = Request.read(requests)
        solution, streams = self._solution, self._streams
        inputs, needs, steps = _unpack_steps(request.steps)
        patch, lines, self._records_left = request.experiment or ("", 0, 0)
        failure = self._load(patch) if request.reload or patch else None
        if lines and not patch:  # a further case for the last patch, which is still loaded
            failure = self._patch_failure
        self._patch_failure = failure
        if solution.missing and (absent := [name for name in needs if name in solution.missing]):
            failure = Raised(0.0, Ending.MISSING.value, " ".join(absent), [], [])
        if not failure:
            streams.begin_case(request)
        if request.printed_bytes:  # drops what earlier cases printed, which nobody wanted
            streams.room = 0
            streams.flush()
        for pickled in map(requests.read, request.sizes):
            if failure:
                self._send(messages.dump(failure) * len(steps))
            else:
                self._run(request, pickled, inputs, steps, lines)

    def _run(
        self, request: Request, pickled: bytes, inputs: Any, steps: Sequence[CodeType], lines: int
    ) -> None:
        """Runs one case. This is the hot path of a grade, where each call counts."""
        streams, printed_bytes, recording = self._streams, request.printed_bytes, self._records_left
        if request.files and self._folder:
            self._folder.add(request.files)
        values = pickle.loads(pickled)
        names = self._solution.names.copy()
        names.update(zip(inputs, values))  # noqa: B905
        recall = Recall(streams, self._limits.answer_mib, names) if request.recalls else None
        left = len(steps)
        for code in steps:
            left -= 1
            streams.room = printed_bytes
            self._started = started = thread_time()
            value = None
            try:
                if lines:
                    lines_left = tracing.follow(lines, self._record if recording else None)
                value = eval(code, names)
                if request.drain and isinstance(value, Iterator):
                    value = _drained(value, [request.answer_bytes // 2])
                if printed_bytes:
                    streams.flush()
                seconds, failure = thread_time() - started, None
            except BaseException as error:
                failure = self._failure(error)
                if recall:
                    recall.error = error
                if value is not None and not request.raises_late:
                    failure = failure._replace(classes=[])
                value = None
                streams.flush()
            if request.output_only and (with_prompts := streams.take_with_prompts()):
                self._reply(messages.Prompted(with_prompts))
            if lines:
                sys.settrace(None)
                if not recording and (used := lines - lines_left()) > _FEW_LINES:
                    self._reply(messages.Visited([used]))
            if failure:
                reply = messages.dump(failure)
            elif value is None or (type(value) is int and value.bit_length() < 63):
                reply = messages.returned_simply(seconds, value)
            else:
                self._send(_PACKING)
                reply = messages.returned(seconds, encode(value, request.answer_bytes, self._depth))
            del value
            if not left:
                self._report_changes(values, pickled, request)
                if self._folder:
                    reply = self._left_in(self._folder, request) + reply
            self._send(reply)
            del reply  # it may be as large as the step's arrays
        if recall:
            recall.end()

    def _record(self, record: tracing.Record) -> None:
        if not self._records_left:
            raise tracing.OutOfFuel
        self._records_left -= 1
        self._reply(messages.Visited(record))

    def _report_changes(self, values: object, pickled: bytes, request: Request) -> None:
        """Equal pickles prove that nothing changed. Otherwise the grader compares the values."""
        if len(pickled) > _QUICK_TO_PICKLE:
            self._send(_PACKING)
        try:
            if is_pickled_as(values, pickled):
                return
        except Exception:
            pass  # something that cannot be pickled was put into them
        self._send(_PACKING)
        room = request.room_with(pickled)
        self._reply(messages.Changed(encode(values, room, self._depth + 1, request.exact_inputs)))

    def _left_in(self, folder: "WorkingFolder", request: Request) -> bytes:
        """Makes the folder ready for the next case, and gives any reply about this one's files."""
        from grader.sandbox.child.folder import described

        self._send(_PACKING)
        left, room = folder.reset(request.collects_files), request.answer_bytes
        if not request.collects_files:
            return b""
        return messages.dump(messages.Left(encode(described(left, room), room)))

    def _failure(self, error: BaseException) -> Raised:
        if isinstance(error, MemoryError):
            raise error
        seconds = thread_time() - self._started
        return failures.of_running(error, seconds, self._solution.classes_of(error))

    def _note_line(self, _signal: int, frame: FrameType | None) -> None:
        """Runs on the grader's SIGURG, which it sends while the memory in use grows."""
        if line := _own_line(frame):
            self._out_of_memory = messages.OUT_OF_MEMORY % line

    def before_stop(self, _signal: int, frame: FrameType | None) -> None:
        """Runs on the grader's SIGUSR2, unless the step is stuck inside C code."""
        self._streams.flush()
        if frame:
            tree, limit = self._solution.running_code(), self._limits.call_seconds
            tracing.find_loop(frame, tree, limit, lambda lines: self._reply(messages.Stuck(lines)))

    def _reply(self, reply: messages.Reply) -> None:
        self._send(messages.dump(reply))

    def _send(self, line: bytes, write: Callable[[int, Any], int] = os.write) -> None:
        sent = write(self._reply_fd, line)
        while sent < len(line):
            sent += write(self._reply_fd, memoryview(line)[sent:])


def _own_line(frame: FrameType | None) -> int:
    while frame and frame.f_code.co_filename != FILENAME:
        frame = frame.f_back
    return (frame and frame.f_lineno) or 0


def _drained(iterator: Iterator[Any], room: list[int]) -> Drained | Foreign:
    """The items, and those of iterators among them. `room` counts down how many more could fit."""
    items = Drained()
    for item in islice(iterator, room[0]):
        room[0] -= 1
        items.append(_drained(item, room) if isinstance(item, Iterator) else item)
        if room[0] <= 0:
            return Foreign(TOO_LARGE)
    return items
