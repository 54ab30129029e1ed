"""Gets a teacher's code ready for a reader: as text, as a module, and in a place to run.

It may print, exit or never end, so it runs in an interpreter of its own, in a copy of its folder.
"""

import ast
import io
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import decode_source, find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, TypeVar

from grader.errors import GraderError, UsageError
from grader.model.environment import MIB
from grader.submission.statements import (
    STAR,
    Statement,
    as_imported,
    at_any_depth,
    bound_by,
    is_begun,
    statements,
)

MOST_BYTES = 10 * MIB  # with its line ends escaped, this much still fits in an exercise.yaml
_CODING_LINE = re.compile(r"\A((?:#.*\n)?#.*?coding[:=] *)(?!utf-?8)[-\w.]+")
T = TypeVar("T")
_SECONDS = 600
_LAST_WORDS = 1000
_MOST_FILES = 5000
_MOST_COPIED_BYTES = 2**28


def read_text(path: Path) -> str:
    """Without a byte order mark, and with Unix line ends, one of which ends the last line."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise UsageError(f"{path} is larger than {MOST_BYTES // MIB} MiB")
    text = io.StringIO(_decoded(path, content), newline=None).read()
    if path.suffix.lower() == ".py":  # a copy is UTF-8, whatever the original says of itself
        text = _CODING_LINE.sub(r"\1utf-8", text)
    return text.removesuffix("\n") + "\n" if text else ""


def _decoded(path: Path, content: bytes) -> str:
    if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in content[:2]:
        raise UsageError(f"{path} is in UTF-16, as PowerShell's > writes it: save it as UTF-8")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
    if path.suffix.lower() == ".py":  # it may name its encoding
        with suppress(SyntaxError, ValueError):
            return decode_source(content)
    cause = "the file is not UTF-8, but perhaps cp1251 or cp1252: save it as UTF-8"
    raise UsageError(f"{path}:{line}: {cause}")


def parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(read_text(path), path.name)
    except SyntaxError as error:
        raise UsageError(f"{path}:{error.lineno or 1}: {error.msg}") from None


def body_of(code: str) -> list[ast.stmt]:
    """Nothing for faulty code, which the proof of the exercise reports."""
    with suppress(SyntaxError):
        return ast.parse(code).body
    return []


def defined_by(code: Iterable[Statement]) -> set[str]:
    """The names that it binds, other than by importing them."""
    return bound_by(each for each in code if not each.module)


def taken_by(code: Iterable[Statement]) -> set[str]:
    """The names that it reads before it has bound them itself."""
    taken, bound = set[str](), set[str]()
    for each in code:
        targets = [ast.Expr(each.node.target)] if isinstance(each.node, ast.For) else []
        taken |= each.reads - bound - bound_by(statements(targets))
        bound |= each.binds
    return taken


def imported_packages(code: str, is_program: bool = False) -> set[str]:
    """The top-level packages. Only a program runs what is under its main guard."""
    nodes = at_any_depth(body_of(code) if is_program else as_imported(body_of(code)))
    imports = statements(each for each in nodes if isinstance(each, ast.Import | ast.ImportFrom))
    return {each.module for each in imports if not each.module.startswith(".")}


def loaded(path: Path, name: str) -> ModuleType:
    """Runs a file as the module of this name."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__, tree = str(path), parsed(path)
    try:
        exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        advice = ". To grade a whole program, give .in and .out files" * isinstance(error, EOFError)
        raise UsageError(f"{path} does not load: {type(error).__name__}: {error}{advice}") from None
    return module


def module_name(
    tests: Iterable[ast.Module], solution: Path, defined: set[str], hints: set[str]
) -> str:
    """The name by which the tests import the solution. `hints` are likely ones."""
    taken: dict[str, set[str]] = {}
    for module, name in (pair for tree in tests for pair in _imported_names(tree)):
        taken.setdefault(module, set()).add(name)

    def likeness(module: str) -> tuple[bool, ...]:
        found = _origin(module)
        is_named = module.rpartition(".")[2] in hints
        is_library = found is not None and not is_teachers(found)
        body = parsed(found).body if found and not is_library else []
        # Tests may also import the teacher's solution, to compare a student's with it.
        is_stub = not (is_library or any(map(is_begun, body)))
        may_have_names = "." in module or defined & bound_by(statements(body))
        is_helper = not (is_named or is_stub or may_have_names)
        fits = bool(taken[module] & defined or (STAR in taken[module] and not is_helper))
        fits &= is_named or not is_library
        is_alike = module.rpartition(".")[2] == solution.stem
        return fits or (is_named and not is_library), fits, is_named, is_stub, is_alike

    best = max(taken, key=likeness, default="")
    return best if best and likeness(best)[0] else solution.stem


def stub_of(module: str) -> Path | None:
    """The teacher's file of this name, if it is what students begin with."""
    if "." in module or not (found := _origin(module)) or not is_teachers(found):
        return None
    functions = [each for each in ast.walk(parsed(found)) if isinstance(each, ast.FunctionDef)]
    return found if functions and not any(map(is_begun, functions)) else None


