"""Reads and checks the files of one exercise or homework, before any case is made."""

import ast
import builtins
import importlib.util
import keyword
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from grader.course.format.annotations import Signature
from grader.course.format.author_code import (
    AuthorModule,
    Condition,
    Helper,
    compiled,
    loading_seconds,
    modules_beside,
    within,
)
from grader.course.format.sources import Sources, is_practice, read, require_fit, written_files
from grader.course.format.spec import CheckSpec, ExerciseSpec, Files, HomeworkSpec, Points, as_tuple
from grader.course.format.yaml_dialect import Document, Where
from grader.errors import CourseError
from grader.i18n import _
from grader.model.environment import (
    RUN_PROGRAM,
    Environment,
    SourceRequirement,
    WorkFile,
    Workspace,
)
from grader.model.exercise import Exercise, Homework, Mistake, Question, Task
from grader.submission.statements import bound_by, statements

T = TypeVar("T")

# Only these are named in advice. On PyPI, any other module's name may be a stranger's package.
_SAME_NAME = ("matplotlib", "networkx", "numpy", "pandas", "scipy", "sympy", "torch", "torchvision")
PACKAGES = {
    **{name: name for name in _SAME_NAME},
    "PIL": "Pillow",
    "cv2": "opencv-python-headless",  # the other builds need graphics libraries
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}
# What the users of a library import beside it.
_COMPANIONS = {
    **dict.fromkeys(("cv2", "matplotlib", "pandas", "scipy", "skimage", "torch"), ("numpy",)),
    "sklearn": ("numpy", "scipy"),
    "seaborn": ("numpy", "pandas", "matplotlib"),
    "statsmodels": ("numpy", "pandas", "scipy"),
    "torchvision": ("numpy", "torch", "PIL"),
}


class NotInstalled(CourseError):
    """The exercise may well be sound, but this Python lacks modules that it needs."""


