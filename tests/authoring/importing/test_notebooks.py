import base64
import json
import re

import pytest

from grader import Grader
from grader.authoring.importing import notebooks
from grader.authoring.importing.notebook_marks import read_marks
from tests.authoring.importing.imports import run_import, written


def cell(text, kind="code", shows=None, prints=None, **marks):
    outputs = [{"text": [prints]}] * bool(prints) + [{"data": {"text/plain": shows}}] * bool(shows)
    metadata = {"nbgrader": marks} if marks else {}
    return {"cell_type": kind, "source": text, "metadata": metadata, "outputs": outputs}


def answer(name, text):
    return cell(text, grade_id=name, solution=True)


def graded(name, points, text):
    return cell(text, grade_id=name, grade=True, points=points)


def hidden(code):
    return f"\n### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS\n"


def block(name, *cells, config=""):
    return [cell(f"# BEGIN {name}\n{config}", "raw"), *cells, cell(f"# END {name}", "raw")]


def question(config, solution, *tests):
    inside = [*block("SOLUTION", cell(solution)), *block("TESTS", *tests)]
    return block("QUESTION", cell("Solve it.", "markdown"), *inside, config=config)


def configured(config, code, **output):
    return cell(f'""" # BEGIN TEST CONFIG\n{config}\n""" # END TEST CONFIG\n{code}', **output)


def notebook(*cells):
    return json.dumps({"cells": cells}).encode()


def marks_of(folder, *cells):
    (folder / "hw.ipynb").write_bytes(notebook(*cells))
    return read_marks(folder / "hw.ipynb")


def imported(folder, *cells, **files):
    return run_import(folder, {"hw.ipynb": notebook(*cells), **files}, "hw.ipynb")


def scores(course, cells, *edits):
    """The tasks' scores for the notebook with each edit in turn."""
    text = notebook(*cells).decode()
    with Grader(course) as grader:
        reports = [grader.grade("hw", text.replace(*e), filename="hw.ipynb") for e in edits]
    return [[task.score for task in report.tasks] for report in reports]


def handed_out(course):
    files = [*course.glob("cases/*/st*")]
    givens = [written(course, e.parent.name).get("given", "") for e in course.glob("*/*/ex*.yaml")]
    return "\n".join([*(path.read_text() for path in files), *givens])


@pytest.mark.parametrize(
    ("total", "own", "points"),
    [
        ("", [None, None], [0.5, 0.5]),
        ("", [0, None], [0, 1]),
        ("", [2, None], [2, 0]),
        ("points: 5", [2, None, None], [2, 1.5, 1.5]),
        ("points: 5", [1, 1], [1, 1]),
        ("points: [1, 3]", [5, None], [1, 3]),
        ("points: {each: 2}", [1, None], [1, 3]),
    ],
)
def test_otters_points_are_shared_as_it_shares_them(tmp_path, total, own, points):
    tests = [cell("x") if each is None else configured(f"points: {each}", "x") for each in own]
    read = marks_of(tmp_path, *question(f"name: q\n{total}", "x = 1", *tests))
    assert [test.points for test in read.questions[1].tests] == points


def test_otters_starter_has_no_solution(tmp_path):
    code = [
        "%matplotlib inline",
        "debug = 1 # IGNORE",
        "a, b[0] = 1, 2 # SOLUTION",
        "c = 3 # SOLUTION NO PROMPT",
        "def f(x):\n    # BEGIN SOLUTION\n    y = x\n    # END SOLUTION",
        "    return y == 1 # SOLUTION",
        "# BEGIN SOLUTION NO PROMPT\nd = 4\n# END SOLUTION",
        '""" # BEGIN PROMPT\nd = [...]\n""" # END PROMPT',
    ]
    fenced = cell("Text.\n```otter\n# BEGIN QUESTION\nname: q\n```\nMore.", "markdown")
    cells = [fenced, *block("SOLUTION", cell("\r\n".join(code)), cell("Because.", "markdown"))]
    read = marks_of(tmp_path, *cells, cell("# END QUESTION", "raw"))
    cells = read.questions[1].cells
    assert notebooks.starter(cells) == "a, b[0] = ...\ndef f(x):\n    ...\n    ...\nd = [...]\n"
    assert notebooks.statement(cells, tmp_path) == ("", {"statement.md": "More.\n"})


