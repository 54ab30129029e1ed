"""Slips in filtering, grouping and sorting."""

import pandas as pd


def drops_on_threshold(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    return _summary(detections[detections["score"] > min_score])


def counts_an_image_again(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    summary = _summary(detections[detections["score"] >= min_score])
    return summary.assign(images=summary["boxes"])


def multiplies_the_means(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    kept = detections[detections["score"] >= min_score]
    means = kept.groupby("class_id")[["width", "height"]].transform("mean")
    return _summary(kept.assign(**means))


def ties_by_class_id(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    return _summary(detections[detections["score"] >= min_score], tie_break="class_id")


def _summary(kept: pd.DataFrame, tie_break: str = "name") -> pd.DataFrame:
    rows = kept.assign(area=kept["width"] * kept["height"]).merge(pd.read_csv("classes.csv"))
    summary = rows.groupby(["class_id", "name"], as_index=False).agg(
        boxes=("area", "size"), images=("image", "nunique"), mean_area=("area", "mean")
    )
    summary = summary.sort_values(["boxes", tie_break], ascending=[False, True], ignore_index=True)
    return summary.drop(columns="class_id")
