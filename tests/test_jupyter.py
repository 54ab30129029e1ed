import pytest
from jupyter_client.manager import start_new_kernel

from grader import UsageError, check_notebook
from tests.course.test_public_files import WITHOUT_LANDLOCK
from tests.helpers import cli, write_course, write_files


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a cell in a real kernel, and gives what it displays."""
    full = write_course(
        tmp_path / "full", "function: f\nchecks: [{id: a, cases: [{args: [1], public: true}]}]"
    )
    assert cli("export", tmp_path / "practice", "--course", full).returncode == 0
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    manager, client = start_new_kernel(cwd=str(tmp_path))

    def run(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, timeout=60)
        assert [m["content"] for m in messages if m["msg_type"] == "error"] == []
        return next((m["content"]["data"] for m in messages if "data" in m["content"]), None)

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


CHECK = "from grader import check_notebook\ncheck_notebook('task', 'practice', 'en')"


def test_a_cell_checks_the_current_work(run):
    run("%time x = 1\n!echo hello")
    run("def f(x):\n    raise ValueError('<script>')")
    shown = run(CHECK)
    assert "line 2 of cell 2" in shown["text/plain"]
    assert "&lt;script&gt;" in shown["text/html"]
    assert "<script>" not in shown["text/html"]
    assert "\x1b" not in shown["text/html"] + shown["text/plain"]

    text = run(f"def f(x):\n    return x\n{CHECK}")["text/plain"]
    assert "1 of 1 check passed" in text
    assert "hidden checks will follow" in text
    assert "without kernel isolation" not in text

    run("%reset -f")
    run("def f(x):\n    return 1 / 0")
    assert "line 2 of cell 6" in run(CHECK)["text/plain"]


@pytest.mark.slow
def test_the_modules_beside_the_notebook_are_taken_along(run, tmp_path):
    files = {
        "tools.py": "from lib.deep import same",
        "lib/deep.py": "def same(x):\n    return x / 0",
    }
    write_files(tmp_path, files | {"unrelated.py": "#" * 300_000})
    run("import tools\ndef f(x):\n    return tools.same(x)")
    assert "line 2 in lib/deep.py" in run(CHECK)["text/plain"]
    write_files(tmp_path, {"lib/deep.py": "def same(x): return x"})
    assert "1 of 1 check passed" in run(CHECK)["text/plain"]


@pytest.mark.slow
def test_a_program_is_its_last_attempt(run, tmp_path):
    yaml = 'checks: [{id: a, cases: [{stdin: "3\\n4", public: true}]}]'
    write_course(tmp_path / "sums", yaml, "print(int(input()) + int(input()))")
    run("get_ipython().user_ns['input'] = lambda: '1'")
    for cell in ("x = input()\nprint(x)", "a = int(input())", "b = int(input())", "print(a + b)"):
        run(cell)
    run("import sys; sys.setrecursionlimit(5000)")
    assert "1 of 1 check passed" in run(CHECK.replace("practice", "sums"))["text/plain"]


@pytest.mark.slow
def test_a_host_without_the_sandbox_works_and_says_so(run):
    run("import grader.sandbox.interpreters as interpreters, sys, types")
    run("interpreters.sys = types.SimpleNamespace(**vars(sys) | {'platform': 'darwin'})")
    run("def f(x):\n    return x")
    text = run(CHECK)["text/plain"]
    assert "1 of 1 check passed" in text
    assert "without kernel isolation" in text


@pytest.mark.slow
def test_a_host_without_landlock_checks_an_exercise_with_files(run, tmp_path):
    yaml = "function: f\nfiles: {a.txt: hi}\nchecks: [{id: a, cases: [{args: [a.txt]}]}]"
    write_course(tmp_path / "reads", yaml, right := "def f(name): return open(name).read()")
    run(WITHOUT_LANDLOCK)
    run(right)
    text = run(CHECK.replace("practice", "reads"))["text/plain"]
    assert "1 of 1 check passed" in text
    assert "without kernel isolation" in text


def test_outside_a_notebook_it_says_what_to_use():
    with pytest.raises(UsageError, match="grader check"):
        check_notebook("iou")
