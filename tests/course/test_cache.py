"""A second start takes its exercises from the cache, which may cost time and never a grade."""

import os
import shutil
import time

import pytest

from grader import Grader
from grader.course import Course, cache
from grader.course.build import builder
from grader.engine import Engine
from grader.errors import CourseError
from tests.helpers import ROOT, cli_in_new_process, quick_only, slow, unpassed

YAML = """
    function: f
    checks:
      - {id: written, cases: [{args: [1], public: true}]}
      - {id: drawn, generator: draw}
"""
CHECKS = "def draw(rng, size):\n    return (rng.randrange(2, 2 + size),)\n"
SAME, DOUBLE = "def f(x):\n    return x\n", "def f(x):\n    return 2 * x\n"


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def builds(monkeypatch):
    seen, build = [], builder.Builder.build

    def counted(self, seed):
        seen.append(self.files.id)
        return build(self, seed)

    monkeypatch.setattr(builder.Builder, "build", counted)
    return seen


def fingerprint(course):
    with Engine(course) as engine:
        return engine.exercise("task").fingerprints.exercise


def status(course, source, seed=None):
    with Grader(course, seed) as grader:
        return grader.grade("task", source).status


@pytest.mark.parametrize("name", quick_only(Course().exercise_ids(), "iou"))
def test_a_cached_exercise_gives_the_same_reports(name, builds):
    samples = sorted((ROOT / "submissions" / name).glob("*.py"))
    quick = [each.read_bytes() for each in samples[:: max(1, len(samples) // 6)]]
    reports = []
    for _ in range(2):
        with Grader() as grader:
            graded = (grader.grade(name, source, staff=True) for source in quick)
            reports.append([r for r in graded if "timeout" not in unpassed(r).values()])
    assert builds == [name]
    assert reports[0] == reports[1] != []


def test_a_copy_of_the_course_is_served_from_the_same_entry(make_course, builds, tmp_path):
    course = make_course(YAML, checks=CHECKS)
    assert status(course, SAME) == "passed"
    moved = shutil.move(course, tmp_path / "moved")
    with Engine(moved) as engine:
        assert engine.exercise("task").folder == moved / "cases" / "task"
        assert engine.grade("task", DOUBLE).checks[1].example
    assert builds == ["task"]


def test_code_that_was_compiled_elsewhere_blames_its_own_file(make_course, tmp_path, monkeypatch):
    checks = "import os\ndef close(*args): return True\n1 / ('BROKEN' not in os.environ)\n"
    yaml = "function: f\nchecks: [{id: a, judge: close, cases: [{args: [1]}]}]"
    course = make_course(yaml, checks=checks)
    assert status(course, SAME) == "passed"
    monkeypatch.setenv("BROKEN", "1")
    with pytest.raises(CourseError, match=r"moved.cases.task.checks\.py:3: .*ZeroDivisionError"):
        status(shutil.move(course, tmp_path / "moved"), SAME)


def test_a_start_looks_at_the_graders_code_but_not_at_the_servers():
    stamps = {*cache._code_stamps(str(ROOT / "grader"))}
    looked_at = [
        cache.stamp(ROOT / "grader" / n / "__init__.py") in stamps for n in ("judge", "server")
    ]
    assert looked_at == [True, False]


@pytest.mark.parametrize(
    "name", ["cases/task/exercise.yaml", "cases/task/checks.py", "reference/task.py"]
)
def test_an_edit_is_built_anew(make_course, builds, name):
    course = make_course(YAML, checks=CHECKS)
    status(course, SAME)
    (course / name).write_text((course / name).read_text() + "# edited\n")
    status(course, SAME)
    assert len(builds) == 2


def test_each_seed_has_its_own_entry_and_is_not_in_it(make_course, builds, place):
    course = make_course(YAML, checks=CHECKS)
    for seed in ("first-secret", "second-secret", "first-secret"):
        status(course, SAME, seed)
    assert len(builds) == 2
    assert not any(b"-secret" in each.read_bytes() for each in place.iterdir())


def test_a_changed_attachment_is_noticed(make_course):
    import numpy as np

    yaml = (
        "function: f\nmodules: [numpy]\nchecks: [{id: a, cases: [{args: [!array {file: x.npy}]}]}]"
    )
    course = make_course(yaml, "def f(x): return int(x[0])")
    for number in (1, 2):
        np.save(course / "cases/task/x.npy", np.array([number]))
        assert status(course, f"def f(x): return {number}") == "passed"
    with Grader(course) as grader:
        grader.grade("task", "def f(x): return 2")
        (course / "cases/task/x.npy").unlink()
        assert grader.grade("task", "def f(x): return 3").status == "failed"


@pytest.mark.usefixtures("own_sandbox")
def test_a_module_that_is_installed_or_replaced_is_noticed(
    make_course, builds, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    course = make_course(YAML + "    optional_modules: [extra]\n", checks=CHECKS)
    status(course, SAME)
    for version in ("1", "1.1"):
        (tmp_path / "extra.py").write_text(f"VERSION = {version}")
        assert status(course, f"import extra\n{SAME}") == "passed"
    assert len(builds) == 3


@pytest.mark.parametrize("reader", ["reference", "generator"])
@pytest.mark.parametrize(
    "reading",
    [
        "int(open(PATH).read()[-1])",
        slow("int(getattr(__import__('pathlib').Path(PATH), 'read_' + 'text')()[-1])"),
        slow("int(numpy.loadtxt(PATH, skiprows=3))"),
        slow("len(open(PATH).read()) and int(__import__('linecache').getline(PATH, 4))"),
        slow("int(numpy.sum(__import__('cv2').imread(PATH, 0)) or 0)"),
    ],
)
def test_a_file_that_the_code_reads_counts_in_the_grade_and_the_fingerprint(
    make_course, tmp_path, reader, reading
):
    data = tmp_path / "factor.pgm"
    top = "import numpy\n" * ("numpy" in reading) + f"PATH = {str(data)!r}\n"
    if reader == "reference":
        course = make_course(YAML, f"{top}def f(x): return {reading}", checks=CHECKS)
    else:
        yaml = "function: f\nchecks: [{id: a, generator: draw}]"
        course = make_course(yaml, checks=f"{top}def draw(rng, size): return ({reading},)")
    fingerprints = []
    for number in (1, 2):
        data.write_text(f"P2\n1 1\n255\n{number}" + "\n" * ("cv2" in reading))
        assert status(course, f"def f(x): return {number}") == "passed"
        fingerprints.append(fingerprint(course))
    assert fingerprints[0] != fingerprints[1] == fingerprint(course)


@pytest.mark.parametrize(
    "test", ["os.path.exists(PATH)", "os.listdir(os.path.dirname(PATH))", "'TWICE' in os.environ"]
)
def test_what_the_code_looked_for_in_vain_is_noticed_later(
    make_course, tmp_path, monkeypatch, test
):
    (folder := tmp_path / "options").mkdir()
    top = f"import os\nPATH = {str(folder / 'twice')!r}\n"
    course = make_course(YAML, f"{top}def f(x): return 2 * x if {test} else x", checks=CHECKS)
    assert status(course, SAME) == "passed"
    before = fingerprint(course)
    (folder / "twice").touch()
    monkeypatch.setenv("TWICE", "1")
    assert status(course, DOUBLE) == "passed"
    assert fingerprint(course) != before


@pytest.mark.parametrize(
    ("moment", "build_count"),
    [
        ("datetime.date.today().year", 2),
        ("datetime.datetime.now(datetime.UTC).year", 2),
        ("time.gmtime().tm_year", 2),
        ("time.strftime('%Y')", 2),
        ("datetime.datetime.fromtimestamp(x).strftime('%c')", 1),
        ("isinstance(datetime.datetime.min, datetime.date)", 1),
        ("time.time() // 10**7", 2),
        ("repr(datetime.datetime.strptime('2020', '%Y'))", 1),
    ],
)
def test_an_answer_that_depends_on_the_date_is_not_cached(make_course, builds, moment, build_count):
    course = make_course(YAML, f"import datetime, time\ndef f(x): return {moment}", checks=CHECKS)
    assert fingerprint(course) == fingerprint(course)
    assert len(builds) == build_count


@pytest.mark.usefixtures("own_sandbox")
def test_a_module_that_was_missing_is_noticed_later(make_course, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    reference = "try: from own import K\nexcept ImportError: K = 1\ndef f(x): return K * x"
    course = make_course(YAML, reference, checks=CHECKS)
    assert status(course, SAME) == "passed"
    (tmp_path / "own.py").write_text("K = 2")
    assert status(course, DOUBLE) == "passed"


def test_no_entry_outlives_its_day(make_course, builds, monkeypatch):
    course = make_course(YAML, checks=CHECKS)
    status(course, SAME)
    tomorrow = time.gmtime(time.time() + 86_400)
    monkeypatch.setattr(time, "gmtime", lambda *_: tomorrow)
    status(course, SAME)
    assert len(builds) == 2


def test_names_and_imports_that_read_nothing_cost_neither_the_cache_nor_the_fingerprint(
    make_course, builds
):
    reference = (
        "import os, time\nclass Door:\n    def open(self): return eval('1')\n"
        "def f(x):\n    import fnmatch, numpy\n    return Door().open() * x\n"
    )
    course = make_course(YAML, reference, checks=CHECKS)
    with Engine(course, "one") as first, Engine(course, "two") as second:
        assert len({each.exercise("task").fingerprints.exercise for each in (first, second)}) == 1
    assert status(course, SAME, "one") == "passed"
    assert len(builds) == 2


@pytest.mark.parametrize("top", ["import random", "from numpy import random"])
@pytest.mark.slow
def test_a_generator_that_seeds_a_library_gives_the_same_examples(make_course, top):
    drawn = "[random.randint(1, 999) for _ in range(size)]"
    checks = f"{top}\nrandom.seed(42)\ndef draw(rng, size): return ({drawn},)"
    course = make_course("function: f\nchecks: [{id: a, generator: draw}]", checks=checks)
    first, second = (
        cli_in_new_process("check", "-", "--course", course, stdin=DOUBLE) for _ in range(2)
    )
    assert "f(" in first.stdout
    assert first.stdout == second.stdout


@pytest.mark.usefixtures("own_sandbox")
def test_a_reference_that_imports_its_own_module_is_never_cached(
    make_course, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    course = make_course(YAML, "from own import K\ndef f(x):\n    return K * x", checks=CHECKS)
    for text, source in (("K = 1", SAME), ("K = 1 + 1", DOUBLE)):
        (tmp_path / "own.py").write_text(text)
        assert status(course, source) == "passed"


def test_a_judge_that_relies_on_its_generator_is_refused(make_course):
    checks = (
        "SEEN = set()\ndef draw(rng, size):\n    SEEN.add(size)\n    return (size,)\n"
        "def known(answer, expected, x):\n    return answer in SEEN\n"
    )
    yaml = "function: f\nchecks: [{id: a, generator: draw, judge: known}]"
    with pytest.raises(CourseError, match="where no generator has run"):
        status(make_course(yaml, checks=checks), SAME)


def test_a_judge_that_has_changed_its_mind_fails_no_student(make_course, monkeypatch):
    checks = "import os\ndef close(answer, expected, x): return 'BROKEN' not in os.environ"
    yaml = "function: f\nchecks: [{id: a, judge: close, cases: [{args: [1]}]}]"
    course = make_course(yaml, checks=checks)
    assert status(course, SAME) == "passed"
    monkeypatch.setenv("BROKEN", "1")
    with pytest.raises(CourseError, match="refuses the reference's own answer"):
        status(course, SAME)


@pytest.mark.parametrize(
    ("in_checks", "in_reference", "holds"),
    [
        (
            "import decimal\ndecimal.getcontext().prec = 3",
            "",
            "str(1 / decimal.Decimal(3)) == '0.333'",
        ),
        slow(
            "def depth(n): return n and 1 + depth(n - 1)",
            "import sys\nsys.setrecursionlimit(9000)",
            "depth(2000)",
        ),
        slow("", "from sys import set_int_max_str_digits as allow\nallow(0)", "str(10**5000)"),
        slow(
            "import warnings\ndef is_strict():\n"
            "    try: warnings.warn('odd')\n    except UserWarning: return True",
            "import warnings\nwarnings.simplefilter('error', UserWarning)",
            "is_strict()",
        ),
    ],
)
def test_a_judge_sees_the_authors_settings_at_each_start(
    make_course, tmp_path, in_checks, in_reference, holds
):
    checks = f"{in_checks}\ndef close(answer, expected, x): return {holds}\n"
    yaml = "function: f\nchecks: [{id: a, judge: close, cases: [{args: [1]}]}]"
    course = make_course(yaml, f"{in_reference}\n{SAME}", checks=checks)
    (solution := tmp_path / "solution.py").write_text(DOUBLE)
    assert [
        cli_in_new_process("check", solution, "--course", course).returncode for _ in range(2)
    ] == [0, 0]


def test_the_reference_loads_under_the_settings_of_given(make_course):
    yaml = """\
        function: f
        given: import decimal; decimal.getcontext().prec = 50
        checks: [{id: a, cases: [{args: [1]}]}]
    """
    reference = f"decimal.Decimal(1).quantize(decimal.Decimal('1e-40'))\n{SAME}"
    assert status(make_course(yaml, reference), SAME) == "passed"


def test_a_judge_with_classes_and_constant_data_is_cached(make_course, builds, tmp_path):
    checks = (
        "import dataclasses, enum, re\n"
        "@dataclasses.dataclass\nclass Box:\n    side: int = 1\n"
        "class Kind(enum.Enum):\n    ODD = 1\n"
        "DATA = {'box': Box(2), 'kind': Kind.ODD, 'word': re.compile('a+'), 'sizes': {1, 2}}\n"
        "def close(answer, expected, x):\n    return answer == expected\n"
    )
    yaml = "function: f\nchecks: [{id: a, judge: close, cases: [{args: [1]}]}]"
    course = make_course(yaml, checks=checks)
    assert status(course, SAME) == "passed"
    assert status(shutil.move(course, tmp_path / "moved"), DOUBLE) == "failed"
    assert builds == ["task"]


def test_feedback_comes_from_the_version_that_was_loaded(make_course):
    course = make_course(YAML, checks=CHECKS)
    status(course, SAME)
    with Grader(course) as grader:
        before = grader.grade("task", SAME)
        make_course("nonsense", DOUBLE, checks="nonsense")
        report = grader.grade("task", DOUBLE)
    assert (before.status, report.checks[1].example.expected) == ("passed", "2")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"written", b"altered")),
        lambda path: path.chmod(0o666),
        lambda path: (path.unlink(), os.mkfifo(path)),
    ],
)
def test_a_damaged_or_shared_entry_is_replaced(make_course, builds, place, damage):
    course = make_course(YAML, checks=CHECKS)
    status(course, SAME)
    (entry,) = place.iterdir()
    damage(entry)
    assert [status(course, each) for each in (SAME, DOUBLE)] == ["passed", "failed"]
    assert len(builds) == 2


@pytest.mark.parametrize("setting", ["off", os.devnull + "/cache"])
def test_without_a_cache_each_start_builds(make_course, builds, monkeypatch, setting):
    monkeypatch.setenv("GRADER_CACHE", setting)
    course = make_course(YAML, checks=CHECKS)
    assert [status(course, each) for each in (SAME, DOUBLE)] == ["passed", "failed"]
    assert len(builds) == 2


def test_the_cache_is_private_and_drops_what_was_used_longest_ago(place, monkeypatch):
    monkeypatch.setattr(cache, "TOTAL_BYTES", 250_000)
    for age, key in enumerate("ab"):
        cache.put(key, bytes(100_000))
        os.utime(place / f"{key}.entry", (age, age))
    assert cache.get("a")
    cache.put("c", bytes(100_000))
    assert [bool(cache.get(key)) for key in "abc"] == [True, False, True]
    assert {each.stat().st_mode & 0o777 for each in (place, *place.iterdir())} == {0o700, 0o600}


def test_a_check_of_speed_gets_the_same_limit_on_each_start(make_course):
    yaml = """
        function: f
        limits: {call_seconds: 0.01}
        checks: [{id: fast, reference_multiple: 10, cases: [{args: [300000]}]}]
    """
    course, factors = make_course(yaml, "def f(x):\n    return sum(range(x))"), set()
    for _ in range(4):
        with Engine(course) as engine:
            factors.add(engine.exercise("task").case_checks[0].time_factor)
    assert len(factors) == 1 and factors != {1}


def test_a_second_check_reads_no_yaml():
    command = "check", ROOT / "reference" / "pick_profile.py"
    first, second = (
        cli_in_new_process(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}) for _ in range(2)
    )
    assert (first.returncode, first.stdout) == (0, second.stdout)
    assert " yaml" in first.stderr and " yaml" not in second.stderr
