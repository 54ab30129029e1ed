import json
import math

import jsonschema
import pytest
import yaml
from hypothesis import given, settings

from grader import CourseError, Grader
from grader.course.format.samples import right_samples
from grader.course.format.spec import json_schema
from grader.course.format.yaml_dialect import Document, flow
from grader.model.values.comparing import difference
from tests.helpers import ROOT, cli, load, solution, unpassed, write_files
from tests.model.test_values import values

HEAD = "function: f\nchecks:\n  - id: a\n    cases:\n"


def one_case(args, more=""):
    return f"{HEAD}      - args: {args}\n{more}"


def identity(annotation):
    return f"from typing import *\ndef f(x{annotation and ': '}{annotation}): return x"


@pytest.mark.parametrize(
    ("written", "annotation", "value"),
    [
        ("[0640, -08, 0x1F, 1_000]", "", [640, -8, 31, 1000]),
        ("[no, on, 12:30, 2020-01-02, '1', =]", "", ["no", "on", "12:30", "2020-01-02", "1", "="]),
        ("[1e3, .5, 1., -.inf, .nan]", "", [1000.0, 0.5, 1.0, -math.inf, math.nan]),
        ("[~, null, true, False]", "", [None, None, True, False]),
        pytest.param("1" + "0" * 5000, "int", 10**5000, id="long int"),
        ("[!tuple [1], !set [1], !!set {2}, !!binary /w==]", "", [(1,), {1}, {2}, b"\xff"]),
        ("{[1, 2]: a, 3: b, null: c}", "", {(1, 2): "a", 3: "b", None: "c"}),
        ("[[1, [2]]]", "list[tuple[int, tuple[int, ...]]]", [(1, (2,))]),
        ("[1, 2]", "'Optional[Tuple[float, ...]]'", (1.0, 2.0)),
        ("[1, 2.5]", "Sequence[float | int]", [1, 2.5]),
        ("{a: [1]}", "dict[bytes, frozenset[int]]", {b"a": frozenset({1})}),
        ("{1, 2}", "set[int]", {1, 2}),
        ("[&m {a: 1, b: 1}, {<<: *m, b: 2}]", "", [{"a": 1, "b": 1}, {"a": 1, "b": 2}]),
    ],
)
def test_a_value_is_read_as_written(make_course, written, annotation, value):
    course = make_course(one_case(f"[{written}]"), identity(annotation))
    (case,) = load(course).checks[0].cases
    assert difference((value,), case.args) is None


@settings(derandomize=True, deadline=None)
@given(values)
def test_any_value_can_be_pasted_into_yaml(value):
    try:
        repr(value).encode()
        written = flow([value]).encode()
    except UnicodeEncodeError:
        return
    if b"\\ud" not in written:  # YAML has no lone surrogates
        assert difference([value], Document(ROOT, written).data) is None


BOMB = "".join(f"x{i}: &a{i} [{f'*a{i - 1}, ' * 9 if i else 'x'}]\n" for i in range(12))
FAULTS = {
    "duplicate key": (one_case("[1]", "        args: [2]"), 6, "duplicate key `args`"),
    "python tuples": (one_case("[[(1, 2), (3, 4)]]"), 5, "!tuple"),
    "python dict": (one_case("[{a:1, b:2}]"), 5, "space after the colon"),
    "equal keys": (one_case("[{1: a, 1.0: b}]"), 5, "duplicate key"),
    "duplicate id": (one_case("[1]", "  - {id: a, cases: [{args: [1]}]}"), 6, "duplicate id `a`"),
    "misspelt key": (one_case("[1]", "        expected: 1"), 6, "did you mean `expect`?"),
    "unknown language": (one_case("[1]", "    title: {eng: x}"), 6, "eng"),
    "wrong type": (one_case("[1]", "    points: many"), 6, "points"),
    "misfit": (one_case("[true]"), 5, "argument `x`: True does not fit the annotation int"),
    "too many": (one_case("[1, 2]"), 5, "too many"),
    "unknown name": (one_case("{y: 1}"), 5, "no positional parameter `y`"),
    "contradiction": (one_case("[1]", "        expect: 2"), 6, "the reference returns 1"),
    "contradicted null": (one_case("[1]", "        expect: null"), 6, "the reference returns 1"),
    "alias bomb": (BOMB, 7, "aliases expand"),
    "alias cycle": (one_case("&a [*a]"), 5, "no finished anchor"),
    "deep": (one_case("[" * 150 + "]" * 150), 5, "nested too deeply"),
    "python tag": (one_case("[!!python/name:os.system '']"), 5, "tag"),
    "overflow": (one_case("[1e999]"), 5, "too large"),
    "tab": ("function: f\nchecks:\n\t- id: a", 3, "not tabs"),
    "two documents": (one_case("[1]", "---\na: 1"), 6, "second YAML document"),
    "cp1251": (one_case("[1]", "# привет").encode("cp1251"), 6, "UTF-8"),
    "empty": ("", 1, "empty"),
    "no cases": ("function: f\nchecks:\n  - id: a", 3, "needs `cases`"),
    "no function": (one_case("[1]").replace(": f", ": g"), 1, "no function `g`"),
    "no generator": (one_case("[1]", "    generator: g"), 6, "checks.py, which does not exist"),
    "no module": (one_case("[1]", "modules: [nunpy]"), 6, "`nunpy` is not installed"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_file_is_refused_with_its_line(make_course, name):
    text, line, cause = FAULTS[name]
    with pytest.raises(CourseError) as fault:
        load(make_course(text, identity("int")))
    assert f"exercise.yaml:{line}: " in str(fault.value)
    assert cause in str(fault.value)


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("def f(x):\n    return x / 0", "task.py:2: on the case from"),
        ("def f(x):\n    raise SystemExit", "task.py:2: on the case from"),
        ("\ndef f(x:", "task.py:2: "),
        ("def f(x): return [slice(x)]", "exercise.yaml:5: in the reference's answer"),
        ("def f(x): return 'x' * 10**7", "too large"),
    ],
)
def test_a_faulty_reference_is_status_2_and_no_grade(make_course, reference, words):
    done = cli("check", "-", "--course", make_course(one_case("[1]"), reference))
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_bom_and_crlf_change_nothing(make_course):
    text = one_case("[я]", "    title: |\n      Один\n      два\n")
    clean = load(make_course(text))
    saved = load(make_course(text.replace("\n", "\r\n").encode("utf-8-sig")))
    assert (saved.fingerprints, saved.checks[0].title) == (clean.fingerprints, "Один\nдва\n")


