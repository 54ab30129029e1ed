"""Joins the cases of moved tests into the checks of an exercise, with their points."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from grader.authoring.importing.modules import imported_packages
from grader.authoring.importing.moved import LeftTest, MovedCheck, MovedExercise
from grader.authoring.importing.suites.cases import WrittenCase
from grader.model.environment import FOR_FILES


@dataclass
class MovedTest:
    """A test function with one set of its parameters."""

    id: str
    name: str
    place: str
    function: Any
    shares: list[str] = field(default_factory=list)  # the owners of steps that come before it
    cases: list[WrittenCase] = field(default_factory=list)


def exercise_of(
    exercise_id: str,
    results: list[MovedTest | LeftTest],
    imported: set[str],
    common_files: dict[str, bytes],
    uses_folder: bool,
) -> MovedExercise:
    """`imported` are the solution's names without which the tests would not even load."""
    tests = [each for each in results if isinstance(each, MovedTest)]
    cases = [case for test in tests for case in test.cases]
    exercise = MovedExercise(exercise_id, "", [], [e for e in results if isinstance(e, LeftTest)])
    exercise.files |= common_files
    for case in cases:
        case.keys.update(_own_files(case, common_files, exercise.files))
    # Gradescope gives nothing for a test without a weight.
    usual_points = int(not any(hasattr(each.function, "__weight__") for each in tests))
    for name, variants in groupby(tests, lambda test: test.name.partition("[")[0]):
        exercise.checks += _checks(name, [*variants], usual_points)
    _tell_apart(exercise.checks)
    names = dict.fromkeys(name for case in cases for name in sorted(case.names))
    if (unused := sorted(imported - names.keys())) and tests and not exercise.left:
        place, case_keys = tests[0].place.partition(":")[0], {"run": f"_ = {', '.join(unused)}"}
        title = f"Defines {', '.join(unused)}"
        exercise.checks.append(MovedCheck("names", place, title, [case_keys], {"points": 0}))
        names |= dict.fromkeys(unused)
    exercise.keys = {"names": [*names], "setup": (setup := _joined([e.setup for e in cases]))}
    if uses_folder or FOR_FILES & imported_packages(setup):
        exercise.keys["files"] = [*common_files]
    if helpers := _joined([case.checks for case in cases]):
        exercise.files["checks.py"] = helpers
    return exercise


def _checks(name: str, variants: list[MovedTest], usual_points: int) -> Iterator[MovedCheck]:
    """Each set of parameters was a test of its own, and keeps its share of the points."""
    test = variants[0]
    visibility = getattr(test.function, "__visibility__", None)
    is_hidden = visibility not in (None, "visible") or hasattr(test.function, "__hide_errors__")
    points = getattr(test.function, "__weight__", usual_points)
    # A hidden test's docstring often states its case.
    docstring = inspect.getdoc(test.function) if test.function and not is_hidden else ""
    title = docstring.splitlines()[0].rstrip(".") if docstring else _words(name.split("::")[-1])
    is_joint = all(len(each.cases) == 1 for each in variants)
    for number, group in enumerate([variants] if is_joint else [[e] for e in variants], 1):
        written = [case for each in group for case in each.cases]
        keys: dict[str, Any] = {"partial": True} if group[1:] else {}
        keys |= {"points": points * len(group)} if points * len(group) != 1 else {}
        for case in written:
            if case.call and keys.setdefault("function", case.call[0]) == case.call[0]:
                case.keys["args"] = case.call[1]
                del case.keys["run"]
            if visibility or is_hidden:
                case.keys["public"] = not is_hidden
        numbered = title if len(group) == len(variants) else f"{title} ({number})"
        yield MovedCheck(name, test.place, numbered, [case.keys for case in written], keys)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name) if "_" not in name else name
    words = [word for word in spaced.split("_") if word]
    words = [word for word in words if word.lower() not in ("test", "tests")] or words
    text = " ".join(words).lower() if spaced != name else " ".join(words)
    return text[:1].upper() + re.sub(r"n t\b", "n't", text[1:])


def _tell_apart(checks: list[MovedCheck]) -> None:
    """Tests of one name in several classes get the class in their titles."""
    titles = [check.title for check in checks]
    for check in checks:
        if titles.count(check.title) > 1 and "::" in check.name:
            check.title = f"{_words(check.name.split('::')[-2])}: {check.title}"


def _own_files(
    case: WrittenCase, common: dict[str, bytes], stored: dict[str, str | bytes]
) -> dict[str, Any]:
    """They stay as hidden as the case. Another case may have another file of the same name."""
    own = {name: content for name, content in case.files.items() if common.get(name) != content}
    if all(stored.setdefault(name, content) == content for name, content in own.items()):
        return {"files": [*own]} if own else {}
    return {"files": {name: content.decode() for name, content in own.items()}}


def _joined(parts: list[dict[str, str]]) -> str:
    """Imports first, and then helpers."""
    codes = dict.fromkeys(code for part in parts for code in part.values())
    imports = sorted(code for code in codes if code.startswith(("import ", "from ")))
    blocks = ["\n".join(imports), *(code for code in codes if code not in imports)]
    return "\n\n\n".join(filter(None, blocks)) + "\n" * bool(codes)
