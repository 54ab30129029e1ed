"""Exercises on arrays, from exercise.yaml to the report."""

import pytest

from grader import Grader
from grader.authoring.mutation_testing import mutation_test
from grader.course.format.exercise_files import is_installed
from grader.errors import CourseError
from tests.authoring.proving import problems_of
from tests.helpers import check_of, load, quick_only, unpassed, write_course

np = pytest.importorskip("numpy")

FLIP = """
function: f
modules: [numpy]
checks:
  - id: flips
    cases:
      - {args: [!uint8 [[1, 2, 3], [4, 5, 250]]], public: true, expect: [[3, 2, 1], [250, 5, 4]]}
      - {args: [!array {dtype: uint8, data: [], shape: [0, 4]}]}
  - {id: drawn, generator: image}
  - {id: unchanged, rule: inputs_unchanged}
"""
IMAGE = """
import numpy as np
def image(rng, size):
    return (np.random.default_rng(rng.getrandbits(32)).integers(256, size=(size, 5), dtype="u1"),)
"""


def returning(expression, before="pass"):
    return f"import numpy as np\ndef f(x):\n    {before}\n    return {expression}\n"


@pytest.fixture(scope="module")
def flip(tmp_path_factory):
    root = write_course(
        tmp_path_factory.mktemp("flip"), FLIP, returning("x[:, ::-1]"), checks=IMAGE
    )
    with Grader(root) as grader:
        yield lambda *code, lang="en": grader.grade("task", returning(*code), lang=lang)


@pytest.fixture(scope="module")
def written_only(tmp_path_factory):
    yaml = FLIP.replace("  - {id: drawn, generator: image}\n", "")
    root = write_course(tmp_path_factory.mktemp("written"), yaml, returning("x[:, ::-1]"))
    with Grader(root) as grader:
        yield grader


@pytest.mark.parametrize(
    "answer",
    [
        "np.fliplr(x)",
        "np.asfortranarray(x[:, ::-1])",
        "x[:, ::-1].astype('>u8')",
        "np.matrix(x[:, ::-1])",
        "np.ma.array(x[:, ::-1])",
    ],
)
def test_layout_width_and_subclass_do_not_count(flip, answer):
    assert unpassed(flip(answer)) == {}


@pytest.mark.parametrize(
    "answer",
    [
        "x",
        "x[:, ::-1].astype(float)",
        "x[:, ::-1].astype(object)",
        "x[:, ::-1].tolist()",
        "np.ma.masked_greater(x[:, ::-1], 3)",
        "np.broadcast_to(x[:1, :1].sum(), (10**5, 10**5))",
    ],
)
def test_wrong_arrays_fail(flip, answer):
    assert unpassed(flip(answer)) == {"flips": "failed", "drawn": "failed"}


def test_a_changed_array_is_seen(flip):
    assert unpassed(flip("x", "x[:] = x[:, ::-1].copy()")) == {"unchanged": "failed"}


@pytest.mark.parametrize(
    ("answer", "english", "russian"),
    [
        ("x", "4 of 6. The first is `answer[0, 0]`: it is 1, but it must be 3", "4 из 6"),
        ("x[:, ::-1].T", "transposed", "транспонирован"),
        ("x[None, :, ::-1]", "extra axis", "лишняя ось"),
        ("x[:, ::-1].ravel()", "must be (2, 3). The values are right", "по другим осям"),
        ("x[:, ::-1] * 2 // 2", "wrap-around", "переполнение"),
        ("x[:, ::-1] / 1", "same kind as uint8", "того же рода"),
        ("x[:, ::-1].tolist()", "in place of a list", "а не список"),
    ],
)
def test_feedback_names_what_the_values_show(written_only, answer, english, russian):
    for lang, words in (("en", english), ("ru", russian)):
        check = check_of(written_only.grade("task", returning(answer), lang=lang), "flips")
        assert words in check.message
        assert lang == "ru" or ("wrap" in check.message) == ("wrap" in english)
    assert check.example.call == "f(np.array([[1, 2, 3], [4, 5, 250]], dtype=np.uint8))"


def test_a_change_is_placed(written_only):
    report = written_only.grade("task", returning("x", "x[1:, 2] = 9"))
    assert "x[1, 2] was 250, is now 9" in check_of(report, "unchanged").message


def exercise(case, modules="[numpy]", check=""):
    return f"function: f\nmodules: {modules}\nchecks:\n  - id: a\n    cases: [{case}]\n    {check}"


def arguments(root):
    return load(root).cases[0].args


def test_annotations_shape_written_lists(make_course):
    reference = """
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    def f(a: np.ndarray, b: NDArray[np.uint8], c: list[NDArray[np.float32]] | None,
          d: ArrayLike, e: np.float32, g: NDArray[np.floating]) -> NDArray[np.uint8]:
        return b
    """
    case = "{args: [[1.5], !array [[1]], [[2]], !int8 [3], 4, [5.0]], expect: [[1]]}"
    a, b, [c], *rest = arguments(make_course(exercise(case), reference))
    names = [each.dtype.name for each in (a, b, c, *rest)]
    assert names == ["float64", "uint8", "float32", "int8", "float32", "float64"]


