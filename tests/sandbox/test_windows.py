"""A student with Windows is told what a student with Linux is told.

WINDOWS_PYTHON names a python.exe, which Wine runs. `.ci/run` shows how to get one.
"""

import json
import os
import pty
import re
import shutil
import signal
from contextlib import suppress

import pytest

from tests.helpers import (
    RIGHT,
    ROOT,
    cli,
    cli_in_new_process,
    eventually,
    sample,
    state,
    write_course,
)
from tests.sandbox.faults import FAULTS, write_fault_course
from tests.sandbox.wine import Windows

pytestmark = pytest.mark.wine

WRONG = sample("squared_distance")


@pytest.fixture(scope="module")
def computer(tmp_path_factory, program):
    if not (python := os.environ.get("WINDOWS_PYTHON")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("WINDOWS_PYTHON is not set")
    computer = Windows(program("wine"), tmp_path_factory.mktemp("windows"))
    try:
        computer.install(python)
        write_fault_course(computer.home / "мой курс")
        yield computer
    finally:
        computer.shut_down()


@pytest.fixture
def windows(computer):
    yield computer
    eventually(lambda: not computer.interpreters())


def save(windows, source, name="моё решение.py"):
    (windows.home / name).write_text(source, encoding="utf-8-sig", newline="\r\n")
    return name


def as_on_linux(windows, *arguments, given=""):
    """Runs a command on both systems, and gives the status and the output that they share."""
    status, output, errors = windows.grader(*arguments, given=given.encode())
    level = ["--isolation", "process"] if arguments[0] in ("check", "try") else []
    linux = cli_in_new_process(*arguments, *level, stdin=given, cwd=windows.home)
    output, expected = (re.sub(r"\b3\.1\d\.\d+", "3", each) for each in (output, linux.stdout))
    assert (status, output) == (linux.returncode, expected), errors
    return status, output


def verdicts(output):
    return [check["verdict"] for check in json.loads(output)["checks"]]


def test_a_right_solution_passes(windows):
    status, output = as_on_linux(windows, "check", save(windows, RIGHT))
    assert (status, "14 of 14" in output) == (0, True)


def test_a_wrong_one_gets_its_explanation_hint_and_trace_in_russian(windows):
    options = ("--hint", "--trace", "--lang", "ru")
    name = save(windows, sample("exclusive_upper_bound"))
    status, output = as_on_linux(windows, "check", name, *options)
    assert (status, "Куда посмотреть" in output, "не удалось" in output) == (1, True, False)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_line(windows, name):
    options = ("--course", "мой курс", "--format", "json")
    _status, output = as_on_linux(windows, "check", save(windows, FAULTS[name]), *options)
    faulty, other = json.loads(output)["checks"]
    assert (faulty["example"]["line"] in (4, 5), other["verdict"]) == (True, "passed")
    assert ("sleeps or waits" in faulty["message"]) == (name in ("sleep", "naps"))


def test_an_overflow_of_the_stack_costs_only_its_check(windows):
    source = "import functools, sys\nsys.setrecursionlimit(10**8)\n"
    source += "@functools.cache\ndef f(x): return x if x == 2 else f(x - 1)"
    options = ("--course", "мой курс", "--format", "json")
    _status, output, _errors = windows.grader("check", save(windows, source), *options)
    assert (verdicts(output), "crashed" in output) == (["error", "passed"], True)


def test_a_tick_of_the_clock_does_not_fall_on_one_quick_call(windows):
    source = """from time import perf_counter, thread_time
def f(x):
    end = thread_time() + 0.05
    while thread_time() < end:
        outer, inner = perf_counter(), thread_time()
        assert thread_time() - inner <= perf_counter() - outer + 1e-6
    return x"""
    assert windows.grader("check", save(windows, source), "--course", "мой курс")[0] == 0


def test_a_program_reads_and_prints_any_character(windows):
    cases = [{"stdin": "ёж\x1a\n2\n", "public": True}]
    spec = {"checks": [{"id": "a", "cases": cases}]}
    source = "word = input()\nprint(word * int(input()))\n"
    write_course(windows.home / "programs", json.dumps(spec, ensure_ascii=False), source)
    name, course = save(windows, source), ("--course", "programs")
    assert as_on_linux(windows, "check", name, *course)[0] == 0
    assert "ужуж" in as_on_linux(windows, "try", name, "-", *course, given="уж\r\n2\r\n")[1]


def test_list_show_and_try(windows):
    status, output, _errors = windows.grader("list", "--lang", "ru")
    assert (status, "Выбор профиля" in output, "pip install pandas" in output) == (0, True, True)
    status, output, _errors = windows.grader("show", "pick_profile", "--lang", "ru")
    assert (status, "Выбор профиля" in output, "tie_distance" in output) == (0, True, True)
    steps = "print('ёж'); pick_profile([([1], [2], [3])], [2])"
    assert as_on_linux(windows, "try", save(windows, RIGHT), steps)[1].split("\n")[1::2] == [
        "ёж",
        "0",
    ]


def test_the_systems_language_is_the_default(windows):
    # Wine takes the language of Windows from a variable, which the grader must not see.
    code = "import os; del os.environ['LC_ALL']; from grader import i18n; "
    code += "print(i18n.locale_language())"
    variables = {"LC_ALL": "ru_RU.UTF-8", "PYTHONPATH": f"Z:{ROOT}"}
    done = windows.run(os.environ["WINDOWS_PYTHON"], "-B", "-c", code, variables=variables)
    assert done[:2] == (0, "ru\n")


def test_a_console_shows_russian(windows):
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = windows.start(windows.python, "-m", "grader", "list", "--lang", "ru", **streams)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
        while data := file.read(4096):
            shown += data
    assert (process.wait(), "профиля" in shown.decode()) == (0, True)


def test_the_command_that_start_prints_watches_the_file(windows):
    status, output, _errors = windows.grader("start", "--course", "мой курс", "--output", "я 1.py")
    assert status == 0
    assert 'grader check "я 1.py" --exercise task --watch --course "мой курс"' in output
    command = ("check", "я 1.py", "--exercise", "task", "--watch", "--course", "мой курс")
    with windows.start(windows.python, "-m", "grader", *command) as watching:
        try:
            assert b"0 of 2" in next(line for line in watching.stdout if b"Score" in line)
            save(windows, "def f(x):\n    return x\n", "я 1.py")
            assert b"2 of 2" in next(line for line in watching.stdout if b"Score" in line)
        finally:
            for pid, line in windows.interpreters().items():
                if "--watch" in line and "Scripts" not in line:
                    os.kill(pid, signal.SIGINT)  # Wine's Ctrl-C
        assert b"Traceback" not in watching.communicate(timeout=60)[1]


def test_a_killed_grader_leaves_no_child_that_is_stuck_in_c(windows):
    mark = windows.home / "stuck"
    spec = "{function: f, modules: [os], limits: {call_seconds: 500, total_seconds: 500},"
    write_course(windows.home / "patient", spec + " checks: [{id: a, cases: [{args: [1]}]}]}")
    source = f"import os\ndef f(x):\n    os.mkdir({f'Z:{mark}'!r})\n    sum(range(10**15))"
    command = ("check", save(windows, source), "--course", "patient")
    with windows.start(windows.python, "-m", "grader", *command):
        eventually(mark.exists)
        graders = [pid for pid, line in windows.interpreters().items() if "--course" in line]
        assert len(windows.interpreters()) > len(graders) > 0
        for pid in graders:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    eventually(lambda: {state(pid) for pid in windows.interpreters()} <= {None, "Z"})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("KEPT.append(open(b, 'w')); KEPT[-1].write(open(a).read()); os.chmod(a, 0o400)", "passed"),
        ("os.makedirs('x/y'); shutil.move('large', 'x/y'); os.chdir('x'); open(b, 'w')", "failed"),
        ("[open(str(n), 'w').close() for n in range(10**6)]", "memory"),
    ],
)
def test_a_working_folder_is_reset_bounded_and_removed(windows, body, expected):
    cases = "[{args: [a, б], files: {a: один}, public: true}, {args: [a, б], files: {a: два}}]"
    spec = "{function: f, files: [large], compare: files, limits: {file_count: 9, call_seconds: 9},"
    reference = "import shutil\ndef f(a, b): shutil.copy(a, b)"
    course = write_course(
        windows.home / "файлы", f"{spec} checks: [{{id: a, cases: {cases}}}]}}", reference
    )
    (course / "cases/task/large").write_bytes(bytes(2**22))
    source = f"import os, shutil\nKEPT = []\ndef f(a, b):\n    {body}\n"
    command = ("check", save(windows, source), "--course", course.name, "--format", "json")
    _status, output, errors = windows.grader(*command)
    assert verdicts(output) == [expected], errors
    assert not any(windows.home.parent.glob("prefix/drive_c/users/**/grader-work-*"))


