"""What a trusted child does while an exercise is built. Each function comes as a value of a case.

`draw` calls a generator. `cut_off` shuts the child's surroundings out, and the grader then has the
file loaded and run again. What comes out as before owes nothing to variables, to the clock,
or to any files but those of its working folder and its libraries.
"""

import datetime
import os
import random
import re
import sys
import time
from collections.abc import Callable, Collection
from functools import partial
from importlib import import_module
from itertools import takewhile
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

from grader.model.values.inputs import pickle_inputs
from grader.sandbox.child.policy import FILENAME
from grader.sandbox.child.streams import Recall

_rng = random.Random()
_unseeded: dict[str, list[int]] = {}  # the seed for each library that is not loaded yet
_LATER = datetime.timedelta(days=400, seconds=4000)
_attempts: set[str] = set()  # code may catch an error, and do otherwise once a file is there
_library_data: set[str] = set()
_CODE = re.compile(r"\.pyc?(\.\d+)?$")
shut_in: Callable[[], None] | None = None  # leaves only the working folder and the libraries


def draw(generator: Callable[..., object], size: int, seed: bytes | None) -> object:
    """What the generator returns, pickled, or else why it cannot be. A seed starts a check."""
    if seed is not None:
        _rng.seed(seed)
        _seed_libraries(seed)
    drawn: Any = generator(_rng, size)
    kind = next((kind for kind in (str, dict, list, tuple) if isinstance(drawn, kind)), None)
    try:
        pickled = pickle_inputs(kind(drawn) if kind else None)
    except RecursionError:
        return "the arguments are nested too deeply"
    except Exception as error:
        return f"a value cannot be used ({error}): convert it to a plain type"
    numpy = sys.modules.get("numpy")
    return numpy.frombuffer(pickled, "uint8") if numpy else pickled  # an array is sent faster


def _seed_libraries(seed: bytes) -> None:
    """The global generators become as secret and as repeatable as `rng`, but differ from it."""
    random.seed(b"global/" + seed)
    words = [random.getrandbits(32) for _ in range(8)]
    _unseeded.update(numpy=words, torch=words)
    offered = vars(sys.modules["solution"])["__builtins__"]
    if getattr(offered["__import__"], "func", None) is not _import_and_seed:
        offered["__import__"] = partial(_import_and_seed, offered["__import__"])
    _seed_loaded()


def _import_and_seed(usual: Callable[..., object], *arguments: Any, **keywords: Any) -> object:
    """For an import inside a generator."""
    module = usual(*arguments, **keywords)
    _seed_loaded()
    return module


def _seed_loaded() -> None:
    if "numpy" in sys.modules and (words := _unseeded.pop("numpy", None)):
        import_module("numpy.random").seed(words)
    if (torch := sys.modules.get("torch")) and (words := _unseeded.pop("torch", None)):
        torch.default_generator.manual_seed(random.Random(str(words)).getrandbits(63))


def cut_off(has_folder: bool) -> None:
    """From now on no outside file opens, no variable is set, and the clock shows another year."""
    for name in list(takewhile("solution".__ne__, reversed(sys.modules))):  # the rest came earlier
        if _is_authors_own(name, sys.modules[name]):
            del sys.modules[name]  # so importing it again is opening a file
    os.environ.clear()
    _move_the_clock()
    variables: Any = type(os.environ)
    variables.__getitem__ = _noted(variables.__getitem__)
    own = (os.path.dirname(os.getcwd()), os.path.dirname(os.__file__)) if has_folder else ()  # noqa: PTH109, PTH120
    watch = partial(_watch_files, own)
    if shut_in:  # as the limit below does, this binds C libraries too
        shut_in()
    elif has_folder:
        _attempts.add("C code may open any file")
    elif sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    for name in ("stat", "lstat", "access"):  # these have no audit event
        setattr(os, name, _watched(getattr(os, name), watch))
    sys.addaudithook(watch)


def watch_for_library_data(modules: Collection[str]) -> None:
    """Notes a use of time zones, or of any file of these packages that is not their code."""
    packages = (sys.modules[name.partition(".")[0]] for name in modules)
    folders = tuple(path + os.sep for each in packages for path in getattr(each, "__path__", ()))

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        path = str(arguments[0]) if event == "open" else ""
        if (path.startswith(folders) or "zoneinfo" in path) and not _CODE.search(path):
            _library_data.add(path)

    sys.addaudithook(note)