def test_nbgraders_answers_make_questions_with_their_texts_and_images(tmp_path):
    (tmp_path / "a b.png").write_bytes(b"beside")
    text = cell("## Sums\n![x](attachment:x.png) <img src='a%20b.png'><!-- no -->", "markdown")
    text["attachments"] = {"x.png": {"image/png": base64.b64encode(b"attached").decode()}}
    scheme = "Prove it.\n=== BEGIN MARK SCHEME ===\nBy induction\n=== END MARK SCHEME ==="
    cells = [cell("# Week 1", "markdown"), text, answer("a", "a = 1"), answer("b", "b = 2")]
    cells += [graded("t", 1, "assert a"), graded("u", 2, "assert b")]
    cells += [cell(scheme, "markdown", grade_id="proof", task=True, points=4)]
    read = marks_of(tmp_path, *cells)
    _introduction, sums, proof = read.questions
    assert [(test.name, test.points) for test in sums.tests] == [("t", 1), ("u", 2)]
    assert [(test.name, test.points) for test in read.by_hand] == [("proof", 4)]
    files = {"image_1.png": b"attached", "image_2.png": b"beside"}
    files["statement.md"] = "![x](image_1.png) ![](image_2.png)\n"
    assert notebooks.statement(sums.cells, tmp_path) == ("Sums", files)
    assert notebooks.statement(proof.cells, tmp_path)[1] == {"statement.md": "Prove it.\n"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "cannot be read as a notebook"),
        (notebook(cell("x = 1")), "has neither a raw `# BEGIN QUESTION`"),
        (notebook(*question("name: q", "x = 1")[:-1]), "cell 1: no `# END QUESTION` follows"),
        (notebook(*question("points: 1", "x = 1")), "cell 1: .* field `name`"),
        (notebook(*question("name: q\npoints: [1, 2]", "", cell("x"))), "2 items, for 1 tests"),
        (notebook(graded("t", 1, "### BEGIN HIDDEN TESTS")), "cell 1: .* has no `END HIDDEN"),
    ],
    ids=range(6),
)
def test_a_faulty_notebook_is_refused(tmp_path, content, cause):
    result = run_import(tmp_path, {"hw.ipynb": content}, "hw.ipynb")
    assert result.returncode == 2
    assert re.search(cause, result.stderr)


def test_a_notebook_becomes_a_homework(tmp_path):
    tests = "assert double(1) == 2" + hidden("assert double(71) == 142")
    cells = [answer("double", "def double(x):\n    return 2 * x"), graded("t", 2.5, tests)]
    assert imported(tmp_path, *cells).returncode == 0
    (check,) = written(tmp_path, "hw_double")["checks"]
    assert check["points"] == 2.5
    cases = [(case["args"], case.get("public", False)) for case in check["cases"]]
    assert cases == [([1], True), ([71], False)]


@pytest.mark.slow
def test_otters_doctests_grade_as_they_did(tmp_path):
    provided = cell("import math\nrates = [int(x) for x in open('rates.txt')]\nprint(rates)")
    square = "def square(x):\n    return x * x # SOLUTION"
    total = "total = sum(map(square, rates)) # SOLUTION"
    report = "def report():\n    print('Total', total) # SOLUTION"
    secret = "hidden: true\npoints: 2\nfailure_message: Try 7.5."
    cells = [
        provided,
        *question(
            "name: q1\npoints: 4",
            square,
            configured("failure_message: Give an integer.", "square(3)", shows="9"),
            cell("square(2) == 4", shows="True"),
            configured(secret, "math.isclose(square(7.5), 56.25)", shows="True"),
        ),
        *question(
            "name: q2\npoints: 3\nall_or_nothing: true",
            f"{total}\n{report}",
            cell("total = total + 1\ntotal", shows="14"),
            cell("# HIDDEN\nreport()", prints="Total 13\n"),
        ),
    ]
    assert imported(tmp_path, *cells, **{"rates.txt": "2\n3\n"}).returncode == 0
    checks = written(tmp_path, "hw_q1")["checks"]
    assert [check.get("hint") for check in checks] == ["Give an integer.", None, None]
    assert not re.search(r"x \* x|7\.5|map|Total", handed_out(tmp_path))
    start = cell("import otter\ngrader = otter.Notebook('hw.ipynb')")
    work = [start, provided, cell(square), cell("grader.check('q1')"), cell(total), cell(report)]
    edits = ("", ""), ("x * x", "x * x * 1.0"), ("x * x", "int(x * x)"), ("Total", "Sum")
    edits += (("return x", "print(x); return x"), ("open(", "missing("))
    assert scores(tmp_path, work, *edits) == [[4, 3], [3, 0], [2, 3], [4, 0], [0, 3], [4, 3]]


@pytest.mark.slow
def test_otters_functions_get_the_notebooks_names(tmp_path):
    test = "def test_it(half, env):\n    assert 'unit' in env\n    assert half(env['unit']) == 1"
    config = cell("# ASSIGNMENT CONFIG\ntests:\n  ok_format: false", "raw")
    code = "unit = 2 # SOLUTION\ndef half(x):\n    return x / 2 # SOLUTION"
    cells = question("name: q1", code, cell(f"{test}\ntest_it(half, globals())"))
    assert imported(tmp_path, config, *cells).returncode == 0
    edits = ("", ""), ("unit", "units"), ("/", "*")
    assert scores(tmp_path, [cell(code)], *edits) == [[1], [0], [0]]