class ExerciseFiles(Sources):
    """Making one reads exercise.yaml, and runs none of the exercise's code."""

    def __init__(self, root: Path, exercise_id: str, earlier: Sources | None = None) -> None:
        super().__init__(root, exercise_id, earlier)
        self.content = self.read(self.spec_path)
        self.document = Document(self.spec_path, self.content, self.attachments)
        self.spec = self.document.convert(ExerciseSpec)
        self.reference_path = root / "reference" / f"{self.spec.reference or exercise_id}.py"
        self.modules: dict[Path, AuthorModule] = {}
        self._signatures: dict[str, Signature] = {}

    @cached_property
    def environment(self) -> Environment:
        """What a solution runs in. Every required module must be installed."""
        spec = self.spec
        for index, name in enumerate(spec.modules):
            if not is_installed(name):
                raise self.document.fault(("modules", index), f"`{name}` is not installed")
        with self.compiling(("given",)):
            compile(spec.given, "<given>", "exec", dont_inherit=True)
        workspace = self.new_workspace() if spec.uses_files else None
        return Environment(
            exercise=self.id,
            names=spec.all_names,
            functions=spec.functions,
            given=spec.given,
            modules=_with_companions([*spec.modules, *filter(is_installed, spec.optional_modules)]),
            workspace=workspace,
            course_modules=tuple(self._course_modules(workspace.files if workspace else ())),
            limits=spec.limits.resolve(),
            source_rules=tuple(
                SourceRequirement(check.id, as_tuple(check.forbid), as_tuple(check.require))
                for check in spec.checks
                if check.rule == "source"
            ),
        )

    def new_workspace(self) -> Workspace:
        """The folder with the exercise's `files`."""
        try:
            files = self.work_files(self.spec.files)
            require_fit(files, (), self.spec.limits.resolve())
        except ValueError as error:
            raise self.document.fault(("files",), str(error)) from None
        secrets = (self.root / name for name in ("cases", "reference", "submissions"))
        return Workspace(files, tuple(secrets), self.spec.compares_files)

    def work_files(self, written: Files) -> tuple[WorkFile, ...]:
        """What a `files` key stands for. Raises ValueError."""
        if isinstance(written, dict):
            return written_files(written)
        return self.listing(as_tuple(written)).files if written else ()

    def _course_modules(self, files: Iterable[WorkFile]) -> Iterator[tuple[str, str]]:
        for file in (each for each in files if each.name.endswith(".py")):
            compiled(self.folder / file.name, content := file.read())
            yield file.name, importlib.util.decode_source(content)

    @cached_property
    def mistakes(self) -> tuple[Mistake, ...]:
        """The declared ones. Unless one says otherwise, it stands in for the first name."""
        default = next(iter(self.environment.names), RUN_PROGRAM)
        return tuple(Mistake(m.id, m.message, m.replaces or default) for m in self.spec.mistakes)

    @property
    def absent_modules(self) -> tuple[str, ...]:
        """The optional modules that are not installed here."""
        return tuple(name for name in self.spec.optional_modules if not is_installed(name))

    @property
    def missing_modules(self) -> list[str]:
        return [name for name in required_modules(self) if not is_installed(name)]

    def require_modules(self) -> None:
        """Raises `NotInstalled`, with the install command, unless the exercise can run here."""
        if missing := self.missing_modules:
            raise self.not_installed(missing)

    def not_installed(self, missing: list[str]) -> CourseError:
        """The error for these top-level modules, with the command that installs them."""
        cause = _("`{name}` is not installed, and the exercise needs it. Run: {command}")
        cause = cause.format(name=missing[0], command=install_command(missing))
        return NotInstalled.at(self.document.path, self.document.line(("modules",)), cause)

    def guarded(self, work: Callable[[], T]) -> T:
        """Does work that calls the author's code in this process, and fails if it never ends."""
        return within(loading_seconds(self.environment.limits), self.root, work)

    @contextmanager
    def compiling(self, where: Where) -> Iterator[None]:
        """Blames a syntax error in the Python at a key of exercise.yaml on its own line."""
        try:
            yield
        except SyntaxError as error:
            cause = error.msg
            if (error.text or "").lstrip().startswith(">>>"):
                cause = "write the code without >>>, or let `grader import` read the doctests"
            raise self._code_fault(where, error.lineno, cause) from None

    def require(self, path: Path, name: str, where: Where) -> None:
        """Fails if the file that should define a name does not exist."""
        if not self.has(path):
            raise self.document.fault(where, f"`{name}` needs {path}, which does not exist")

    def module(self, path: Path) -> AuthorModule:
        """A Python file of the exercise, loaded in this process."""
        if path not in self.modules:
            given = self.spec.given if path == self.reference_path else ""
            is_optional = path == self.checks_path  # for a `then`
            content = b"" if is_optional and not self.has(path) else self.read(path)
            blame = partial(self._code_fault, ("given",))
            has_helpers = any(each.judge or each.property for each in self.spec.checks)
            has_helpers |= any(each.then for each in self.spec.written_cases)
            is_called = has_helpers and path == self.checks_path
            beside = modules_beside(self.folder, self.environment, is_called)
            self.modules[path] = self.guarded(
                lambda: AuthorModule(path, content, given, blame, beside=beside)
            )
        return self.modules[path]

    def _code_fault(self, where: Where, line: int | None, cause: str) -> CourseError:
        at = self.document.code_line(where, line)
        return CourseError.at(self.document.path, at, f"in `{where[-1]}`: {cause}")

    def condition(self, source: str, where: Where) -> Condition:
        """The `then` at this place."""
        with self.compiling(where):
            compile(source, "<then>", "exec", dont_inherit=True)
        checks = self.module(self.checks_path)
        return Condition(checks, source, self.document.path, self.document.code_line(where, 1))

    def defined(self, path: Path, name: str, where: Where, callable_only: bool = True) -> Any:
        """What a file defines under a name. If it has no such thing, `where` is blamed."""
        self.require(path, name, where)
        names = self.module(path).names
        if name not in names or (callable_only and not callable(names[name])):
            kind = "function" if callable_only else "definition of"
            raise self.document.fault(where, f"{path} has no {kind} `{name}`")
        return names[name]

    def named_function(self, check: CheckSpec, key: str) -> Any:
        """The function of checks.py that a check names under a key. It is only to be looked at."""
        where = ("checks", [each.id for each in self.spec.checks].index(check.id), key)
        return self.defined(self.checks_path, getattr(check, key), where)

    def helper(self, check: CheckSpec, key: str) -> Helper:
        """A check's `judge` or `property`, to be called."""
        self.named_function(check, key)
        return Helper(self.module(self.checks_path), getattr(check, key))

    def signature(self, name: str) -> Signature:
        """The parameters of one of the reference's functions."""
        if name not in self._signatures:
            function = self.defined(self.reference_path, name, ("function",))
            reference = self.module(self.reference_path)
            self._signatures[name] = self.guarded(
                partial(reference.call, "reading the annotations", Signature, function)
            )
        return self._signatures[name]


