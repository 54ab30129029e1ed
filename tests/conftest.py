import functools
import os
import shutil
import signal
import sys

import pytest

from grader import Grader
from tests.helpers import write_course


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in [*os.environ]:
        if name.startswith(("GRADER_", "LC_", "LANG", "NO_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")


@pytest.fixture(scope="session")
def grader():
    with Grader() as warm:
        yield warm


@pytest.fixture
def grade(grader):
    return lambda source, **options: grader.grade("pick_profile", source, **options)


@pytest.fixture
def make_course(tmp_path):
    return functools.partial(write_course, tmp_path / "course")


@pytest.fixture(scope="session")
def program():
    """Finds a system program. A missing one skips the test, except in CI."""

    def find(name, path=None):
        if not (found := shutil.which(name) or (path and shutil.which(name, path=path))):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return find


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    if sys.platform != "linux":
        for item in items:
            item.add_marker(pytest.mark.skip(reason="the tests need Linux's kernel isolation"))
