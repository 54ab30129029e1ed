"""The teacher's code in a notebook: whose each name is, and what a task needs."""

import ast
import re
from collections.abc import Collection
from pathlib import Path

from grader.authoring.importing.notebooks.questions import Cell
from grader.authoring.importing.notebooks.rehearsal import copy_files, mentioned_files, rehearse
from grader.sandbox.child.stand_ins import DRAWING
from grader.submission.notebook import CellStatement
from grader.submission.slicing import NeededStatements, connected
from grader.submission.statements import NameGraph, bound_by, dependencies, read_by

LAST_VALUES = "A homework grades each name's last value, so give the later value another name"
_NOT_FOR_ANSWERS = {*DRAWING, "IPython", "ipywidgets", "nose", "otter", "tqdm"}


class Solution:
    """Making one runs the notebook, in a copy of those files beside it that it mentions."""

    def __init__(self, cells: list[Cell], notebook: Path) -> None:
        self._cells = {each: cell for cell in cells for each in cell.statements}
        self.every = [each for each in self._cells if not each.piece.written]
        self._files = mentioned_files(notebook, list(self._cells))
        tests = [each for each in self.every if self._cells[each].stays]
        outcomes = rehearse([each.error or each.node for each in self.every + tests], self._files)
        self.outcomes = dict(zip(self.every, outcomes, strict=False))
        # In a student's notebook these have run once, before the homework's cases run them again.
        again = zip(tests, outcomes[len(self.every) :], strict=True)
        self.unrepeatable = {e for e, last in again if last.error and not self.outcomes[e].error}
        self._running = [each for each in self.every if not self.outcomes[each].error]
        self._code = [each for each in self._running if not self._cells[each].is_test]
        self._variables = bound_by(each for each in self.every if not each.module)

    def copy_files(self, folder: Path) -> None:
        """So that the code finds them there, and cannot change the teacher's own."""
        copy_files(self._files, folder)

    def before(self, cell: Cell) -> list[CellStatement]:
        """What has run by then."""
        return [each for each in self._running if each.piece.cell < cell.number]

    def is_test(self, statement: CellStatement) -> bool:
        """Whether it stands in a test."""
        return self._cells[statement].is_test

    def students_names(self, cell: Cell) -> set[str]:
        """What a test there must take from a student's notebook. It can make the other names.

        These are the answers, what is made from them, and what they may change.
        """
        code = [e for e in self.every if e.piece.cell < cell.number and not self.is_test(e)]
        code = [each for each in code if not each.module]
        answers = [each for each in code if self._cells[each].is_answer]
        reached = dependencies(code).reached_from(read_by(answers)) & bound_by(code)
        changed = (self._made(each) for each in answers if each.acts)
        making = NameGraph((each.reads, self._made(each)) for each in code)
        made = making.reached_from(bound_by(answers).union(*changed))
        return made | (reached - self.rebound_after(cell).keys())

    def _made(self, statement: CellStatement) -> set[str]:
        return statement.binds | (statement.changes & self._variables)

    def rebound_after(self, cell: Cell) -> dict[str, int]:
        """The names that a later cell of a student's notebook binds, with that cell's number."""
        later = [each for each in self.every if each.piece.cell > cell.number]
        tests = [each for each in later if self._is_handed_out(each)]
        saved = {ast.unparse(e.node.value) for e in tests if isinstance(e.node, ast.Assign)}
        code = [each for each in later if not self.is_test(each)]
        rebound = {name: each.piece.cell for each in tests for name in each.binds - saved}
        return rebound | {name: each.piece.cell for each in code for name in each.binds}

    def is_shown(self, statement: CellStatement) -> bool:
        """Whether a student sees this statement of a test."""
        cell = self._cells[statement]
        end = getattr(statement.node, "end_lineno", statement.line)
        lines = slice(statement.line - cell.number - 1, end - cell.number)
        return cell.shown.split("\n")[lines] == cell.text.split("\n")[lines]

    def _is_handed_out(self, statement: CellStatement) -> bool:
        """Whether it is a part of a test that stays in a student's notebook, as nbgrader's do."""
        return self._cells[statement].stays and self.is_shown(statement)

    def troubles(self, cell: Cell, names: Collection[str]) -> list[str]:
        """What may explain why a test there fails on the reference."""
        if not names:
            return ["Nothing that it uses comes from a cell that is marked as a solution"]
        code = [each for each in self.every if not self.is_test(each)]
        for each in sorted(needed(code, names), key=lambda each: each.line):
            if each.binds and (error := self.outcomes[each].error):
                return [f"Cell {each.piece.cell} fails here, with {error}"]
            if each.piece.cell > cell.number and each.acts:
                return [f"Cell {each.piece.cell} may change what it tests. {LAST_VALUES}"]
        return []

    def reference(self, names: Collection[str]) -> str:
        """All that may affect these names, as for a student's notebook, but for what only shows."""
        lacking = read_by(self._code) - bound_by(self._code)  # a test may have imported it
        tests = [each for each in self._running if self._is_handed_out(each)]
        chosen = {*self._code, *needed(tests, lacking)}
        code = [each for each in self._running if each in chosen]
        showing = self._showing(code)
        kept = {*needed(code, names)} | {
            each
            for each in connected(code, names, set())
            if showing.isdisjoint(each.binds | each.reads)
        }
        # A call that shows something, and that can reach no variable, only demonstrates an answer.
        variables = bound_by(e for e in code if e.acts).union(*(e.declares_global for e in code))
        stateful = dependencies(code).leading_to(variables)
        for each in (each for each in code if isinstance(each.node, ast.Expr)):
            if self.outcomes[each].has_value and not (each.changes or each.reads & stateful):
                kept.discard(each)
        return _source([each for each in code if each in kept and not _only_shows(each)])

    def given(self, names: Collection[str], cell: Cell) -> str:
        """The provided code up to a cell that the answers use, in case a solution comes alone."""
        code = [each for each in self.before(cell) if not self.is_test(each)]
        withheld, provided, reads = self._showing(code), [], dependencies(code)
        for each in code:
            is_answer = self._cells[each].is_answer and not each.module
            if is_answer or withheld & (each.binds | reads.reached_from(each.reads)):
                withheld |= self._made(each)
            elif not self._cells[each].is_answer:
                provided.append(each)
        answers = [each for each in needed(code, names) if self._cells[each].is_answer]
        used = needed(provided, read_by(answers))
        return _source([each for each in used if not _only_shows(each)], with_comments=False)

    def _showing(self, code: list[CellStatement]) -> set[str]:
        imported = bound_by(each for each in code if each.module in _NOT_FOR_ANSWERS)
        return dependencies(code).leading_to(imported)


def needed(code: list[CellStatement], names: Collection[str]) -> list[CellStatement]:
    """The statements that make these names, in their order."""
    making = NeededStatements(code, names, set()).making if names else set()
    return [each for each in code if each in making]


def _only_shows(statement: CellStatement) -> bool:
    match statement.node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
        case ast.Expr(value):
            return not any(isinstance(each, ast.Call) for each in ast.walk(value))
    return isinstance(statement.node, ast.Pass)


def _source(code: list[CellStatement], with_comments: bool = True) -> str:
    """A piece is written anew if it has several statements, since not all may be kept."""
    text = ""
    for each in code:
        is_whole = with_comments and not each.module and ";" not in each.piece.text
        part = each.piece.text.rstrip() if is_whole else ast.unparse(each.node)
        text += f"\n\n{part}\n\n\n" if each.is_definition else f"{part}\n"
    return re.sub(r"\n{4,}(?=def |class |@)", "\n\n\n", text).strip() + "\n" if text else ""
