"""Hints learn from right solutions, and show nothing of them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from grader import Grader
from grader.errors import UsageError

ROOT = Path(__file__).parents[2]
EXERCISE = """
function: spread
checks:
  - id: spread
    cases:
      - {args: [[3, 9, 4]], public: true}
      - args: [[70, 2, 500, 8]]
      - args: [[-4, -1]]
      - args: [[100, 7, 44]]
      - args: [[5]]
"""
ONE_LINE = "def spread(xs):\n    return min(max(xs) - min(xs), 77)\n"
RIGHT = """\
def spread(secret):
    top = max(secret)
    bottom = min(secret)
    gap = top - bottom
    if gap > 77:
        gap = 77
    return gap
"""
WRONG = """\
def spread(values):
    low = min(values)
    high = max(values)
    width = high - low
    return width
"""


def make_course(root, samples=None):
    files = {"cases/spread/exercise.yaml": EXERCISE, "reference/spread.py": RIGHT}
    files |= {f"submissions/spread/{name}": text for name, text in (samples or {}).items()}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def hinter(course):
    with Grader(course) as warm:
        yield warm


def test_a_missing_step_is_borrowed_in_the_students_names_and_not_shown(hinter):
    hint = hinter.hint("spread", WRONG, solved=[RIGHT])
    assert (hint.lines, hint.message) == ((4,), "Think about what is missing near line 4.")
    step = "    if width > 77:\n        width = 77\n"
    assert hint.repaired == WRONG.replace("    return", f"{step}    return")


@pytest.mark.slow
@pytest.mark.parametrize("shift", ["", " "])
def test_two_statements_on_a_line_do_not_cut_a_letter_in_two(hinter, shift):
    extra = f"    a = 0; b = 0\n    #{shift} наименьшее значение\n    low ="
    hint = hinter.hint("spread", WRONG.replace("    low =", extra), solved=[RIGHT])
    assert hint is None or hinter.grade("spread", hint.repaired).status == "passed"


@pytest.mark.slow
def test_a_borrowed_import_goes_above_a_decorator(hinter):
    head = "def same(function):\n    return function\n@same\n"
    wrong = head + "def spread(xs):\n    return min(reduce(max, xs) - min(xs), 77)\n"
    right = "from functools import reduce\n" + wrong.removeprefix(head)
    hint = hinter.hint("spread", wrong, solved=[right])
    assert "from functools import reduce\n@same\n" in hint.repaired


@pytest.mark.slow
def test_an_answer_with_a_number_too_long_to_write_still_gets_a_hint(tmp_path):
    course = make_course(tmp_path)
    (course / "reference/spread.py").write_text("def spread(xs):\n    return [xs[0] * 5000]\n")
    with Grader(course) as grader:
        hint = grader.hint("spread", "def spread(xs):\n    return [xs[0] ** 5000]\n")
    assert hint.lines == (2,)


@pytest.mark.slow
def test_nothing_is_borrowed_from_the_reference(hinter):
    assert hinter.hint("spread", WRONG) is None


@pytest.mark.slow
def test_borrowing_is_combined_with_small_edits(hinter):
    source = WRONG.replace("high - low", "high + low").replace("min(values)", "min(value)")
    other = RIGHT.replace("top - bottom", "sum([top, -bottom])")
    hint = hinter.hint("spread", source, solved=[other])
    assert hint.lines == (2, 4)
    assert "high - low" in hint.repaired
    assert hinter.grade("spread", hint.repaired).status == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("samples", "is_found"),
    [
        ({"a.py": RIGHT}, True),
        ({"a.py": RIGHT, "verdicts.yaml": "a.py: {}\ngone.py: {}"}, True),
        ({"a.py": RIGHT, "verdicts.yaml": "a.py: {failed: [spread]}"}, False),
        ({"a.py": RIGHT, "verdicts.yaml": "["}, False),
    ],
)
def test_samples_are_sources_unless_declared_wrong(tmp_path, samples, is_found):
    with Grader(make_course(tmp_path, samples)) as grader:
        assert bool(grader.hint("spread", WRONG)) is is_found


@pytest.mark.slow
def test_messy_sources_are_read_or_passed_over(hinter):
    cells = ["%matplotlib inline\n!ls", "def other(:\n    pass", RIGHT, "print(spread(input()))"]
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": each} for each in cells]})
    solved = [
        b"\xff\0",
        "def spread(:",
        "def spread(x):\n    return " + "-" * 3000 + "1",
        "def spread(x):\n    return " + "1+" * 1500 + "1",
        "def spread(x):\n" + "    x += 1\n" * 20_000,
        "def spread(x):\n" + "    x += 1\n" * 300,
        "def spread(x, y):\n    while True:\n        x = y\n",
        {"work.ipynb": notebook},
    ]
    assert hinter.hint("spread", WRONG, solved=solved).lines == (4,)


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        "return 0",
        "n = 0\n    for v in values:\n        n = n * 3 + v % 2\n    return n",
    ],
)
def test_no_hint_would_replace_most_of_the_code(hinter, body):
    source = f"def spread(values):\n    {body}\n"
    assert hinter.hint("spread", source, solved=[ONE_LINE, RIGHT]) is None


@pytest.mark.slow
def test_the_hint_depends_on_neither_the_order_of_sources_nor_the_hash_seed(course):
    solved = [
        RIGHT,
        ONE_LINE,
        RIGHT.replace("> 77", ">= 77"),
        RIGHT.replace("return gap", "return 0if 0 else gap"),  # Python would warn of it
        RIGHT.replace("gap = 77", "return 77"),
    ]
    script = "import grader\nprint(grader.Grader({!r}).hint('spread', {!r}, solved={!r}))"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script.format(str(course), WRONG, solved[::step])],
            env={"PYTHONHASHSEED": seed},
            stderr=subprocess.STDOUT,
        )
        for seed, step in (("1", 1), ("2", -1))
    }
    assert len(printed) == 1
    assert printed.pop().startswith(b"Hint(")


@pytest.mark.parametrize("solved", [RIGHT, [None], 3])
def test_sources_that_are_not_hand_ins_are_refused(hinter, solved):
    with pytest.raises(UsageError):
        hinter.hint("spread", WRONG, solved=solved)


@pytest.mark.slow
@pytest.mark.parametrize("with_samples", [True, False])
def test_the_faulty_line_is_named_and_not_one_that_could_cancel_it(tmp_path, with_samples):
    right = (ROOT / "submissions/pick_profile/plain_loop.py").read_text()
    for folder in ("cases", "reference"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    with Grader(ROOT if with_samples else tmp_path) as grader:
        hint = grader.hint("pick_profile", right.replace("distance += abs", "distance -= abs"))
    assert (hint.lines, hint.repaired) == ((18,), right)


@pytest.mark.slow
def test_a_wrong_first_value_is_mended_in_its_place():
    source = (ROOT / "submissions/pick_profile/zero_for_none.py").read_text()
    with Grader(ROOT) as grader:
        hint = grader.hint("pick_profile", source)
    assert (hint.lines, hint.repaired) == ((5,), source.replace("best = 0", "best = None"))


@pytest.mark.slow
def test_a_name_that_has_lost_its_assignment_is_aligned_too(hinter):
    right = WRONG.replace("high - low", "min(high - low, 77)")
    source = right.replace("    width = min(high - low, 77)\n", "")
    hint = hinter.hint("spread", source, solved=[right.replace("width", "gap")])
    assert (hint.lines, hint.repaired) == ((3,), right)


@pytest.mark.slow
def test_a_gap_is_named_by_a_line_of_code(hinter):
    source = 'def spread(values):\n    """Doc."""\n\n    # Go.\n    low = min(values)\n'
    source += "    return min(high - low, 77)\n"
    right = source.replace("    # Go.", "    high = max(values)")
    assert hinter.hint("spread", source, solved=[right]).lines == (5,)


@pytest.mark.slow
def test_a_borrowed_edit_is_worded_as_exactly_as_a_small_one():
    source = (ROOT / "submissions/diagonal_scan/neighbour_from_image.py").read_text()
    with Grader(ROOT) as grader:
        message = grader.hint("diagonal_scan", source).message
    assert message == "Check which variables line 9 uses. Check which variables line 13 uses."
