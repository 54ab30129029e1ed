"""Files go the way that they do in a grade: described, encoded, decoded and compared."""

import io
import pickle
import struct
import sys
import zlib

import pytest

from grader.judge.comparator import compare
from grader.judge.files import FileFault
from grader.judge.verdicts import judge, right_value
from grader.model.case import Case, Comparison, Steps
from grader.model.environment import WorkFile
from grader.model.file_contents import unread_images
from grader.model.observation import Ending, Observation, Outcome
from grader.model.values.arrays import Array
from grader.model.values.comparing import Equality
from grader.model.values.encoding import decode, encode
from grader.sandbox.child.folder import described

Image = pytest.importorskip("PIL.Image")


def left(files):
    encoded = encode(described(files))
    return Observation(
        [Outcome(Ending.RETURNED)], files=decode(b"".join([encoded, b"\n", *encoded.elements]))
    )


def case_of(expected, start=None, common=None, tolerance=0):
    own, shared = (
        tuple(WorkFile(*pair) for pair in (each or {}).items()) for each in (start, common)
    )
    return Case(
        Steps(("f()",), b"", function="f"),
        pickle.dumps(()),
        comparison=Comparison(Equality(tolerance), files=True),
        expected=left(expected),
        files=own,
        common_files=shared,
    )


def fault(expected, actual, **options):
    mismatch = compare(case_of(expected, **options), left(actual))
    return mismatch and mismatch.file.fault


def are_equal(name, expected, actual, **options):
    return not fault({name: expected}, {name: actual}, **options)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def picture(mode, *pixels):
    image = Image.new(mode, (len(pixels), 1))
    image.putdata(pixels)
    return image


def raw_png(width, height, bits, colour_type, rows):
    header = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("expected", "actual", "wanted"),
    [
        ({"out": b"1"}, {"out": b"1"}, None),
        ({"out": b"1"}, {"out": b"2"}, FileFault.CONTENT),
        ({"out": b""}, {}, FileFault.MISSING),
        ({"out": b"1"}, {"a": b"1"}, FileFault.MISSING),
        ({}, {"a": b""}, FileFault.EXTRA),
        ({}, {"in": None}, FileFault.REMOVED),
        ({"in": b"new"}, {"in": None}, FileFault.REMOVED),
        ({"in": None}, {}, FileFault.NOT_REMOVED),
        ({"in": None}, {"in": b""}, FileFault.NOT_REMOVED),
        ({"in": None}, {"in": None}, None),
        ({}, {"in": b"common\n"}, FileFault.CHANGED),
        ({}, {"shared": b"other"}, FileFault.CHANGED),
        ({"in": b"new"}, {}, FileFault.NOT_CHANGED),
        ({}, {"in": b"own\r\n"}, None),
        ({"in": b"own"}, {}, None),
    ],
)
def test_the_folder_must_end_as_the_references_does(expected, actual, wanted):
    common = {"in": b"common\n", "shared": b"s"}
    assert fault(expected, actual, start={"in": b"own\n"}, common=common) is wanted


@pytest.mark.parametrize(
    ("name", "expected", "actual", "equal"),
    [
        ("a.csv", b"a,b\r\n1,2\r\n", b"a,b \n1,2\n\n", True),
        ("a.csv", b"a\nb", b"a\n\nb", False),
        ("a.csv", b"a", b" a", False),
        ("a.csv", b"a", b"\xef\xbb\xbfa", True),
        ("a.csv", b"\xef\xbb\xbfa", b"a", False),
        ("a.csv", "я\r\n".encode("cp1251"), "я\n".encode("cp1251"), True),
        ("a.csv", "я".encode(), "я".encode("cp1251"), False),
        ("a.csv", "я".encode("cp1251"), "ю".encode("cp1251"), False),
        ("a", b"\x00\x01\n", b"\x00\x01", False),
        ("a", b"\xff ", b"\xff", False),
        ("a.bin", b"A ", b"A", False),
        ("a.txt", b"P1 1 1 0", b"P1\n1 1\n0", False),
        ("a.pbm", b"P1 1 1 0", b"P1\n1 1\n0", True),
    ],
)
def test_text_is_compared_as_it_looks_and_the_rest_by_bytes(name, expected, actual, equal):
    assert are_equal(name, expected, actual) is equal


