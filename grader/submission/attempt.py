"""Whether a task is still defined as in the starter. Only a child parses the student's code.

Comments, docstrings and layout do not count. Nor do the statements that define nothing, such as
a cell that tries the task out: if one changes what the task does, running the cases shows it.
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
from grader.submission.statements import bound_by, dependencies, is_idle, read_by

_Code = list[CellStatement]
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


def is_starter(
    source: str, environment: Environment, starters: Iterable[str], others: tuple[str, ...] = ()
) -> bool:
    """Whether all that the required names reach is as in a starter, but for other tasks' names."""
    tree = ModuleTree(several := files_of(source), environment)
    homes = graded_files(tree, environment).values() if several else [SourceFile("", source)]
    code: _Code = []
    for file in dict.fromkeys(homes):
        code += _relevant(file.text, runs_as_main(file.text, environment), environment, others)
    as_main, plain = runs_as_main(source, environment), _plain(code)
    return any(plain == _plain(_relevant(e, as_main, environment, others)) for e in starters)


@lru_cache(maxsize=256)
def names_in(
    starter: str, required: tuple[str, ...], given: str, others: tuple[str, ...]
) -> frozenset[str]:
    """Names that every untouched copy of the task reads, such as `NotImplementedError`."""
    return frozenset(read_by(_relevant(starter, False, Environment(required, given=given), others)))


def _relevant(
    script: str, as_main: bool, environment: Environment, others: tuple[str, ...]
) -> _Code:
    """The definitions that the task's names reach, even those that later ones replace."""
    own = [each for each in read_notebook(script, as_main) if each.error or not is_idle(each.node)]
    if not environment.names:
        checking = bound_by(each for each in own if each.module == "grader")  # a notebook's end
        return [each for each in own if checking.isdisjoint(each.binds | each.reads)]
    own = [each for each in own if _defines(each) and not each.binds <= {*others}]
    # Cases may call the given code, and that the student's.
    roots = {*environment.names, *read_by(read_notebook(environment.given, False))}
    reached = dependencies(own).reached_from(roots)
    return [each for each in own if each.binds & reached]


def _defines(statement: CellStatement) -> bool:
    is_unread = statement.error or statement.piece.written
    return bool(is_unread or not statement.acts or isinstance(statement.node, _ASSIGNMENTS))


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
