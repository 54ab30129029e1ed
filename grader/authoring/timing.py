"""Times right solutions, to prove that the limits have a margin and to suggest tighter ones."""

import math
from collections.abc import Mapping
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from functools import partial
from typing import Any, NamedTuple

import msgspec

from grader.authoring.verification import Result, Verification
from grader.course.format.samples import right_samples, source_of
from grader.course.format.spec import LimitsSpec
from grader.model.case import Case, Experiment
from grader.model.environment import MAX_TIME_FACTOR, Limits
from grader.model.exercise import Exercise
from grader.model.values.arrays import Array
from grader.model.values.comparing import parts
from grader.model.values.encoding import CONTAINERS
from grader.sandbox.session import Session

_MARGIN = 4
_RUNS = 3
_SLOWER = 4  # a slow sample takes this many times as long as the reference
_LEAST_LINES = 100  # and runs at least this many lines on some case, so that it is not vectorised
_ELEMENTS_PER_LINE = 4  # a loop over pixels may treat the channels of each at once
_HEADROOM = 100  # a suggested limit is this many times what a right solution needs
_LEAST_SECONDS = 0.02
_RESERVE_SECONDS = 0.2


class _Timing(NamedTuple):
    loading: float
    calls: dict[Case, float]

    def shares(self, limits: Limits, reserve: float = 0.0) -> dict[str, float]:
        """The part of each limit that was used."""
        calls = self.calls.items()
        of_calls = (used / (limits.call_seconds_for(case.size) + reserve) for case, used in calls)
        return {
            "call_seconds": max(of_calls, default=0),
            "total_seconds": (self.loading + sum(self.calls.values())) / limits.total_seconds,
        }


def time_margin(verification: Verification) -> Result:
    """The reference must be well within the limits. The reserve is for students, and is ignored."""
    reference = _timing(verification, verification.for_reference, verification.reference)
    shares = reference.shares(verification.exercise.limits)
    problems = [
        f"the reference uses {share:.0%} of {name}. Keep a {_MARGIN}-fold margin with smaller "
        "cases or a higher limit"
        for name, share in shares.items()
        if share * _MARGIN > 1
    ]
    advice = "" if problems else _advice(verification, reference)
    return Result(f"The reference is well within the limits: {_summary(shares)}", problems, advice)


