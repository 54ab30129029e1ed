"""Rewrites a file of tests so that the tracer sees each operation, and may take it over.

A loop, a branch or a comprehension that depends on the solution cannot be followed, since another
solution would go another way. The tracer then takes it *whole*, as it is written.
"""

import ast
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any

from grader.submission.statements import bound_by, statements

TRACER = "_tracer_"
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_HEADERS = {ast.If: "test", ast.IfExp: "test", ast.Assign: "value"}
_HEADERS |= {ast.For: "iter", ast.comprehension: "iter", ast.withitem: "context_expr"}
_PARTS = (ast.Slice, ast.Starred, ast.FormattedValue, ast.JoinedStr, ast.Tuple)


@dataclass(eq=False)
class Site:
    """A place in a teacher's code. In an operation, `_0`, `_1` and so on are the operands."""

    node: Any
    key: tuple[object, ...]  # the same when the file is loaded again
    loop: "Site | None"  # the innermost around it
    operands: int = 0

    @cached_property
    def operation(self) -> Any:
        """As a function of its operands."""
        body = ast.unparse(self.node)
        if isinstance(self.node, ast.AugAssign):
            body += "; return _0"
        body = f"return ({body})" if isinstance(self.node, ast.expr) else body
        names: dict[str, Any] = {}
        exec(f"def f({', '.join(f'_{n}' for n in range(self.operands))}): {body}", names)
        return names["f"]

    @cached_property
    def binds(self) -> list[str]:
        """The variables that a statement gives a value."""
        shared = (e.names for e in getattr(self.node, "body", ()) if isinstance(e, ast.Nonlocal))
        return sorted(bound_by(statements([self.node])).union(*shared))


def swap_header(node: Any, new: ast.expr) -> Any:
    """Replaces the expression that a construct evaluates first and only once, and gives it."""
    if isinstance(node, ast.BoolOp):
        first, node.values[0] = node.values[0], new
        return first
    if isinstance(node, ast.With | _Comprehension):
        node = node.items[0] if isinstance(node, ast.With) else node.generators[0]
    if not (key := _HEADERS.get(type(node))):
        return None
    old, vars(node)[key] = vars(node)[key], new
    return old


def instrumented(source: str, path: str, sites: list[Site]) -> CodeType:
    """The file's code. Its sites are added to the list, by whose indexes it knows them."""
    tree = _Instrumenter(path, sites).visit(_Simplifier().visit(ast.parse(source, path)))
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)


class _Simplifier(ast.NodeTransformer):
    """Leaves one thing to each `assert` and each `with`, and no annotations."""

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        return self._asserting(node.test, node)

    def _asserting(self, test: ast.expr, node: ast.stmt) -> list[ast.stmt]:
        match test:
            case ast.BoolOp(ast.And(), values):
                return [each for value in values for each in self._asserting(value, node)]
            case ast.Call(
                ast.Name("all"), [ast.GeneratorExp(item, [loop]) | ast.ListComp(item, [loop])]
            ) if not loop.ifs:
                each = ast.For(loop.target, loop.iter, self._asserting(item, node), [])
                return [ast.copy_location(each, node)]
        return [ast.copy_location(ast.Assert(test), node)]

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name("self"), "assertTrue"), [test, *_]):
                return self._asserting(test, node)
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> Any:
        if node.orelse or node.body[1:] or not _fails(node):
            return self.generic_visit(node)
        return self._asserting(ast.UnaryOp(ast.Not(), node.test), node)

    def visit_With(self, node: ast.With) -> ast.AST:
        if node.items[1:]:
            node.body = [ast.copy_location(ast.With(node.items[1:], node.body), node)]
            del node.items[1:]
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.copy_location(ast.arg(node.arg), node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.simple or not node.value:  # it may be a dataclass's field
            return node
        return ast.copy_location(ast.Assign([node.target], node.value), node)


def _tracer(method: str, *arguments: Any) -> ast.Call:
    values = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Attribute(ast.Name(TRACER, ast.Load()), method, ast.Load()), values, [])


