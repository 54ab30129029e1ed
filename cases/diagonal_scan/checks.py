"""What each check's cases have in common, and generators that draw more of them."""

from random import Random

Image = list[list[int]]
Arguments = tuple[Image, bool]

LARGEST_SHOWN = 4  # students see the inputs of sizes up to this one
FULL_SIZE = 100
LONGEST_SMALL_SIDE = 40

# The statement gives these. Recursion through a cache takes two frames for each pixel of a
# diagonal, so the height stays under half of Python's limit of 1000 frames.
LARGE_HEIGHT, LARGE_WIDTH = 450, 560


def is_image_of_same_size(answer: object, image: Image, reverse: bool) -> bool:
    return (
        type(answer) is list
        and all(type(row) is list and set(map(type, row)) <= {int} for row in answer)
        and list(map(len, answer)) == list(map(len, image))
    )


# Properties


def is_valid(image: Image, reverse: bool) -> bool:
    return len(set(map(len, image))) <= 1


def is_forward_square(image: Image, reverse: bool) -> bool:
    return _traps(image) == set() and not reverse


def is_reverse_square(image: Image, reverse: bool) -> bool:
    return _traps(image) == set() and reverse


def is_oblong(image: Image, reverse: bool) -> bool:
    return _traps(image) == {"oblong"}


def is_one_line(image: Image, reverse: bool) -> bool:
    return _traps(image) - {"oblong"} == {"one line"}


def has_no_pixels(image: Image, reverse: bool) -> bool:
    return _traps(image) == {"empty"}


def leaves_byte_range(image: Image, reverse: bool) -> bool:
    return _traps(image) == {"beyond a byte"}


def is_large_or_shown(image: Image, reverse: bool) -> bool:
    """A large image is no use as an example, so this check's feedback has tiny ones."""
    traps = _traps(image) - {"oblong"}
    return traps == {"large"} or (not traps and len(image) <= LARGEST_SHOWN)


def _traps(image: Image) -> set[str]:
    """The special situations in an image. Each has its own check, so that a failure points."""
    if not is_valid(image, False):
        return {"ragged"}
    if not any(image):
        return {"empty"}
    height, width = len(image), len(image[0])
    # Once no pixel is negative, the sums are greatest at the ends of the diagonals.
    padded = ([0] * (height - y) + row + [0] * y for y, row in enumerate(image))
    present = {
        "oblong": height != width,
        "one line": min(height, width) == 1,
        "large": max(height, width) > LONGEST_SMALL_SIDE,
        "beyond a byte": min(map(min, image)) < 0 or max(map(sum, zip(*padded, strict=True))) > 255,
    }
    return {trap for trap, is_set in present.items() if is_set}


# Generators


def draw_forward(rng: Random, size: int) -> Arguments:
    side = _side(size, full=24)
    return _image(rng, side, side), False


def draw_reverse(rng: Random, size: int) -> Arguments:
    side = _side(size, full=24)
    return _image(rng, side, side), True


def draw_not_square(rng: Random, size: int) -> Arguments:
    long = 1 + _side(size, full=LONGEST_SMALL_SIDE - 1)
    height, width = rng.sample((long, rng.randint(2, max(2, long * 3 // 4))), 2)
    return _image(rng, height, width), _coin(rng)


def draw_single_line(rng: Random, size: int) -> Arguments:
    height, width = rng.sample((1, _side(size, full=LONGEST_SMALL_SIDE)), 2)
    return _image(rng, height, width), _coin(rng)


def draw_empty_image(rng: Random, size: int) -> Arguments:
    return [[] for _ in range(size)], _coin(rng)


def draw_value_range(rng: Random, size: int) -> Arguments:
    side = _side(size, full=12)
    top = 9 if size <= LARGEST_SHOWN else 2**size
    image = [[rng.randint(-top, top) for _ in range(side)] for _ in range(side)]
    image[rng.randrange(side)][rng.randrange(side)] = -rng.randint(1, top)
    return image, _coin(rng)


def draw_large_image(rng: Random, size: int) -> Arguments:
    """Of the three hidden sizes, the middle one scans forwards and the last in reverse."""
    if size <= LARGEST_SHOWN:
        return _image(rng, _side(size, full=0), 3), _coin(rng)
    height, width = (LARGE_HEIGHT, LARGE_WIDTH) if size > FULL_SIZE // 2 else (70, 50)
    # A mask with a quarter of its pixels set keeps even these sums within a byte.
    bits = bytes(value < 64 for value in range(256))
    return [list(rng.randbytes(width).translate(bits)) for _ in range(height)], size == FULL_SIZE


def _side(size: int, full: int) -> int:
    """2 or 3 for the inputs that students see, and from 5 up to `full` for hidden ones."""
    if size <= LARGEST_SHOWN:
        return 2 if size <= 2 else 3
    return 5 + (full - 5) * size**2 // FULL_SIZE**2


def _image(rng: Random, height: int, width: int) -> Image:
    """Digits that are small enough for every sum to fit in a byte."""
    digits = range(1, min(9, 255 // min(height, width)) + 1)
    return [rng.choices(digits, k=width) for _ in range(height)]


def _coin(rng: Random) -> bool:
    return rng.random() < 0.5
