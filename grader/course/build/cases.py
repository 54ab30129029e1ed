"""Makes a check's cases from what is written and drawn, and has the reference answer them."""

import ast
import builtins
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from msgspec import UNSET

from grader.course.build.steps import StepCompiler
from grader.course.build.trusted import Call, CutOffRun, Generators, TrustedFile
from grader.course.format.annotations import Misfit, require_usable, shape
from grader.course.format.author_code import Condition
from grader.course.format.exercise_files import ExerciseFiles, is_installed
from grader.course.format.sources import require_fit
from grader.course.format.spec import CheckSpec, InputSpec, as_tuple, innermost, joined
from grader.course.format.written_values import read_like, with_floats_of
from grader.course.format.yaml_dialect import Where
from grader.errors import CourseError
from grader.judge.comparator import compare, is_same_output, tidy_output, with_expected
from grader.model.case import Case, Comparison, Steps
from grader.model.environment import MIB, WorkFile
from grader.model.file_contents import changes, files_at_start, unread_images
from grader.model.observation import RAISED, Ending, Observation, Outcome
from grader.model.values.arrays import Array, Scalar
from grader.model.values.comparing import Equality, difference, parts
from grader.model.values.encoding import TOO_LARGE, Drained, Foreign
from grader.model.values.inputs import in_one_order, pickle_inputs
from grader.model.values.printing import show

_ROOM_FOR_JUDGED_BYTES = 128 * 1024  # another right answer may be far longer than the reference's
_DRAWN_KEYS = {"args", "inputs", "stdin"}  # that a generator may give beside `files`
_OF_PRINTED = {"printed", "numbers", "prompts"}
InputOrders = dict[str, dict[str, None]]  # for each check, its inputs' names as they first came


class Draft(NamedTuple):
    """A case that the reference has not answered yet."""

    case: Case
    spec: InputSpec
    raises: tuple[str, ...]
    fault: Callable[[str, str], CourseError]  # from the key to blame, and the cause


