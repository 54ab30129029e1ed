"""Finds the module whose place the solution takes, among those that tests import."""

import ast
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from grader.authoring.importing.texts import parsed
from grader.submission.statements import STAR, bound_by, is_begun, statements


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
