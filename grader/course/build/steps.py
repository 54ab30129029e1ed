"""Compiles each way of writing a case into the same thing: steps."""

import ast
import marshal
from collections.abc import Collection, Sequence
from copy import deepcopy
from functools import cache, lru_cache, partial
from types import CodeType
from typing import Any, NamedTuple

from grader.model.case import ComparisonSite, Steps
from grader.model.environment import RUN_PROGRAM
from grader.model.values import operands
from grader.submission.statements import NameGraph, Statement, bound_by, read_by, statements

_RECALLS = frozenset({"raised", "printed"})  # see `sandbox/child/streams.py`
_TAKE_RECORDS = compile("_operands_['take']()", "<step>", "eval")
# With a name missing from the solution, the rest of the setup must still run.
_UNLESS_INCOMPLETE = "try: pass\nexcept NameError:\n    if not _incomplete_: raise"


class _Step(NamedTuple):
    code: CodeType
    source: str = ""
    reads: Collection[str] = ()
    has_value: bool = False


def written_source(text: str, node: ast.stmt) -> str:
    """As the author wrote it, except that a definition is written anew, with its decorators."""
    if getattr(node, "decorator_list", ()):
        return ast.unparse(node)
    # `ast.get_source_segment` takes a millisecond to split a long setup into lines.
    *lines, last = text.encode().splitlines(keepends=True)[node.lineno - 1 : node.end_lineno]
    return b"".join([*lines, last[: node.end_col_offset]])[node.col_offset :].decode()


class StepCompiler:
    """Makes the steps of one exercise. Faulty code raises SyntaxError."""

    def __init__(self, names: Sequence[str], setup: str, records: bool = True) -> None:
        """Without `records`, comparisons stay as they are written."""
        self._names, self._records = frozenset(names), records
        self._setup = ast.parse(setup).body
        written = "\n".join(written_source(setup, node) for node in self._setup)
        self._setup_text = "" if written == "pass" else written
        self._described = statements(self._setup)
        self._bound = bound_by(self._described)
        self._setup_reads = read_by(self._described) & _RECALLS
        self._asserting = bound_by(each for each in self._described if each.asserts)
        self._setup_code = lru_cache(None)(partial(_setup_code, self._setup))
        self.call = lru_cache(None)(self._call)
        self.run = lru_cache(None)(self._run)

    def _call(self, function: str, parameters: tuple[str, ...]) -> Steps:
        variables = tuple(f"_{index}" for index in range(len(parameters)))
        steps = self._run(f"{function}({', '.join(variables)})", variables)
        return steps._replace(inputs=parameters, function=function)

    def _run(self, text: str, inputs: tuple[str, ...]) -> Steps:
        body = ast.parse(text).body
        if not body:
            raise SyntaxError("there are no steps")
        rewriter = _ComparisonRewriter(inputs)
        overridden = tuple(name for name in inputs if name in self._bound)
        steps = []
        for node in body:
            source, (statement, *_same) = written_source(text, node), statements([node])
            code = _code(rewriter.visit(node) if self._records else node)
            steps.append(_Step(code, source, statement.reads, isinstance(node, ast.Expr)))
        read = {name for each in steps for name in each.reads}
        used = made_from(self._described, inputs).reached_from(read)
        if self._records and (helpers := used & self._asserting):
            setup = [
                rewriter.visit(deepcopy(node)) if getattr(node, "name", "") in helpers else node
                for node in self._setup
            ]
            steps[:0] = map(_Step, _setup_code(setup, overridden))
        else:
            steps[:0] = map(_Step, self._setup_code(overridden))
        answer = next((each for each in reversed(steps) if each.has_value), steps[-1])
        if rewriter.sites:
            recorded = (each for step in steps for each in (step, _Step(_TAKE_RECORDS)))
            steps = [_Step(_operands_loader()), *recorded]
        needs = self._names & used
        return Steps(
            sources=tuple(each.source for each in steps),
            compiled=marshal.dumps((inputs, sorted(needs), tuple(each.code for each in steps))),
            inputs=inputs,
            needs=needs,
            answer_step=next(at for at, each in enumerate(steps) if each is answer),
            setup=self._setup_text,
            overridden=overridden,
            sites=tuple(rewriter.sites),
            recalls=(_RECALLS & {*read, *self._setup_reads}).difference(self._names, inputs),
        )

    def again(self, steps: Steps) -> Steps:
        """The same steps, after this compiler's setup."""
        if steps.function:
            return self.call(steps.function, steps.inputs)
        return self.run("\n".join(steps.sources), steps.inputs)

    def program(self) -> Steps:
        """The one step that runs the whole file."""
        return self.run(f"{RUN_PROGRAM}()", ())._replace(is_program=True)


