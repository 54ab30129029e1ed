"""Which of a module's objects a statement may change in place. It errs towards saying yes."""

import ast
from collections.abc import Collection, Iterable, Iterator

from grader.submission.statements import DEFINITIONS, FUNCTIONS, Statement, local_names, reached

_CHANGING_METHODS = frozenset(
    """add append appendleft clear difference_update discard eval extend extendleft fill insert
    intersection_update itemset load_state_dict move_to_end partition paste pop popitem popleft put
    putdata putpixel register remove resize reverse rotate seed send setdefault setflags sort
    subtract symmetric_difference_update train update write""".split()  # noqa: SIM905
)
_CHANGING_FUNCTIONS = frozenset(
    """at circle copyto delattr delitem fill_diagonal heapify heappop heappush heappushpop
    heapreplace iadd insort insort_left insort_right line next place put put_along_axis putmask
    rectangle setattr setitem shuffle""".split()  # noqa: SIM905
)
_TAKE_AN_OUTPUT = ("add", "divide", "maximum", "minimum", "multiply", "power", "subtract")
_MAKE_NEW_VALUES = frozenset(
    """array astype copy deepcopy empty empty_like float full full_like int len ones ones_like pad
    range str sum tolist zeros zeros_like""".split()  # noqa: SIM905
)


class Effects:
    """Knows the module's functions, and follows its statements in order.

    A call of a graded name is taken for a demonstration, which changes nothing that matters.
    """

    def __init__(self, every: Iterable[Statement], graded: Collection[str]) -> None:
        self._graded = frozenset(graded)
        self._changers = set(_CHANGING_FUNCTIONS)  # the callables that may change their arguments
        self._methods = set(_CHANGING_METHODS)
        self._on_call: dict[str, set[str]] = {}  # the module's names that calling a name changes
        self._reads: dict[str, set[str]] = {}
        self._aliases: dict[str, set[str]] = {}
        self._registries: set[str] = set()  # classes that notice their subclasses
        self._modules: set[str] = set()
        definitions = []
        for each in every:
            self._modules |= each.binds if each.module else set()
            for name in each.binds - self._graded:
                self._reads.setdefault(name, set()).update(each.reads)
            if isinstance(each.node, DEFINITIONS) or each.has_function:
                definitions.append(each)
        known = -1
        while known < (known := len(self._changers) + len(self._methods)):
            for each in definitions:
                self._learn(each)

    def changed_by(self, statement: Statement) -> set[str]:
        """The names whose objects may differ afterwards. Call it for each statement in order."""
        parts = list(_at_once(statement.node))
        self._aliases.update(self._new_aliases(parts, self._aliases))
        called = {name for part in parts for callee, _ in _calls(part) for name in _shared(callee)}
        called |= statement.reads_at_once & self._on_call.keys()
        touched = self._touched(parts)
        # A variable that is called may be a bound method, a closure or an object with a state.
        variables = {getattr(callee, "id", "") for part in parts for callee, _ in _calls(part)}
        touched |= {name for name in variables - self._graded if self._aliases.get(name)}
        if isinstance(statement.node, ast.ClassDef):
            touched |= statement.reads_at_once & self._registries
        for name in reached(called - self._graded, self._reads) - self._graded:
            touched |= self._on_call.get(name, set())
        is_loop = isinstance(statement.node, ast.For | ast.While)
        if is_loop and any(getattr(part, "attr", "") == "seed" for part in parts):
            touched -= self._modules  # a training loop sets the seed for itself
        touched = reached(touched, self._aliases)
        holders = {name for name, held in self._aliases.items() if not held.isdisjoint(touched)}
        return touched | holders

    def _learn(self, definition: Statement) -> None:
        if not isinstance(definition.node, DEFINITIONS):  # a lambda, or a `def` in a block
            touched = self._touched(list(ast.walk(definition.node)))
            for name in definition.binds:
                self._on_call.setdefault(name, set()).update(touched & definition.reads)
            return
        name = definition.node.name
        effects = self._on_call.setdefault(name, set())
        effects |= definition.binds - {name}
        is_class = isinstance(definition.node, ast.ClassDef)
        if is_class and vars(definition.node)["keywords"]:
            self._registries.add(name)
        for function in vars(definition.node)["body"] if is_class else [definition.node]:
            if not isinstance(function, FUNCTIONS):
                continue
            parts = list(ast.walk(function))
            if not (touched := self._touched(parts)):
                continue
            touched = reached(touched, self._new_aliases(parts, {}))
            effects |= touched - local_names(function)
            if touched & {each.arg for each in parts if isinstance(each, ast.arg)}:
                own_name = getattr(function, "name", "")
                self._changers |= {own_name} - self._graded
                self._methods |= {own_name} if is_class else set()
            if getattr(function, "name", "") == "__init_subclass__":
                self._registries.add(name)

    def _touched(self, parts: list[ast.AST]) -> set[str]:
        changed: list[ast.AST] = []
        for part in parts:
            if isinstance(part, ast.Attribute | ast.Subscript):
                changed += [] if isinstance(part.ctx, ast.Load) else [part.value]
            elif isinstance(part, ast.AugAssign):
                changed.append(part.target)
            for callee, arguments in _calls(part):
                name = getattr(callee, "attr", None) or getattr(callee, "id", "")
                changes_owner = name in self._methods or name.endswith("_")
                # `np.append(a, 1)` makes a new array, but `np.random.seed(0)` does count.
                is_object = name == "seed" or self._modules.isdisjoint(_shared(callee))
                if isinstance(callee, ast.Attribute) and changes_owner and is_object:
                    changed.append(callee.value)
                changed += [  # as in `map(table.append, rows)`
                    each.value
                    for each in arguments
                    if isinstance(each, ast.Attribute) and each.attr in ("add", "append")
                    if self._modules.isdisjoint(_shared(each))
                ]
                changed += arguments[2:] if name in _TAKE_AN_OUTPUT else []
                changed += arguments if name in self._changers else []
                changed += [
                    k.value for k in getattr(part, "keywords", ()) if k.arg in ("out", "dst")
                ]
        return {name for each in changed for name in _shared(each)}

    def _new_aliases(self, parts: list[ast.AST], known: dict[str, set[str]]) -> dict[str, set[str]]:
        """For each name that the parts bind, the names whose objects it may be, or hold."""
        found: dict[str, set[str]] = {}
        for part in parts:
            match part:
                case ast.Assign(targets, value):
                    pass
                case ast.For(target, value) | ast.comprehension(target, value):
                    targets = [target]
                case ast.withitem(value, ast.expr() as target):
                    targets = [target]
                case ast.AnnAssign(target, value=ast.expr() as value) | ast.NamedExpr(
                    target, value
                ):
                    targets = [target]
                case _:
                    continue
            held = _shared(value, self._graded) - self._modules
            for name in (name for target in targets for name in _shared(target)):
                found.setdefault(name, set(known.get(name, ()))).update(held)
        return found


