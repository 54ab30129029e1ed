"""Misreadings of the rules.

Writing in place and recomputing give the right values, so they are not here: the
`inputs_unchanged` rule and the hint of `large_image` explain them.
"""

from collections.abc import Callable
from itertools import accumulate
from operator import add

Image = list[list[int]]


def _scan(image: Image, upwards: bool, shift: int, plus: Callable[[int, int], int] = add) -> Image:
    """Adds to each pixel the result `shift` columns along in the row that was done before it."""
    out: Image = []
    for row in image[::-1] if upwards else image:
        before = out[-1] if out else [0] * len(row)
        out.append(list(map(plus, row, _shifted(before, shift))))
    return out[::-1] if upwards else out


def _shifted(row: list[int], shift: int) -> list[int]:
    return [0, *row, 0][1 + shift : 1 + shift + len(row)]


def _right(image: Image, reverse: bool, plus: Callable[[int, int], int] = add) -> Image:
    return _scan(image, reverse, 1 if reverse else -1, plus)


# The edges. Only a forward scan reaches index -1.


def _wrapping(image: Image, out: Image) -> Image:
    for y, row in enumerate(image):
        for x, pixel in enumerate(row):
            out[y][x] = pixel + out[y - 1][x - 1]
    return out


def index_wraps_round(image: Image, reverse: bool) -> Image:
    zeros = [[0] * len(row) for row in image]
    return _right(image, reverse) if reverse else _wrapping(image, zeros)


def index_wraps_round_in_copy(image: Image, reverse: bool) -> Image:
    copy = [row.copy() for row in image]
    return _right(image, reverse) if reverse else _wrapping(image, copy)


# The order of the loops, and the direction


def reverse_reads_zeros(image: Image, reverse: bool) -> Image:
    return image if reverse else _right(image, reverse)


def reverse_reads_pixels(image: Image, reverse: bool) -> Image:
    return neighbour_from_image(image, reverse) if reverse else _right(image, reverse)


def reverse_ignored(image: Image, reverse: bool) -> Image:
    return _right(image, False)


def directions_swapped(image: Image, reverse: bool) -> Image:
    return _right(image, not reverse)


def reverse_flips_rows_only(image: Image, reverse: bool) -> Image:
    return _scan(image, reverse, -1)


def not_turned_back(image: Image, reverse: bool) -> Image:
    out = _right(image, reverse)
    return [row[::-1] for row in out[::-1]] if reverse else out


# What is added, and where it is kept


def neighbour_from_image(image: Image, reverse: bool) -> Image:
    step = 1 if reverse else -1
    return [
        list(map(add, row, _shifted(image[y + step], step))) if 0 <= y + step < len(image) else row
        for y, row in enumerate(image)
    ]


def shared_rows(image: Image, reverse: bool) -> Image:
    """The row written last shows everywhere, and its pixels have added their own neighbours."""
    if len(image) < 2:
        return image
    row = list(accumulate(image[0][::-1]))[::-1] if reverse else list(accumulate(image[-1]))
    return [row] * len(image)


def clipped_to_byte(image: Image, reverse: bool) -> Image:
    return _right(image, reverse, lambda pixel, before: min(255, pixel + before))


def wraps_at_256(image: Image, reverse: bool) -> Image:
    return _right(image, reverse, lambda pixel, before: (pixel + before) % 256)
