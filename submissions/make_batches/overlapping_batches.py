"""Wrong: starts batch i at sample i."""


def convert(image, mean, std):
    return [
        [[(pixel[c] / 255 - mean[c]) / std[c] for pixel in row] for row in image]
        for c in range(len(mean))
    ]


def make_batches(samples, mean, std, batch_size):
    images = [convert(image, mean, std) for image, _ in samples]
    labels = [label for _, label in samples]
    return [
        (images[i : i + batch_size], labels[i : i + batch_size])
        for i in range((len(samples) + batch_size - 1) // batch_size)
    ]