def test_aliases_share_nothing_and_mutation_is_allowed_without_the_rule(make_course):
    source = "def f(a, b):\n    print('noise')\n    a.append(0)\n    return len(b)"
    course = make_course(one_case("[&x [1], *x]", "        expect: 1"), source)
    done = cli("check", "-", "--course", course, "--format", "json", stdin=source)
    assert json.loads(done.stdout)["status"] == "passed"


def test_points_tolerance_and_limits_are_the_exercises_own(make_course):
    course = make_course(
        """
        function: f
        tolerance: 1e-3
        limits: {memory_mib: 32}
        checks:
          - {id: near, points: 2.5, cases: [{args: [1.0]}]}
          - {id: far, points: 4, cases: [{args: [100.0]}]}
          - {id: big, cases: [{args: [0.0]}]}
        """
    )
    with Grader(course) as grader:
        report = grader.grade("task", "def f(x): return x * 1.0001 if x else bytes(2**26)")
    assert (report.score, report.max_score) == (2.5, 7.5)
    assert unpassed(report) == {"far": "failed", "big": "memory"}


def test_numpy_is_whole_where_it_is_named_and_absent_elsewhere(make_course, grade):
    source = """
import numpy as np
from numpy.typing import NDArray
def f(x):
    a = np.random.default_rng(0).permutation(x)
    print(a, a.dtype, np.median(a), np.unique(a), np.linalg.norm(a), np.fft.fft(a), np.pad(a, 1))
    np.testing.assert_allclose(np.ones((300, 300)) @ np.ones(300), 300)
    return np.sort(a).tolist()
"""
    with Grader(make_course(one_case("[[1, 2]]", "modules: [numpy]"))) as grader:
        assert unpassed(grader.grade("task", source)) == {}
    unloaded = solution("assert 'numpy' not in typing.sys.modules", "import typing")
    assert (grade(unloaded).status, grade(solution("numpy", "import numpy")).status) == (
        "passed",
        "rejected",
    )


def test_the_published_schema_is_current_and_fits_the_bundled_exercises():
    published = (ROOT / "docs/exercise.schema.json").read_text()
    assert published == json_schema()
    for path in ROOT.glob("cases/*/exercise.yaml"):
        jsonschema.validate(
            json.loads(json.dumps(Document(path, path.read_bytes()).data, default=str)),
            json.loads(published),
        )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(FAULTS["misspelt key"][0]), json.loads(published))


def test_an_undeclared_sample_is_right_only_on_request(tmp_path):
    files = {"a.py": "", "b.py": "", "c.py": "", "verdicts.yaml": "a.py: {}\nb.py: {failed: [x]}"}
    folder = write_files(tmp_path / "submissions/task", files)
    assert right_samples(tmp_path, "task") == [folder / "a.py"]
    assert right_samples(tmp_path, "task", or_undeclared=True) == [folder / "a.py", folder / "c.py"]
