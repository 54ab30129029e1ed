from dataclasses import replace

import pytest

from grader import i18n
from grader.feedback.files import files_id, given_files, wrong_files
from grader.feedback.pictures import pictures_of
from grader.judge.comparator import compare
from grader.report import Example, ShownFile
from tests.judge.test_files import case_of, left, picture, saved

RED_BLUE = picture("RGB", (5, 5, 5), (200, 0, 10))


def explained(expected, actual, **options):
    case, observation = case_of(expected, **options), left(actual)
    found = compare(case, observation).file
    return wrong_files(case, observation, found, Example("f()", "None", "None"))


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        (b"a\nb\n", b"a\nc\n", "The first difference is on line 2."),
        (b"a\nb\n", b"a\n", "The first difference is on line 2."),
        (b"a", b"", "It is empty."),
        (b"a" * 999 + b"b", b"a" * 999 + b"c", "character 1000 on, it has 'c', where 'b' is"),
        (b"cat", "сat".encode(), "the Cyrillic “с”"),
        ("я".encode(), "я".encode("cp1251"), "It is not in UTF-8"),
        ("я".encode("cp1251"), "я".encode(), "asks for another encoding"),
        (b"a", "a".encode("utf-16"), "It must be plain text"),
        (b"\xef\xbb\xbfa", b"a", "utf-8-sig"),
        (b"\0\1\2", b"\0\1\3", "offset 2 is 0x03, but it must be 0x02."),
        (b"A\0", b"A", "Its size in bytes is 1, but it must be 2."),
        (saved(RED_BLUE), b"text", "It must be a PNG image"),
        (saved(RED_BLUE), saved(RED_BLUE, "JPEG"), "as PNG, but it is in the format JPEG."),
        (saved(RED_BLUE), saved(RED_BLUE.resize((1, 2))), "are 1×2, but they must be 2×1."),
        (saved(RED_BLUE.convert("L")), saved(RED_BLUE), "is in colour, but it must be grey."),
        (
            saved(RED_BLUE),
            saved(picture("RGB", (5, 5, 5), (10, 0, 200))),
            "x=1, y=0: it is (10, 0, 200), but it must be (200, 0, 10). Red and blue are swapped",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_wrong_in_a_file(expected, actual, words):
    message = explained({"out.txt": expected}, {"out.txt": actual}).message
    assert message.startswith("The file `out.txt` is wrong.")
    assert words in message
    with i18n.language("ru"):
        assert "`out.txt` неверно" in explained({"out.txt": expected}, {"out.txt": actual}).message


def test_text_gets_a_line_diff():
    assert explained({"a": b"1\r\n2\r\n"}, {"a": b"1\n3\n"}).example.diff == "  1\n- 2\n+ 3"


def test_a_missing_file_is_named_with_the_one_that_was_meant():
    found = explained({"out/sum.csv": b"1"}, {"log": b"", "Sum\x1b.csv": b"1"})
    assert found.message == (
        "The code must write the file `out/sum.csv`, but it does not. "
        "It writes `Sum\\x1b.csv`: check the name."
    )
    assert found.example.expected == "out/sum.csv: '1'"
    assert found.example.actual == "out/sum.csv: (no such file)"


def test_an_example_shows_the_cases_own_files():
    start = {
        "a.csv": b"\xef\xbb\xbfa\r\n\xff\n",
        "long": b"x\n" * 99,
        "none": b"",
        "raw": b"\0\1",
        "in.png": saved(RED_BLUE.convert("RGBA")),
    }
    assert given_files(case_of({}, start, common={"shared": b"1"})) == (
        ShownFile("a.csv", "a\\r\n\\xff", "begins with a byte order mark, not in UTF-8"),
        ShownFile("long", "x\n" * 20 + "…"),
        ShownFile("none", "", "empty"),
        ShownFile("raw", "b'\\x00\\x01'", "2 bytes"),
        ShownFile("in.png", "[(5, 5, 5), (200, 0, 10)]", "PNG, 2×1, mode RGBA"),
    )
    many = given_files(case_of({}, {str(number): b"" for number in range(15)}))
    assert many[-1].note == "… and 3 more files"


def test_cases_with_other_files_are_told_apart():
    one, other = (case_of({}, {"a": b"x" * 9999 + end}) for end in (b"1", b"2"))
    assert given_files(one) == given_files(other)
    assert files_id(replace(one)) == files_id(one) != files_id(other)


def test_a_wrong_image_is_drawn_beside_the_input():
    pytest.importorskip("numpy")
    case = case_of({"out.png": saved(RED_BLUE.convert("LA"))}, {"in.png": saved(RED_BLUE)})
    observation = left({"out.png": saved(picture("LA", (5, 255), (9, 100)))})
    pictures = pictures_of(case, observation, compare(case, observation))
    assert [(each.role, each.name) for each in pictures] == [
        ("input", "in.png"),
        ("expected", "out.png"),
        ("actual", "out.png"),
        ("difference", "out.png"),
    ]