def has_read_library_data() -> bool:
    """Whether the code has needed a file that a solution without a working folder cannot open."""
    return bool(_library_data)


def libraries_used() -> list[str] | None:
    """The installed packages that are loaded, or None if the code has looked for anything else."""
    installed = {name: each for name, each in [*sys.modules.items()] if _is_installed(_file(each))}
    # Windows cannot keep a library's C code from opening files.
    if _attempts or any(_file(each).endswith(".pyd") for each in installed.values()):
        return None
    return [name for name, each in installed.items() if "." not in name and _own_name(each) == name]


def _file(module: ModuleType) -> str:
    return getattr(module, "__dict__", {}).get("__file__") or ""


def _own_name(module: ModuleType) -> str | None:
    return getattr(vars(module).get("__spec__"), "name", None)


def _is_installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def _is_authors_own(name: str, module: ModuleType) -> bool:
    package, path = name.partition(".")[0], _file(module)
    is_ours = package == "grader" or package in sys.stdlib_module_names
    return bool(path and _own_name(module)) and not is_ours and not _is_installed(path)


def _noted(look_up: Callable[[object, str], str]) -> Callable[[object, str], str]:
    def noting(variables: object, name: str) -> str:
        _attempts.add(name)
        return look_up(variables, name)

    return noting


def _watched(ask: Callable[..., object], watch: Callable[..., None]) -> Callable[..., object]:
    def asking(*arguments: object, **options: object) -> object:
        watch("os.stat", arguments)
        return ask(*arguments, **options)

    return asking


def _watch_files(own: tuple[str, ...], event: str, arguments: tuple[Any, ...]) -> None:
    """With a working folder, its `own` paths and the libraries' are free to use."""
    if event == "import" and not own:  # of a module that was missing: all the others are loaded
        _attempts.add(event)
    elif event == "open" or event.startswith("os."):
        if not own:
            _attempts.add(event)
            raise PermissionError(event)
        is_path = bool(arguments) and isinstance(arguments[0], str | bytes | os.PathLike)
        path = os.path.abspath(os.fsdecode(arguments[0])) if is_path else ""  # noqa: PTH100
        if path and not (path.startswith(own) or _is_installed(path) or event == "os.symlink"):
            _attempts.add(path)


class _StandIn(type):
    """Makes a subclass of one of datetime's classes pass for that class."""

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.__mro__[1])


def _move_the_clock() -> None:
    real: Any = SimpleNamespace(**vars(time))

    def now() -> float:
        return float(real.time() + _LATER.total_seconds())

    def or_now(convert: Callable[[float], object]) -> Callable[..., object]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    vars(time).update(
        {name: or_now(getattr(time, name)) for name in ("gmtime", "localtime", "ctime")},
        time=now,
        time_ns=lambda: int(now() * 10**9),
        asctime=lambda moment=None: real.asctime(moment or time.localtime()),
        strftime=lambda form, moment=None: real.strftime(form, moment or time.localtime()),
    )
    methods = {
        "now": classmethod(lambda cls, tz=None: cls.fromtimestamp(now(), tz)),
        "utcnow": classmethod(lambda cls: cls.now(datetime.UTC).replace(tzinfo=None)),
    }
    vars(datetime).update(  # the names are for `repr`, and a subclass's `today` asks `time`
        date=_StandIn("datetime.date", (datetime.date,), {}),
        datetime=_StandIn("datetime.datetime", (datetime.datetime,), methods),
    )


# Watching the values that a case hands to the solution's code

HANDED, HELD = "\0handed ", "\0held "  # these begin its lines
LINE = re.compile(f"({HANDED}|{HELD})(.*)\n")

_CHARACTERS_PER_STEP = 200_000


def watch_arguments() -> None:
    """Prints them. It also undoes loading's seed, which a student's own Python does not set."""
    from grader.sandbox.child.solution import seed_generators  # the grader does without it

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
                if steps > 1 or not _is_solutions(
                    value
                ):  # the setup would repeat `self` at each call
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
    return ("<{}>" if _is_solutions(value) else "({})").format(_written(state, met))


def _is_solutions(value: object) -> bool:
    return type(value).__module__ == "solution"
