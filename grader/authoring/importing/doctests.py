"""Reads the doctests of a module or of a text file, and writes cases that judge as they do.

doctest compares text. A value takes the place of its text wherever the two say the same. Examples
become steps as they are written, and are not traced as `suites` are, so they may do anything.
"""

import ast
import builtins
import doctest
import inspect
import io
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

from grader.authoring.importing.moved import (
    Keys,
    LeftTest,
    MovedCheck,
    MovedExercise,
    Source,
    Unmovable,
)
from grader.authoring.importing.suites.script import as_args
from grader.authoring.importing.teachers_code import (
    DataFiles,
    apart,
    body_of,
    defined_by,
    loaded,
    module_name,
    parsed,
    read_text,
    taken_by,
)
from grader.course.build.steps import written_source
from grader.errors import UsageError
from grader.submission.statements import (
    Statement,
    as_imported,
    bound_by,
    dependencies,
    read_by,
    statements,
)

_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_SCALARS = (type(None), bool, int, float, str, bytes)
_LOOSE_FLAGS = ("ELLIPSIS", "NORMALIZE_WHITESPACE")
_ERROR_NAME = "type(raised()).__name__"
_MODULE_OF_ERROR = re.compile(r"^(?:[\w<>]+\.)+")  # a student's module has another name
_FENCE = re.compile(r"(?m)^ *(```|~~~).*")


def read(source: Source) -> MovedExercise:
    """A module is its own solution, unless another is given."""
    if ">>>" not in read_text(source.tests):
        raise UsageError(
            f"{source.tests} has no doctests. Give a .py file of tests, a notebook, "
            "or the folder that holds .in and .out files"
        )
    if not (source.solution or source.tests.suffix.lower() == ".py"):
        raise UsageError("name the solution that these doctests are about, with --solution")
    return apart(_read, source, source.solution or source.tests)


def beside_other_tests(path: Path) -> Iterator[LeftTest]:
    """The doctests of a file whose other tests have been read."""
    for node in ast.walk(parsed(path)):
        text = ast.get_docstring(node) if isinstance(node, _DOCUMENTED) else None
        if re.search("(?m)^ *>>> ", text or ""):
            cause = "these doctests stand among other tests: import them from a file of their own"
            name = getattr(node, "name", path.stem)
            yield LeftTest(name, f"{path.name}:{vars(node)['body'][0].lineno}", cause)


def _read(source: Source, solution: Path) -> MovedExercise:
    path, reader = source.tests, _Reader(source, solution)
    moved = MovedExercise(source.id, read_text(solution), [], keys=reader.taken_files())
    for test in reader.tests:
        name, places = test.name.partition(".")[2] or test.name, []
        for example in test.examples:
            place = f"{path.name}:{(test.lineno or 0) + example.lineno + 1}"
            if example.options.get(doctest.SKIP):
                moved.left.append(LeftTest(name, place, "it is marked +SKIP", was_skipped=True))
            else:
                places.append(place)
        try:
            moved.checks += [reader.check(test, name, places[0])] if places else []
        except Unmovable as cause:
            moved.left.append(LeftTest(name, places[0], str(cause)))
    names, setup = reader.needs(moved.checks)
    moved.keys |= {"names": names, "setup": "\n".join(ast.unparse(each.node) for each in setup)}
    moved.files |= reader.data
    if text := "\n\n".join(_prose(reader.tests, names)):
        moved.files["statement.md"] = text + "\n"
    return moved


