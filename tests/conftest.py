import functools
import gc
import os
import shutil
import signal
import sys
import tempfile
from unittest.mock import patch

import pytest

from grader import Grader, engine
from grader.sandbox.launchers import Sandbox
from tests.helpers import write_course


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in [*os.environ]:
        if name.startswith(("GRADER_", "LC_", "LANG", "NO_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")


class LastingSandbox(Sandbox):
    def close(self):
        """It stays warm for the next test."""


@pytest.fixture(scope="session", autouse=True)
def shared_sandbox():
    """Starting a fork server takes longer than most tests, so all graders here share theirs."""
    shared, owner = LastingSandbox("kernel"), os.getpid()

    def sandbox_for(isolation):
        return shared if (isolation, os.getpid()) == ("kernel", owner) else Sandbox(isolation)

    with patch.object(engine, "Sandbox", sandbox_for):
        yield
    Sandbox.close(shared)


@pytest.fixture
def own_sandbox(monkeypatch):
    """For a test that counts or kills a grader's processes, or changes what they start with."""
    monkeypatch.setattr(engine, "Sandbox", Sandbox)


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


def pytest_configure(config):
    # Every run starts with an empty cache of its own, which its workers and commands inherit.
    if not hasattr(config, "workerinput"):
        os.environ["XDG_CACHE_HOME"] = cache = tempfile.mkdtemp(prefix="grader-test-cache-")
        config.add_cleanup(functools.partial(shutil.rmtree, cache, ignore_errors=True))
    # A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # as nohup ignores this one


def pytest_collection_modifyitems(items):
    if sys.platform != "linux":
        for item in items:
            item.add_marker(pytest.mark.skip(reason="the tests need Linux's kernel isolation"))


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk all that the tests have imported
