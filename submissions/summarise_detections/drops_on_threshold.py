import pandas as pd


def summarise_detections(detections, min_score):
    names = pd.read_csv("classes.csv", index_col="class_id")["name"]
    kept = detections[detections.score > min_score]
    groups = kept.assign(area=kept.width * kept.height).groupby("class_id")
    summary = pd.DataFrame({"boxes": groups.size(), "images": groups.image.nunique()})
    summary["mean_area"] = groups.area.mean()
    summary.insert(0, "name", summary.index.map(names))
    summary = summary.sort_values(["boxes", "name"], ascending=[False, True])
    return summary.reset_index(drop=True)