class _Reader:
    """Loads the solution and the tests, in a copy of their folder."""

    def __init__(self, source: Source, solution: Path) -> None:
        path, own = source.tests, _statements(solution)
        sys.path[:0] = str(solution.parent), str(path.parent)
        self.data: dict[str, bytes] = {}  # the files that have been read
        self._files, self._flags = DataFiles(path.parent), _default_flags(read_text(path))
        is_module = path.suffix.lower() == ".py"
        around = _statements(path) if is_module and path != solution else []
        nodes: list[Any] = [each.node for each in around]
        # Examples of one line show what is imported, before anything is loaded.
        examples = (node for e in re.findall(r">>> (.*)", read_text(path)) for node in body_of(e))
        code = ast.Module([*nodes, *examples], [])
        name = module_name([code], solution, defined_by(own), {source.id, path.stem})
        self._files.is_in_step = True
        self._module = loaded(solution, name)
        documented = loaded(path, path.stem) if around else self._module
        self.tests = _found(path, documented)
        self._names = vars(documented)
        self._names |= vars(self._module)  # in place, so that helpers call the solution too
        self._plain = _Unqualified({name, path.stem} if is_module else {name}, set())
        plain = statements(self._plain.visit(ast.Module(nodes, [])).body)
        # A student need not write the solution's imports, nor what only the file of tests defines.
        self._supplied = [each for each in own if each.module]
        self._supplied += [each for each in plain if each.binds.isdisjoint(vars(self._module))]

    def taken_files(self) -> Keys:
        """The `files` key for what has run since the last call, if that used any."""
        files = self._files
        keys = {"files": [*files.read]} if files.are_used else {}
        self.data = files.read | self.data
        files.read, files.written, files.are_used = {}, set(), False
        return keys

    def check(self, test: doctest.DocTest, name: str, place: str) -> MovedCheck:
        """Raises `Unmovable`."""
        plain = _Unqualified(self._plain.modules, {*self._plain.aliases})
        for example in test.examples:
            with suppress(SyntaxError):
                example.source = plain.source(example.source)
        try:
            cases = _cases(test.examples, {**self._names}, self._flags)
        finally:
            files = self.taken_files()
        cases = [case | files | {"public": True} for case in cases]
        check = MovedCheck(name, place, f"Examples of {name}", cases)
        names, setup = self.needs([check])
        if "." in test.name and (subject := test.name.split(".")[1]) in bound_by(setup):
            raise Unmovable(f"it tests `{subject}`, which your solution does not define")
        if not names:
            raise Unmovable("it never uses the solution")
        return check

    def needs(self, checks: list[MovedCheck]) -> tuple[list[str], list[Statement]]:
        """A student defines all that the examples use, except what `setup` can supply."""
        used: set[str] = set()
        for case in (case for check in checks for case in check.cases):
            used |= {*taken_by(statements(body_of(case["run"]))), *case.get("raises", ())}
        used = dependencies(self._supplied).reached_from(used)
        setup = [each for each in self._supplied if each.binds & used]
        used -= bound_by(setup)
        return [name for name in vars(self._module) if name in used and name[:2] != "__"], setup


def _statements(path: Path) -> list[Statement]:
    return statements(as_imported(parsed(path).body))


def _found(path: Path, module: ModuleType) -> list[doctest.DocTest]:
    """In the order of the file."""
    try:
        if path.suffix.lower() != ".py":
            text = _FENCE.sub("", read_text(path)) if path.suffix == ".md" else read_text(path)
            return [doctest.DocTestParser().get_doctest(text, {}, path.stem, None, 0)]
        tests = doctest.DocTestFinder().find(module)
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    return sorted(tests, key=lambda test: test.lineno or 0)


def _default_flags(code: str) -> int:
    """Those that the file gives to `doctest.testmod`."""
    given = " ".join(re.findall(r"optionflags\s*=([^,)]*)", code))
    return sum(flag for name, flag in doctest.OPTIONFLAGS_BY_NAME.items() if name in given)


def _prose(tests: list[doctest.DocTest], names: list[str]) -> Iterator[str]:
    """What the docstrings of the module and of the students' names say beside their examples."""
    for test in tests:
        name = test.name.partition(".")[2]
        is_shown = test.examples or not re.search(r"\._(?!_)", name)
        parts = doctest.DocTestParser().parse(test.docstring or "")
        text = inspect.cleandoc("".join(each for each in parts if isinstance(each, str))).strip()
        if text and is_shown and name.partition(".")[0] in ("", *names):
            yield f"## `{name}`\n\n" * bool(name) + re.sub(r"\n\s*\n", "\n\n", text)


class _Unqualified(ast.NodeTransformer):
    """Steps know the solution's names without importing it, so `stack.push` becomes `push`."""

    def __init__(self, modules: set[str], aliases: set[str]) -> None:
        self.modules, self.aliases = modules, aliases

    def source(self, code: str) -> str:
        """As it was written, if nothing changes."""
        plain = ast.unparse(self.visit(ast.parse(code)))
        return code if plain == ast.unparse(ast.parse(code)) else re.sub(r"(?m)^pass$", "", plain)

    def visit(self, node: Any) -> Any:
        match node:
            case ast.ImportFrom(module, names) if module in self.modules:
                renamed = "; ".join(f"{e.asname} = {e.name}" for e in names if e.asname)
                return ast.parse(renamed).body or ast.Pass()
            case ast.Import(names) | ast.ImportFrom(names=names):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                own = [each for each in names if package + each.name in self.modules]
                self.aliases |= {each.asname or each.name for each in own}
                node.names = [each for each in names if each not in own]
                return node if node.names else ast.Pass()
            case ast.Attribute(owner, name, ast.Load()) if ast.unparse(owner) in self.aliases:
                return ast.Name(name, ast.Load())
        return self.generic_visit(node)