def made_from(setup: list[Statement], inputs: Collection[str]) -> NameGraph[str]:
    """Leads from a name to those that the setup makes it from. An input outlives its namesake."""
    return NameGraph((each.binds.difference(inputs), each.reads) for each in setup)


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


def _code(node: ast.stmt | list[ast.stmt]) -> CodeType:
    if isinstance(node, ast.Expr):
        return compile(ast.Expression(node.value), "<step>", "eval", dont_inherit=True)
    body = node if isinstance(node, list) else [node]
    return compile(ast.Module(body, []), "<step>", "exec", dont_inherit=True, optimize=0)


def _setup_code(setup: list[ast.stmt], kept_inputs: tuple[str, ...]) -> list[CodeType]:
    """A case's own inputs outlive a setup that binds the same names."""
    attempts = [ast.parse(_UNLESS_INCOMPLETE).body[0] for _ in setup]
    for attempt, statement in zip(attempts, setup, strict=True):
        vars(attempt)["body"] = [statement]
    kept = f"[{', '.join(kept_inputs)}]"
    save, restore = ast.parse(f"_kept_ = {kept}\n{kept} = _kept_").body
    return [_code([save, *attempts, restore])] if attempts else []


@cache
def _operands_loader() -> CodeType:
    """A step that runs `values/operands.py` in a namespace where no input hides a builtin."""
    loader: Any = operands.__spec__.loader
    module = loader.get_code(operands.__name__)
    source = "exec(..., _operands_ := {'__name__': 'operands'})\n"
    source += "_watching_ = _operands_['watching']"
    step = compile(source, "<step>", "exec")
    return step.replace(co_consts=tuple(module if c is ... else c for c in step.co_consts))


class _ComparisonRewriter(ast.NodeTransformer):
    """Turns `a < b` into a call while the step is watched, so that the judge learns how it went."""

    def __init__(self, inputs: Collection[str]) -> None:
        self._inputs = inputs
        self.sites: list[ComparisonSite] = []

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        """It is mostly for the solution to call, as often as it likes."""
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """No object has a say in `is`, so that alone stays as it is."""
        weights = [*map(self._weight, (node.left, *node.comparators))]
        as_written = deepcopy(node)
        self.generic_visit(node)
        if all(isinstance(each, ast.Is | ast.IsNot) for each in node.ops):
            return node
        links, left = [], node.left
        for index, (operator, right) in enumerate(zip(node.ops, node.comparators, strict=True)):
            site, symbol = len(self.sites), _symbol(operator)
            self.sites.append(ComparisonSite(symbol, weights[index + 1] > weights[index]))
            if index + 1 < len(node.ops):
                right = _call("hold", ast.Constant(site), right)
            links.append(_call("compare", ast.Constant(site), ast.Constant(symbol), left, right))
            left = _expression(f"_operands_['held'][{site}]")
        watched = ast.BoolOp(ast.And(), links) if links[1:] else links[0]
        choice = ast.IfExp(_expression("_watching_"), watched, as_written)
        return ast.fix_missing_locations(choice)

    def _weight(self, side: ast.expr) -> tuple[bool, bool]:
        """How likely a side is to be the solution's answer. It decides only the wording."""
        nodes = list(ast.walk(side))
        names = {each.id for each in nodes if isinstance(each, ast.Name)}
        return bool(names.difference(self._inputs)), any(isinstance(n, ast.Call) for n in nodes)


def _symbol(operator: ast.cmpop) -> str:
    return ast.unparse(ast.Compare(ast.Name(""), [operator], [ast.Name("")])).strip()


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_expression(f"_operands_[{function!r}]"), list(arguments), [])
