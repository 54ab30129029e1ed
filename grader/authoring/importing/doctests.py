"""Reads the doctests of a module, or of a text file."""

import ast
import doctest
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.authoring.importing.apart import apart
from grader.authoring.importing.doctest_cases import check_of, names_read
from grader.authoring.importing.moved import LeftTest, MovedCheck, MovedExercise, Source, Unmovable
from grader.authoring.importing.solution_module import module_name
from grader.authoring.importing.suites.data_files import DataFiles
from grader.authoring.importing.texts import parsed, read_text
from grader.errors import UsageError
from grader.submission.statements import Statement, as_imported, bound_by, dependencies, statements

_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_FENCE = re.compile(r"(?m)^ *(```|~~~).*")


def read(source: Source) -> MovedExercise:
    """A module is its own solution, unless another is given."""
    if ">>>" not in read_text(source.tests):
        raise UsageError(
            f"{source.tests} has no doctests. Give a .py file of tests, a notebook, "
            "or the folder that holds .in and .out files"
        )
    if not (source.solution or source.tests.suffix.lower() == ".py"):
        raise UsageError("name the solution that these doctests are about, with --solution")
    return apart(_read, source, source.solution or source.tests)


def beside_other_tests(path: Path) -> Iterator[LeftTest]:
    """The doctests of a file whose other tests have been read."""
    for node in ast.walk(parsed(path)):
        if isinstance(node, _DOCUMENTED) and re.search(
            "(?m)^ *>>> ", ast.get_docstring(node) or ""
        ):
            cause = "these doctests stand among other tests: import them from a file of their own"
            name = getattr(node, "name", path.stem)
            yield LeftTest(name, f"{path.name}:{node.body[0].lineno}", cause)


def _read(source: Source, solution: Path) -> MovedExercise:
    path, reader = source.tests, _Reader(source, solution)
    moved = MovedExercise(source.id, read_text(solution), [], keys=reader.taken_files())
    for test in reader.tests:
        name, places = test.name.partition(".")[2] or test.name, []
        for example in test.examples:
            place = f"{path.name}:{(test.lineno or 0) + example.lineno + 1}"
            if example.options.get(doctest.SKIP):
                moved.left.append(LeftTest(name, place, "it is marked +SKIP", was_skipped=True))
            else:
                places.append(place)
        try:
            moved.checks += [reader.check(test, name, places[0])] if places else []
        except Unmovable as cause:
            moved.left.append(LeftTest(name, places[0], str(cause)))
    names, setup = reader.needs(moved.checks)
    moved.keys |= {"names": names, "setup": "\n".join(ast.unparse(each.node) for each in setup)}
    moved.files |= reader.data
    if text := "\n\n".join(_prose(reader.tests, names)):
        moved.files["statement.md"] = text + "\n"
    return moved


class _Reader:
    """Loads the solution and the tests, in a copy of their folder."""

    def __init__(self, source: Source, solution: Path) -> None:
        path, own = source.tests, _statements(solution)
        sys.path[:0] = str(solution.parent), str(path.parent)
        self.data: dict[str, bytes] = {}  # the files that have been read
        self._files, self._flags = DataFiles(path.parent), _default_flags(read_text(path))
        is_module = path.suffix.lower() == ".py"
        around = _statements(path) if is_module and path != solution else []
        nodes: list[Any] = [each.node for each in around]
        code = ast.Module([*nodes, *_examples(path)], [])
        defined = bound_by(each for each in own if not each.module)
        name = module_name([code], solution, defined, {source.id, path.stem})
        self._files.is_in_step = True
        self._module = _loaded(solution, name)
        documented = _loaded(path, path.stem) if around else self._module
        self.tests = _found(path, documented)
        self._names = vars(documented)
        self._names |= vars(self._module)  # in place, so that helpers call the solution too
        self._plain = _Unqualified({name, path.stem} if is_module else {name}, set())
        plain = statements(self._plain.visit(ast.Module(nodes, [])).body)
        # A student need not write the solution's imports, nor what only the file of tests defines.
        self._supplied = [each for each in own if each.module]
        self._supplied += [each for each in plain if each.binds.isdisjoint(vars(self._module))]

    def taken_files(self) -> dict[str, Any]:
        """The `files` key for what has run since the last call, if that used any."""
        files = self._files
        keys = {"files": [*files.read]} if files.are_used else {}
        self.data = files.read | self.data
        files.read, files.written, files.are_used = {}, set(), False
        return keys

    def check(self, test: doctest.DocTest, name: str, place: str) -> MovedCheck:
        """Raises `Unmovable`."""
        plain = _Unqualified(self._plain.modules, {*self._plain.aliases})
        for example in test.examples:
            with suppress(SyntaxError):
                example.source = plain.source(example.source)
        try:
            check = check_of(name, place, test.examples, {**self._names}, self._flags)
        finally:
            files = self.taken_files()
        names, setup = self.needs([check])
        if "." in test.name and (subject := test.name.split(".")[1]) in bound_by(setup):
            raise Unmovable(f"it tests `{subject}`, which your solution does not define")
        if not names:
            raise Unmovable("it never uses the solution")
        check.cases = [case | files | {"public": True} for case in check.cases]
        return check

    def needs(self, checks: list[MovedCheck]) -> tuple[list[str], list[Statement]]:
        """A student defines all that the examples use, except what `setup` can supply."""
        used = dependencies(self._supplied).reached_from(n for c in checks for n in names_read(c))
        setup = [each for each in self._supplied if each.binds & used]
        used -= bound_by(setup)
        return [name for name in vars(self._module) if name in used and name[:2] != "__"], setup


