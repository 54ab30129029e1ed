"""A student's files are one hand-in."""

import json

import pytest

from tests.classroom.test_download import zipped
from tests.classroom.test_notebooks import notebook
from tests.classroom.test_picking import zip_of
from tests.helpers import cli, write_course, write_files

CHECKS = "checks: [{id: a, cases: [{args: [1], public: true}]}]"
MAIN = "from filters import same\ndef f(x): return same(x)"
HELPER, FAULTY = "def same(x): return x", "def same(x):\n    return x / 0"
WRONG = "def same(x): return x + 1"
PAIR = {"edge.py": MAIN, "filters.py": HELPER}


def inside(folder, files):
    return {folder + name: content for name, content in files.items()}


@pytest.fixture
def course(tmp_path):
    root = write_course(tmp_path / "course", f"function: f\n{CHECKS}")
    others = {
        "cases/other/exercise.yaml": f"function: g\n{CHECKS}",
        "reference/other.py": "def g(x): return -x",
        "cases/hw/homework.yaml": "exercises: {task: 1, other: 2}",
        "cases/program/exercise.yaml": "checks: [{id: a, cases: [{stdin: '7', public: true}]}]",
        "reference/program.py": "print(input())",
    }
    return write_files(root, others)


@pytest.fixture
def batch(tmp_path, course):
    """Gives each student's score, or else why they have none."""

    def run(files, exercise="task"):
        options = ["--course", course, "--exercise", exercise, "--feedback", tmp_path / "notes"]
        done = cli("batch", zipped(tmp_path / "c.zip", files), *options, "--format", "jsonl")
        assert done.returncode == 0, done.stderr
        rows = map(json.loads, done.stdout.splitlines())
        return {r["student"]: r["score"] if r["graded"] else r["problem"]["kind"] for r in rows}

    return run


def check_class(batch, work, exercise="task"):
    files = {f"{name}/{path}": own[path] for name, (own, _) in work.items() for path in own}
    assert batch(files, exercise) == {name: result for name, (_, result) in work.items()}


def test_a_solution_is_graded_with_the_modules_that_it_imports(batch, tmp_path):
    package = {"pkg/__init__.py": "", "pkg/filters.py": HELPER}
    wrapper = "import filters\ndef f(x): return filters.f(x, 0)"
    work = {
        "plain": (PAIR, 1),
        "faulty": (PAIR | {"filters.py": FAULTY}, 0),
        "forgetful": ({"edge.py": MAIN}, 0),
        "zipped": ({"hw.zip": zip_of(inside("hw/", PAIR))}, 1),
        "notebook": ({"hw.ipynb": notebook("!ls", MAIN), "filters.py": HELPER}, 1),
        "package": ({"edge.py": MAIN.replace("filters", "pkg.filters"), **package}, 1),
        "relative": ({"pkg/edge.py": MAIN.replace("filters", ".filters"), **package}, 1),
        "downloaded twice": ({"edge.py": MAIN, "filters (1).py": HELPER}, 1),
        "cluttered": (PAIR | {"big.py": "#" * 300_000, "old.py": b"\xff", "main.py": "1 / 0"}, 1),
        "starter": (PAIR | {"task.py": "def f(x): raise NotImplementedError"}, 1),
        "wrapper": ({"edge.py": wrapper, "filters.py": "def f(x, y): return x"}, 1),
        "renames": (PAIR | {"edge.py": "from filters import same as f"}, 1),
        "demo": ({"edge.py": "import plots\ndef f(x): return x", "plots.py": "print(1 / 0)"}, 1),
        "modules in a zip": ({"edge.py": MAIN, "lib.zip": zip_of({"filters.py": HELPER})}, 1),
        "old zip": (PAIR | {"old.zip": zip_of({"edge.py": "f = 0", "filters.py": WRONG})}, 1),
        "wrong beside a zip": ({"edge.py": "def f(x): return 0", "a.zip": zip_of(PAIR)}, 0),
        "work named as a test": (
            {"lab.py": "def f(x): return 0", "lab_test.py": "def f(x): return x"},
            "ambiguous_file",
        ),
        "bad zip": (PAIR | {"data.zip": "no zip"}, 1),
        "src": (inside("src/", PAIR | {"edge.py": MAIN.replace("filters", "src.filters")}), 1),
        "bench": (PAIR | {"bench.py": "import edge\ndef f(x): return 0"}, "ambiguous_file"),
        "copy": (PAIR | {"copy/edge.py": MAIN, "copy/filters.py": HELPER}, 1),
        "alike": (inside("v1/", PAIR) | inside("v2/", PAIR | {"filters.py": f"{HELPER} + 0"}), 1),
        "unlike": (PAIR | inside("old/", PAIR | {"filters.py": FAULTY}), "ambiguous_file"),
    }
    check_class(batch, work)
    assert "line 2 in filters.py" in (tmp_path / "notes/faulty.txt").read_text()
    assert "cannot be imported" in (tmp_path / "notes/forgetful.txt").read_text()


