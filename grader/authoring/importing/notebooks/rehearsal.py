"""Runs a teacher's notebook once, to see what each of its statements does."""

import ast
import io
import os
import re
import shutil
import sys
from contextlib import redirect_stdout
from numbers import Real
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import TestCase

from grader.authoring.importing.apart import apart
from grader.submission.notebook import CellStatement

# The assertions of `nose.tools`, and the methods of unittest that they are.
NOSE = {"eq_": "assertEqual", "ok_": "assertTrue", "assert_equals": "assertEqual"} | {
    re.sub("[A-Z]", r"_\g<0>", name).lower(): name for name in dir(TestCase) if "assert" in name
}


class Outcome(NamedTuple):
    """What came of one statement, when all the cells ran in order."""

    error: str = ""
    has_value: bool = False
    prints: bool = False
    is_number: bool = False


def mentioned_files(notebook: Path, code: list[CellStatement]) -> list[Path]:
    """A module that a cell writes may be the solution, so it is not among them."""
    text = "\n".join(each.piece.text for each in code)
    written = {f"{each.piece.written.module}.py" for each in code if each.piece.written}
    modules = {each.module for each in code}
    return [
        path
        for path in notebook.resolve().parent.iterdir()
        if path.name.removesuffix(".py") in modules
        or re.search(rf"""['"/]{re.escape(path.name)}['"/]""", text)
        if path.name not in written and path.suffix != ".ipynb"
    ]


def copy_files(paths: list[Path], folder: Path) -> None:
    """So that the code finds them there, and cannot change the teacher's own."""
    for path in paths:
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / path.name)


def rehearse(code: list[ast.AST | Exception], files: list[Path]) -> list[Outcome]:
    """Goes on after a failure, as a student's notebook does where the sandbox lacks something."""
    return apart(_run_all, code, files)


def _run_all(code: list[ast.AST | Exception], files: list[Path]) -> list[Outcome]:
    copy_files(files, Path.cwd())
    sys.path.insert(0, str(Path.cwd()))
    os.environ["MPLBACKEND"] = "Agg"
    tools = SimpleNamespace(**{name: getattr(TestCase(), own) for name, own in NOSE.items()})
    # otter's own checks have no part in this, and nose no longer runs on today's Python.
    modules = {"otter": None, "nose": SimpleNamespace(tools=tools), "nose.tools": tools}
    vars(sys)["modules"].update(modules)
    names = {"__name__": "__main__"}
    outcomes = []
    for node in code:
        try:
            with redirect_stdout(output := io.TextIOWrapper(io.BytesIO(), "utf-8")):
                value = _run(node, names)
        except BaseException as error:
            outcomes.append(Outcome(f"{type(error).__name__}: {error}"[:200]))
        else:
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            outcomes.append(Outcome("", value is not None, output.tell() > 0, is_number))
    return outcomes


def _run(node: ast.AST | Exception, names: dict[str, str]) -> object:
    if isinstance(node, Exception):
        raise node
    mode = "eval" if isinstance(node, ast.Expr) else "exec"
    return eval(compile(ast.unparse(node), "<cell>", mode), names)
