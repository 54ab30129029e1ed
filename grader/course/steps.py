"""Compiles each way of writing a case into the same thing: steps."""

import ast
import marshal
from collections.abc import Sequence
from functools import lru_cache, partial
from types import CodeType

from grader.course.setup_use import SetupUse
from grader.model.case import Steps
from grader.model.environment import RUN_PROGRAM
from grader.submission.statements import statements

# With a name missing from the solution, the rest of the setup must still run.
_UNLESS_INCOMPLETE = "try: pass\nexcept NameError:\n    if not _incomplete_: raise"


def _code(node: ast.stmt | list[ast.stmt]) -> CodeType:
    if isinstance(node, ast.Expr):
        return compile(ast.Expression(node.value), "<step>", "eval", dont_inherit=True)
    body = node if isinstance(node, list) else [node]
    return compile(ast.Module(body, []), "<step>", "exec", dont_inherit=True)


def written_source(text: str, node: ast.AST) -> str:
    """As the author wrote it, except that a definition is written anew, with its decorators."""
    written = None if getattr(node, "decorator_list", ()) else ast.get_source_segment(text, node)
    return written or ast.unparse(node)


class StepCompiler:
    """Makes the steps of one exercise. Faulty code raises SyntaxError."""

    def __init__(self, names: Sequence[str], setup: str) -> None:
        self._names = frozenset(names)
        self._setup_text = setup
        self._setup = statements(ast.parse(setup).body)
        self._setup_use = lru_cache(None)(partial(SetupUse, self._setup))
        self._setup_code = lru_cache(None)(self._compile_setup)
        self.call = lru_cache(None)(self._call)
        self.run = lru_cache(None)(self._run)

    def _compile_setup(self, kept_inputs: tuple[str, ...]) -> list[CodeType]:
        """A case's own inputs outlive a setup that binds the same names."""
        attempts = [ast.parse(_UNLESS_INCOMPLETE).body[0] for _ in self._setup]
        for attempt, statement in zip(attempts, self._setup, strict=True):
            vars(attempt)["body"] = [statement.node]
        kept = f"[{', '.join(kept_inputs)}]"
        save, restore = ast.parse(f"_kept_ = {kept}\n{kept} = _kept_").body
        return [_code([save, *attempts, restore])] if attempts else []

    def _call(self, function: str, parameters: tuple[str, ...]) -> Steps:
        variables = tuple(f"_{index}" for index in range(len(parameters)))
        steps = self._run(f"{function}({', '.join(variables)})", variables)
        return steps._replace(inputs=parameters, function=function)

    def _run(self, text: str, inputs: tuple[str, ...]) -> Steps:
        body = ast.parse(text).body
        if not body:
            raise SyntaxError("there are no steps")
        use = self._setup_use(inputs)
        reads = [{name for each in statements([node]) for name in each.reads} for node in body]
        read = set[str]().union(*reads)
        needs = self._names & use.names(read)
        setup_code = self._setup_code(tuple(name for name in inputs if name in use.overridden))
        code, first = (*setup_code, *map(_code, body)), len(setup_code)
        values = [index for index, node in enumerate(body, first) if isinstance(node, ast.Expr)]
        return Steps(
            sources=("",) * first + tuple(written_source(text, node) for node in body),
            compiled=marshal.dumps((inputs, sorted(needs), code)),
            inputs=inputs,
            needs=needs,
            answer_step=values[-1] if values else len(code) - 1,
            setup="\n".join(
                written_source(self._setup_text, each.node) for each in use.shown(read)
            ),
            setup_reads=(frozenset(),) * first + tuple(map(use.reaching, reads)),
        )

    def program(self) -> Steps:
        """The one step that runs the whole file."""
        return self.run(f"{RUN_PROGRAM}()", ())._replace(is_program=True)


def variables_of(steps: Steps) -> tuple[str, ...]:
    """The names by which the steps' sources know the case's values."""
    variables: tuple[str, ...] = marshal.loads(steps.compiled)[0]
    return variables


@lru_cache(maxsize=4096)
def with_stand_in(steps: Steps, name: str, stand_in: str) -> Steps:
    """The same steps, after one more that makes `name` mean `stand_in`."""
    inputs, _needs, code = marshal.loads(steps.compiled)
    first = _code(ast.parse(f"{name} = {stand_in}").body)
    compiled = marshal.dumps((inputs, (), (first, *code)))
    return steps._replace(sources=("", *steps.sources), compiled=compiled)