@pytest.mark.parametrize(
    ("main", "helper"),
    [
        ("doe_LATE_1_8_edge-2.py", "doe_LATE_1_9_filters-1.py"),
        ("doe_1_assignsubmission_file_edge.py", "doe_1_assignsubmission_file_filters.py"),
        tuple(f"HW_doe_attempt_2026-03-01-10-11-12_{name}" for name in PAIR),
    ],
)
def test_a_module_gets_back_the_name_that_a_platform_changed(batch, main, helper):
    assert batch({main: MAIN, helper: HELPER}) == {"doe": 1}


def test_of_two_uploads_of_a_module_neither_is_chosen_in_silence(batch):
    files = {"doe_1_7_edge.py": MAIN, "doe_1_8_filters.py": FAULTY, "doe_1_9_filters-1.py": HELPER}
    assert batch(files) == {"doe": "ambiguous_file"}


def test_the_summary_names_the_faulty_file(tmp_path, course):
    for name in ("ann", "bob"):
        write_files(tmp_path / "class" / name, PAIR | {"filters.py": FAULTY})
    done = cli("batch", tmp_path / "class", "--course", course, "--exercise", "task")
    assert "Sample: ann (filters.py)." in done.stdout


def test_the_row_names_the_file_that_was_graded(tmp_path, course):
    method = "from edge import f as k\nclass Box:\n    def f(self): return k(1)"
    write_files(tmp_path / "class/ann", PAIR | {"box.py": method})
    write_files(tmp_path / "class/bob", PAIR | {"hw.py": "import edge\nf = lambda x: edge.f(x)"})
    options = "--course", course, "--exercise", "task", "--format", "jsonl"
    rows = map(json.loads, cli("batch", tmp_path / "class", *options).stdout.splitlines())
    assert [row["file"] for row in rows] == ["ann/edge.py", "bob/hw.py"]


def test_students_never_import_each_other(batch):
    files = {"ann.py": MAIN, "filters.py": f"{HELPER}\ndef f(x): return x", "bob/edge.py": MAIN}
    assert batch(files) == {"ann": 0, "filters": 1, "bob": 0}


def test_a_homework_may_have_a_file_for_each_task(batch):
    split = PAIR | {"second.py": "def g(x): return -x"}
    work = {
        "split": (split, 3),
        "starter": (split | {"hw.py": "def f(x): pass\ndef g(x): pass"}, 3),
        "chained": (PAIR | {"second.py": "import edge\ndef g(x): return -edge.f(x)"}, 3),
        "twice": (split | {"third.py": "def g(x): return x"}, "ambiguous_file"),
    }
    check_class(batch, work, "hw")


def test_a_program_is_the_file_that_imports_the_others(batch):
    tools = "def go(): print(input())"
    work = {
        "plain": ({"run.py": "import tools\ntools.go()", "tools.py": tools}, 1),
        "named": ({"main.py": "import program\nprogram.go()", "program.py": tools}, 1),
    }
    check_class(batch, work, "program")
