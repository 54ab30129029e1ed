"""Greedy non-maximum suppression."""

from typing import TYPE_CHECKING

# When this runs, `iou` comes from the exercise's `given`.
if TYPE_CHECKING:
    from reference.iou import iou


def nms(boxes: list[tuple[int, int, int, int]], scores: list[float], threshold: float) -> list[int]:
    kept: list[int] = []
    for index in sorted(range(len(boxes)), key=lambda each: -scores[each]):
        if all(iou(boxes[index], boxes[other]) <= threshold for other in kept):
            kept.append(index)
    return kept