@pytest.mark.slow
def test_nbgraders_tests_grade_as_they_did(tmp_path):
    uses = "old = inverse\ndel inverse\ntry:\n    assert_raises(NameError, half, 1)"
    uses += "\nfinally:\n    inverse = old"
    raises = "try:\n    inverse(0)\nexcept ZeroDivisionError:\n    pass\nelse:\n    assert False"
    cells = [
        cell("from nose.tools import assert_equal, assert_raises\n%time SCALE = 2"),
        answer("inverse", "def inverse(x):\n    return 1 / x"),
        graded("values", 1, "found = [inverse(2)]\nassert_equal(found.pop(), 0.5)"),
        graded("later", 2, "found.append(inverse(4))\nassert found == [0.25]"),
        graded("zero", 4, raises),
        answer("half", "def half(x):\n    return x * inverse(SCALE)"),
        graded("half_values", 1, "assert half(4) == 2"),
        graded("half_uses", 2, uses),
    ]
    assert imported(tmp_path, *cells).returncode == 0
    edits = ("", ""), ("1 / x", "x and 1 / x"), ("* inverse(SCALE)", "/ 2"), ("1 / x", "1 / x ** 0")
    assert scores(tmp_path, cells, *edits) == [[7, 3], [3, 3], [7, 1], [0, 2]]
    assert "1 / x" not in handed_out(tmp_path)


@pytest.mark.slow
def test_what_cannot_move_is_named_and_no_hidden_line_is_public(tmp_path):
    loop = f"for n in [1,{hidden('71,')}]:\n    assert same(n) == n"
    result = imported(
        tmp_path,
        answer("first", "x = 1\nlog = []\ndef same(n):\n    return n"),
        graded("rebound", 1, "assert x == 1"),
        graded("changing", 1, "log.append(1)\nassert log == [1]"),
        graded("partial", 2, "score = same(1)\nscore"),
        graded("generated", 1, "### AUTOTEST x"),
        graded("wrong", 1, "assert same(1) == 1\nassert same(1) == 2"),
        graded("loop", 1, loop),
        cell("x = 2"),
        cell("Why?", "markdown", grade_id="essay", grade=True, solution=True, points=3),
    )
    assert result.returncode == 1
    for told in (
        r"cell 2: first: rebound\s+cell 8 binds `x` again",
        r"cell 3: first: changing\s+it passes only where it stands",
        r"cell 4: first: partial\s+.* partial credit \(points: 2\)",
        r"cell 5: first: generated\s+.*AUTOTEST",
        r"cell 6, line 2: first: wrong\s+your solution fails it",
        r"cell 9: essay\s+it is graded by hand \(points: 3\)",
        r"Public cases, which students see: none",
    ):
        assert re.search(told, result.stdout)


@pytest.mark.slow
def test_otters_doctests_are_as_strict_as_their_text(tmp_path):
    code = "def even(n): return n % 2 == 0 # SOLUTIONS\ndef show(): print(7) # SOLUTION"
    tests = [cell("even(2) and even(4)", shows="True"), cell("show()", prints="7\n")]
    tests += [cell("len([even]) == 1 and even(0)", shows="True"), cell("show()")]
    result = imported(tmp_path, *question("name: q\npoints: [1, 2, 4, 8]", code, *tests))
    assert re.search(r"q: test 4\s+it has no stored output", result.stdout)
    assert "% 2" not in handed_out(tmp_path)
    edits = ("n % 2 == 0", "1 - n % 2"), ("(7)", "(7, end='')"), ("(7)", "(7); print()")
    assert scores(tmp_path, [cell(code)], *edits) == [[2], [7], [5]]


@pytest.mark.slow
def test_what_stands_around_nbgraders_answers_keeps_to_its_place(tmp_path):
    code = "def inc(x):\n    return x + 1"
    result = imported(
        tmp_path,
        cell("one = 1"),
        graded("unmarked", 1, "assert one"),
        answer("inc", code),
        cell("inc(10)"),
        graded("plain", 1, "assert inc(1) == 2"),
        graded("compared", 1, hidden("import answers\nassert inc(9) == answers.inc(9)")),
        cell("## Essay", "markdown", grade_id="essay", task=True, points=3),
        **{"answers.py": code},
    )
    assert re.search(r"unmarked\s+.* a cell that is marked as a solution", result.stdout)
    assert [each["id"] for each in written(tmp_path, "hw_inc")["checks"]] == ["plain", "compared"]
    assert (tmp_path / "reference/hw_inc.py").read_text() == code + "\n"
    assert not (tmp_path / "cases/hw/statement.md").exists()
    assert written(tmp_path, "hw_inc")["title"] == "inc"
    assert "Essay" in (tmp_path / "cases/hw_inc/statement.md").read_text()


def test_a_notebook_takes_no_other_solution(tmp_path):
    result = run_import(tmp_path, {"hw.ipynb": "", "a.py": ""}, "hw.ipynb", "--solution", "a.py")
    assert (result.returncode, "leave out --solution" in result.stderr) == (2, True)