def _at_once(top: ast.AST) -> Iterator[ast.AST]:
    pending = [top]
    while pending:
        yield (node := pending.pop())
        is_def = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        pending += vars(node)["decorator_list"] if is_def else ast.iter_child_nodes(node)


def _calls(node: ast.AST) -> list[tuple[ast.expr, list[ast.expr]]]:
    """What the node calls, and with what. A decorator is a call too."""
    if isinstance(node, ast.Call):
        return [(node.func, [*node.args, *(each.value for each in node.keywords)])]
    return [(each, []) for each in node.decorator_list] if isinstance(node, DEFINITIONS) else []


def _shared(top: ast.AST, fresh: Collection[str] = ()) -> set[str]:
    """The names whose objects an expression's value may be, or hold, or be a part of."""
    names, pending = set(), [top]
    while pending:
        match pending.pop():
            case ast.Name(name):
                names.add(name)
            case ast.Attribute(value) | ast.Subscript(value):
                pending.append(value)
            case ast.Call(callee) as call:
                name = getattr(callee, "attr", None) or getattr(callee, "id", "")
                if name not in _MAKE_NEW_VALUES and name not in fresh:
                    pending += ast.iter_child_nodes(call)
            case ast.BinOp(left, _, right):
                pending += [
                    each for each in (left, right) if isinstance(each, ast.List | ast.Tuple)
                ]
            case ast.Compare() | ast.UnaryOp() | ast.JoinedStr() | ast.Lambda():
                pass
            case other:
                pending += ast.iter_child_nodes(other)
    return names
