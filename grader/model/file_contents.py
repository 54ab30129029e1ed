"""What a file holds, in the form in which it is compared: text, exact pixels, or else bytes.

It needs no NumPy, and imports Pillow only to read an image. Only a child may read a solution's
image. The grader's own process reads just the course's.
"""

import io
import re
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from grader.model.case import Case
from grader.model.environment import MIB, WorkFile
from grader.model.values.arrays import DTYPES, Array

MOST_PIXELS = 2**26
_LARGEST_GIVEN = 32 * MIB
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")  # these are text in an older encoding too
_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}.\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "AVIF": rb".{4}ftypavi[fs]",
    "QOI": rb"qoif",
    "PPM": rb"P[1-6f]\s",
}
_NETPBM_SUFFIXES = (".pbm", ".pfm", ".pgm", ".pnm", ".ppm")  # any text may begin as these do
# In these a sample has at most 8 bits, or Pillow itself refuses the file.
_SHALLOW_FORMATS = "BMP DCX DIB GIF JPEG MPO MSP PCX PSD QOI SUN TGA WEBP XBM".split()  # noqa: SIM905
DEEP_MODES = ("I", "F")  # by their first letter; each has one channel
_BITS, _LAYOUT, _COLOUR_MAP, _SAMPLE_FORMAT = 258, 284, 320, 339  # tags of TIFF
_UNSIGNED, _SIGNED = 1, 2
_IN_PLANES = 2
_FRAME_COST = 1024  # in pixels, so that tiny frames are bounded too
REMEDY = "save its array as a .npy file, and name that"

# One plane for each channel: grey or red, green and blue, and then alpha if any pixel needs it.
Frame = list[Array]


class Image(NamedTuple):
    """What an image file shows, however it is stored."""

    format: str
    frames: list[Frame]

    @property
    def cost(self) -> int:
        """Its pixels, as they count against the limit of `_read_image`."""
        return sum(max(frame[0].size, _FRAME_COST) for frame in self.frames)


class TooManyPixels(Exception):
    """An image was not unpacked, because of the size that it states."""


Content = str | Image | bytes


def content_of(name: str, data: bytes, most_pixels: int = MOST_PIXELS) -> Content:
    """Raises `TooManyPixels`. Text keeps each byte that is not UTF-8 as a lone surrogate."""
    if format := _image_format(name, data):
        return _read_image(data, format, most_pixels) or data
    if _CONTROL_BYTE.search(data) or name.lower().endswith(".bin"):
        return data
    try:
        errors = "surrogateescape" if name.lower().endswith(_TEXT_SUFFIXES) else "strict"
        return data.decode("utf-8", errors)
    except UnicodeDecodeError:
        return data


def given_content(file: WorkFile) -> Content | None:
    """What one of the course's own files holds, or None if it is too large to look into."""
    if file.original and file.original.stat().st_size > _LARGEST_GIVEN:
        return None
    try:
        return content_of(file.name, file.read())
    except TooManyPixels:
        return None


def files_at_start(case: Case) -> dict[str, WorkFile]:
    return {file.name: file for file in (*case.common_files, *case.files)}


def changes(described: Any) -> dict[str, Content | None] | None:
    """Each file that a child says it wrote, or None for one that it removed.

    The whole is None if that was too much to send, or is not in the form of `child/folder.py`.
    """
    if described is None:
        return {}
    if type(described) is not dict or not all(type(name) is str for name in described):
        return None
    found: dict[str, Content | None] = {}
    for name, content in described.items():
        match content:
            case None | str() | bytes():
                found[name] = content
            case str(format), [_, *_] as frames if all(map(_is_frame, frames)):
                found[name] = Image(format[:20], list(frames))
            case _:
                return None
    return found


