"""A detector's confident boxes, summarised for each class."""

import pandas as pd


def summarise_detections(detections: pd.DataFrame, min_score: float) -> pd.DataFrame:
    kept = detections[detections["score"] >= min_score].merge(pd.read_csv("classes.csv"))
    kept["area"] = kept["width"] * kept["height"]
    summary = kept.groupby("name", as_index=False).agg(
        boxes=("area", "size"), images=("image", "nunique"), mean_area=("area", "mean")
    )
    return summary.sort_values(["boxes", "name"], ascending=[False, True], ignore_index=True)
