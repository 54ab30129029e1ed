"""What each check's cases have in common, and generators that draw more of them."""

from fractions import Fraction
from itertools import combinations
from random import Random

Box = tuple[int, int, int, int]
Arguments = tuple[list[Box], list[float], float]


def sets_no_trap(boxes: list[Box], scores: list[float], threshold: float) -> bool:
    return not _traps(boxes, scores, threshold)


def has_chain(boxes: list[Box], scores: list[float], threshold: float) -> bool:
    return _traps(boxes, scores, threshold) == {"chain"}


def meets_threshold(boxes: list[Box], scores: list[float], threshold: float) -> bool:
    return _traps(boxes, scores, threshold) == {"threshold"}


def has_tie(boxes: list[Box], scores: list[float], threshold: float) -> bool:
    return _traps(boxes, scores, threshold) == {"tie"}


def has_one_box_at_most(boxes: list[Box], scores: list[float], threshold: float) -> bool:
    return len(boxes) == len(scores) <= 1


def _traps(boxes: list[Box], scores: list[float], threshold: float) -> set[str]:
    """The special situations in an input. Each has its own check, so that a failure points."""
    order = sorted(range(len(boxes)), key=lambda index: -scores[index])
    overlaps = {(i, j): _iou(boxes[i], boxes[j]) for i, j in combinations(order, 2)}
    beaten = [pair for pair, overlap in overlaps.items() if overlap > threshold]
    losers = {loser for _, loser in beaten}
    present = {
        "chain": losers != {loser for winner, loser in beaten if winner not in losers},
        "threshold": threshold in overlaps.values(),
        "tie": len(set(scores)) < len(scores),
    }
    return {trap for trap, is_set in present.items() if is_set}


def _iou(a: Box, b: Box) -> Fraction:
    width, height = (max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    areas = sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (a, b))
    return Fraction(width * height, areas - width * height)


def draw_groups(rng: Random, size: int) -> Arguments:
    """Groups lie apart, and within one every IoU is above 0.68."""
    count = 2 + size // 2
    boxes = []
    for _ in range(count):
        x, y = 20 * rng.randrange(1 + size // 20), 20 * rng.randrange(2)
        boxes.append((x, y, x + rng.randint(10, 12), y + rng.randint(10, 12)))
    scores = [score / 100 for score in rng.sample(range(1, 100), count)]
    return boxes, scores, rng.choice([0.25, 0.375, 0.5, 0.625])


def draw_ties(rng: Random, size: int) -> Arguments:
    boxes, scores, threshold = draw_groups(rng, size)
    few = scores[: 1 + size // 40]
    return boxes, [rng.choice(few) for _ in boxes], threshold


def draw_chain(rng: Random, size: int) -> Arguments:
    """A row of boxes with falling scores, in which only neighbours overlap enough."""
    count, step, height = 3 + size // 4, rng.randint(1, size), rng.randint(1, 1 + size)
    scores = sorted(rng.sample(range(1, 100), count), reverse=True)
    places = rng.sample(range(count), count)
    boxes = [(at * step, 0, (at + 4) * step, height) for at in places]
    return boxes, [scores[at] / 100 for at in places], rng.choice([0.375, 0.5])
