"""What tests import: a stand-in for the solution, and their own files, instrumented."""

import sys
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.authoring.importing.solution_module import is_teachers
from grader.authoring.importing.suites.instrumenting import TRACER, instrumented
from grader.authoring.importing.suites.tracer import Tracer
from grader.authoring.importing.texts import parsed, read_text
from grader.errors import UsageError
from grader.submission.statements import statements

_GRADESCOPE_DECORATORS = {"weight", "visibility", "number", "tags", "hide_errors"}
_GRADESCOPE_DECORATORS |= {"partial_credit", "leaderboard"}
_STAND_INS = Path(__file__).with_name("stand_ins.py")


def load_solution(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the teacher's solution defines, and what it only imports."""
    sys.modules["_solution_"] = module = ModuleType("_solution_")
    module.__file__, tree = str(path), parsed(path)
    try:
        exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        advice = ". To grade a whole program, give .in and .out files" * isinstance(error, EOFError)
        raise UsageError(f"{path} does not load: {type(error).__name__}: {error}{advice}") from None
    imports = {name for each in statements(tree.body) if each.module for name in each.binds}
    names = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    imported = {name: names.pop(name) for name in imports & names.keys()}
    return names, imported


class SolutionModule(ModuleType):
    """Gives a `Live` for each name. Only its `input` can be patched, as a case's `stdin`."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
        elif name == "input":
            vars(self)[TRACER].surroundings.replace_input(value)
        else:
            vars(self)[TRACER].script.refuse(f"it replaces `{name}` in the solution's module")

    def __delattr__(self, name: str) -> None:
        setattr(self, name, None)


class Finder:
    """Stands first in `sys.meta_path` for one run of pytest."""

    def __init__(self, tracer: Tracer, name: str, imported: dict[str, Any]) -> None:
        self._tracer, self._name, self._imported = tracer, name, imported
        self.loaded: list[str] = []

    def stand_ins(self) -> ModuleType:
        """The module of that name, instrumented."""
        module = ModuleType("stand_ins")
        self._run(_STAND_INS, module)
        return module

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """None for a library."""
        found = PathFinder.find_spec(name, path)
        package = sys.modules.get(name.rpartition(".")[0])
        is_relative = name.endswith(f".{self._name}") and TRACER in getattr(package, "__dict__", ())
        if name == self._name or is_relative:
            return ModuleSpec(name, self, origin="solution")  # type: ignore[arg-type]
        if found and found.origin and is_teachers(Path(found.origin)):
            found.loader = self  # type: ignore[assignment]
            return found
        is_package = self._name.startswith(f"{name}.") or name.startswith("gradescope_utils")
        if is_package and not found:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        """None is for an ordinary one."""
        return SolutionModule(spec.name) if spec.origin == "solution" else None

    def exec_module(self, module: Any) -> None:
        """Fills a new module."""
        self.loaded.append(module.__name__)
        names, script = vars(module), self._tracer.script
        if isinstance(module, SolutionModule):
            public = [name for name in (*script.solution, *self._imported) if name[0] != "_"]
            names.update(self._imported, __getattr__=self._ask, __all__=public)
            names[TRACER] = self._tracer
        elif module.__spec__.origin:
            self._run(Path(module.__spec__.origin), module)
        elif module.__name__ == "gradescope_utils.autograder_utils.decorators":
            names.update({name: _marker(f"__{name}__") for name in _GRADESCOPE_DECORATORS})
        elif module.__name__.startswith("gradescope_utils.autograder_utils."):
            cause = "it needs Gradescope's own machine"
            names["check_submitted_files"] = names["JSONTestRunner"] = lambda *_: script.refuse(
                cause
            )

    def _ask(self, name: str) -> Any:
        if name not in self._tracer.script.solution:
            raise AttributeError(f"the solution does not define `{name}`")
        return self._tracer.script.ask(name)

    def _run(self, path: Path, module: ModuleType) -> None:
        vars(module)[TRACER] = self._tracer
        exec(instrumented(read_text(path), str(path), self._tracer.sites), vars(module))


def _marker(attribute: str) -> Any:
    """One of Gradescope's decorators, for a machine that lacks its package."""

    def marked(test: Any, value: Any) -> Any:
        setattr(test, attribute, value)
        return test

    return lambda value=True, *_: partial(marked, value=value)