def _statements(path: Path) -> list[Statement]:
    return statements(as_imported(parsed(path).body))


def _examples(path: Path) -> Iterator[ast.stmt]:
    """Their one-line statements, which show what they import before anything is loaded."""
    for line in re.findall(r">>> (.*)", read_text(path)):
        with suppress(SyntaxError):
            yield from ast.parse(line).body


def _loaded(path: Path, name: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__, tree = str(path), parsed(path)
    try:
        exec(compile(tree, path, "exec"), vars(module))
    except BaseException as error:
        raise UsageError(f"{path} cannot be imported: it raises {error!r}") from None
    return module


def _found(path: Path, module: ModuleType) -> list[doctest.DocTest]:
    """In the order of the file."""
    try:
        if path.suffix.lower() != ".py":
            text = _FENCE.sub("", read_text(path)) if path.suffix == ".md" else read_text(path)
            return [doctest.DocTestParser().get_doctest(text, {}, path.stem, None, 0)]
        tests = doctest.DocTestFinder().find(module)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    return sorted(tests, key=lambda test: test.lineno or 0)


def _default_flags(code: str) -> int:
    """Those that the file gives to `doctest.testmod`."""
    given = " ".join(re.findall(r"optionflags\s*=([^,)]*)", code))
    return sum(flag for name, flag in doctest.OPTIONFLAGS_BY_NAME.items() if name in given)


def _prose(tests: list[doctest.DocTest], names: list[str]) -> Iterator[str]:
    """What the docstrings of the module and of the students' names say beside their examples."""
    for test in tests:
        name = test.name.partition(".")[2]
        is_shown = test.examples or not re.search(r"\._(?!_)", name)
        parts = doctest.DocTestParser().parse(test.docstring or "")
        text = inspect.cleandoc("".join(each for each in parts if isinstance(each, str))).strip()
        if text and is_shown and name.partition(".")[0] in ("", *names):
            yield f"## `{name}`\n\n" * bool(name) + re.sub(r"\n\s*\n", "\n\n", text)


class _Unqualified(ast.NodeTransformer):
    """Steps know the solution's names without importing it, so `stack.push` becomes `push`."""

    def __init__(self, modules: set[str], aliases: set[str]) -> None:
        self.modules, self.aliases = modules, aliases

    def source(self, code: str) -> str:
        """As it was written, if nothing changes."""
        plain = ast.unparse(self.visit(ast.parse(code)))
        return code if plain == ast.unparse(ast.parse(code)) else re.sub(r"(?m)^pass$", "", plain)

    def visit(self, node: Any) -> Any:
        match node:
            case ast.ImportFrom(module, names) if module in self.modules:
                renamed = "; ".join(f"{e.asname} = {e.name}" for e in names if e.asname)
                return ast.parse(renamed).body or ast.Pass()
            case ast.Import(names) | ast.ImportFrom(names=names):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                own = [each for each in names if package + each.name in self.modules]
                self.aliases |= {each.asname or each.name for each in own}
                node.names = [each for each in names if each not in own]
                return node if node.names else ast.Pass()
            case ast.Attribute(owner, name, ast.Load()) if ast.unparse(owner) in self.aliases:
                return ast.Name(name, ast.Load())
        return self.generic_visit(node)
