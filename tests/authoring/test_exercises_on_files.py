"""`verify` and `export` on exercises that have a working folder."""

import re
import shutil

import pytest

from grader import Grader
from grader.authoring.advice import idle_cases, public_hidden_files
from grader.authoring.mutation_testing import mutation_test
from grader.authoring.proofs import samples_get_verdicts
from grader.course import Course, practice
from grader.engine import Engine
from tests.authoring.proving import problems, problems_of
from tests.helpers import ROOT, cli, load, unpassed, write_course, write_files

YAML = """
    function: f
    files: ["data/*", "*.py"]
    compare: files
    limits: {disk_mib: 7, file_count: 9}
    checks:
      - id: a
        cases:
          - {args: ["data/[x].txt"], public: true}
          - {args: [data/large.txt], public: true}
          - {args: [in.txt], files: {in.txt: shown}, public: true}
          - {args: [own/large.txt], files: [own/large.txt], public: true}
          - {args: [own/large.txt], files: [own/large.txt, own/long.txt], public: true}
          - {args: [in.txt], files: {in.txt: SECRET text}}
          - {args: [own/hidden.txt], files: [own/hidden.txt]}
      - {id: b, generator: draw}
    mistakes: [{id: copies, message: You copy it.}]
"""
RIGHT = """\
from tools import shout
def f(name):  # SECRET
    with open(name, encoding="utf-8") as given, open("out.txt", "w") as made:
        print(shout(given.readline()), file=made)
"""
WRONG = "def f(name):\n    open('out.txt', 'w').write(open(name).readline())\n"
CHECKS = """
    def draw(rng, size):  # SECRET
        return {"args": ["in.txt"], "files": {"in.txt": f"word {rng.random()}"}}
"""
LARGE = "\n" + "x" * 3 * 2**20


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def exported(full, out, *ids):
    done = cli("export", out, *ids, "--course", full)
    assert done.returncode == 0, done.stderr
    return out


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    scripts = {"checks": CHECKS, "mistakes": WRONG.replace("f(", "copies(")}
    root = write_course(tmp_path_factory.mktemp("full"), YAML, RIGHT, **scripts)
    files = {
        "tools.py": "def shout(text):\n    return text.upper()\n",
        "data/[x].txt": "common",
        "data/large.txt": "common" + LARGE,
        "own/large.txt": "own" + LARGE,
        "own/long.txt": "long " * 2000,
        "own/hidden.txt": "SECRET file",
    }
    write_files(root / "cases/task", files)
    return root


@pytest.fixture(scope="module")
def out(full, tmp_path_factory):
    return exported(full, tmp_path_factory.mktemp("out"))


def test_an_export_has_each_open_file_once_and_no_hidden_one(out):
    everything = b"".join(contents(out).values())
    assert not re.search(b"SECRET", everything)
    assert 2 * len(LARGE) < len(everything) < 2.1 * len(LARGE)


def test_practice_compares_files_and_names_the_mistake(full, out):
    assert Course(out).load("task").limits.disk_mib == 7
    shown = [{case.files for case in load(c).cases if case.public} for c in (full, out)]
    assert len({frozenset(f.read() for files in each for f in files) for each in shown}) == 1
    with Grader(out) as grader:
        assert grader.grade("task", RIGHT).status == "passed"
        report = grader.grade("task", WRONG)
    assert (unpassed(report), report.checks[0].mistake) == (
        {"a": "failed", "b": "failed"},
        "copies",
    )


def test_a_practice_course_that_has_lost_a_file_is_damaged(out, tmp_path):
    shutil.copytree(out, tmp_path / "copy", ignore=shutil.ignore_patterns(practice.COPIES))
    assert "damaged" in cli("show", "--course", tmp_path / "copy").stderr


@pytest.mark.parametrize(
    ("common", "own"), [('files: {a: !!binary "/w=="},', ""), ("", 'files: {a: !!binary "/w=="},')]
)
def test_files_that_are_written_in_yaml_are_exported(make_course, tmp_path, common, own):
    yaml = (
        f"{{function: f, {common} checks: [{{id: a, cases: [{{{own} args: [], public: true}}]}}]}}"
    )
    reference = "def f():\n    return open('a', 'rb').read()\n"
    with Grader(exported(make_course(yaml, reference), tmp_path / "out")) as grader:
        assert grader.grade("task", reference).status == "passed"


@pytest.mark.slow
def test_practice_on_images_works_and_needs_pillow(tmp_path, monkeypatch):
    with Grader(exported(ROOT, tmp_path, "letterbox")) as grader:
        right, wrong = (
            grader.grade("letterbox", (ROOT / "submissions/letterbox" / name).read_bytes())
            for name in ("pixel_loops.py", "pads_with_black.py")
        )
    assert (right.status, wrong.checks[0].mistake) == ("passed", "pads_with_black")
    monkeypatch.setattr(practice, "is_installed", lambda _name: False)
    assert "pip install Pillow" in cli("show", "letterbox", "--course", tmp_path).stderr


@pytest.mark.slow
def test_verify_proves_it_and_changes_no_file(full):
    before = contents(full)
    assert problems(full) == ""
    assert contents(full) == before


@pytest.mark.slow
def test_a_case_that_verify_offers_has_its_files(make_course):
    reference = "def f(least: int) -> int:\n    return max(least, len(open('a').read()))\n"
    yaml = "function: f\nchecks:\n- id: a\n  cases:\n  - {args: [1], files: {a: é}}\n"
    offered = re.findall(
        r"  - \{args.*\n?", problems_of(mutation_test, make_course(yaml, reference))
    )
    assert all('files: {"a": "é"}' in each for each in offered)
    assert problems(make_course(yaml + "".join(offered), reference)) == ""


def test_advice_on_open_secrets_and_on_files_that_are_not_compared(make_course):
    yaml = "{function: f, files: '*.txt', checks: [{id: a, cases: [{args: [], files: b.txt}]}]}"
    course = make_course(yaml, "def f():\n    open('out', 'w').write('a')\n")
    exercise = load(write_files(course, {"cases/task/b.txt": "hidden"}))
    assert "`b.txt` is among the exercise's `files`" in public_hidden_files(exercise).advice
    assert "`compare: files`" in idle_cases(exercise).advice


def test_a_sample_may_be_a_folder_or_a_zip(make_course):
    course = make_course("{function: f, checks: [{id: a, cases: [{args: [1]}]}]}")
    files = {
        "two/main.py": "from other import g\ndef f(x):\n    return g(x)\n",
        "two/other.py": "def g(x):\n    return x\n",
        "notes/why.txt": "no sample",
        "verdicts.yaml": "two: {}\nzipped.zip: {failed: [a]}",
    }
    folder = write_files(course / "submissions/task", files)
    shutil.make_archive(folder / "zipped", "zip", folder / "two")
    with Engine(course) as engine:
        claim, (problem,), _advice = samples_get_verdicts(engine, engine.exercise("task"))
    assert claim.endswith("2 run")
    assert problem.endswith("zipped.zip: a is declared as failed, but gets passed")