def test_a_homework_notebook_with_numpy(windows):
    shutil.copy(ROOT / "submissions/hw1/half_done.ipynb", windows.home / "дз 1.ipynb")
    command = ("check", "дз 1.ipynb", "--exercise", "hw1")
    assert "not flip" in as_on_linux(windows, *command)[1]


def test_a_practice_course_that_git_has_given_crlf(windows):
    course = windows.home / "практика 1"
    assert cli("export", course, "pick_profile").returncode == 0
    for path in filter(lambda path: path.is_file(), course.rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    status, output = as_on_linux(windows, "check", save(windows, WRONG), "--course", course.name)
    assert (status, "hidden checks will follow" in output) == (1, True)


def test_a_cell_checks_the_current_work(windows):
    cells = ["def f(x):\n    return 1", "from grader import check_notebook"]
    cells += ["open('shown', 'wb').write(repr(check_notebook('task', 'мой курс', 'ru')).encode())"]
    code = "from IPython import InteractiveShell\nshell = InteractiveShell.instance()\n"
    code += f"for cell in {cells!r}: shell.run_cell(cell, store_history=True).raise_error()"
    status, output, errors = windows.run(windows.python, save(windows, code, "kernel.py"))
    assert status == 0, output + errors
    assert "1/2" in (windows.home / "shown").read_text(encoding="utf-8")
