"""Reads the doctests of a module, or of a text file."""

import ast
import doctest
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from grader.authoring.importing.apart import apart
from grader.authoring.importing.doctest_cases import check_of, names_read
from grader.authoring.importing.moved import LeftTest, MovedExercise, Source, Unmovable
from grader.authoring.importing.texts import parsed, read_text
from grader.errors import UsageError
from grader.submission.statements import Statement, as_imported, bound_by, dependencies, statements

_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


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
    sys.path[:0] = str(solution.parent), str(source.tests.parent)
    module = documented = _loaded(solution)
    # A student need not write the solution's imports, nor what only the file of tests defines.
    supplied = [each for each in _statements(solution) if each.module]
    if source.tests != solution and source.tests.suffix.lower() == ".py":
        documented = _loaded(source.tests)
        supplied += [e for e in _statements(source.tests) if e.binds.isdisjoint(vars(module))]
    namespace, flags = vars(documented) | vars(module), _default_flags(read_text(source.tests))
    moved = MovedExercise(source.id, read_text(solution), [])
    for test in _found(source.tests, documented):
        name, places = test.name.partition(".")[2] or test.name, []
        for example in test.examples:
            place = f"{source.tests.name}:{(test.lineno or 0) + example.lineno + 1}"
            if example.options.get(doctest.SKIP):
                moved.left.append(LeftTest(name, place, "it is marked +SKIP", was_skipped=True))
            else:
                places.append(place)
        if not places:
            continue
        examples = _without_module(test.examples, {solution.stem, source.tests.stem, source.id})
        try:
            check = check_of(name, places[0], f"Examples of {name}", examples, {**namespace}, flags)
        except Unmovable as cause:
            moved.left.append(LeftTest(name, places[0], str(cause)))
            continue
        check.cases = [case | {"public": True} for case in check.cases]
        moved.checks.append(check)
    _declare_names(moved, module, supplied)
    return moved


def _statements(path: Path) -> list[Statement]:
    return statements(as_imported(parsed(path).body))


def _loaded(path: Path) -> ModuleType:
    module = sys.modules[path.stem] = ModuleType(path.stem)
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
            return [doctest.DocTestParser().get_doctest(read_text(path), {}, path.stem, None, 0)]
        tests = doctest.DocTestFinder().find(module)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    return sorted(tests, key=lambda test: test.lineno or 0)


def _default_flags(code: str) -> int:
    """Those that the file gives to `doctest.testmod`."""
    given = " ".join(re.findall(r"optionflags\s*=([^,)]*)", code))
    return sum(flag for name, flag in doctest.OPTIONFLAGS_BY_NAME.items() if name in given)


def _without_module(examples: list[doctest.Example], names: set[str]) -> list[doctest.Example]:
    """Steps know the solution's names without importing it, so `stack.push` becomes `push`."""
    aliases = set()
    for example in examples:
        try:
            body = ast.parse(example.source).body
        except SyntaxError:
            continue
        match body:
            case [ast.ImportFrom(module, imported)] if module in names:
                example.source = "; ".join(f"{e.asname} = {e.name}" for e in imported if e.asname)
            case [ast.Import([ast.alias(module, alias)])] if module in names:
                aliases.add(alias or module)
                example.source = ""
            case _:
                example.source = _unqualified(example.source, aliases)
    return examples


def _unqualified(code: str, aliases: set[str]) -> str:
    lines = code.encode().splitlines(keepends=True)
    found = [
        (node.lineno - 1, node.col_offset, len(node.value.id.encode()))
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.value.id in aliases
    ]
    for line, start, length in sorted(found, reverse=True):
        lines[line] = lines[line][:start] + lines[line][start + length + 1 :]
    return b"".join(lines).decode()


def _declare_names(moved: MovedExercise, module: ModuleType, supplied: list[Statement]) -> None:
    """A student defines all that the examples use, except what `setup` can supply."""
    read = {name for check in moved.checks for name in names_read(check)}
    used = dependencies(supplied).reached_from(read)
    setup = [each for each in supplied if each.binds & used]
    used -= bound_by(setup)
    moved.keys["names"] = [name for name in vars(module) if name in used and name[:2] != "__"]
    moved.keys["setup"] = "\n".join(ast.unparse(each.node) for each in setup)
