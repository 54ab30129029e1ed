"""Classes, modules and programs, through each command."""

import json
import sys
import zipfile
from importlib.metadata import version
from xml.etree import ElementTree

import pytest
from PIL import Image

from grader import CourseError, Grader
from grader.authoring.mutation_testing import ComparedEffects, mutants
from grader.classroom.gradescope import write_autograder
from grader.course import Course
from grader.render import gradescope, junit
from tests.helpers import cli, slow, write_files
from tests.kinds import INSTALL, WRONG_AREA, WRONG_STACK, source, write_kinds


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write_kinds(tmp_path_factory.mktemp("kinds"))


@pytest.mark.parametrize(
    ("exercise", "shown"),
    [
        (
            "stack",
            ">>> items = [1, 2]\n>>> stack = Stack()\n>>> for item in items:\n"
            "...     stack.push(item)\n>>> label(stack.pop())\n'<2>'\n"
            ">>> stack.pop()\n1\n>>> stack.pop()\nEmpty\n",
        ),
        ("area", "Input:\n    3\n    4\nOutput:\n    <area>\n    12\n"),
        ("flip", ">>> flip([1, 2])\nNone\n# Afterwards, row is [2, 1]\n"),
    ],
)
def test_show_gives_a_transcript(course, exercise, shown):
    text = cli("show", exercise, "--course", course).stdout
    assert shown in text
    assert "def label" not in text
    assert [secret for secret in ("_secret", "4242", "77", "nothing is") if secret in text] == []


def test_a_programs_starter_loads_and_fails(course, tmp_path):
    assert cli("start", "area", "--course", course, cwd=tmp_path).returncode == 0
    done = cli("check", "area.py", "--course", course, "--format", "json", cwd=tmp_path)
    assert json.loads(done.stdout)["status"] == "failed"


def test_junit_and_gradescope_have_the_steps_the_input_and_the_diff(course):
    wanted = {
        "area": ["Input       3", "- 12", "+ 7"],
        "stack": ["    stack.push(item)\n", "'<1>'"],
    }
    with Grader(course) as grader:
        for exercise, wrong in (("area", WRONG_AREA), ("stack", WRONG_STACK)):
            report = grader.grade(exercise, wrong)
            text = ElementTree.fromstring(junit.render(report)).find(".//failure").text
            assert text == json.loads(gradescope.render(report))["tests"][0]["output"]
            assert [part for part in wanted[exercise] if part not in text] == []


def test_missing_modules_are_listed_and_only_stop_their_own_exercise(course):
    listed = cli("list", "--course", course)
    assert (listed.returncode, listed.stdout.count(INSTALL)) == (0, 1)
    checked = cli("check", "-", "--exercise", "lacking", "--course", course, "--lang", "ru")
    advice = "Выполните: pip install '<пакет, в который входит absent_module>'"
    assert (checked.returncode, advice in checked.stderr) == (2, True)
    with Grader(course) as grader, pytest.raises(CourseError, match=f"yaml:3: .*{INSTALL}"):
        grader.grade("lacking", "")


@pytest.mark.slow
def test_verify_takes_every_kind_and_skips_what_is_not_installed(course):
    done = cli("verify", "--course", course)
    advice = f"Needs modules that are not installed: pip install '<{INSTALL}>'"
    assert f"lacking was not verified. {advice}" in done.stdout
    assert done.stdout.count(" is sound.") == 3, done.stdout
    assert done.returncode == 0


@pytest.mark.parametrize("kind", ["class", "program", slow("array")])
def test_each_scaffold_is_sound(tmp_path, kind):
    assert cli("new", "my-task", "--kind", kind, cwd=tmp_path).returncode == 0
    done = cli("verify", cwd=tmp_path)
    assert "my-task is sound." in done.stdout, done.stdout + done.stderr
    assert " 0 of 0 " not in done.stdout


def test_a_programs_prints_and_main_guard_are_mutated_but_not_its_prompts():
    changed = {mutant.line for mutant in mutants(source("area"), (), ComparedEffects(prints=True))}
    assert changed == {'print("<area>")', "print(width * height)", "main()"}


@pytest.mark.parametrize(
    ("observed", "becomes"),
    [
        (ComparedEffects(), set()),
        (ComparedEffects(raising_lines={2}), {"pass"}),
        (
            ComparedEffects(raising_lines={2}, message_lines={2}),
            {"pass", "raise ValueError('no?')"},
        ),
    ],
)
def test_a_raise_is_mutated_as_far_as_it_is_observed(observed, becomes):
    found = mutants("def f():\n    raise ValueError('no')", ["f"], observed)
    assert {mutant.becomes for mutant in found} == becomes