def _fails(block: ast.ExceptHandler | ast.If) -> bool:
    match block.body[-1]:
        case ast.Raise(error):  # after an `if`, another class may be meant for the solution
            return not isinstance(block, ast.If) or "AssertionError" in ast.dump(error or block)
        case ast.Expr(ast.Call(ast.Attribute(attr="fail"))):
            return True
        case ast.Assert(ast.Constant(value)):
            return not value
    return False


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, path: str, sites: list[Site]) -> None:
        self._path, self._sites, self._first = path, sites, len(sites)
        self._loop: Site | None = None

    def _site(self, node: ast.AST, operands: int = 0) -> int:
        key = self._path, len(self._sites) - self._first
        self._sites.append(Site(deepcopy(node), key, self._loop, operands))
        return len(self._sites) - 1

    def visit(self, node: Any) -> Any:
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            return self.generic_visit(node)
        result = super().visit(node)
        for each in result if isinstance(result, list) else [result]:
            ast.copy_location(each, node)
        return result

    def _operation(self, node: Any) -> ast.expr:
        operands: list[ast.expr] = []

        def lifted(part: Any, is_top: bool = False) -> Any:
            if isinstance(part, list):
                return [*map(lifted, part)]
            if not isinstance(part, ast.AST) or isinstance(part, ast.Constant):
                return part
            is_target = isinstance(getattr(part, "ctx", None), ast.Store | ast.Del)
            is_inner = is_top or isinstance(part, _PARTS) or (is_target and not hasattr(part, "id"))
            if isinstance(part, ast.expr) and not is_inner:
                operands.append(self.visit(part))
                return ast.Name(f"_{len(operands) - 1}", ast.Load())
            for field, value in ast.iter_fields(part):
                setattr(part, field, lifted(value))
            return part

        template = lifted(node, is_top=True)
        return _tracer("operate", self._site(template, len(operands)), *operands)

    visit_BinOp = visit_UnaryOp = visit_Compare = visit_Subscript = visit_JoinedStr = _operation

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_mangled = node.attr.startswith("__") and not node.attr.endswith("__")
        return self.generic_visit(node) if is_mangled else self._operation(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if getattr(node.func, "id", "") in ("super", "locals", "globals", "eval", "exec"):
            return node  # they look at their caller
        self.generic_visit(node)
        call = _tracer("call", self._site(ast.Pass()), node.func, *node.args)
        call.keywords = node.keywords
        return call

    def _display(self, node: ast.List | ast.Tuple | ast.Set | ast.Dict) -> ast.AST:
        items = getattr(node, "elts", None) or getattr(node, "keys", ())
        if not isinstance(node, ast.Dict) and any(isinstance(e, ast.Starred) for e in items):
            return self._operation(node)
        return _tracer("hold", self.generic_visit(node))

    visit_List = visit_Tuple = visit_Set = visit_Dict = _display

    def _construct(self, node: Any) -> Any:
        """`WHOLE if the tracer takes it else AS_WRITTEN`, with the header evaluated first."""
        site, header = self._site(node), swap_header(node, ast.Constant(None))
        first = [self.visit(header)] if header else []
        outer = self._loop
        self._loop = self._sites[site] if isinstance(node, ast.For | ast.While) else outer
        self.generic_visit(node)
        self._loop = outer
        is_loop = isinstance(node, ast.For | _Comprehension)
        swap_header(node, _tracer("items" if is_loop else "header", site))
        node = self._watched(node, site)
        takes = _tracer("takes", site, *first)
        if isinstance(node, ast.expr):
            return ast.IfExp(takes, _tracer("whole", site), node)
        names: list[ast.expr] = [ast.Name(each, ast.Store()) for each in self._sites[site].binds]
        whole = ast.Assign([ast.List(names, ast.Store())], _tracer("whole", site))
        return ast.If(takes, [whole], [node])

    def _watched(self, node: Any, site: int) -> Any:
        """Has the tracer look at all else that decides which way the construct goes."""

        def control(value: ast.expr) -> ast.expr:
            return _tracer("control", site, value)

        match node:
            case ast.While():
                node.test = control(node.test)
            case ast.Match():
                node.subject = control(node.subject)
            case ast.BoolOp(values=values):
                values[1:-1] = map(control, values[1:-1])
            case ast.Assign(targets):
                for part in (part for target in targets for part in ast.walk(target)):
                    if isinstance(part, ast.Subscript) and isinstance(part.ctx, ast.Store):
                        part.value = control(part.value)
            case ast.With() | ast.Try():
                node.body = [ast.With([ast.withitem(_tracer("around", site))], node.body)]
            case ast.FunctionDef() | ast.ClassDef():
                node.decorator_list = [*map(control, node.decorator_list), _tracer("noting", site)]
                if isinstance(node, ast.ClassDef):
                    node.bases = [*map(control, node.bases)]
        if isinstance(node, _Comprehension):
            for at, loop in enumerate(node.generators):
                loop.ifs = [*map(control, loop.ifs)]
                loop.iter = control(loop.iter) if at else loop.iter
            return _tracer("hold", node, site)
        return node

    visit_If = visit_For = visit_While = visit_With = visit_IfExp = visit_BoolOp = _construct
    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _construct
    visit_FunctionDef = visit_ClassDef = visit_Match = _construct

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.body = self.generic_visit(ast.Module(node.body, [])).body  # type: ignore[attr-defined]
        return node

    def visit_Try(self, node: ast.Try) -> Any:
        """A handler that only fails the test changes no verdict."""
        only_fails = all(map(_fails, node.handlers))
        return self.generic_visit(node) if only_fails else self._construct(node)

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        site = self._site(node)
        return ast.Call(_tracer("noting", site), [self.generic_visit(node)], [])  # type: ignore[list-item]

    def visit_Assign(self, node: ast.Assign) -> Any:
        match node.targets:
            case [ast.Name()]:
                return self.generic_visit(node)
            case [ast.Attribute(attr=name)] if name.startswith("__"):
                return self.generic_visit(node)
            case [ast.Attribute() | ast.Subscript()]:
                return ast.Expr(self._operation(node))
        return self._construct(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        old = deepcopy(node.target)
        old.ctx = ast.Load()
        template = ast.AugAssign(ast.Name("_0", ast.Store()), node.op, ast.Name("_1", ast.Load()))
        new = _tracer("operate", self._site(template, 2), self.visit(old), self.visit(node.value))
        if isinstance(node.target, ast.Name):
            return ast.Assign([node.target], new)
        store = ast.copy_location(ast.Assign([node.target], ast.Name("_new_", ast.Load())), node)
        return [ast.Assign([ast.Name("_new_", ast.Store())], new), self.visit(store)]

    def visit_Delete(self, node: ast.Delete) -> Any:
        each_one = (ast.Delete([each]) for each in node.targets)
        return [
            d if hasattr(d.targets[0], "id") else ast.Expr(self._operation(d)) for d in each_one
        ]

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.Call):
            return ast.Expr(_tracer("drop", self.visit(node.value)))
        return self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Expr(_tracer("check", self.visit(node.test)))

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> Any:
        if getattr(node, "module", "") == "__future__":
            return node
        return [node, ast.Expr(_tracer("imported", self._site(node)))]

    visit_ImportFrom = visit_Import
