"""An image's samples reach a case exactly as they are stored, or the exercise is refused."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from grader.course.format.written_values import tagged_array
from tests.helpers import slow_among

GREY = np.array([[200, 40000], [0, 65535]], "uint16")
COLOUR = np.dstack([GREY, GREY // 2, GREY // 3])
SAMPLES = {
    "u1": [0, 255],
    "i1": [-128, 100],
    "u2": [200, 40000],
    "i2": [-30000, 200],
    "u4": [200, 2**32 - 2],
    "i4": [-(2**31) + 1, 70000],
    "f2": [0.5, 300],
    "f4": [0.1, -1e30],
    "f8": [0.1, 1e300],
}


def tiff(array, order, compressed=False):
    data = array.astype(array.dtype.newbyteorder(order)).tobytes()
    data = zlib.compress(data) if compressed else data
    height, width, channels = np.atleast_3d(array).shape
    tags = {
        256: width,
        257: height,
        258: 8 * array.itemsize,
        259: 8 if compressed else 1,
        262: 2 if channels > 2 else 1,
        273: 8,
        277: channels,
        278: height,
        279: len(data),
        339: " uif".index(array.dtype.kind),
    }
    entries = b"".join(struct.pack(f"{order}HHIHH", tag, 3, 1, n, 0) for tag, n in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(data))
    return start + data + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def png(array):
    height, width, channels = np.atleast_3d(array).shape
    chunks = {
        b"IHDR": struct.pack(">IIBBxxx", width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels]),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in array)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )


def saved(array, kind, **options):
    Image.fromarray(array).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def by_opencv(array, suffix, *options):
    cv2 = pytest.importorskip("cv2")
    return cv2.imencode(suffix, np.tile(array, (32, 32, 1)), options)[1].tobytes()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "picture").write_bytes(content)
        return np.asarray(
            tagged_array("tensor", {"file": "picture", **options}, tmp_path, {}).build()
        )

    return read


@pytest.mark.parametrize("dtype", SAMPLES)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compressed", [False, True])
def test_no_tiff_is_read_with_other_values(read, dtype, order, compressed):
    grey = np.array([SAMPLES[dtype]], dtype)
    for stored in (grey, np.dstack([grey] * 3)):
        for mode in (None, "L", "I", "I;16", "F")[: 5 if stored is grey else 1]:
            try:
                found = read(tiff(stored, order, compressed), mode=mode)
            except ValueError as error:
                assert ".npy file, and name" in str(error) or "leave `mode` out" in str(error)
                assert mode or stored is not grey or dtype not in ("u1", "i1", "u2")
            else:
                assert found.tolist() == stored.tolist()


@pytest.mark.parametrize(
    "content",
    [
        tiff(GREY, ">"),
        tiff(GREY, ">", compressed=True),
        png(GREY),
        saved(GREY, "JPEG2000"),
        b"P5 2 2 65535 " + GREY.astype(">u2").tobytes(),
        b"P2 2 2 65535 200 40000 0 65535\n",
    ],
    ids=range(6),
)
def test_deep_grey_is_read_exactly_and_never_clipped(read, content):
    for options in ({}, {"mode": "I"}, {"dtype": "float32"}, {"dtype": "int64"}):
        assert read(content, **options).tolist() == GREY.tolist()
    for mode in ("L", "RGB", "1"):
        with pytest.raises(ValueError, match=f"`mode: {mode}` would change .* leave `mode` out"):
            read(content, mode=mode)
    for dtype in ("uint8", "int16", "float16", "bfloat16"):
        with pytest.raises(ValueError, match=f"do not fit {dtype}: choose a wider `dtype`"):
            read(content, dtype=dtype)


@pytest.mark.parametrize("largest", [256, 1000, 4095, 65534])
def test_a_pgm_keeps_its_own_scale(read, largest):
    row = np.arange(largest + 1)
    content = b"P5 %d 1 %d " % (len(row), largest) + row.astype(">u2").tobytes()
    assert read(content).tolist() == read(content, mode="F").tolist() == [row.tolist()]


DEEP_COLOUR = {
    "png": lambda: png(COLOUR),
    "png with alpha": lambda: png(np.dstack([COLOUR, GREY])),
    "grey png with alpha": lambda: png(COLOUR[..., :2]),
    "icon": lambda: struct.pack("<3H4B2H2I", 0, 1, 1, 2, 2, 0, 0, 1, 32, 99, 22) + png(COLOUR),
    "tiff": lambda: tiff(COLOUR, ">"),
    "ppm": lambda: b"P6 2 2 65535 " + COLOUR.astype(">u2").tobytes(),
    "plain ppm": lambda: b"P3 1 1 1000 1 2 999\n",
    "sgi": lambda: saved(GREY.astype("uint8"), "SGI", bpc=2),
    "jpeg 2000": lambda: by_opencv(COLOUR, ".jp2"),
}


@pytest.mark.parametrize("name", slow_among(DEEP_COLOUR, "jpeg 2000"))
@pytest.mark.parametrize("options", [{}, {"mode": "L"}, {"dtype": "uint16"}], ids=str)
def test_samples_that_would_be_cut_are_refused(read, name, options):
    with pytest.raises(ValueError, match=r"1\d bits would be cut to 8: save its array as a \.npy"):
        read(DEEP_COLOUR[name](), **options)


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG"])
def test_several_frames_are_refused(read, kind):
    first, second = (np.full((2, 2), shade, "uint8") for shade in (0, 255))
    with pytest.raises(ValueError, match="2 frames: save one alone"):
        read(saved(first, kind, save_all=True, append_images=[Image.fromarray(second)]))


def test_a_format_of_unknown_depth_is_refused(read):
    with pytest.raises(ValueError, match="may not be read exactly: use PNG"):
        read(saved(COLOUR.astype("uint8"), "DDS"))


@pytest.mark.parametrize("kind", "PNG TIFF PPM BMP GIF JPEG JPEG2000 SGI TGA ICO WEBP".split())  # noqa: SIM905
def test_an_ordinary_image_is_read_as_pillow_reads_it(read, kind):
    content = saved(np.arange(768, dtype="uint8").reshape(16, 16, 3), kind)
    for mode in (None, "L"):
        wanted = np.asarray(Image.open(io.BytesIO(content)).convert(mode or "RGB"))
        assert read(content, mode=mode).tolist() == wanted.tolist()