def _is_frame(planes: Any) -> bool:
    if type(planes) is not list or not 1 <= len(planes) <= 4:
        return False
    if not all(type(each) is Array and len(each.shape) == 2 and each.size for each in planes):
        return False
    forms = {(each.library, each.dtype, each.shape) for each in planes}
    return len(forms) == 1 and planes[0].library == "numpy" and planes[0].kind in (int, float)


def unread_images(case: Case, described: Any) -> Iterator[str]:
    """The images that the reference made, and that only a comparison of bytes is left for."""
    for name, content in (changes(described) or {}).items():
        is_unread = isinstance(content, bytes) and _image_format(name, content)
        if is_unread and all(content != file.read() for file in files_at_start(case).values()):
            yield name


def alike(*frames: Frame) -> list[Frame]:
    """The frames with the same channels: colours if any has them, and alpha likewise."""
    has_colour = any(len(frame) >= 3 for frame in frames)
    has_alpha = any(len(frame) % 2 == 0 for frame in frames)
    widened = []
    for frame in frames:
        planes = frame[:3] if len(frame) >= 3 else frame[:1] * (3 if has_colour else 1)
        if len(frame) % 2 == 0:
            planes.append(frame[-1])
        elif has_alpha:
            planes.append(replace(frame[0], data=b"\xff" * len(frame[0].data)))
        widened.append(planes)
    return widened


def _image_format(name: str, content: bytes) -> str | None:
    """The format that a file's first bytes announce."""
    for format, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return format if format != "PPM" or name.lower().endswith(_NETPBM_SUFFIXES) else None
    return None


def _read_image(content: bytes, format: str, most_pixels: int) -> Image | None:
    """None if Pillow is missing, or cannot read every sample exactly."""
    try:
        from PIL.Image import DecompressionBombError
    except ImportError:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return Image(format, _frames(content, format, most_pixels))
    except DecompressionBombError:
        raise TooManyPixels from None
    except (TooManyPixels, MemoryError):
        raise
    except Exception:  # each of Pillow's readers has errors of its own for a damaged file
        return None


def stored_mode(content: bytes, format: str) -> str:
    """Pillow's mode, for an image that `_read_image` has read."""
    return str(_open(content, format).mode)


def _open(content: bytes, format: str) -> Any:
    import PIL.Image

    return PIL.Image.open(io.BytesIO(content), formats=[format])


def _frames(content: bytes, format: str, most_pixels: int) -> list[Frame]:
    image = _open(content, format)
    frames: list[Frame] = []
    while True:
        most_pixels -= max(image.width * image.height, _FRAME_COST)
        if most_pixels < 0:
            raise TooManyPixels
        dtype, planes = _planes(image, content)
        if len(planes) in (2, 4) and not planes[-1].strip(b"\xff"):
            del planes[-1]
        if len(planes) >= 3 and planes[0] == planes[1] == planes[2]:
            del planes[1:3]
        frames.append([Array("numpy", dtype, (image.height, image.width), p) for p in planes])
        if format == "JPEG":  # its other frames are previews
            return frames
        try:
            image.seek(len(frames))
        except EOFError:
            return frames


def _planes(image: Any, content: bytes) -> tuple[str, list[bytes]]:
    """The dtype, and the samples of each channel, of the current frame."""
    if dtype := tiff_dtype(image):
        return dtype, [image.tobytes()]
    if image.mode == "F":
        return "float32", [image.tobytes()]
    if image.mode == "I" and image.format == "TIFF":
        return "int32", [image.tobytes()]
    bits = sample_bits(image, content)
    if image.mode.startswith("I") and "transparency" not in image.info:
        samples = image.convert("I").tobytes("raw", "I;16B")
        return "uint16", [_joined(samples[::2], samples[1::2])]
    if bits > 8:
        return "uint16", _deep_colours(image, content)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    return "uint8", [image.getchannel(band).tobytes() for band in image.getbands()]


