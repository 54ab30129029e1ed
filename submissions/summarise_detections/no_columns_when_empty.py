import csv
from collections import defaultdict

import pandas as pd


def summarise_detections(detections, min_score):
    with open("classes.csv", newline="") as file:
        names = {int(row["class_id"]): row["name"] for row in csv.DictReader(file)}
    found = defaultdict(list)
    for box in detections.itertuples():
        if box.score >= min_score:
            found[names[box.class_id]].append(box)
    rows = []
    for name, boxes in sorted(found.items(), key=lambda item: (-len(item[1]), item[0])):
        area = sum(box.width * box.height for box in boxes) / len(boxes)
        rows.append([name, len(boxes), len({box.image for box in boxes}), area])
    if not rows:
        return pd.DataFrame()
    return pd.DataFrame(rows, columns=["name", "boxes", "images", "mean_area"])
