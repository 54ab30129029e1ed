"""A function as a tree of clauses, in a form that can be compared whatever its variables' names."""

import ast
import builtins
import copy
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from grader.hints.edit import Code
from grader.submission.statements import is_idle

# In a clause's text these stand before each name, so that renaming needs no tree.
READ, BOUND = "§", "¤"
_MARKED = re.compile(rf"([{READ}{BOUND}])(\w+)")
_WORD = re.compile(rf"[{READ}{BOUND}]?\w+|[-+*/%<>=!]+|[^\s,:.()\]}}]")
_BUILT_IN = frozenset(vars(builtins))
_OPENS_A_BLOCK = (ast.If, ast.For, ast.While, ast.With, ast.FunctionDef)
_LEAVES_A_BLOCK = (ast.Return, ast.Continue, ast.Break, ast.Raise)
_ELSE = re.compile(rb"(?m)^[ \t]*(else)\b")


class Clause(NamedTuple):
    """A simple statement, or a header with its block. `elif` and `else` follow their `if`."""

    node: Any  # None for an `else`
    head: str  # in a standard spelling, with marked names
    body: tuple["Clause", ...]
    start: int
    head_end: int
    first_line: int
    last_line: int

    def text(self, indent: str = "") -> str:
        """All its lines, with marked names."""
        head = indent + self.head.replace("\n", f"\n{indent}")
        return "\n".join([head, *(each.text(f"{indent}    ") for each in self.body)])


class Outline:
    """A function, a method or a whole program."""

    def __init__(self, code: Code, name: str, node: ast.FunctionDef | ast.Module) -> None:
        """Marks the names in the code's tree."""
        self.code, self.name, self.node = code, name, node
        own = node.args.args if isinstance(node, ast.FunctionDef) else []
        self.parameters = [each.arg for each in own]
        self.variables = _mark_names(node)
        self.body = tuple(_clauses(code, node.body))

    @cached_property
    def text(self) -> str:
        """Its body, in a standard spelling and with marked names."""
        return "\n".join(each.text() for each in self.body)

    @cached_property
    def words(self) -> list[list[str]]:
        """Those of each clause's head."""
        return [words_of(each.head) for each in every_clause(self.body)]

    @cached_property
    def _nameless(self) -> list[list[str]]:
        """The same, with parameters known by their places and the other variables all alike."""
        roles = {READ + name: READ for name in self.variables}
        roles |= {f"{READ}{name}": f"{READ}{at}" for at, name in enumerate(self.parameters)}
        return [[roles.get(word, word) for word in words] for words in self.words]

    @cached_property
    def traits(self) -> frozenset[object]:
        """Outlines that share most of these are worth aligning."""
        return frozenset().union(*map(traits_of, self._nameless))

    @cached_property
    def uses(self) -> dict[str, set[object]]:
        """The words around each name, which tell its role. A name may lack its assignment."""
        found = defaultdict[str, set[object]](set)
        for words, nameless in zip(self.words, self._nameless, strict=True):
            around = ["", "", *nameless, "", ""]
            for at, word in enumerate(words):
                if word[0] == READ:
                    a, b, _itself, c, d = around[at : at + 5]
                    found[word[1:]] |= {(0, b), (1, c), (0, a, b), (1, c, d), (2, b, c)}
        return {name: uses for name, uses in found.items() if name not in self.parameters}


def outlines(text: bytes, is_program: bool) -> list[Outline]:
    """One for a program, or else one for each function and method. Faulty code has none."""
    try:
        code = Code(text)
        if is_program:
            return [Outline(code, "", code.tree)]
        return [Outline(code, name, node) for name, node in _functions(code.tree.body)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _functions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body, f"{prefix}{node.name}.")


def _mark_names(scope: ast.AST) -> list[str]:
    """Gives the variables. The names of built-in functions stay unmarked."""
    names = [node for node in ast.walk(scope) if isinstance(node, ast.Name | ast.arg)]
    variables = {}
    for node in names:
        if isinstance(node, ast.arg):
            variables[node.arg] = True
            node.arg = BOUND + node.arg
        elif isinstance(node.ctx, ast.Store):
            variables[node.id] = True
            node.id = BOUND + node.id
    for node in names:
        is_read = isinstance(node, ast.Name) and not node.id.startswith(BOUND)
        if is_read and (vars(node)["id"] in variables or vars(node)["id"] not in _BUILT_IN):
            vars(node)["id"] = READ + vars(node)["id"]
    return [*variables]


def _clauses(code: Code, block: Sequence[Any], keyword: str = "") -> Iterator[Clause]:
    for node in block:
        start, end = code.span(node)
        if not isinstance(node, _OPENS_A_BLOCK):
            if not is_idle(node) or len(block) == 1:
                yield Clause(node, ast.unparse(node), (), start, end, node.lineno, _last(node))
            continue
        header: Any = copy.copy(node)
        header.body = header.orelse = header.decorator_list = []
        parts = (each for each in ast.iter_child_nodes(header) if isinstance(each, ast.expr))
        colon = code.source.index(b":", max((code.span(each)[1] for each in parts), default=start))
        head, body = keyword + ast.unparse(header), tuple(_clauses(code, node.body))
        yield Clause(node, head, body, start, colon + 1, node.lineno, _last(node.body[-1]))
        if getattr(node, "orelse", None):
            yield from _alternatives(code, node, keyword)


def _alternatives(code: Code, node: Any, keyword: str) -> Iterator[Clause]:
    """After a branch that leaves, an `else` makes no difference and is not shown."""
    first, after = node.orelse[0], code.span(node.body[-1])[1]
    leaves = isinstance(node, ast.If) and isinstance(node.body[-1], _LEAVES_A_BLOCK) and not keyword
    if code.source.startswith(b"elif", code.span(first)[0]):
        yield from _clauses(code, [first], "" if leaves else "el")
    elif leaves:
        yield from _clauses(code, node.orelse)
    elif found := _ELSE.search(code.source, after):
        start, body = found.start(1), tuple(_clauses(code, node.orelse))
        line, colon = code.source.count(b"\n", 0, start) + 1, code.source.index(b":", start)
        yield Clause(None, "else:", body, start, colon + 1, line, _last(node))


def _last(node: Any) -> int:
    return int(node.end_lineno)


def every_clause(block: Sequence[Clause]) -> Iterator[Clause]:
    """At any depth, in the order of their lines."""
    for clause in block:
        yield clause
        yield from every_clause(clause.body)


def words_of(marked: str) -> list[str]:
    """Names, constants and operators. Most punctuation is left out."""
    return _WORD.findall(marked.replace(BOUND, READ))


def traits_of(words: list[str]) -> frozenset[object]:
    """The words and their pairs. The fewer traits two clauses share, the more they differ."""
    return frozenset([*words, *zip(["", *words], [*words, ""], strict=True)])


def renamed(marked: str, names: Mapping[str, str]) -> str:
    """With other names, which are still marked."""
    return _MARKED.sub(lambda found: found[1] + names.get(found[2], found[2]), marked)


def unmarked(marked: str) -> str:
    """As Python."""
    return _MARKED.sub(r"\2", marked)


def names_in(marked: str, mark: str) -> set[str]:
    """Those that are read, or those that are bound."""
    return {name for found, name in _MARKED.findall(marked) if found == mark}
