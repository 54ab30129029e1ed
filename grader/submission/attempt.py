"""Whether a task's code is still the starter's. Only a child parses the student's.

Comments, docstrings and layout do not count. In any doubt, the task is taken to be attempted.
"""

import ast
from collections.abc import Iterable
from functools import lru_cache

from grader.model.environment import Environment
from grader.submission.cells import runs_as_main
from grader.submission.choosing import graded_files
from grader.submission.module_tree import ModuleTree
from grader.submission.notebook import CellStatement, read_notebook
from grader.submission.several_files import SourceFile, files_of
from grader.submission.slicing import NeededStatements
from grader.submission.statements import STAR, bound_by, dependencies, is_idle, read_by

_REFLECTION = frozenset({"eval", "exec", "globals", "locals", "vars"})

_Code = list[CellStatement]


def is_starter(source: str, environment: Environment, starters: Iterable[str]) -> bool:
    """Whether all that the required names reach is as it is in one of the starters."""
    tree = ModuleTree(several := files_of(source), environment)
    homes = graded_files(tree, environment).values() if several else [SourceFile("", source)]
    code: _Code = []
    for file in dict.fromkeys(homes):
        tree.main = file.path
        part = _relevant(file.text, runs_as_main(file.text, environment), environment)
        if any(_uses_own_file(each, tree) for each in part):
            return False
        code += part
    as_main, plain = runs_as_main(source, environment), _plain(code)
    return any(plain == _plain(_relevant(e, as_main, environment)) for e in starters)


@lru_cache(maxsize=256)
def names_in(starter: str, required: tuple[str, ...], given: str) -> frozenset[str]:
    """Names that every untouched copy of the task reads, such as `NotImplementedError`."""
    return frozenset(read_by(_relevant(starter, False, Environment(required, given=given))))


def _relevant(script: str, as_main: bool, environment: Environment) -> _Code:
    """The statements that may decide how the task's code behaves."""
    own = [each for each in read_notebook(script, as_main) if each.error or not is_idle(each.node)]
    checking = bound_by(each for each in own if each.module == "grader")  # a notebook's last cell
    own = [each for each in own if checking.isdisjoint(each.binds | each.reads)]
    names, given = environment.names, read_notebook(environment.given, False)
    if not names:
        return own
    roots = {*names, *read_by(given)}  # cases may call the given code, and that the student's
    needed = NeededStatements([*given, *own], roots, set()).all
    if changing := _using_classes(own, needed):
        needed = NeededStatements([*given, *own], roots | read_by(changing), set()).all | changing
    if _REFLECTION & read_by(each for each in own if each in needed or each.acts):
        return own
    imported = bound_by(each for each in [*given, *own] if each.module)
    used = read_by(needed)

    def sets_library(each: CellStatement) -> bool:
        """As `random.seed(0)` does."""
        return not each.binds and each.reads <= imported and bool(each.reads & used)

    # A definition that a later one replaces is an attempt too, and so may be any `import *`.
    return [e for e in own if e in needed or e.binds & {*names, STAR} or sets_library(e)]


def _using_classes(code: _Code, needed: set[CellStatement]) -> set[CellStatement]:
    """A statement that runs with a needed class in its reach may give it methods."""
    classes = bound_by(each for each in needed if isinstance(each.node, ast.ClassDef))
    reaching = dependencies(code).leading_to(classes)
    running = (each for each in code if each.acts or getattr(each.node, "decorator_list", None))
    return {each for each in running if each.reads_at_once & reaching}


def _uses_own_file(statement: CellStatement, tree: ModuleTree) -> bool:
    """A starter is one file, so any other is the student's work."""
    paths = tree.imported_by(ast.walk(statement.node), tree.main)
    return any(path in tree.files for path in paths)


def _plain(code: _Code) -> tuple[set[str], list[str]]:
    """Imports and definitions may be moved, or repeated. The order of all else counts."""
    acting = (each for each in code if each.acts)
    return {*_dumps(each for each in code if not each.acts)}, _dumps(acting)


def _dumps(code: Iterable[CellStatement]) -> list[str]:
    return [e.piece.text.strip() if e.error or e.piece.written else _dump(e.node) for e in code]


def _dump(top: ast.AST) -> str:
    for node in ast.walk(top):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not is_idle(each)]
    return ast.dump(top)
