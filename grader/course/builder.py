"""Joins an exercise's files into an Exercise, and refuses any that is faulty."""

import contextlib
import functools
import hashlib
import importlib.util
import math
import pickle
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from msgspec import UNSET

from grader import wire
from grader.course.exercise import Case, Check, Exercise, Mistake
from grader.course.scripts import Script, read, within
from grader.course.shaping import Misfit, Signature, shape
from grader.course.spec import CheckSpec, ExerciseSpec, InputSpec
from grader.course.yaml_reader import Document, Where
from grader.errors import CourseError
from grader.limits import MAX_STRETCH, MIB
from grader.report import Fingerprints
from grader.values import Tolerance, difference, show

T = TypeVar("T")

_DEFAULT_COUNT = 10
_POOL_SIZES = (1, 2, 3, 4)
_POOL_DRAWS = 10
_TIMINGS = 3


class Builder:
    def __init__(self, root: Path, exercise_id: str) -> None:
        self.root = root
        self.id = exercise_id
        self.folder = root / "cases" / exercise_id
        self.reference_path = root / "reference" / f"{exercise_id}.py"
        path = self.folder / "exercise.yaml"
        self._content = read(path)
        self.document = Document(path, self._content)
        self.spec = self.document.convert(ExerciseSpec)
        self._limits = self.spec.limits.resolve()
        self._tolerance = Tolerance(self.spec.tolerance, self.spec.relative_tolerance)
        self._scripts: dict[Path, Script] = {}
        self._feedback_cases: dict[str, list[Case]] = {}

    def build(self, seed: str) -> Exercise:
        return self.guarded(lambda: self._build(seed))

    def guarded(self, work: Callable[[], T]) -> T:
        return within(6 + 2 * self._limits.total_seconds, self.root, work)

    def _build(self, seed: str) -> Exercise:
        spec = self.spec
        self._require_distinct("checks", [check.id for check in spec.checks])
        self._require_distinct("mistakes", [mistake.id for mistake in spec.mistakes])
        if all(check.rule for check in spec.checks):
            raise self.document.fault(("checks",), "no check has cases")
        for index, name in enumerate(spec.modules):
            if not _is_installed(name):
                raise self.document.fault(("modules", index), f"`{name}` is not installed")
        reference = self._function(self.reference_path, spec.function, ("function",))
        self._signature = self._script(self.reference_path).call(
            "reading the annotations", Signature, reference
        )
        checks = tuple(
            self._check(check, ("checks", i), seed) for i, check in enumerate(spec.checks)
        )
        mistakes = tuple(
            Mistake(
                m.id, m.message, self._function(self.folder / "mistakes.py", m.id, ("mistakes", i))
            )
            for i, m in enumerate(spec.mistakes)
        )
        sources = [self._content, *(script.source for script in self._scripts.values())]
        self._hidden = {case.pickled for check in checks for case in check.cases if not case.public}
        return Exercise(
            id=self.id,
            folder=self.folder,
            reference_path=self.reference_path,
            function=spec.function,
            declaration=self._signature.declaration(spec.function),
            parameters=self._signature.names,
            title=spec.title or self.id,
            modules=(*spec.modules, *filter(_is_installed, spec.optional_modules)),
            absent_modules=tuple(m for m in spec.optional_modules if not _is_installed(m)),
            limits=self._limits,
            tolerance=self._tolerance,
            checks=checks,
            mistakes=mistakes,
            fingerprints=Fingerprints(
                _digest(*map(_as_saved_anywhere, sources)), _digest(_bytes(seed))
            ),
            pool=functools.cache(lambda check: self.guarded(lambda: self._pool(check))),
        )

    def _require_distinct(self, key: str, ids: list[str]) -> None:
        seen = set()
        for index, each in enumerate(ids):
            if each in seen:
                raise self.document.fault((key, index, "id"), f"duplicate id `{each}`")
            seen.add(each)

    def _script(self, path: Path) -> Script:
        if path not in self._scripts:
            self._scripts[path] = Script(path)
        return self._scripts[path]

    def _function(self, path: Path, name: str, where: Where) -> Callable[..., Any]:
        if not path.is_file():
            raise self.document.fault(where, f"`{name}` needs {path}, which does not exist")
        if found := self._script(path).function(name):
            return found
        raise self.document.fault(where, f"{path} has no function `{name}`")

    def _check(self, spec: CheckSpec, where: Where, seed: str) -> Check:
        if cause := _contradiction(spec):
            raise self.document.fault(where, f"the check `{spec.id}` {cause}")
        named = {
            key: self._function(self.folder / "checks.py", name, (*where, key))
            for key, name in (("property", spec.property), ("generator", spec.generator))
            if name
        }
        cases = [self._written(c, (*where, "cases", i), c.public) for i, c in enumerate(spec.cases)]
        count = spec.count or _DEFAULT_COUNT
        sizes = [100 - 90 * left // max(count - 1, 1) for left in reversed(range(count))]
        cases += self.draw(spec, f"hidden/{seed}", sizes, public=False)
        self._feedback_cases[spec.id] = [
            self._written(case, (*where, "feedback_cases", i), public=True)
            for i, case in enumerate(spec.feedback_cases)
        ]
        title = spec.title or spec.id
        holds = named.get("property")
        stretch = self._stretch(cases, spec.reference_multiple) if spec.reference_multiple else 1.0
        return Check(
            spec.id, title, spec.hint, spec.points, spec.rule, holds, tuple(cases), stretch
        )

    def _stretch(self, cases: list[Case], multiple: float) -> float:
        """Fits the limits to this machine, by the least of a few timings: noise only adds time."""
        slowest = max(cases, key=lambda case: case.reference_seconds)
        # Each timing has a module of its own, or a reference with a cache would seem instant.
        scripts = (Script(self.reference_path) for _ in range(_TIMINGS))
        seconds = min(self._timed(each, slowest.pickled, slowest.origin)[1] for each in scripts)
        tenths = math.ceil(10 * multiple * seconds / self._limits.call_seconds)
        return min(max(tenths / 10, 1.0), MAX_STRETCH)

    def draw(self, spec: CheckSpec, seed: str, sizes: Sequence[int], public: bool) -> list[Case]:
        """A case from the check's generator for each size."""
        if not spec.generator:
            return []
        script = self._script(self.folder / "checks.py")
        generator = self._function(script.path, spec.generator, ())
        rng = random.Random(_bytes(f"{seed}/{self.id}/{spec.id}"))
        cases = []
        for size in sizes:
            origin = f"{spec.generator} at size {size}"
            given = script.call(origin, generator, rng, size)
            try:
                if not isinstance(given, list | tuple | dict):
                    raise Misfit("a generator returns a tuple of arguments")
                cases.append(self.answered(given, public, origin))
            except Misfit as error:
                line = getattr(getattr(generator, "__code__", None), "co_firstlineno", None)
                raise CourseError.at(script.path, line, f"{origin}: {error}") from None
        return cases

    def _written(self, spec: InputSpec, where: Where, public: bool) -> Case:
        origin = f"{self.document.path}:{self.document.line(where)}"
        key = "args"
        try:
            case = self.answered(spec.args, public, origin)
            key = "expect"
            if spec.expect is not UNSET:
                expected = self._signature.answer(spec.expect)
                readings = (expected, spec.expect)
                if all(difference(case.expected, each, self._tolerance) for each in readings):
                    raise Misfit(
                        f"`expect` is {show(expected, 200)}, "
                        f"but the reference returns {show(case.expected, 200)}"
                    )
        except Misfit as error:
            raise self.document.fault((*where, key), str(error)) from None
        return case

    def answered(self, given: Any, public: bool, origin: str) -> Case:
        try:
            pickled = pickle.dumps(self._signature.arguments(given), pickle.HIGHEST_PROTOCOL)
        except RecursionError:
            raise Misfit("the arguments are nested too deeply") from None
        answer, seconds = self._timed(self._script(self.reference_path), pickled, origin)
        encoded = wire.encode(answer, self._limits.answer_mib * MIB, self._limits.answer_depth)
        if encoded.startswith(b'{"foreign"'):
            raise Misfit(f"the reference's answer cannot be graded: it is {wire.decode(encoded)}")
        try:
            return Case(pickled, shape(answer), public, origin, seconds)
        except Misfit as error:
            raise Misfit(f"in the reference's answer, {error}") from None

    def _timed(self, script: Script, pickled: bytes, origin: str) -> tuple[Any, float]:
        """The reference's answer, and the CPU time that it took."""
        reference = script.function(self.spec.function)
        assert reference
        arguments, started = pickle.loads(pickled), time.thread_time()
        answer = script.call(f"on the case from {origin}, the reference", reference, *arguments)
        return answer, time.thread_time() - started

    def misannotated(self, case: Case) -> str | None:
        """A student who trusts the return annotation would fail such a case."""
        with contextlib.suppress(Misfit):
            if not difference(case.expected, self._signature.answer(case.expected)):
                return None
        return f"gives {show(case.expected, 60)}, which is not of the reference's return type"

    def _pool(self, check: Check) -> tuple[Case, ...]:
        """Drawn with a fixed seed, so that what students see tells nothing of the private one."""
        spec = next(each for each in self.spec.checks if each.id == check.id)
        sizes = [size for size in _POOL_SIZES for _ in range(_POOL_DRAWS)]
        cases = self._feedback_cases[check.id] + self.draw(spec, "shown", sizes, public=True)
        shown = {case.pickled: case for case in cases if case.pickled not in self._hidden}
        shown |= {case.pickled: case for case in check.cases if case.public}
        return tuple(sorted(shown.values(), key=lambda case: len(case.pickled)))


def _contradiction(check: CheckSpec) -> str | None:
    if check.rule and (check.cases or check.generator or check.feedback_cases):
        return "is a rule over every call, and cannot have cases of its own"
    if check.rule and (check.rule == "answer_format") != bool(check.property):
        return "needs a `property` if, and only if, its rule is answer_format"
    if not (check.rule or check.cases or check.generator):
        return "needs `cases`, a `generator` or a `rule`"
    if check.rule and check.reference_multiple:
        return "is a rule, and makes no calls for `reference_multiple` to time"
    if check.count and not check.generator:
        return "has a `count` but no `generator`"
    return None


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def _as_saved_anywhere(content: bytes) -> bytes:
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
