"""The steps that tests take with a solution. Each is run on the teacher's as it is written down."""

import ast
import re
import reprlib
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NoReturn

from grader.model.values.comparing import Equality, difference, parts
from grader.model.values.encoding import Foreign, decode, encode
from grader.model.values.records import Member, Record
from grader.submission.statements import local_names

_VARIABLE = re.compile(r"_v\d+")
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

    def __iter__(self) -> Iterator["Live"]:
        """Unpacks it into as many items as the teacher's solution has given."""
        script, whole = self.script, self
        if not isinstance(script.names[self.name], Sized):
            whole = script.value(ast.Call(ast.Name("list"), [ast.Name(self.name)], []), [self.name])
        items = [script.variable() for _ in script.names[whole.name]]
        targets = ast.Tuple([ast.Name(each.name) for each in items])
        script.run(ast.Assign([targets], ast.Name(whole.name)), [whole.name])
        return iter(items)

    def __bool__(self) -> NoReturn:
        self.script.on_branch()
        self.script.refuse("it uses a value of the solution's in a way that cannot be followed")

    __str__ = __index__ = __float__ = __bool__


class Script:
    """All the steps of one run of pytest."""

    def __init__(self, solution: dict[str, Any], around: Callable[[Step], Any]) -> None:
        """`solution` has what it defines, and `around` gives the context in which a step runs."""
        self.solution, self._around = solution, around
        self.names: dict[str, Any] = {}  # all that steps can read
        self.asked: set[str] = set()  # the solution's names that the tests have taken
        self.steps: list[Step] = []
        self.owner, self.start = "", 0  # of the steps that are now being added
        self.refusal = ""  # why the present test cannot move
        self.labels: dict[str, str] = {}  # the teacher's own names for variables
        self.dropped: set[str] = set()  # those whose steps were taken only for their effect
        self.plain: set[str] = set()  # those whose values can be compared outside the sandbox
        self.provided: dict[str, str] = {}  # imports and helpers that need no variable, by name
        self.makers: dict[str, str] = {}  # the owner of each variable's first step
        self.on_branch: Callable[[], None] = lambda: None

    def refuse(self, cause: str) -> NoReturn:
        """Gives the present test up."""
        self.refusal = self.refusal or cause
        raise Stop(cause)

    def ask(self, name: str) -> Live:
        """One of the solution's names."""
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
        with self._around(step):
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
            exec(code, self.names)
        return self.provided.get(name) == code

    def reached(self, node: ast.AST) -> set[str]:
        """The names that code mentions, with those that their helpers do."""
        found, pending = set(), [*_free_names(node)]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += _names_needed_by(self.provided.get(name, ""))
        return found


def _free_names(node: ast.AST, local: frozenset[str] = frozenset()) -> Iterator[str]:
    if isinstance(node, ast.Name) and node.id not in local:
        yield node.id
    local = local.union(local_names(node))
    for child in ast.iter_child_nodes(node):
        yield from _free_names(child, local)


@cache
def _names_needed_by(code: str) -> list[str]:
    return [*_free_names(ast.parse(code))]


is_variable = _VARIABLE.fullmatch


def source_of(node: ast.AST) -> str:
    """For a tree that was made here, and so has no line numbers."""
    return ast.unparse(ast.fix_missing_locations(node))


def crossed(value: Any) -> Any:
    """The value as it arrives from a sandbox."""
    return decode(encode(value, _LARGEST_VALUE).with_elements())


def is_same(value: Any, copy: Any) -> bool:
    """Whether a solution could not tell the two apart."""
    exact = Equality(exact_dtype=True, exact_class=True)
    return type(value) is type(copy) and not difference(crossed(value), crossed(copy), exact)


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