def test_files_are_read_and_count_in_the_fingerprint(make_course):
    image = pytest.importorskip("PIL.Image")
    case = "{args: [[!array a.npy, !image b.png, !image {file: b.png, mode: L}]]}"
    root = make_course(exercise(case))
    folder, seen = root / "cases/task", set()
    image.new("RGB", (3, 2), (255, 0, 0)).convert("P").save(folder / "b.png")
    for number in (1, 2):
        np.save(folder / "a.npy", np.asfortranarray([[number, 5], [6, 7]], ">i2"))
        seen.add(load(root).fingerprints)
    [[saved, colour, grey]] = arguments(root)
    assert (saved.tolist(), len(seen)) == ([[2, 5], [6, 7]], 2)
    assert (colour.shape, colour[0, 0].tolist(), grey.shape) == ((2, 3, 3), [255, 0, 0], (2, 3))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("!array [[1], [2, 3]]", "differ in length"),
        ("!uint8 [256]", "256 does not fit the dtype uint8"),
        ("!int8 [1.5]", "1.5 does not fit"),
        ("!array [1, true]", "either numbers or booleans"),
        ("!array {dtype: byte, data: [1]}", "unknown dtype"),
        ("!array {data: [1], shape: [2]}", "do not fill"),
        ("!array ../../reference/task.py", "outside the exercise's folder"),
        ("!array absent.npy", "there is no file"),
        ("!array pickled.npy", "cannot be read as a .npy file of numbers"),
        ("!image exercise.yaml", "cannot be read as an image"),
        ("!tensor [1]", "add `torch` to `modules`"),
    ],
)
def test_a_faulty_array_gets_its_line_and_cause(make_course, value, cause):
    root = make_course(exercise(f"{{args: [{value}]}}"))
    np.save(root / "cases/task/pickled.npy", np.array([{}]))
    with pytest.raises(CourseError, match=f"exercise.yaml:5: .*{cause}"):
        arguments(root)


def test_a_judge_gets_real_arrays(make_course):
    judge = (
        "def same_sum(answer, expected, x):\n    return answer.sum() == expected.sum() == x.sum()"
    )
    root = make_course(exercise("{args: [!array [1, 2]]}", check="judge: same_sum"), checks=judge)
    with Grader(root) as grader:
        statuses = [grader.grade("task", returning(each)).status for each in ("x[::-1]", "x + 1")]
    assert statuses == ["passed", "failed"]


@pytest.mark.slow
def test_a_full_hd_image_fits_the_default_limits_in_any_width(make_course):
    root = make_course(exercise("{args: [!array big.npy], public: true}"))
    np.save(root / "cases/task/big.npy", np.zeros((1080, 1920, 3), np.uint8))
    with Grader(root) as grader:
        assert grader.grade("task", returning("x.astype(int)")).status == "passed"
        example = grader.grade("task", returning("x + 1")).checks[0].example
    assert example.call.endswith("0, ...], dtype=np.uint8).reshape(1080, 1920, 3))")
    assert len(example.call + example.expected + example.actual) < 500
    with pytest.raises(CourseError, match="answer_mib"):
        arguments(make_course(exercise("{args: [!array big.npy]}"), returning("x / 2")))


def test_verify_prints_a_case_with_an_array(make_course):
    root = make_course(exercise("{args: [!uint8 [0, 9]]}"), returning("x > 1"))
    assert "{args: [!uint8 [" in problems_of(mutation_test, root)


LIBRARIES = {
    "cv2": ("[numpy, cv2]", "!uint8", "cv2.blur(cv2.resize(x, (600, 600)), (5, 5))"),
    "PIL.Image": ("[numpy, PIL]", "!uint8", "np.asarray(PIL.Image.fromarray(x).resize((9, 9)))"),
    "torch": (
        "[numpy, torch]",
        "!tensor",
        "[torch.autograd.grad((w := x.float().requires_grad_()).square().sum(), w), w @ w,"
        " repr(w), torch.optim.Adam([w]).step(),"
        " x.T.bfloat16(), torch.nn.functional.conv2d(w[None], w[None, None])]",
    ),
}


@pytest.mark.parametrize("module", quick_only(LIBRARIES, "PIL.Image"))
def test_a_library_works_in_the_sandbox(make_course, module):
    if not is_installed(module):
        pytest.skip(f"{module} is not installed")
    modules, tag, answer = LIBRARIES[module]
    right, wrong = (f"import {module}\n" + returning(answer, step) for step in ("pass", "x += 1"))
    root = make_course(
        exercise(f"{{args: [{tag} [[1, 2], [3, 4]]], public: true}}", modules), right
    )
    with Grader(root) as grader:
        assert grader.grade("task", right).status == "passed"
        assert "Elements that differ" in grader.grade("task", wrong).checks[0].message
