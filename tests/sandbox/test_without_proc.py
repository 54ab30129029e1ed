"""The way that a child is watched on macOS, which Linux can run too."""

from types import SimpleNamespace

import pytest

from grader import Grader
from grader.sandbox import launchers
from tests.helpers import quick_only
from tests.sandbox.faults import FAULTS, write_fault_course


@pytest.mark.parametrize("name", quick_only(FAULTS, "memory_at_once", "recursion"))
def test_a_fault_is_reported_as_in_the_sandbox(tmp_path, monkeypatch, name):
    monkeypatch.setattr(launchers, "sys", SimpleNamespace(platform="darwin"))
    course = write_fault_course(tmp_path)
    with Grader(course) as kernel, Grader(course, isolation="process") as portable:
        checks = portable.grade("task", FAULTS[name]).checks
        assert checks == kernel.grade("task", FAULTS[name]).checks
    assert [check.verdict == "passed" for check in checks] == [False, True]