def test_an_image_may_be_stored_in_any_way():
    grey = picture("L", 0, 7, 255)
    others = [saved(grey.convert(mode)) for mode in ("RGB", "RGBA", "LA", "P")]
    for other in [*others, saved(grey, compress_level=0, dpi=(300, 300))]:
        assert are_equal("a.png", saved(grey), other)
        assert not fault({}, {"a.png": other}, start={"a.png": saved(grey)})
    assert are_equal("a.png", saved(picture("L", 0, 255)), saved(picture("1", 0, 1)))


def test_a_wrong_image_fails():
    grey = picture("L", 0, 7)
    for other in [
        saved(picture("L", 0, 8)),
        saved(picture("L", 0, 7, 7)),
        saved(picture("RGB", (0, 0, 0), (7, 7, 8))),
        saved(picture("LA", (0, 255), (7, 254))),
        saved(picture("I;16", 0, 7)),
        saved(grey, transparency=7),
        saved(grey, "BMP"),
        saved(grey)[:45],
        b"text",
    ]:
        assert not are_equal("a.png", saved(grey), other)


@pytest.mark.parametrize("has_numpy", [True, False])
def test_the_tolerance_applies_to_pixels(has_numpy, monkeypatch):
    if not has_numpy:
        monkeypatch.setitem(sys.modules, "numpy", None)
    grey, tinted = saved(picture("L", 0, 100)), saved(picture("RGB", (0, 0, 0), (99, 100, 102)))
    assert are_equal("a.png", grey, tinted, tolerance=2)
    assert not are_equal("a.png", grey, tinted, tolerance=1)


def test_every_bit_and_every_frame_counts():
    def deep(blue):
        return raw_png(1, 1, 16, 2, b"\0" + struct.pack(">3H", 1000, 2000, blue))

    def frames(format, *values):
        first, *rest = (picture("L", value, 9) for value in values)
        return saved(first, format, save_all=True, append_images=rest)

    assert not are_equal("a.png", deep(3000), deep(3001))
    assert are_equal("a.png", deep(3000), deep(3001), tolerance=1)
    assert not are_equal("a.png", saved(picture("I;16", 300)), saved(picture("I;16", 301)))
    floats = [saved(picture("F", value), "TIFF") for value in (0.25, 0.26)]
    assert not are_equal("a.tif", *floats)
    assert are_equal("a.tif", *floats, tolerance=0.02)
    for format in ("GIF", "TIFF", "PNG"):
        assert not are_equal("a", frames(format, 1, 2), frames(format, 1, 3))
        assert not are_equal("a", frames(format, 1, 2), frames(format, 1, 2, 3))
        assert are_equal("a", frames(format, 1, 2), frames(format, 1, 3), tolerance=1)


@pytest.mark.parametrize("side", [9000, 100_000])
def test_an_image_that_states_a_huge_size_is_not_unpacked(side):
    assert fault({}, {"a.png": raw_png(side, side, 8, 0, b"")}) is FileFault.TOO_LARGE


def test_the_build_can_learn_which_images_were_not_read(monkeypatch):
    whole = saved(picture("L", 1))
    files = {"made.png": whole, "copy.png": whole[:40], "fake.jpg": b"text"}
    case = case_of({}, start={"in.png": whole[:40]})
    assert list(unread_images(case, described(files))) == []
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    assert list(unread_images(case, described(files))) == ["made.png"]


PLANE, WIDER = (Array("numpy", "uint8", (1, width), bytes(width)) for width in (1, 2))


@pytest.mark.parametrize(
    "content", [1, (), ("PNG", []), ("PNG", [[]]), ("PNG", [[1]]), ("PNG", [[PLANE, WIDER]])]
)
def test_a_description_in_another_form_fails(content):
    case = case_of({"a": saved(picture("L", 0))})
    for files in ({"a": content}, {1: "a"}, content):
        assert judge(case, Observation([Outcome(Ending.RETURNED)], files=files)).verdict == "failed"


def test_a_right_value_does_not_pass_alone():
    assert right_value(case_of({})) is None


def test_a_mistakes_files_are_a_model_too():
    case, model = case_of({"a": b"right"}), left({"a": b"wrong\n"})
    assert not compare(case, left({"a": b"wrong"}), model)
    assert compare(case, left({"a": b"right"}), model)
