"""Decides whether an exercise depends on nothing but its own files and known libraries.

Only such an exercise may be cached. A doubt counts against it, since that costs only time.
"""

import ast
import re
from collections.abc import Iterator

from grader.course.files import ExerciseFiles
from grader.model.limits import DEFAULT_MODULES

LIBRARIES = frozenset({"PIL", "cv2", "numpy", "scipy", "skimage", "torch"})
_STANDARD = DEFAULT_MODULES - {"time"} | {"base64", "colorsys", "csv", "hashlib", "io", "struct"}
_REACHING_NAMES = frozenset({"open", "eval", "exec", "__file__", "__import__", "__builtins__"})
_DATE_WORDS = ("now", "today")  # NumPy reads the clock for these strings
_REACHING_ATTRIBUTES = re.compile(
    r"(?i)open|load(?!s$)|read(?!line)|(?<!pro)file|fromregex|txt|memmap|truetype|capture|source"
    r"|dataset|^(?:argv|hub|io|modules|today|now|utcnow)$"
)
# A start from the cache runs neither the reference nor the generators, and would miss these.
_SETTINGS = re.compile(
    r"setrecursionlimit|set_int_max_str_digits|[gs]etcontext|DefaultContext|seterr|set_printoptions"
    r"|set_default_|simplefilter|filterwarnings|resetwarnings|(?:manual_)?seed$|set_?(?:rng_)?state"
)


def libraries_if_contained(files: ExerciseFiles) -> set[str] | None:
    """The libraries that its code imports, or None if that code may reach for anything else."""
    imported: set[str] = set()
    for node in (node for text in _code(files) for node in _running(ast.parse(text))):
        attributes = []
        match node:
            case ast.Import(names=names):
                imported |= {each.name.partition(".")[0] for each in names}
                attributes = [part for each in names for part in each.name.split(".")[1:]]
            case ast.ImportFrom(module=module, names=names):
                imported.add(package := (module or "").partition(".")[0])
                attributes = [*(module or "").split(".")[1:], *(each.name for each in names)]
                if "*" in attributes and package not in ("math", "typing", "itertools"):
                    return None
            case ast.Attribute(value=ast.Attribute(attr="stdin") | ast.Name(id="stdin")):
                pass
            case ast.Attribute(attr=name):
                attributes = [name]
            case ast.Name(id=name) if name in _REACHING_NAMES:
                return None
            case ast.Constant(value=str(text)) if text.lower() in _DATE_WORDS:
                return None
        if any(_REACHING_ATTRIBUTES.search(each) or _SETTINGS.match(each) for each in attributes):
            return None
    if files.checks_state and files.checks_state.has_changed():  # a judge may rely on that
        return None
    return imported - _STANDARD if imported <= _STANDARD | LIBRARIES else None


def _code(files: ExerciseFiles) -> Iterator[str | bytes]:
    yield from (files.read(path) for path in files.code_paths if files.has(path))
    yield from (files.spec.given, files.spec.setup)
    for check in files.spec.checks:
        yield from {check.run, *(case.run for case in (*check.cases, *check.feedback_cases))}


def _running(node: ast.AST) -> Iterator[ast.AST]:
    """Every node, but for those that only a type checker sees."""
    yield node
    match node:
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=otherwise):
            children: list[ast.AST] = [*otherwise]
        case _:
            children = [*ast.iter_child_nodes(node)]
    for child in children:
        yield from _running(child)