def _summary(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{share:.1%} of {name}" for name, share in shares.items())


def _timing(verification: Verification, exercise: Exercise, source: str) -> _Timing:
    """The best of several runs, because noise only ever adds time."""
    best = _Timing(math.inf, {})
    for _ in range(_RUNS):
        with Session(verification.sandbox, exercise.environment, source) as session:
            best = best._replace(loading=min(best.loading, session.start().seconds))
            for case, sealed in session.run_hidden(exercise.cases):
                seconds = sealed.for_staff().seconds / case.time_factor
                best.calls[case] = min(seconds, best.calls.get(case, math.inf))
    return best


def _advice(verification: Verification, reference: _Timing) -> str:
    """What the right samples show about the time that students have."""
    exercise, spec = verification.exercise, verification.files.spec
    if any(check.reference_multiple for check in spec.checks):
        return ""  # here slow solutions are meant to fail
    right = _right_samples(verification)
    time_sample = partial(_timing, verification, exercise)
    timed = verification.each("timings", time_sample, [*right.values()])
    timings = dict(zip(right, timed, strict=True))
    if not any(
        sum(timing.calls.values()) >= _SLOWER * sum(reference.calls.values())
        and _loops_in_python(verification, right[name])
        for name, timing in timings.items()
    ):
        return (
            "`verify` cannot tell whether slower solutions have enough time: no right sample both\n"
            f"loops over the data in Python and takes {_SLOWER} times as long as the reference.\n"
            f"If such a solution should pass, add it to submissions/{exercise.id}/."
        )
    limits = exercise.limits
    shares = {name: each.shares(limits, limits.reserve_seconds) for name, each in timings.items()}
    slowest = max(shares, key=lambda name: max(shares[name].values()))
    found = f"The slowest right sample, {slowest}, uses {_summary(shares[slowest])}."
    if max(shares[slowest].values()) * _MARGIN > 1:
        return f"{found}\nIt may time out on a slower computer: use smaller cases or higher limits."
    needs: dict[int, float] = {}
    for case in exercise.cases:
        seconds = max(each.calls.get(case, math.inf) for each in (reference, *timed))
        needs[case.size] = max(seconds, needs.get(case.size, 0))
    # Without an optional module, the samples that use it cannot be timed.
    if exercise.absent_modules or not (tighter := tighter_limits(spec.limits, needs)):
        return found
    return (
        f"{found}\nAn endless loop would be stopped sooner with this line in exercise.yaml:\n"
        f"  {limits_line(tighter)}\n"
        f"It gives each case at least {_HEADROOM} times what the reference and the right samples "
        "need."
    )


def _right_samples(verification: Verification) -> dict[str, str]:
    right = right_samples(verification.engine.course.root, verification.exercise.id)
    sources = {path.name: source_of(path) for path in right}
    return {name: source for name, source in sources.items() if isinstance(source, str)}


def _loops_in_python(verification: Verification, source: str) -> bool:
    """Whether, on some case, it runs about as many lines as the largest case has elements.

    Time alone would not tell, since one vectorised solution can be far slower than another.
    """
    exercise = verification.exercise
    elements = max(max(_elements(c.values), _elements(c.answer)) for c in exercise.cases)
    counted = Experiment(fuel=max(_LEAST_LINES, elements // _ELEMENTS_PER_LINE))
    cases = [replace(c, experiment=counted, time_factor=MAX_TIME_FACTOR) for c in exercise.cases]
    with Session(verification.sandbox, exercise.environment, source) as session:
        return any(
            outcome.exception_name == "OutOfFuel"
            for _case, sealed in session.run_hidden(cases)
            for outcome in sealed.for_staff().outcomes
        )


def _elements(value: Any) -> int:
    every = [*parts(value)]
    in_arrays = sum(part.size for part in every if type(part) is Array)
    return in_arrays + sum(len(part) for part in every if isinstance(part, CONTAINERS))


def tighter_limits(spec: LimitsSpec, needs: Mapping[int, float]) -> LimitsSpec | None:
    """Limits that at least halve `call_seconds` and raise no case's limit, if any have headroom.

    `needs` has the seconds that right solutions take, by the size of the case.
    """
    now = spec.resolve()
    wanted = {size: _HEADROOM * seconds for size, seconds in needs.items()}
    if any(seconds > now.call_seconds_for(size) for size, seconds in wanted.items()):
        return None
    call = _rounded_up(max([_LEAST_SECONDS, *(s for size, s in wanted.items() if size < 1024)]))
    while 2 * call <= now.call_seconds:  # a gain of less than half is not worth suggesting
        slopes = [(s - call) / (size // 1024) for size, s in wanted.items() if s > call]
        new = msgspec.structs.replace(
            spec,
            call_seconds=call,
            seconds_per_kib=_rounded_up(max(slopes, default=0)),
            reserve_seconds=now.reserve_seconds or min(_RESERVE_SECONDS, now.call_seconds / 2),
        )
        then = new.resolve()
        if all(then.call_seconds_for(size) <= now.call_seconds_for(size) for size in wanted):
            # These two follow `call_seconds` unless they are written out.
            kept = {key: getattr(now, key) for key in ("total_seconds", "wall_seconds")}
            moved = {key: value for key, value in kept.items() if getattr(then, key) != value}
            return msgspec.structs.replace(new, **moved)
        call = _rounded_up(1.01 * call)  # a higher start needs a gentler slope
    return None


def limits_line(spec: LimitsSpec) -> str:
    """As an author would write it, without the keys that have their defaults."""
    defaults, values = LimitsSpec(), msgspec.structs.asdict(spec)
    keys = (f"{key}: {value:g}" for key, value in values.items() if value != getattr(defaults, key))
    return f"limits: {{{', '.join(keys)}}}"


def _rounded_up(seconds: float) -> float:
    """To one significant digit."""
    return float(Context(prec=1, rounding=ROUND_CEILING).create_decimal(repr(seconds)))
