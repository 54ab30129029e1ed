"""Slips in filtering, grouping and sorting."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:  # the reference's names are there when a mistake runs
    from reference.summarise_detections import summarise_detections


def drops_on_threshold(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    return summarise_detections(detections[detections["score"] != min_score], min_score)


def counts_an_image_again(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    summary = summarise_detections(detections, min_score)
    return summary.assign(images=summary["boxes"])


def multiplies_the_means(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    kept = detections[detections["score"] >= min_score]
    means = kept.groupby("class_id")[["width", "height"]].transform("mean")
    return summarise_detections(kept.assign(**means), min_score)


def ties_by_class_id(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    summary = summarise_detections(detections, min_score).merge(pd.read_csv("classes.csv"))
    ordered = summary.sort_values(["boxes", "class_id"], ascending=[False, True], ignore_index=True)
    return ordered.drop(columns="class_id")