def _deep_colours(image: Any, content: bytes) -> list[bytes]:
    """Pillow keeps only the high byte of a colour. Told the wrong byte order, it keeps the low."""
    is_in_planes = image.format == "TIFF" and image.tag_v2.get(_LAYOUT) == _IN_PLANES
    if image.tell() or is_in_planes or "transparency" in image.info:
        raise ValueError("its samples would be cut")
    again = _open(content, image.format)
    again.tile = [tile._replace(args=_other_byte_order(tile.args)) for tile in again.tile]
    pairs = zip(image.split(), again.split(), strict=True)
    return [_joined(high.tobytes(), low.tobytes()) for high, low in pairs]


def _other_byte_order(arguments: Any) -> Any:
    """A decoder's arguments, which are the layout of its samples or begin with it."""
    if not isinstance(arguments, str):
        return _other_byte_order(str(arguments[0])), *arguments[1:]
    channels, _, order = arguments.replace("16N", "16" + sys.byteorder[0].upper()).partition(";")
    if channels not in ("RGB", "RGBA") or order not in ("16B", "16L"):
        raise ValueError("its samples would be cut")
    return f"{channels};{'16L' if order == '16B' else '16B'}"


def _joined(high: bytes, low: bytes) -> bytes:
    samples = bytearray(DTYPES["uint16"].size * len(high))
    samples[::2], samples[1::2] = (low, high) if sys.byteorder == "little" else (high, low)
    return bytes(samples)


def sample_bits(image: Any, content: bytes) -> int:
    """How many bits the file has for its deepest sample. A format that we cannot ask is refused."""
    match image.format:
        case "PNG":
            return content[24]
        case "ICO" | "ICNS":  # these may hold PNG files
            return max([8, *b"".join(re.findall(rb"(?s)\x89PNG.{8}IHDR.{8}(.)", content))])
        case "TIFF":
            colours = image.tag_v2.get(_COLOUR_MAP, ()) if image.mode.startswith("P") else ()
            is_fine = any(each % 257 and each % 256 for each in colours)
            return 16 if is_fine else int(max(image.tag_v2.get(_BITS, [1])))
        case "PPM":
            return 32 if image.mode == "F" else largest_in_netpbm(image).bit_length()
        case "SGI":
            return 8 * content[3]
        case "AVIF":
            flags = re.findall(rb"(?s)av1C\x81.(.)", content)
            return max(12 if flag & 0x20 else 10 if flag & 0x40 else 8 for (flag,) in flags)
        case "JPEG2000":
            count_at = content.index(b"\xff\x4f\xff\x51") + 41
            depths = {each + 1 for each in content[count_at + 1 :: 3][: content[count_at]]}
            if max(depths) <= 8 or depths == {16}:  # Pillow shifts others, and signed ones
                return max(depths)
        case name if name in _SHALLOW_FORMATS:
            return 8
    raise ValueError(f"this kind of {image.format} may not be read exactly: use PNG, or {REMEDY}")


def largest_in_netpbm(image: Any) -> int:
    """The value that a PGM or PPM file calls white. It is 255 for any other."""
    if image.format != "PPM" or image.mode in ("1", "F"):
        return 255
    decoder, _box, _offset, arguments = image.tile[0]
    return int(arguments[-1]) if decoder != "raw" else 65535 if image.mode == "I" else 255


def tiff_dtype(image: Any) -> str | None:
    """The dtype of samples for which Pillow has no mode: signed of 8 bits, or unsigned of 32."""
    if image.format != "TIFF":
        return None
    if image.mode in DEEP_MODES and image.tag_v2.prefix == b"MM" and image.use_load_libtiff:
        raise ValueError(f"Pillow swaps the bytes of such a compressed, big-endian TIFF: {REMEDY}")
    kind = image.mode, image.tag_v2.get(_SAMPLE_FORMAT, [_UNSIGNED])[0]
    return {("L", _SIGNED): "int8", ("I", _UNSIGNED): "uint32"}.get(kind)
