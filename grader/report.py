"""Verdicts and the report: frozen data, ready for JSON."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

Verdict = Literal["passed", "failed", "error", "timeout", "memory", "not_run"]
Status = Literal["passed", "failed", "rejected"]
Isolation = Literal["kernel", "process"]


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a file could not be loaded."""

    kind: str
    message: str
    line: int | None = None
    code: str = ""  # the text of that line


@dataclass(frozen=True, slots=True)
class Example:
    """A call on which the solution goes wrong."""

    call: str
    expected: str
    actual: str
    printed: str = ""
    traceback: str = ""
    line: int | None = None
    after: str | None = None  # an earlier call, without which this one passes


@dataclass(frozen=True, slots=True)
class CheckResult:
    id: str
    title: str
    verdict: Verdict
    score: int | float
    max_score: int | float
    message: str | None = None
    example: Example | None = None
    mistake: str | None = None  # the id of a misconception that the exercise declares
    same_as: str | None = None  # the check that best explains this failure too
    hidden_case: Example | None = None  # for staff only


@dataclass(frozen=True, slots=True)
class Fingerprints:
    exercise: str
    seed: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    schema: int = 1
    exercise: str
    status: Status
    score: int | float
    max_score: int | float
    isolation: Isolation
    problem: Problem | None
    checks: tuple[CheckResult, ...]
    fingerprints: Fingerprints

    def to_dict(self) -> dict[str, Any]:
        """The report as plain JSON values."""
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return plain


def make_report(
    exercise: str,
    problem: Problem | None,
    checks: tuple[CheckResult, ...],
    isolation: Isolation,
    fingerprints: Fingerprints,
) -> Report:
    passed = all(check.verdict == "passed" for check in checks)
    return Report(
        exercise=exercise,
        status="rejected" if problem else "passed" if passed else "failed",
        score=round(sum(check.score for check in checks), 9),
        max_score=round(sum(check.max_score for check in checks), 9),
        isolation=isolation,
        problem=problem,
        checks=checks,
        fingerprints=fingerprints,
    )