class _Seen(NamedTuple):
    """What one example did."""

    example: doctest.Example
    flags: int
    body: list[ast.stmt]
    printed: str
    shown: str  # the line with its value, unless that was None
    is_plain: bool  # that value can be compared in place of its text
    error: BaseException | None

    @property
    def has_ellipsis(self) -> bool:
        return bool(self.flags & doctest.ELLIPSIS) and "..." in _texts(self)[0]

    @property
    def has_free_spaces(self) -> bool:
        return bool(self.flags & doctest.NORMALIZE_WHITESPACE)


def _cases(examples: list[doctest.Example], namespace: Keys, flags: int) -> list[Keys]:
    """Runs the examples in the solution's namespace. Raises `Unmovable`."""
    defined = dict(namespace)
    seen = [each for example in examples if (each := _run(example, namespace, flags))]
    if not seen:
        raise Unmovable("it has no example that runs")
    alone = list(takewhile(lambda each: _stands_alone(each, seen, defined), seen))
    groups = filter(None, [*([each] for each in alone), seen[len(alone) :]])
    return [_CaseWriter(group, defined).case() for group in groups]


def last_printed(code: str, text: str) -> tuple[str, str]:
    """Code that gives the end of an output, and its value. doctest adds a missing last newline."""
    if text == "\n":
        return code, text
    return f'{code}.removesuffix("\\n")', text.removesuffix("\n")


def _run(example: doctest.Example, namespace: Keys, flags: int) -> _Seen | None:
    for flag, is_on in example.options.items():
        flags = flags | flag if is_on else flags & ~flag
    if flags & doctest.SKIP:
        return None
    output, error, body = io.StringIO(), None, []
    shown: list[str] = []

    def show(value: Any) -> None:
        if value is not None:
            shown.append(f"{value!r}\n")
            vars(builtins)["_"] = value

    with redirect_stdout(output), patch("sys.displayhook", show):
        try:
            body = ast.parse(example.source).body
            exec(compile(ast.Interactive(body), "<doctest>", "single"), namespace)
        except BaseException as raised:
            error = raised
    is_plain = not shown or _is_plain(vars(builtins)["_"], flags)
    seen = _Seen(example, flags, body, output.getvalue(), "".join(shown), is_plain, error)
    (wanted, got), quoted = _texts(seen), f"`{example.source.strip()}`"
    if not doctest.OutputChecker().check_output(wanted, got, flags):
        raise Unmovable(f"the solution fails {quoted}: expected {wanted!r}, got {got!r}")
    if error and not body:
        raise Unmovable(f"{quoted} is not valid Python")
    if shown and (len(shown) > 1 or not isinstance(body[-1], ast.Expr)):
        raise Unmovable(f"{quoted} shows values from inside a statement: print them")
    return seen if body else None


def _texts(seen: _Seen) -> tuple[str, str]:
    """What doctest wants, and what it would compare that with."""
    example, text = seen.example, seen.printed + seen.shown
    if not seen.error:
        return example.want, text.removesuffix("\n") + "\n" if text else ""
    raised = "".join(traceback.format_exception_only(seen.error))
    if example.exc_msg is None:
        return example.want, f"an exception, {raised}"
    wanted, got = (_MODULE_OF_ERROR.sub("", each) for each in (example.exc_msg, raised))
    if seen.flags & doctest.IGNORE_EXCEPTION_DETAIL:
        return re.split("[:\n]", wanted)[0], re.split("[:\n]", got)[0]
    return wanted, got


def _is_plain(value: Any, flags: int) -> bool:
    """Whether equal values have equal texts. Dictionaries do not, since their order shows."""
    if type(value) in (list, tuple, set):
        return "..." not in repr(value) and all(_is_plain(item, flags) for item in value)
    if type(value) in (str, bytes):
        return not (flags & doctest.NORMALIZE_WHITESPACE and " " in repr(value))
    return type(value) in _SCALARS and repr(value) not in ("nan", "inf", "-inf", "-0.0")


def _stands_alone(seen: _Seen, every: list[_Seen], defined: Keys) -> bool:
    """Whether it is a call that is made once and for its result, and that touches no variable."""
    statement, *others = statements(seen.body)
    if others or statement.binds or not (type(statement.node) is ast.Expr and seen.example.want):
        return False
    used = [defined[name] for name in statement.reads if name in defined]
    has_data = not all(callable(each) or type(each) in (type(ast), *_SCALARS) for each in used)
    is_repeated = sum(each.example.source == seen.example.source for each in every) > 1
    return not (has_data or is_repeated or _reads_last_value(every))


def _reads_last_value(group: list[_Seen]) -> bool:
    return "_" in read_by(statements(node for each in group for node in each.body))


def _plain_call(run: str, defined: Keys) -> Keys:
    """The `call` key, if a function of the solution is called with literals."""
    match ast.parse(run).body:
        case [ast.Expr(ast.Call(ast.Name(name), written, []))]:
            with suppress(Exception):
                args = as_args(defined[name], [*map(ast.literal_eval, written)])
                if args is not None and defined[name].__module__ == defined["__name__"]:
                    return {"call": (name, args)}
    return {}


