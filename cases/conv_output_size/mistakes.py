"""Misreadings of the rules. Each function is a whole program."""

from collections.abc import Callable
from math import ceil, floor


def _program(
    padded_ends: int = 2,
    span: Callable[[int, int], int] = lambda kernel, dilation: dilation * (kernel - 1) + 1,
    rounded: Callable[[float], int] = floor,
) -> None:
    sides = map(int, input().split())
    kernel, stride, padding, dilation = map(int, input().split())
    spare = [side + padded_ends * padding - span(kernel, dilation) for side in sides]
    if min(spare) < 0:
        print("impossible")
    else:
        print(*(rounded(pixels / stride) + 1 for pixels in spare))


def pads_one_end() -> None:
    _program(padded_ends=1)


def dilates_whole_kernel() -> None:
    _program(span=lambda kernel, dilation: kernel * dilation)


def rounds_up() -> None:
    _program(rounded=ceil)
