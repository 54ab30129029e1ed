"""Turn labelled images into normalised, channel-first batches."""

Image = list[list[list[int]]]
Tensor = list[list[list[float]]]


def make_batches(
    samples: list[tuple[Image, int]], mean: list[float], std: list[float], batch_size: int
) -> list[tuple[list[Tensor], list[int]]]:
    batches = []
    for start in range(0, len(samples), batch_size):
        batch = samples[start : start + batch_size]
        images = [to_tensor(image, mean, std) for image, _ in batch]
        labels = [label for _, label in batch]
        batches.append((images, labels))
    return batches


def to_tensor(image: Image, mean: list[float], std: list[float]) -> Tensor:
    return [
        [[(pixel[c] / 255 - mean[c]) / std[c] for pixel in row] for row in image]
        for c in range(len(mean))
    ]
