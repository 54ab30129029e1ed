"""The steps that tests take with a solution. Each is run on the teacher's as it is written down."""

import ast
import builtins
import io
import re
import reprlib
import signal
import sys
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from grader.authoring.importing.teachers_code import DataFiles
from grader.course.format.annotations import Signature
from grader.course.format.yaml_dialect import Document, flow
from grader.model.values.comparing import Equality, difference, parts
from grader.model.values.encoding import Foreign, decode, encode
from grader.model.values.inputs import live
from grader.model.values.records import Member, Record
from grader.submission.statements import Statement, bound_by, dependencies, read_by, statements

_VARIABLE = re.compile(r"_v\d+")
is_variable = _VARIABLE.fullmatch
STREAMS = ("input", "stdin", "stdout", "stderr")  # all that a test may replace
_SECONDS_FOR_TEST = 120
_MOST_STEPS = 20_000
_LONGEST_STEP = 2**22
_LARGEST_VALUE = 2**25


class Stop(BaseException):
    """Ends a test's run. No handler of the teacher's is meant to catch it."""


@dataclass(eq=False)
class Step:
    """One statement. Its variables are named `_v1`, `_v2` and so on, until cases are made."""

    node: ast.stmt
    owner: str  # the id of the test, or of the class or file whose tests share it
    operands: list[str]  # the variables that it surely reads, in order, before it does anything
    raises: str = ""  # the class that it must raise
    is_literal: bool = False  # it only gives a name to a value of the teacher's
    stdin: str = ""
    files: dict[str, bytes] = field(default_factory=dict)  # those that it found and read


class Live:
    """What a test holds in place of something that depends on the solution."""

    __slots__ = ("name", "script")

    def __init__(self, name: str, script: "Script") -> None:
        self.name, self.script = name, script

    @property
    def node(self) -> ast.Name:
        return ast.Name(self.name, ast.Load())

    def __iter__(self) -> Iterator["Live"]:
        """Unpacks it into as many items as the teacher's solution has given."""
        script, whole = self.script, self
        if not isinstance(script.names[self.name], Sized):
            whole = script.value(call_of("list", self.node), [self.name])
        items = [script.variable() for _ in script.names[whole.name]]
        targets = ast.Tuple([ast.Name(each.name) for each in items])
        script.run(ast.Assign([targets], whole.node), [whole.name])
        return iter(items)

    def __bool__(self) -> NoReturn:
        self.script.on_branch()
        self.script.refuse("it uses a value of the solution's in a way that cannot be followed")

    __str__ = __index__ = __float__ = __bool__


class Script:
    """All the steps of one run of pytest."""

    def __init__(self, solution: dict[str, Any], surroundings: "Surroundings") -> None:
        self.solution, self.surroundings = solution, surroundings
        surroundings.refuse = self.refuse
        # All that steps can read.
        self.names: dict[str, Any] = {"printed": surroundings.printed}
        self.names["raised"] = lambda: surroundings.error
        self.asked: set[str] = set()  # the solution's names that the tests have taken
        self.steps: list[Step] = []
        self.owner, self.start = "", 0  # of the steps that are now being added
        self.refusal = ""  # why the present test cannot move
        self.labels: dict[str, str] = {}  # the teacher's own names for variables
        self.dropped: set[str] = set()  # those whose steps were taken only for their effect
        self.plain: set[str] = set()  # those whose values can be compared outside the sandbox
        self.provided: dict[str, str] = {}  # imports and helpers that need no variable, by name
        self._helpers: list[Statement] = []  # the same, parsed
        self.makers: dict[str, str] = {}  # the owner of each variable's first step
        self.on_branch: Callable[[], None] = lambda: None

    def refuse(self, cause: str) -> NoReturn:
        """Gives the present test up."""
        self.refusal = self.refusal or cause
        raise Stop(cause)

    def ask(self, name: str) -> Live:
        """One of the solution's names, as an attribute of its module."""
        if name not in self.solution:
            raise AttributeError(f"the solution does not define `{name}`")
        self.asked.add(name)
        self.names[name] = self.solution[name]
        self.plain |= {name} if is_plain(self.solution[name]) else set()
        return Live(name, self)

    def variable(self) -> Live:
        """A new one, with no value yet."""
        self.makers[name := f"_v{len(self.makers) + 1}"] = self.owner
        return Live(name, self)

    def value(self, node: ast.expr, operands: list[str], is_literal: bool = False) -> Live:
        """Adds a step that gives a new variable this value."""
        made = self.variable()
        self.run(ast.Assign([ast.Name(made.name)], node), operands, is_literal=is_literal)
        return made

    def run(self, node: ast.stmt, operands: list[str], **facts: Any) -> None:
        """Adds a step, and raises what it raises."""
        if len(self.steps) - self.start > _MOST_STEPS:
            self.refuse(f"it takes over {_MOST_STEPS:,} steps: write a `generator` for it")
        if len(text := source_of(node)) > _LONGEST_STEP:
            self.refuse("its data is too large to write out: make it in a `generator`")
        self.steps.append(step := Step(node, self.owner, operands, **facts))
        code = compile(text, "<step>", "exec", dont_inherit=True)
        with self.surroundings.around(step):
            exec(code, self.names)
        for name in filter(is_variable, code.co_names):
            if name in self.names and name not in operands:
                (self.plain.add if is_plain(self.names[name]) else self.plain.discard)(name)

    def with_values(self, step: Step) -> str:
        """What a step has computed, with its operands' values, for a message."""
        text = source_of(getattr(step.node, "value", step.node))
        return _VARIABLE.sub(lambda name: reprlib.repr(self.names.get(name[0])), text)

    def provide(self, name: str, code: str) -> bool:
        """Makes an import or a helper known to all steps, unless its name is taken."""
        if name not in self.provided and name not in self.solution:
            self.provided[name] = code
            self._helpers += statements(ast.parse(code).body)
            exec(code, self.names)
        return self.provided.get(name) == code

    def reached(self, node: Any) -> set[str]:
        """The names that code mentions, with those that their helpers do."""
        code = statements([node])
        return dependencies(self._helpers).reached_from(read_by(code) | bound_by(code))


