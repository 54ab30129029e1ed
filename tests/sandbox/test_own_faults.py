"""An error in the grader's own code in a child is never a grade, and no solution can fake one."""

from contextlib import closing

import pytest

from grader import SandboxError
from grader.model.environment import Environment
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session

ENVIRONMENT = Environment(("f",))


@pytest.fixture(scope="module", params=["kernel", "process"])
def sandbox(request):
    with closing(Sandbox(request.param)) as sandbox:
        yield sandbox


def load(sandbox, environment, source="def f(): pass"):
    with Session(sandbox, environment, source) as session:
        return session.start().last


@pytest.mark.parametrize(
    ("nonsense", "error"),
    [
        ({"source_rules": (None,)}, "TypeError"),
        ({"source_rules": ((),)}, "ValueError"),
        ({"shares_file": True, "cut_statements": (None,)}, "TypeError"),
    ],
)
def test_an_error_while_the_file_is_prepared_is_ours(sandbox, nonsense, error):
    with pytest.raises(SandboxError, match=rf"own code failed.*{error}.*\(grader\..*, line \d"):
        load(sandbox, ENVIRONMENT._replace(**nonsense))


def test_an_error_just_before_the_file_runs_is_ours(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("")  # it has no generator to seed
    monkeypatch.syspath_prepend(tmp_path)
    with closing(Sandbox("process")) as sandbox, pytest.raises(SandboxError, match="generator"):
        load(sandbox, ENVIRONMENT._replace(modules=("torch",)))


def test_a_solution_that_blames_the_grader_has_crashed():
    source = """import random\nrandom._os.write(3, b'["Broken","not my fault"]\\n')\nf = int"""
    with closing(Sandbox("kernel")) as sandbox:
        assert load(sandbox, ENVIRONMENT, source).ending == "crashed"