def test_verify_points_out_cases_that_compare_no_result(make_course):
    yaml = """\
        function: f
        checks:
          - {id: assigned, cases: [{run: y = f(1)}, {run: y = f(2)}]}
          - {id: shown, cases: [{run: print(f(1))}]}
          - {id: looped, cases: [{run: "for n in (1, 2): f(n)"}]}
          - {id: only_prints, function: say, cases: [{args: [1]}]}
          - {id: ignored, cases: [{run: _ = f(1)}, {run: "for n in (1, 2): _ = f(n)"}]}
          - {id: asserted, cases: [{run: assert f(1); print(1)}, {run: "if not f(1): raise"}]}
          - {id: printed, compare: printed, cases: [{run: print(f(1))}]}
          - {id: changed, compare: arguments, cases: [{run: y = f(x), inputs: {x: [1]}}]}
          - {id: raised, cases: [{run: y = f(), raises: TypeError}]}
          - {id: none, cases: [{args: [null]}, {run: f(None); y = f(1)}]}
          - {id: earlier, cases: [{run: "f(1); y = f(2)"}]}
    """
    done = cli(
        "verify", "--course", make_course(yaml, "def f(x): return x\nsay = lambda x: print(x)")
    )
    lines = [line.partition("yaml:")[2] for line in done.stdout.split("\n") if "no result" in line]
    assert lines == [
        f"{line}: `{check}` compares no result here."
        for line, check in enumerate(("assigned", "shown", "looped", "only_prints"), 3)
    ]
    assert done.returncode == 0


def test_verify_reports_an_exception_that_never_happens(make_course):
    yaml = """\
        function: f
        checks:
          - id: a
            raises: KeyError
            cases:
              - {args: [0], raises: LookupError}
              - {args: [0], raises: ValueError}
              - {args: [1], raises: KeyError}
              - {args: [1]}
    """
    done = cli("verify", "--course", make_course(yaml, "def f(x): return {1: 2}[x]"))
    lines = [line.partition("yaml:")[2] for line in done.stdout.split("\n") if "never" in line]
    assert [line.split(" in this")[0] for line in lines] == [
        "7: the reference never raises ValueError",
        "8: the reference never raises KeyError",
    ]
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("names", "files", "chosen"),
    [
        (("A",), {"x.py": "class A: pass", "y.py": "from x import A"}, "x.py"),
        (("A", "N"), {"x.py": "class A: pass\nN: int = 1", "y.py": "N = 2"}, "x.py"),
        (("A", "N"), {"x.py": "class A: pass", "y.py": "N = 2"}, "ambiguous_file"),
        ((), {"x.py": "print(1)", "test_x.py": "import x", "e.py": "", "r.txt": "hi"}, "x.py"),
        ((), {"hw_Task.py": "print(1)", "main.py": "print(2)"}, "hw_Task.py"),
        ((), {"task.py": "print(1)", "task_final.py": "print(2)"}, "ambiguous_file"),
        ((), {"x.py": "print(1)", "main.py": "print(2)"}, "ambiguous_file"),
        ((), {"x.docx": "print(1)"}, "no_file"),
    ],
)
def test_the_solution_is_found_among_a_students_files(tmp_path, make_course, names, files, chosen):
    for student in ("s1", "s2"):
        write_files(tmp_path / "class" / student, files)
    if names:
        case = {"run": "\n".join(f"{name} == 1" for name in names), "public": True}
        spec, reference = {"names": names}, "class A: pass\nN = 1"
    else:
        case, spec, reference = {"stdin": "", "public": True}, {}, "print(1)"
    course = make_course(json.dumps(spec | {"checks": [{"id": "a", "cases": [case]}]}), reference)
    done = cli("batch", tmp_path / "class", "--course", course, "--format", "jsonl", "--jobs", 1)
    rows = map(json.loads, done.stdout.splitlines())
    found = [row["file"][3:] if row["graded"] else row["problem"]["kind"] for row in rows]
    assert found == [chosen, chosen], done.stderr


def test_batch_grades_programs(course, tmp_path):
    files = {
        "s1/a.py": source("area"),
        "s2/b.py": WRONG_AREA,
        "s3/area.py": "import own\nown.main()",
    }
    write_files(tmp_path, files | {"s3/own.py": source("area")})
    done = cli("batch", tmp_path, "--exercise", "area", "--course", course, "--format", "jsonl")
    rows = done.stdout.splitlines()
    wanted = ['"status":"passed"', '"status":"failed"', '"status":"passed"']
    assert all(part in row.replace(" ", "") for part, row in zip(wanted, rows, strict=True)), rows


@pytest.fixture
def with_image(make_course):
    yaml = """
        function: f
        modules: [numpy]
        optional_modules: [cv2, zlib]
        checks: [{id: a, cases: [{args: [!image service/dot.png]}]}]
    """
    course = make_course(yaml)
    (course / "cases/task/service").mkdir()
    Image.new("L", (1, 1)).save(course / "cases/task/service/dot.png")
    return course


@pytest.mark.slow
def test_an_autograder_carries_data_files_and_installs_modules(with_image, tmp_path):
    write_autograder(tmp_path / "a.zip", Course(with_image).load("task"), None, "en", "3.11")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert "course/cases/task/service/dot.png" in archive.namelist()
        packages = archive.read("requirements.txt").decode().split()
    for name in ("numpy", "pillow", "opencv-python-headless", "restrictedpython", "mdurl"):
        assert f"{name}=={version(name)}" in packages
    assert all("==" in each for each in packages)


def test_an_exercise_with_an_image_needs_pillow(with_image, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(CourseError, match=r"Run: pip install Pillow$"):
        Course(with_image).load("task")
