"""A notebook, or a homework's file, read and compiled once for one exercise."""

import ast
from contextlib import suppress
from functools import cached_property
from types import CodeType

from grader.model.environment import Environment
from grader.sandbox.child.policy import Refused, StatementCompiler
from grader.submission.notebook import runs_as_main
from grader.submission.slicing import (
    Entry,
    Needs,
    after_the_output,
    code_of,
    connected,
    last_uses,
    read_book,
)
from grader.submission.statements import Statement, statements


def _raise_syntax_error(book: list[Entry], compiler: StatementCompiler) -> None:
    for entry in book:
        if entry.error:
            raise entry.error
        for statement in entry.code:
            with suppress(Refused):
                compiler.compile(statement.node)


class Notebook:
    """Its statements, which of them run, and the code of each or why it has none."""

    def __init__(self, script: str, environment: Environment) -> None:
        self.environment = environment
        self.is_main = runs_as_main(script, environment)
        self.book = book = read_book(script, self.is_main)
        if environment.only_compiles:
            _raise_syntax_error(book, StatementCompiler(script, environment.packages))
            book.clear()
        given = {
            name
            for each in statements(ast.parse(environment.given).body)
            for name in each.binds | each.reads
        }
        self.places = {entry: index for index, entry in enumerate(book)}
        self.cut = dict(environment.cut_statements)
        self.needs = Needs(book, environment.names)
        self.running = connected(book, environment.names, given) | self.needs.all
        self.last_uses = last_uses(book, {*environment.names, *given})
        self.trailing = set() if environment.names else after_the_output(book)
        self.code: dict[Statement, CodeType | Exception] = {}
        compiler = StatementCompiler(script, environment.packages)
        for entry in (each for each in book if each in self.running):
            for statement in entry.code:
                try:
                    self.code[statement] = compiler.compile(statement.node)
                except (SyntaxError, Refused, ValueError, RecursionError, MemoryError) as error:
                    self.code[statement] = error

    @cached_property
    def without_demonstrations(self) -> set[Entry]:
        """What runs, less the calls of the notebook's own functions that are not visibly needed."""
        own = {name for e in self.book if e.statement.has_function for name in e.statement.binds}
        return self.needs.all | {e for e in self.running if not e.statement.reads_at_once & own}

    @property
    def graded_code(self) -> ast.Module:
        """What source rules look at. It has no definition that a later one replaces."""
        return code_of(self.book, self.needs.making)
