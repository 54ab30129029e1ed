"""Times right solutions, to prove that the limits have a margin and to suggest tighter ones."""

import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context
from functools import partial
from typing import NamedTuple

import msgspec

from grader.authoring.samples import Declared, samples
from grader.authoring.verification import Result, Verification
from grader.course.author_code import read
from grader.course.spec import LimitsSpec
from grader.model.case import Case
from grader.report import Problem
from grader.sandbox.session import Session
from grader.submission.source import read_source

_MARGIN = 4
_RUNS = 3
_HEADROOM = 100  # a suggested limit is this many times what a right solution needs
_LEAST_SECONDS = 0.02
_RESERVE_SECONDS = 0.2


class _Timing(NamedTuple):
    loading: float
    calls: dict[Case, float]


def time_margin(verification: Verification) -> Result:
    """The reference must be well within the limits. The reserve is for students, and is ignored."""
    limits = verification.exercise.limits
    loading, calls = reference = _timing(verification, verification.reference)
    of_calls = (seconds / limits.call_seconds_for(case.size) for case, seconds in calls.items())
    shares = {
        "call_seconds": max(of_calls, default=0),
        "total_seconds": (loading + sum(calls.values())) / limits.total_seconds,
    }
    problems = [
        f"the reference uses {share:.0%} of {name}. Keep a {_MARGIN}-fold margin with smaller "
        "cases or a higher limit"
        for name, share in shares.items()
        if share * _MARGIN > 1
    ]
    summary = ", ".join(f"{share:.1%} of {name}" for name, share in shares.items())
    advice = "" if problems else _advice(verification, reference)
    return Result(f"Time limits have margin: {summary}", problems, advice)


def _timing(verification: Verification, source: str | Problem) -> _Timing:
    """The best of several runs, because noise only ever adds time."""
    exercise, best = verification.exercise, _Timing(math.inf, {})
    if isinstance(source, Problem):
        return best
    for _ in range(_RUNS):
        with Session(verification.sandbox, exercise.environment, source) as session:
            best = best._replace(loading=min(best.loading, session.start().seconds))
            for case, sealed in session.run_hidden(exercise.cases):
                seconds = sealed.for_staff().seconds / case.time_factor
                best.calls[case] = min(seconds, best.calls.get(case, math.inf))
    return best


def _advice(verification: Verification, reference: _Timing) -> str:
    exercise, spec = verification.exercise, verification.files.spec
    # A check of speed gets a bounded multiple of the limits, so tightening them could fail it.
    # Without an optional module, the samples that use it cannot be timed.
    if exercise.absent_modules or any(check.reference_multiple for check in spec.checks):
        return ""
    every = samples(verification.engine.course.root, exercise)
    right = [read_source(read(path), path.name) for path, said in every if said == Declared()]
    timings = [reference, *verification.each("timings", partial(_timing, verification), right)]
    needs: dict[int, float] = {}
    for case in exercise.cases:
        slowest = max(each.calls.get(case, math.inf) for each in timings)
        needs[case.size] = max(slowest, needs.get(case.size, 0))
    if not (limits := tighter_limits(spec.limits, needs)):
        return ""
    return (
        "An endless loop would be stopped sooner with this line in exercise.yaml:\n"
        f"  {limits_line(limits)}\n"
        f"It gives each case at least {_HEADROOM} times what the reference and the right samples "
        f"({len(right)}) need.\nKeep a slow but right solution among the samples."
    )


def tighter_limits(spec: LimitsSpec, needs: Mapping[int, float]) -> LimitsSpec | None:
    """Limits that at least halve `call_seconds` and raise no case's limit, if any have headroom.

    `needs` has the seconds that right solutions take, by the size of the case.
    """
    now = spec.resolve()
    wanted = {size: _HEADROOM * seconds for size, seconds in needs.items()}
    if any(seconds > now.call_seconds_for(size) for size, seconds in wanted.items()):
        return None
    call = _rounded_up(max([_LEAST_SECONDS, *(s for size, s in wanted.items() if size < 1024)]))
    while 2 * call <= now.call_seconds:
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