class HomeworkFile:
    """Making one reads homework.yaml, and runs none of the exercises' code."""

    def __init__(self, root: Path, homework_id: str, exercise_ids: Collection[str]) -> None:
        self.id, self.folder = homework_id, root / "cases" / homework_id
        path = self.folder / "homework.yaml"
        self.document = Document(path, read(path))
        if homework_id in exercise_ids:
            cause = "this folder has an exercise.yaml too: give the homework a folder of its own"
            raise self.document.fault((), cause)
        self._starter = Sources(root, homework_id).own_starter()
        self.spec = self.document.convert(HomeworkSpec)
        self.points: dict[str, int | float | None] = {}  # None keeps the exercise's own
        self._places: dict[str, Where] = {}
        listed = self.spec.exercises
        for index, name in enumerate(listed):
            where = self._places[name] = ("exercises", name if isinstance(listed, dict) else index)
            if name in self.points:
                raise self.document.fault(where, f"`{name}` is listed twice")
            if name not in exercise_ids:
                cause = f"there is no exercise `{name}`. The course has: {', '.join(exercise_ids)}"
                if (root / "cases" / name / "homework.yaml").is_file():
                    cause = f"`{name}` is a homework, and a homework lists only exercises"
                raise self.document.fault(where, cause)
            self.points[name] = self._points(name, listed) if isinstance(listed, dict) else None

    def _points(self, name: str, listed: dict[str, object]) -> int | float:
        try:
            points: int | float = msgspec.convert(listed[name], Points)
        except msgspec.ValidationError:
            cause = f"the points of `{name}` must be a number from 0 to 1000000, such as 2 or 1.5"
            raise self.document.fault(self._places[name], cause) from None
        return points

    def build(self, load: Callable[[str], Exercise]) -> Homework:
        """The homework, made of the exercises that `load` gives."""
        tasks = tuple(self._task(load(name)) for name in self.points)
        questions = tuple(self._question(name, tasks) for name in self.spec.questions)
        title = self.spec.title or self.id
        homework = Homework(self.id, self.folder, title, tasks, self._starter, questions)
        ((check_id, count),) = Counter(check.id for check in homework.checks).most_common(1)
        if count > 1:
            cause = f"two tasks' checks would both be called `{check_id}`: rename one"
            raise self.document.fault(("exercises",), cause)
        return homework

    def _question(self, name: str, tasks: tuple[Task, ...]) -> Question:
        """The answer is assigned to its id, which must hide nothing that a task may need."""
        where, spec = ("questions", name), self.spec.questions[name]
        if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
            cause = f"`{name}` cannot name an answer: choose a Python name such as `why_sort`"
            raise self.document.fault(where, cause)
        taken = dict.fromkeys(vars(builtins), "a built-in name")
        for exercise in (task.alone for task in tasks):
            environment = exercise.environment
            given = bound_by(statements(ast.parse(environment.given).body))
            names = [*environment.names, *environment.packages, *given]
            taken |= dict.fromkeys(names, f"a name in the code of `{exercise.id}`")
        taken |= dict.fromkeys(self.points, "the id of a task")
        if name in taken:
            raise self.document.fault(where, f"`{name}` is {taken[name]}: rename the question")
        return Question(name, spec.title, spec.points)

    def _task(self, exercise: Exercise) -> Task:
        points, where = self.points[exercise.id], self._places[exercise.id]
        own = round(sum(check.points for check in exercise.checks), 9)
        if not exercise.environment.names:
            cause = (
                f"`{exercise.id}` is a program, and a program is its whole file, so it cannot "
                "share one with other tasks. Set it on its own, or ask for a function"
            )
            raise self.document.fault(where, cause)
        if points and not own:
            cause = f"no check of `{exercise.id}` has points, so its {points} cannot be shared out"
            raise self.document.fault(where, cause)
        return Task(exercise, own if points is None else points)


def refuse_practice(root: Path) -> None:
    """For work that needs the author's code."""
    if is_practice(root):
        cause = _(
            "This is a practice course, with no reference or hidden cases. Use the full course."
        )
        raise CourseError.at(root, None, cause)


def is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def _with_companions(modules: list[str]) -> tuple[str, ...]:
    brought = (each for name in modules for each in _COMPANIONS.get(name.partition(".")[0], ()))
    return tuple(dict.fromkeys([*modules, *filter(is_installed, brought)]))


def required_modules(files: ExerciseFiles) -> list[str]:
    """The top-level modules that solutions may count on, and those that read the cases' files."""
    modules = [name.partition(".")[0] for name in files.spec.modules]
    for attachment in files.attachments.values():
        modules += ["numpy", "PIL"] if attachment.is_image else ["numpy"]
    return list(dict.fromkeys(modules))


def install_command(modules: Iterable[str]) -> str:
    """The shell command that installs these top-level modules, with a blank for an unknown one."""
    blank = _("<the package that provides {module}>")
    packages = (PACKAGES.get(name) or blank.format(module=name) for name in modules)
    return shlex.join(["pip", "install", *packages])


def install_advice(modules: Iterable[str]) -> str:
    """What a list of exercises says of one that lacks these modules."""
    message = _("Needs modules that are not installed: {command}")
    return message.format(command=install_command(modules))
