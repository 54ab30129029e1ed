"""Misreadings of the rules. Each differs from the right solution in one step of `_suppress`."""

from collections.abc import Callable
from operator import ge, gt
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # when it runs, `iou` comes from the exercise's `given`
    from reference.iou import iou

Box = tuple[int, int, int, int]


def _suppress(
    boxes: list[Box],
    scores: list[float],
    threshold: float,
    *,
    exceeds: Callable[[float, float], bool] = gt,
    tie_direction: int = 1,
    only_kept: bool = True,
) -> list[int]:
    order = sorted(range(len(boxes)), key=lambda index: (-scores[index], tie_direction * index))
    kept: list[int] = []
    for place, index in enumerate(order):
        rivals = kept if only_kept else order[:place]
        if not any(exceeds(iou(boxes[index], boxes[rival]), threshold) for rival in rivals):
            kept.append(index)
    return kept


def drops_on_threshold(boxes: list[Box], scores: list[float], threshold: float) -> list[int]:
    return _suppress(boxes, scores, threshold, exceeds=ge)


def higher_index_first(boxes: list[Box], scores: list[float], threshold: float) -> list[int]:
    return _suppress(boxes, scores, threshold, tie_direction=-1)


def dropped_boxes_suppress(boxes: list[Box], scores: list[float], threshold: float) -> list[int]:
    return _suppress(boxes, scores, threshold, only_kept=False)


def sorted_by_index(boxes: list[Box], scores: list[float], threshold: float) -> list[int]:
    return sorted(_suppress(boxes, scores, threshold))
