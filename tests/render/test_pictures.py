"""Pictures of a failing example, and the HTML report that shows them."""

import base64
import io
import json
import sys
from dataclasses import replace

import msgspec
import pytest

from grader import Grader, i18n
from grader.render import html
from grader.report import Report
from tests.helpers import ROOT, check_of, cli, write_course

np = pytest.importorskip("numpy")
Image = pytest.importorskip("PIL.Image")

YAML = """
function: f
tolerance: 0.01
modules: [numpy]
checks:
  - id: shown
    cases: [{args: [!uint8 [[0, 100, 200], [50, 0, 250]]], public: true}]
  - {id: hidden, cases: [{args: [!uint8 [[77, 78, 79, 80, 81]]]}]}
  - {id: unchanged, rule: inputs_unchanged}
"""
RED = [255, 0, 0]


def code(*lines):
    return "import numpy as np\ndef f(x):\n" + "".join(f"    {line}\n" for line in lines)


def pixels(picture):
    image = Image.open(io.BytesIO(base64.b64decode(picture.png)))
    assert image.size == (picture.width, picture.height)
    return np.asarray(image.convert("RGB"))


def drawn(report, check="shown"):
    return {each.role: pixels(each) for each in check_of(report, check).example.pictures}


def red(image):
    return np.argwhere((image == RED).all(axis=2)).tolist()


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    with Grader(write_course(tmp_path_factory.mktemp("c"), YAML, code("return x / 250"))) as grader:
        yield lambda *lines, **options: grader.grade("task", code(*lines), **options)


def test_only_a_pixel_beyond_the_tolerance_is_marked(graded):
    found = drawn(graded("y = x / 250 + 0.001", "y[0, 1] = np.nan", "return y"))
    assert list(found) == ["input", "expected", "actual", "difference"]
    assert found["input"][..., 0].tolist() == [[0, 100, 200], [50, 0, 250]]
    assert red(found["difference"]) == [[0, 1]]
    assert found["actual"][0, 1].tolist() == [255, 0, 255]


def test_expected_and_actual_share_a_scale(graded):
    found = drawn(graded("return x / 50"))
    assert (found["expected"].max(), found["actual"].max()) == (51, 255)


@pytest.mark.parametrize(
    ("answer", "roles"),
    [
        ("x.T / 250", "input expected actual"),
        ("np.zeros((4, 5, 6))", "input expected actual"),
        ("np.zeros((0, 3))", "input expected"),
        ("x * 1j", "input expected"),
        ("1 / 0", "input expected"),
        ("x.astype(int)", "input expected actual difference"),
        ("np.array([[np.inf, -1.7e308, 1.7e308]] * 2)", "input expected actual difference"),
    ],
)
def test_odd_answers(graded, answer, roles):
    assert list(drawn(graded(f"return {answer}"))) == roles.split()


def test_a_changed_argument_is_drawn(graded):
    found = drawn(graded("y = x / 250", "x[-1, -1] = 7", "return y"), "unchanged")
    assert red(found["difference"]) == [[1, 2]]


def test_a_hidden_case_is_drawn_only_for_staff(graded):
    wrong = "return x / 250 + (x.shape == (1, 5))"
    assert "png" not in json.dumps(graded(wrong).to_dict())
    assert check_of(graded(wrong, staff=True), "hidden").hidden_case.pictures[0].width == 5


def test_without_pillow_there_is_still_a_report(graded, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert drawn(graded("return x / 50")) == {}


def test_a_large_image_is_reduced_and_keeps_its_wrong_pixel(make_course):
    yaml = (
        "function: f\nmodules: [numpy]\nchecks: [{id: shown, cases: [{args: [1], public: true}]}]"
    )
    noise = "y = np.random.default_rng(x).integers(256, size=(3, 300, 500), dtype='u1')"
    with Grader(make_course(yaml, code(noise, "return y"))) as grader:
        report = grader.grade("task", code(noise, "y[2, 299, 7] ^= 128", "return y"))
    found = drawn(report)
    assert red(found["difference"]) == [[74, 1]]
    assert np.argwhere(found["expected"] != found["actual"]).tolist() == [[74, 1, 2]]
    assert sum(len(each.png) for each in report.checks[0].example.pictures) < 100_000


def test_boxes_are_not_drawn_and_an_older_report_loads(make_course):
    case = "{args: [!array [[0.5, 1, 10, 12], [3, 4, 8, 9]]], public: true}"
    yaml = f"function: f\nmodules: [numpy]\nchecks: [{{id: shown, cases: [{case}]}}]"
    with Grader(make_course(yaml, code("return x @ x.T"))) as grader:
        report = grader.grade("task", code("return x"))
    stored = report.to_dict()
    assert stored["checks"][0]["example"].pop("pictures") == []
    assert msgspec.convert(stored, Report) == report


def test_the_file_has_pictures_and_keeps_text_as_text(graded):
    report = graded("print('<script>\\x1b')", "return x / 50")
    assert msgspec.json.decode(json.dumps(report.to_dict()), type=Report) == report
    with i18n.language("ru"):
        page = html.render(report, "<b>look")
    for wanted in ('<html lang="ru">', "&lt;script&gt;\\x1b", "&lt;b&gt;look", "Неверные пиксели"):
        assert wanted in page
    for unwanted in ("<script", "://"):
        assert unwanted not in page
    example = check_of(report, "shown").example
    assert html.pictures_html(example).count('width="255" height="170"') == 4
    assert "style=" not in html.pictures_html(example)
    assert html.pictures_html(replace(example, pictures=())) == ""


def test_the_command_writes_a_rejected_file_as_html():
    done = cli("check", "-", "--format", "html", stdin="def <i>(:")
    assert done.returncode == 1
    assert done.stdout.startswith("<!doctype html>")
    assert "line 1: def &lt;i&gt;(:" in done.stdout


def test_a_homework_has_a_part_for_each_task(grader):
    report = grader.grade("hw1", "def make_batches(*given):\n    return 0\n")
    page = html.render(report)
    assert page.count("<table>") == len(report.tasks) > 1
    assert all(f"<h2>{task.id}" in page for task in report.tasks)


def test_an_example_that_can_be_seen_comes_before_single_pixels(grader):
    source = (ROOT / "submissions/convolve/clipped_to_byte.py").read_text()
    report = grader.grade("convolve", source)
    (shown,) = (each.example for each in report.checks if each.example and not each.same_as)
    assert [each.width * each.height >= 4 for each in shown.pictures] == [True] * 5
    assert grader.grade("convolve", source) == report


def test_a_single_pixel_is_shown_if_only_a_hidden_case_is_larger(make_course):
    cases = "[{args: [!uint8 [[9]]], public: true}, {args: [!uint8 [[1, 2], [3, 4]]]}]"
    yaml = f"function: f\nmodules: [numpy]\nchecks: [{{id: shown, cases: {cases}}}]"
    with Grader(make_course(yaml, code("return x"))) as grader:
        assert drawn(grader.grade("task", code("return x + 1")))["input"].shape == (1, 1, 3)