class _CaseWriter:
    """Makes one case of examples that share their state."""

    def __init__(self, group: list[_Seen], defined: Keys) -> None:
        self._group, self._defined = group, defined
        self._steps: list[str] = []
        self._raises: list[str] = []
        self._answer: Any = None  # of the last step that is an expression
        self._patterns: list[tuple[str, int]] = []  # what each text must match, and by which flags
        self._may_print_otherwise = False

    def case(self) -> Keys:
        keeps_last = _reads_last_value(self._group)
        for seen in self._group:
            *earlier, last = (written_source(seen.example.source, node) for node in seen.body)
            self._steps += earlier
            if keeps_last and seen.shown:
                self._steps.append(f"_ = {last}")
                last = "_"
            (self._add_failure if seen.error else self._add_result)(seen, last)
        case: Keys = {"raises": self._raises} if self._raises else {}
        if not self._may_print_otherwise:
            case["compare"] = "printed"
        elif "printed()" not in self._steps[-1]:
            self._compare("printed()", "")
        if self._patterns:
            case["then"] = self._matching()
        elif self._answer is not None:
            case["expect"] = self._answer
        run = "\n".join(self._steps)
        return case | {"run": run} | _plain_call(run, self._defined)

    def _add_result(self, seen: _Seen, code: str) -> None:
        """`compare: printed` overlooks spaces at the ends of lines, and `printed()` does not."""
        is_tuple = isinstance(getattr(seen.body[-1], "value", None), ast.Tuple)
        as_text = f"repr(({code}))" if is_tuple else f"repr({code})"
        if seen.has_ellipsis or (seen.has_free_spaces and (seen.printed or not seen.is_plain)):
            self._may_print_otherwise |= bool(seen.printed)
            if not seen.printed:
                self._match(as_text, seen)
                return
            self._steps.append(f"shown = {as_text}" if seen.shown else code)
            self._match("printed() + shown" if seen.shown else "printed()", seen)
            return
        if seen.is_plain:
            self._compare(code, ast.literal_eval(seen.shown or "None"))
        else:
            self._compare(as_text, seen.shown.removesuffix("\n"))
        if seen.printed and seen.shown:
            self._compare("printed()", seen.printed)
        elif seen.printed:
            self._compare(*last_printed("printed()", seen.printed))

    def _add_failure(self, seen: _Seen, code: str) -> None:
        """doctest wants the very class, and ignores what was printed before the exception."""
        kind = type(seen.error)
        name, is_own = kind.__name__, kind.__module__ == self._defined.get("__name__")
        is_known = kind is (self._defined if is_own else vars(builtins)).get(name)
        self._raises = list(dict.fromkeys([*self._raises, name if is_known else "Exception"]))
        self._steps.append(code)
        if seen.printed:
            self._may_print_otherwise = True
            self._steps.append("ignored = printed()")
        if seen.flags & doctest.IGNORE_EXCEPTION_DETAIL:
            self._compare(_ERROR_NAME, name)
        elif seen.has_ellipsis or seen.has_free_spaces:
            self._match(f'f"{{{_ERROR_NAME}}}: {{raised()}}"', seen)
        else:
            self._compare(f"{_ERROR_NAME}, str(raised())", (name, str(seen.error)))

    def _compare(self, code: str, answer: Any) -> None:
        self._steps.append(code)
        if isinstance(ast.parse(code).body[0], ast.Expr):
            self._answer = answer

    def _match(self, code: str, seen: _Seen) -> None:
        wanted = _texts(seen)[0]
        if seen.flags & doctest.ELLIPSIS:  # as in <stack.Stack object at 0x...>
            wanted = wanted.replace(f"<{self._defined.get('__name__')}.", "<...")
        self._patterns.append((wanted, seen.flags))
        self._steps.append(f"text_{len(self._patterns)} = {code}")

    def _matching(self) -> str:
        """Makes the texts the answer, and gives the code that has doctest's own rules judge it."""
        names = (f"text_{number}" for number in range(1, len(self._patterns) + 1))
        self._steps.append(f"[{', '.join(names)}]")
        lines = ["import doctest", "matches = doctest.OutputChecker().check_output"]
        for at, (wanted, flags) in enumerate(self._patterns):
            on = [f"doctest.{name}" for name in _LOOSE_FLAGS if flags & getattr(doctest, name)]
            got = f'answer[{at}].removesuffix("\\n") + "\\n"'
            lines.append(f"assert matches({wanted!r}, {got}, {' | '.join(on) or 0})")
        return "\n".join(lines)
