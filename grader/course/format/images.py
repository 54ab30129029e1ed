"""Reads an image's samples exactly, or says why it cannot. Pillow would cut deep ones silently."""

import io
import re
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

_PLAIN_MODES = ("L", "LA", "RGB", "RGBA")
_DEEP_MODES = ("I", "F")  # by their first letter; each has one channel
# In these a sample has at most 8 bits, or Pillow itself refuses the file.
_SHALLOW_FORMATS = "BMP DCX DIB GIF JPEG MPO MSP PCX PSD QOI SUN TGA WEBP XBM".split()  # noqa: SIM905
_ONE_PICTURE = ("MPO", "PSD")  # their other frames are previews or layers
_BITS, _COLOUR_MAP, _SAMPLE_FORMAT = 258, 320, 339  # tags of TIFF
_UNSIGNED, _SIGNED = 1, 2
_REMEDY = "save its array as a .npy file, and name that"


def pixels(content: bytes, mode: str | None) -> Any:
    """The upright pixels as a NumPy array, in one of Pillow's modes if that is given."""
    try:
        opened = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        raise ValueError(f"Pillow knows no such format, or no such samples: {_REMEDY}") from None
    with opened as stored:
        if (frames := getattr(stored, "n_frames", 1)) > 1 and stored.format not in _ONE_PICTURE:
            raise ValueError(f"it has {frames} frames: save one alone, or {_REMEDY}")
        bits, is_deep = _bits(stored, content), stored.mode.startswith(_DEEP_MODES)
        if bits > 8 and not is_deep:
            raise ValueError(f"its samples of {bits} bits would be cut to 8: {_REMEDY}")
        largest = _largest_in_netpbm(stored)  # loading forgets it
        image = ImageOps.exif_transpose(stored)
        if image.mode not in _PLAIN_MODES and not is_deep:  # such as indexes into a palette
            colour = "RGBA" if image.has_transparency_data else "RGB"
            return np.asarray(image.convert(mode or ("L" if image.mode == "1" else colour)))
        decoded = np.asarray(image)
        if stored.format == "TIFF":
            exact = _as_in_tiff(stored, decoded)
        elif largest > 255:  # Pillow has stretched them to 16 bits
            exact = np.rint(decoded * (largest / 65535)).astype(decoded.dtype)
            image = Image.fromarray(exact)
        else:
            exact = decoded
        if not mode:
            return exact
        converted = np.asarray(image.convert(mode))
        must_stay = is_deep or exact.dtype != decoded.dtype
        if must_stay and not np.array_equal(np.atleast_3d(converted)[..., 0], exact, True):
            cause = f"`mode: {mode}` would change its samples of {bits} bits"
            raise ValueError(f"{cause}: leave `mode` out, or save it with 8 bits")
        return converted


def _bits(image: Any, content: bytes) -> int:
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
            return 32 if image.mode == "F" else _largest_in_netpbm(image).bit_length()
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
    raise ValueError(f"this kind of {image.format} may not be read exactly: use PNG, or {_REMEDY}")


def _largest_in_netpbm(image: Any) -> int:
    """The value that a PGM or PPM file calls white. It is 255 for any other."""
    if image.format != "PPM" or image.mode in ("1", "F"):
        return 255
    decoder, _box, _offset, arguments = image.tile[0]
    return int(arguments[-1]) if decoder != "raw" else 65535 if image.mode == "I" else 255


def _as_in_tiff(image: Any, decoded: Any) -> Any:
    """Pillow has no modes for signed samples of 8 bits, or unsigned ones of 32."""
    if image.mode in _DEEP_MODES and image.tag_v2.prefix == b"MM" and image.use_load_libtiff:
        raise ValueError(f"Pillow swaps the bytes of such a compressed, big-endian TIFF: {_REMEDY}")
    kind = image.mode, image.tag_v2.get(_SAMPLE_FORMAT, [_UNSIGNED])[0]
    return decoded.view(
        {("L", _SIGNED): "int8", ("I", _UNSIGNED): "uint32"}.get(kind, decoded.dtype)
    )
