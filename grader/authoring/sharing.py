"""Divides a reference among the exercises that share it, so that each answers for its own part."""

import ast
import copy
from collections.abc import Callable
from functools import cache

from grader.authoring.mutants import Mutant
from grader.authoring.verification import Verification
from grader.errors import CourseError
from grader.model.homework import Task
from grader.submission.statements import NameGraph, Statement, statements


class Sharing:
    """Says whose a mutant is. With a reference of its own, an exercise has them all."""

    def __init__(self, verification: Verification) -> None:
        self._verification, self._id = verification, verification.exercise.id
        self._names = verification.sharers
        self._tree = ast.parse(verification.reference)
        self._statements = statements(self._tree.body)
        graph = NameGraph((_made_by(each), each.reads) for each in self._statements)
        self._reached = {id: graph.reached_from(names) for id, names in self._names.items()}
        self._runs = cache(self._fails_without)

    def is_used(self, mutant: Mutant) -> bool:
        """Whether it changes code that this exercise uses, or that none of them does."""
        return self._id in self._users(mutant.number)

    def is_anothers(self, survivor: Mutant) -> bool:
        """Whether a mutant that no input of this exercise kills is left to another exercise.

        Code is kept by the exercises that ask for it by name, or else by all that use it. The first
        of them answers for what none of them kills.
        """
        binds = self._statement_at(survivor.number).binds
        users = self._users(survivor.number)
        first, *others = _narrowed(users, lambda id: not binds.isdisjoint(self._names[id]))
        return first != self._id or any(self._fails(id, survivor.source) for id in others)

    def _users(self, line: int) -> list[str]:
        """The exercises whose names reach the line, and whose cases call its function."""
        made = _made_by(self._statement_at(line))
        is_program = {id: not names for id, names in self._names.items()}
        users = _narrowed([*self._names], lambda id: is_program[id] or made & self._reached[id])
        function = _function_at(self._tree, line)
        return _narrowed(users, lambda id: self._runs(id, function.lineno)) if function else users

    def _statement_at(self, line: int) -> Statement:
        return next(each for each in self._statements if vars(each.node)["end_lineno"] >= line)

    def _fails_without(self, exercise_id: str, line: int) -> bool:
        """Whether some case fails once the function on that line only raises."""
        tree = copy.deepcopy(self._tree)
        vars(_function_at(tree, line))["body"] = [ast.Raise(ast.Name("SystemExit"))]
        return self._fails(exercise_id, ast.unparse(tree))

    def _fails(self, exercise_id: str, source: str) -> bool:
        verification = self._verification
        try:
            (alone,) = verification.engine.exercise(exercise_id).exercises
        except CourseError:  # its own verification says why
            return False
        return bool(verification.killer(Task(alone, 1).exercise, source, alone.cases))


def _made_by(statement: Statement) -> set[str]:
    return statement.binds if statement.is_definition else statement.binds | statement.changes


def _narrowed(ids: list[str], fits: Callable[[str], object]) -> list[str]:
    """Those that fit, or all if none does."""
    return ids if len(ids) == 1 else [*filter(fits, ids)] or ids


def _function_at(scope: ast.Module | ast.ClassDef, line: int) -> ast.stmt | None:
    """The top-level function or the method that has the line."""
    match next(node for node in scope.body if (node.end_lineno or 0) >= line):
        case ast.ClassDef() as node:
            return _function_at(node, line)
        case ast.FunctionDef() | ast.AsyncFunctionDef() as node:
            return node
    return None
