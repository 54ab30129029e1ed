"""What each check's cases have in common, and generators that draw more of them."""

from random import Random

import pandas as pd

Case = tuple[pd.DataFrame, float]

CLASS_IDS = (1, 2, 3, 4, 6, 8, 10, 13)


def has_score_on_threshold(detections: pd.DataFrame, min_score: float) -> bool:
    return bool((detections["score"] == min_score).any())


def repeats_an_image(detections: pd.DataFrame, min_score: float) -> bool:
    return bool(detections.duplicated(["image", "class_id"]).any())


def has_different_sizes(detections: pd.DataFrame, min_score: float) -> bool:
    return bool((detections.groupby("class_id")["width"].nunique() > 1).any())


def has_a_tie(detections: pd.DataFrame, min_score: float) -> bool:
    return bool(detections["class_id"].value_counts().duplicated().any())


def draw_scores(rng: Random, size: int) -> Case:
    """The boxes that are added fall short, so that no two classes get equal counts."""
    kept, threshold = _plain(rng, _unequal_classes(rng, size)), rng.randint(2, 5) / 10
    kept.loc[rng.randrange(len(kept)), "score"] = threshold
    dropped = _plain(rng, rng.choices(CLASS_IDS, k=1 + size // 5))
    dropped["score"] = [round(threshold - rng.randint(1, 15) / 100, 2) for _ in dropped.index]
    rows = pd.concat([kept, dropped])
    return rows.sample(frac=1, random_state=rng.getrandbits(32), ignore_index=True), threshold


def draw_crowded_images(rng: Random, size: int) -> Case:
    rows = _plain(rng, _unequal_classes(rng, size))
    most = int(rows["class_id"].value_counts().max())
    rows["image"] = [f"{rng.randrange(most - 1)}.jpg" for _ in rows.index]
    return rows, 0.5


def draw_sizes(rng: Random, size: int) -> Case:
    rows = _plain(rng, _unequal_classes(rng, size))
    for side in ("width", "height"):
        rows[side] = rng.sample(range(1, 8 + 3 * size), len(rows))
    return rows, 0.5


def draw_ties(rng: Random, size: int) -> Case:
    """The first class has the lowest id, but its name comes after those of the next two."""
    classes = [1, rng.choice([2, 3]), *rng.sample(CLASS_IDS[3:], min(5, size // 15))]
    classes *= 1 + size // 20
    return _plain(rng, rng.sample(classes, len(classes))), 0.5


def _unequal_classes(rng: Random, size: int) -> list[int]:
    """The class of each box. No two classes have equally many."""
    chosen = rng.sample(CLASS_IDS, min(size, 2 + size // 30))
    counts = rng.sample(range(2, 4 + size // 10), len(chosen))
    classes = [each for each, count in zip(chosen, counts, strict=True) for _ in range(count)]
    return rng.sample(classes, len(classes))


def _plain(rng: Random, classes: list[int]) -> pd.DataFrame:
    """Confident boxes, each in an image of its own. Those of a class have one size."""
    sizes = {each: (rng.randint(1, 9), rng.randint(1, 9)) for each in CLASS_IDS}
    rows = [
        (f"{number}.jpg", each, rng.randint(60, 99) / 100, *sizes[each])
        for number, each in enumerate(classes)
    ]
    return pd.DataFrame(rows, columns=["image", "class_id", "score", "width", "height"])
