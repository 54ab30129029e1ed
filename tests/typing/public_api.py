"""What a type checker must say about the public API. `make lint` checks it; nothing runs it.

Strict mypy reports an unneeded `type: ignore`, so each one here asserts that a misuse is caught.
"""

from pathlib import Path
from typing import Any, Literal, assert_type

from grader import CourseError, Grader, GraderError, Report, SandboxError, UsageError

with Grader(Path("course"), seed="secret", isolation="process") as grader:
    assert_type(grader, Grader)
    assert_type(grader.grade("task", b"", lang="ru", staff=True), Report)
    report = grader.grade("task", "")
    texts: dict[str, str] = {"edge.py": "", "filters.py": ""}
    assert_type(grader.grade("task", texts), Report)
    grader.hint("task", {"edge.py": "", "filters.py": b""})

assert_type(report.status, Literal["passed", "failed", "rejected"])
assert_type(report.score, int | float)
assert_type(report.fingerprints.exercise, str)
assert_type(report.to_dict(), dict[str, Any])
if report.problem:
    assert_type(report.problem.line, int | None)
    assert_type(report.problem.file, str | None)
for check in report.checks:
    assert_type(check.message, str | None)
    if check.example:
        assert_type(check.example.call, str)
        assert_type(check.example.file, str | None)

errors: list[GraderError] = [CourseError(), SandboxError(), UsageError()]
also_a_value_error: ValueError = UsageError()

Grader(isolation="none")  # type: ignore[arg-type]
grader.grade("task", Path("solution.py"))  # type: ignore[arg-type]
grader.grade("task", {"a.py": Path("a.py")})  # type: ignore[dict-item]
grader.grade("task", "", "en", True)  # type: ignore[call-arg]
report.score = 1  # type: ignore[misc]