def _imported_names(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Each module that may be meant, with a name that is taken from it."""
    modules = {}
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            package = getattr(node, "module", None)
            modules[alias.asname or alias.name] = ".".join(filter(None, (package, alias.name)))
            if package:
                yield package, alias.name
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, name) if module := modules.get(ast.unparse(owner)):
                yield module, name
            case ast.Call(function, [ast.Constant(str(module))]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    yield module, STAR


def _origin(module: str) -> Path | None:
    try:
        spec = find_spec(module.partition(".")[0])
    except (ImportError, ValueError):
        return None
    if spec and spec.origin in ("built-in", "frozen"):
        return Path(ast.__file__)
    return Path(spec.origin) if spec and spec.origin else None


def is_teachers(path: Path) -> bool:
    """Whether it is Python source that belongs to no library."""
    libraries = Path(ast.__file__).parent, Path(__file__).parents[2]
    is_installed = any(part.endswith("-packages") for part in path.parts)
    return path.suffix == ".py" and not (is_installed or any(map(path.is_relative_to, libraries)))


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """What a module's function returns there. It starts in an empty folder, with no input."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        call, output, folder = (Path(temporary, name) for name in ("call", "output", "work"))
        call.write_bytes(pickle.dumps((function, arguments)))
        folder.mkdir()
        variables = os.environ | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONOPTIMIZE": ""}
        command = [sys.executable, "-B", "-m", __name__, str(call)]
        with output.open("wb") as log:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            try:
                subprocess.run(command, cwd=folder, env=variables, timeout=_SECONDS, **streams)
            except subprocess.TimeoutExpired:
                raise UsageError(f"the tests were still running after {_SECONDS} s") from None
        if not (answer := call.with_name("answer")).exists():
            words = output.read_text("utf-8", "replace")[-_LAST_WORDS:]
            raise UsageError(f"the tests could not be run to their end.\n{words}".strip())
        result: T | GraderError = pickle.loads(answer.read_bytes())
    if isinstance(result, GraderError):
        raise result
    return result


def _answer(call: Path) -> None:
    function, arguments = pickle.loads(call.read_bytes())
    try:
        result = function(*arguments)
    except GraderError as error:
        result = error
    except Exception:
        result = GraderError(f"the import has failed:\n{traceback.format_exc()}")
    call.with_name("answer").write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))


class DataFiles:
    """Copies the tests' folder into the current one, and sees which files the solution uses."""

    def __init__(self, tests: Path) -> None:
        self._root = tests.parent if tests.name.lower() in ("test", "tests") else tests
        self.read: dict[str, bytes] = {}  # by the step that is running, or that comes next
        self.written: set[str] = set()  # by the steps of the present test
        self.are_used = self.is_in_step = self._is_looking = False
        self.is_whole = True
        for folder in dict.fromkeys([self._root, tests]):  # pytest may have been run in either
            self._copy(folder)
        tempfile.tempdir = str(Path.cwd())
        sys.addaudithook(self._heard)

    def _copy(self, folder: Path) -> None:
        files, room = files_in(folder), _MOST_COPIED_BYTES
        for path in islice(files, _MOST_FILES):
            with suppress(OSError):
                if (size := path.stat().st_size) > room:
                    self.is_whole = False
                elif path.suffix != ".py":  # those are imported from their own place
                    room -= size
                    _copy_new(path, path.relative_to(folder))
        self.is_whole &= next(files, None) is None

    def as_argument(self, value: Any) -> Any:
        """A path into the project becomes a relative one, and what it names goes with the case."""
        if not isinstance(value, str | Path) or not str(value).strip("./\\"):
            return value
        with suppress(OSError, ValueError):  # most texts are no paths
            if Path(value).is_relative_to(Path.cwd()):  # a temporary file
                value = type(value)(Path(value).relative_to(Path.cwd()).as_posix())
            elif Path(value).is_absolute():
                name = Path(os.path.normpath(value)).relative_to(self._root)
                for each in files_in(self._root / name):
                    _copy_new(each, each.relative_to(self._root))
                value = type(value)(name.as_posix())
            # A word may be a folder's name by chance.
            if Path(value).is_file() or isinstance(value, Path) or "/" in value:
                for each in islice(files_in(Path(value)), _MOST_FILES):
                    self._note(each)
        return value

    def _note(self, path: Path) -> None:
        name = Path(os.path.normpath(path)).as_posix()
        if not name.startswith("..") and name not in self.written:
            self._is_looking, self.are_used = True, True
            with suppress(OSError):
                self.read[name] = path.read_bytes()
            self._is_looking = False

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self._is_looking or not self.is_in_step:
            return
        with suppress(TypeError, ValueError):  # a descriptor, or a file elsewhere
            name = Path(os.path.abspath(arguments[0])).relative_to(Path.cwd())  # noqa: PTH100
            self.are_used = True
            if not arguments[2] & os.O_TRUNC:
                self._note(name)
            else:  # an output of an earlier run must not stand for a student's
                self.read.pop(name.as_posix(), None)
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.written.add(name.as_posix())


def files_in(start: Path) -> Iterator[Path]:
    """The nearest first, without hidden ones and installed packages. A file gives itself."""
    pending = [start]
    for path in pending:
        if path.is_file():
            yield path
        elif path is start or not (path.is_symlink() or (path / "pyvenv.cfg").exists()):
            with suppress(OSError):
                pending += sorted(e for e in path.iterdir() if not e.name.startswith((".", "__")))


def _copy_new(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