class CaseMaker:
    """Turns the ways of writing a case into cases."""

    def __init__(
        self, files: ExerciseFiles, reference: TrustedFile, input_orders: InputOrders | None = None
    ) -> None:
        self.files, self._spec, self.reference = files, files.spec, reference
        self._environment = files.environment
        with files.compiling(("setup",)):
            self._compiler = StepCompiler(files.environment.names, self._spec.setup)
        self.generators = Generators(files, reference.sandbox)
        self.input_orders = input_orders or {}
        self._comparisons: dict[tuple[object, ...], Comparison] = {}

    def written(self, check: CheckSpec, spec: InputSpec, where: Where, public: bool) -> Draft:
        """A case from exercise.yaml."""
        document = self.files.document
        if spec.then and check.judge:
            cause = "`then` would replace the check's `judge`: keep only one"
            raise document.fault((*where, "then"), cause)
        with self.files.compiling((*where, "run")):
            origin = f"{document.path}:{document.line(where)}"
            draft = self.draft(
                check, spec, public, origin, lambda key, why: document.fault((*where, key), why)
            )
        if not spec.then:
            return draft
        condition = self.files.condition(spec.then, (*where, "then"))
        # It may be shown, and so loses its comments.
        text = ast.unparse(tree := ast.parse(spec.then))
        if not _is_test(tree):
            cause = "`then` must raise at a wrong answer: write `assert` before each test"
            raise draft.fault("then", cause)
        comparison = draft.case.comparison._replace(judge=condition, then=text)
        return draft._replace(case=replace(draft.case, comparison=comparison))

    def drawn(self, check_id: str, seed: str, sizes: Sequence[int]) -> list[Case]:
        """An open case from the check's generator for each size, with the reference's results."""
        check = next(each for each in self._spec.checks if each.id == check_id)
        calls = [Call(check, size) for size in sizes if check.generator]
        pairs = zip(calls, self.generators.draw(calls, seed), strict=True)
        return self.answered([self.generated(*pair, public=True) for pair in pairs])

    def generated(self, call: Call, value: Any, public: bool) -> Draft:
        """A case from what a generator has returned."""

        def fault(_key: str, why: str) -> CourseError:
            return self.generators.fault(call, why)

        match value:
            case str(text):
                spec = InputSpec(stdin=text)
            case {"files": dict(), **rest} if (
                self._environment.workspace and rest.keys() <= _DRAWN_KEYS
            ):
                spec = InputSpec(**value)
            case dict(named) if call.check.run:
                spec = InputSpec(inputs=named)
            case dict(arguments) | list(arguments) | tuple(arguments):
                spec = InputSpec(args=arguments)  # type: ignore[arg-type]
            case _:
                raise fault("", "a generator returns a tuple of arguments, a dict or a string")
        return self.draft(call.check, spec, public, str(call), fault)

    def draft(
        self,
        check: CheckSpec,
        spec: InputSpec,
        public: bool,
        origin: str,
        fault: Callable[[str, str], CourseError],
    ) -> Draft:
        """A case that is written as `spec`. A faulty one raises what `fault` gives."""
        key = "inputs" if spec.inputs else "args"
        try:
            steps, values = self._steps(check, spec)
            require_usable(values, self._environment.packages)
            pickled = pickle_inputs(in_one_order(values))
        except Misfit as error:
            raise fault(key, str(error)) from None
        except RecursionError:
            raise fault(key, "the arguments are nested too deeply") from None
        stdin = (spec.stdin or "") if steps.is_program else spec.stdin
        case = Case(steps, pickled, stdin, check.id, public, origin, self._comparison(check, spec))
        if workspace := self._environment.workspace:
            try:
                own = self.files.work_files(spec.files)
                require_fit(own, workspace.files, self._environment.limits)
            except ValueError as error:
                raise fault("files", str(error)) from None
            case = replace(case, files=own, common_files=workspace.files)
        raises = (*as_tuple(spec.raises), *as_tuple(check.raises))
        for name in raises:
            built_in = getattr(builtins, name, None)
            is_error = isinstance(built_in, type) and issubclass(built_in, BaseException)
            if not is_error and name not in self._environment.names and not self._spec.given:
                raise fault("raises", f"`{name}` is no built-in exception: add it to `names`")
        return Draft(case, spec, raises, fault)

    def _steps(self, check: CheckSpec, spec: InputSpec) -> tuple[Steps, tuple[Any, ...]]:
        if not self._environment.names:
            if spec.args is not None or spec.run or check.run or spec.inputs:
                raise Misfit("a program's case has only `stdin`: or else set `function` or `names`")
            return self._compiler.program(), ()
        if spec.args is not None and (spec.run or spec.inputs):
            raise Misfit("a case has either `args`, or `run` with its `inputs`")
        if spec.args is None and (text := spec.run or check.run):
            if odd := [n for n in spec.inputs if not (type(n) is str and n.isidentifier())]:
                raise Misfit(f"{odd[0]!r} cannot be the name of an input")
            # The author's functions get the values by position, so a check keeps one order.
            order = self.input_orders.setdefault(check.id, {})
            order |= dict.fromkeys(spec.inputs)
            names = tuple(name for name in order if name in spec.inputs)
            return self._compiler.run(text, names), tuple(shape(spec.inputs[n]) for n in names)
        if spec.args is None and (spec.inputs or (spec.stdin is None and spec.files is None)):
            raise Misfit("a case needs `args`, or `run` here or in its check")
        if not (function := check.function or self._spec.function):
            raise Misfit("`args` needs a `function`, in the check or in the exercise")
        signature = self.files.signature(function)
        values = signature.arguments(spec.args or [])
        return self._compiler.call(function, signature.names_of(len(values))), values

    def _comparison(self, check: CheckSpec, spec: InputSpec) -> Comparison:
        """Cases that compare alike share one."""
        own = spec.compare, spec.ignore, spec.tolerance, spec.relative_tolerance
        if (key := (check.id, spec.expect is UNSET, *own)) not in self._comparisons:
            layers = self._spec, check, spec
            compared, ignored = joined("compare", layers), joined("ignore", layers)
            self._comparisons[key] = Comparison(
                Equality(
                    innermost("tolerance", layers),
                    innermost("relative_tolerance", layers),
                    ignore_order="order" in ignored,
                    ignore_number_types="number_types" in ignored or "python" in compared,
                    ignore_sequence_types="sequence_types" in ignored,
                    exact_dtype="dtype" in compared,
                    python="python" in compared,
                    from_expect="expect" in compared and spec.expect is not UNSET,
                ),
                printed=bool(compared & _OF_PRINTED) or not self._environment.names,
                message="message" in compared,
                arguments="arguments" in compared,
                judge=self.files.helper(check, "judge") if check.judge else None,
                files="files" in compared,
                numbers="numbers" in compared,
                prompts="prompts" in compared,
            )
        return self._comparisons[key]

    def answered(self, drafts: Sequence[Draft], or_drop: bool = False) -> list[Case]:
        """The cases with the reference's results. One that it fails on is a fault, or dropped."""
        ordered = self._in_running_order(drafts)
        seen = self.reference.observe(each.case for each in ordered)
        cases = {}
        for draft, observation in zip(ordered, seen, strict=False):
            with suppress(CourseError) if or_drop else nullcontext():
                cases[draft.case] = self._with_expected(draft, observation)
        return [cases[each.case] for each in drafts if each.case in cases]

    def answered_twice(self, drafts: Sequence[Draft]) -> tuple[list[Case], CutOffRun]:
        """The same, and whether the reference passes its own cases when it is cut off."""
        ordered = self._in_running_order(drafts)
        first, second, run = self.reference.observe_twice([each.case for each in ordered])
        pairs = zip(ordered, first, strict=False)
        cases = {draft.case: self._with_expected(draft, seen) for draft, seen in pairs}
        agrees = len(second) == len(first) and not any(map(compare, cases.values(), second))
        return [cases[each.case] for each in drafts], run._replace(agrees=agrees)

    def _in_running_order(self, drafts: Sequence[Draft]) -> list[Draft]:
        """As for a solution, in case the reference keeps state."""
        in_order = self._spec.in_order
        return sorted(drafts, key=lambda each: in_order or not getattr(each.spec, "public", False))

    def _with_expected(self, draft: Draft, expected: Observation) -> Case:
        case = with_expected(draft.case, expected)
        comparison, expected, drains = case.comparison, case.expected, False
        equality = comparison.equality
        is_output = comparison.printed or "printed" in case.steps.recalls
        for step, outcome in enumerate(expected.outcomes):
            if outcome.printed and not is_output:  # an author's debug prints
                print(outcome.printed, end="", file=sys.stderr)
            if outcome.ending is not Ending.RETURNED:
                outcome.classes = (self._declared_class(draft, outcome),)
                drains |= not equality.python  # an iterator may raise late
            outcome.value = comparison.copy_of(outcome.value, step == case.steps.answer_step)
            _require_plain(draft, outcome.value)
            drains |= type(outcome.value) is Drained
        if comparison.then and not any(outcome.classes for outcome in expected.outcomes):
            drains = True  # it may ask only for the items
        if comparison.arguments:
            expected.inputs_after = comparison.copy_of(expected.inputs_after, is_answer=False)
            _require_plain(draft, expected.inputs_after)
        if comparison.files:
            self._require_readable(draft, case)
            case = _with_copies_to_rewrite(case)
        drains |= equality.ignore_sequence_types and not equality.python
        case = replace(case, answer_bytes=self._room_for_answer(case), drains=drains)
        if draft.spec.expect is not UNSET:
            agreed = self._agreed_expect(draft, case)
            if equality.from_expect:
                case = _with_answer(case, agreed)
        if isinstance(comparison.judge, Condition):
            self._require_met(draft, comparison.judge, expected.outcomes[case.steps.answer_step])
        if comparison.judge and compare(case, expected):
            cause = (
                "the check's `judge` refuses the reference's own answer, or raises: it is called "
                "as f(answer, expected, *args), in a load of checks.py where no generator has run"
            )
            raise draft.fault("args", cause)
        return case

    def _room_for_answer(self, case: Case) -> int:
        comparison, limits = case.comparison, self._environment.limits
        size = max(case.expected.size, _ROOM_FOR_JUDGED_BYTES if comparison.judge else 0)
        if comparison.equality.ignore_number_types and self._environment.modules:
            size *= 2  # each of NumPy's numbers is sent with its dtype
        values = [outcome.value for outcome in case.expected.outcomes]
        arrays = (part for part in parts(values) if type(part) is Array)
        widest = sum(each.size * (16 if each.kind is complex else 8) for each in arrays)
        if comparison.files:  # a right picture may have four channels for one, or rewrite an input
            widest += max(3 * size, limits.answer_mib * MIB // 2)
        return limits.room_for(size, widest)

    def _require_met(self, draft: Draft, condition: Condition, outcome: Outcome) -> None:
        if outcome.classes:
            cause = (
                f"`then` gets no answer, because the reference raises {outcome.classes[0]}: "
                "end `run` with a step such as `str(raised())`"
            )
            raise draft.fault("then", cause)
        answer = tidy_output(outcome.printed) if draft.case.steps.is_program else outcome.value
        if refusal := self.files.guarded(lambda: condition.refusal(answer)):
            line, error = refusal
            raised = f"{type(error).__name__}: {error}".removesuffix(": ")
            cause = (
                f"in `then`: with the reference's answer {show(answer, 200)}, it raised {raised}"
            )
            raise CourseError.at(self.files.document.path, line, cause)

    def _require_readable(self, draft: Draft, case: Case) -> None:
        """A picture is never compared by its bytes, which depend on who has saved it."""
        if changes(case.expected.files) is None:
            cause = "the reference's files are too large: raise `limits.answer_mib`"
            raise draft.fault("args", cause)
        for name in unread_images(case, case.expected.files):
            if not is_installed("PIL"):
                raise self.files.not_installed(["PIL"])
            cause = f"Pillow cannot read every sample of `{name}`: have it saved as PNG or as .npy"
            raise draft.fault("args", cause)

    def _declared_class(self, draft: Draft, outcome: Outcome) -> str:
        """The most specific class in `raises` that the reference's exception is of."""
        if outcome.ending in RAISED:
            for name in outcome.classes:
                if name in draft.raises:
                    return name
        remedy = ". If that is meant, name it in `raises`" if outcome.ending in RAISED else ""
        if remedy and not outcome.classes:
            remedy = ". With `compare: python`, a step must take the items, as in `list(f())`"
        if outcome.line:
            who = f"on the case from {draft.case.origin}, the reference"
            cause = self.reference.describe(who, outcome) + remedy
            raise CourseError.at(self.reference.path, outcome.line, cause)
        who = "the reference" if draft.case.steps.function else "with the reference, the case"
        raise draft.fault("run", self.reference.describe(who, outcome) + remedy)

    def _agreed_expect(self, draft: Draft, case: Case) -> Any:
        """The author's `expect` is a second opinion on the reference. Gives it as it agrees."""
        answer, equality = case.answer, case.comparison.equality
        try:
            readings = self._readings(draft.spec.expect, case)
        except Misfit as error:
            raise draft.fault("expect", str(error)) from None
        if case.steps.is_program:
            answer = tidy_output(answer)
            if is_same_output(readings[0], answer, case.comparison):
                return readings[0]
        equalities = [equality]
        if not equality.from_expect:  # it grades nobody, so it need not have the exact types
            equalities.append(_for_written(equality, readings[0], answer))
        for reading, each in product(readings, equalities):
            if not difference(reading, answer, each):
                return reading
        wanted, found = show(readings[-1], 200), show(answer, 200)
        raise draft.fault("expect", f"`expect` is {wanted}, but the reference returns {found}")

    def _readings(self, written: Any, case: Case) -> list[Any]:
        """What an `expect` may mean, the plainest first."""
        readings = [shape(written)]
        if case.steps.is_program:
            return [tidy_output(str(written))]
        if case.steps.function and type(case.answer) is not Drained:
            try:
                readings.append(self.files.signature(case.steps.function).answer(written))
            except Misfit:
                if not case.comparison.equality.python:  # Python heeds no annotation
                    raise
        readings += [read_like(each, case.answer) for each in readings]
        if case.comparison.equality.from_expect:
            readings.append(with_floats_of(readings[-1], case.answer))
        return readings


def _is_test(then: ast.Module) -> bool:
    """Whether it can fail, and drops no result, as the bare `answer > 3` does."""
    nodes = list(ast.walk(then))
    bare = (each.value for each in nodes if isinstance(each, ast.Expr))
    can_fail = any(isinstance(each, ast.Assert | ast.Raise | ast.Call) for each in nodes)
    return can_fail and all(isinstance(each, ast.Call | ast.Constant) for each in bare)


def _for_written(equality: Equality, written: Any, answer: Any) -> Equality:
    """Written plainly, an iterator, an array or a NumPy scalar has only its values to agree on."""
    equality = equality._replace(python=False)
    if _has_arrays(answer) and not _has_arrays(written):
        return equality._replace(ignore_sequence_types=True, ignore_number_types=True)
    return equality._replace(ignore_sequence_types=True) if type(answer) is Drained else equality


def _has_arrays(value: Any) -> bool:
    return any(type(part) in (Array, Scalar) for part in parts(value))


def _with_answer(case: Case, answer: Any) -> Case:
    """The case as if the reference had given this answer."""
    outcomes, at = [*case.expected.outcomes], case.steps.answer_step
    field = "printed" if case.steps.is_program else "value"
    outcomes[at] = replace(outcomes[at], **{field: answer})
    return replace(case, expected=replace(case.expected, outcomes=outcomes))


def _with_copies_to_rewrite(case: Case) -> Case:
    """A library's C code cannot write over a link, so the case gets those that it must rewrite."""
    written, own = changes(case.expected.files) or {}, {file.name: file for file in case.files}
    for name, file in files_at_start(case).items():
        if file.original and written.get(name) is not None:
            own[name] = WorkFile(name, file.read())
    return replace(case, files=tuple(own.values()))


def _require_plain(draft: Draft, value: Any) -> None:
    for part in parts(value):
        if type(part) is not Foreign:
            continue
        if part.what == TOO_LARGE:
            remedy = "raise `limits.answer_mib`, or take only the first items of an iterator"
            raise draft.fault("args", f"the reference's answer is too large: {remedy}")
        cause = (
            f"in the reference's answer, {part} cannot be compared: convert it to a plain type, "
            "or in `run` ignore it, as in `_ = f()`"
        )
        raise draft.fault("args", cause)