class Surroundings:
    """Sees what tests put around the solution: input, files and patches. One serves all runs."""

    def __init__(self, folder: Path) -> None:
        self.files = DataFiles(folder)
        self.refuse: Callable[[str], NoReturn] = sys.exit
        self._input, self._stdin = builtins.input, sys.stdin
        self.error: BaseException | None = None  # the last that a step has raised
        self._screens = {"stdout": io.StringIO(), "stderr": io.StringIO()}
        self.solution_files: set[str] = set()  # the names that its file may have
        self.is_watching = False
        self.echoes_prompts = False  # the test's own `input` prints them
        sys.addaudithook(self._heard)

    def printed(self, prompts: bool = False, errors: bool = False) -> str:
        """As the function of this name that steps have."""
        screen = self._screens["stderr" if errors else "stdout"]
        text = screen.getvalue()
        screen.seek(0)
        screen.truncate()
        return text

    @property
    def shows_prompts(self) -> bool:
        """Python's own `input` prints its prompt, and a test's replacement mostly does not."""
        is_pythons = builtins.input is self._input and sys.stdin is not self._stdin
        return is_pythons or self.echoes_prompts

    def reset(self) -> None:
        """Before each test."""
        self.files.read, self.files.written, self.echoes_prompts = {}, set(), False
        self.replace_input(None)

    def replace_input(self, function: Any) -> None:
        """For a test that does so in the solution's module. None gives Python's own back."""
        builtins.input = function or self._input

    @contextmanager
    def watching(self) -> Iterator[None]:
        """For the time of one test, which ends if it seems endless."""
        self.is_watching = True
        if sys.platform != "win32":
            cause = f"it was still running after {_SECONDS_FOR_TEST} s"
            signal.signal(signal.SIGALRM, lambda *_: self.refuse(cause))
            signal.alarm(_SECONDS_FOR_TEST)
        try:
            yield
        finally:
            self.is_watching = False
            if sys.platform != "win32":
                signal.alarm(0)

    @contextmanager
    def around(self, step: Step) -> Iterator[None]:
        """Notes the lines and the files that a step reads."""
        if self.files.is_in_step:
            self.refuse("the solution calls a patch that calls the solution")
        asking, stdin = builtins.input, sys.stdin
        start = stdin.tell() if isinstance(stdin, io.StringIO) else 0

        def ask(*prompt: object) -> str:
            step.stdin += f"{(line := str(asking(*prompt)))}\n"
            return line

        replacement = self._input if asking is self._input else ask
        out, err = self._screens.values()
        with redirect_stdout(out), redirect_stderr(err), replaced(builtins, "input", replacement):
            self.files.is_in_step = True
            try:
                yield
            except BaseException as error:
                self.error = error
                raise
            finally:
                self.files.is_in_step = False
                if not step.is_literal:  # or else its files wait for the step that gets it
                    step.files, self.files.read = self.files.read, {}
                if isinstance(stdin, io.StringIO) and not stdin.closed:
                    step.stdin += stdin.getvalue()[start : stdin.tell()]

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("subprocess.Popen", "os.system") and self.is_watching:
            self.refuse("it starts another process")
        is_tests_own = event == "open" and self.is_watching and not self.files.is_in_step
        if is_tests_own and Path(str(arguments[0])).name in self.solution_files:
            self.refuse("it reads the solution's code: write a `source` rule for that")


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """As `mock.patch.object`, which would be taken for a test's own patch."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


class _Captured(NamedTuple):
    out: Live
    err: Live


class Output:
    """Gives a test that captures output what the steps have printed, through `printed()`.

    A *sink* is whatever object stands in `sys.stdout` or `sys.stderr`.
    """

    def __init__(self, script: Script) -> None:
        self._script, self._own = script, sys.stdout
        self._sinks = {"stdout": sys.stdout, "stderr": sys.stderr}  # as at the last step
        self._texts: dict[Any, list[Live]] = {}  # for each sink
        self._options = {"stdout": "", "stderr": "errors=True"}

    @property
    def is_captured(self) -> bool:
        """Or else a test's own prints are only for debugging."""
        return sys.stdout is not self._own

    def has_reached(self, sink: Any) -> bool:
        """Whether a step may have printed to this object."""
        known = (*self._texts, *self._sinks.values())
        return isinstance(sink, io.StringIO) and any(sink is each for each in known)

    def follow(self, to_the_end: bool = False) -> None:
        """Comes before each step. When a sink changes, the last one gets all that was printed."""
        if self._script.surroundings.shows_prompts:
            self._options["stdout"] = "prompts=True"
        for name, last in self._sinks.items():
            if to_the_end or getattr(sys, name) is not last:
                text = self._value(f"printed({self._options[name]})")
                self._texts.setdefault(last, []).append(text)
                self._sinks[name] = getattr(sys, name)

    def use(self, sink: Any, method: str) -> Live | None:
        """What a method of the sink gives."""
        if method not in ("getvalue", "read", "truncate", "seek", "flush", "close"):
            self._script.refuse(f"it calls `{method}` on the captured output: use `getvalue`")
        self.follow(to_the_end=True)
        if method == "truncate":
            self._texts[sink] = []
        return self._joined(self._texts[sink]) if method in ("getvalue", "read") else None

    def read_both(self) -> _Captured:
        """As `capsys.readouterr`, which starts the texts anew."""
        self.follow(to_the_end=True)
        return _Captured(*(self._joined(self._texts.pop(e, [])) for e in self._sinks.values()))

    def _joined(self, texts: list[Live]) -> Live:
        names = [each.name for each in texts]
        return texts[0] if len(texts) == 1 else self._value(" + ".join(names) or "''")

    def _value(self, code: str) -> Live:
        node = ast.parse(code, mode="eval").body
        return self._script.value(node, names_in(node))


def source_of(node: ast.AST) -> str:
    """For a tree that was made here, and so has no line numbers."""
    return ast.unparse(ast.fix_missing_locations(node))


def call_of(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), [*arguments], [])


def crossed(value: Any) -> Any:
    """The value as it arrives from a sandbox."""
    return decode(encode(value, _LARGEST_VALUE).with_elements())


def is_same(value: Any, copy: Any) -> bool:
    """Whether a solution could not tell the two apart."""
    exact = Equality(exact_dtype=True, exact_class=True)
    return type(value) is type(copy) and not difference(crossed(value), crossed(copy), exact)


def as_args(function: Any, values: list[Any]) -> list[Any] | None:
    """A case's `args`, unless YAML or the function's annotations would change a value."""
    with suppress(Exception):
        written = Document(Path(), flow(crossed(values)).encode()).data
        if is_same(values, live([*Signature(function).arguments(written)])):
            return list(crossed(values))
    return None


def is_plain(value: Any) -> bool:
    """Whether a copy compares as the value does."""
    return not any(
        (type(part) in (Foreign, Member) and part.plain is None)
        or (type(part) is Record and not part.type_name.startswith("pd."))
        for part in parts(crossed(value))
    )


def names_in(node: ast.AST) -> list[str]:
    """Every mention of a name, be it read or bound."""
    found = (getattr(e, "id", None) or getattr(e, "name", None) for e in ast.walk(node))
    return [each for each in found if each]


def variables(node: ast.AST) -> list[str]:
    """Each mention of one."""
    return [*filter(is_variable, names_in(node))]


def substituted(node: ast.AST, values: dict[str, ast.expr]) -> Any:
    """The same tree, changed to have these expressions in place of their names."""
    return _Substitution(values).visit(node)


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._values.get(node.id, node)
