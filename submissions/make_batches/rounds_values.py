"""Wrong: rounds to four places."""


def convert(image, mean, std):
    return [
        [[round((pixel[c] / 255 - mean[c]) / std[c], 4) for pixel in row] for row in image]
        for c in range(len(mean))
    ]


def make_batches(samples, mean, std, batch_size):
    images = [convert(image, mean, std) for image, _ in samples]
    labels = [label for _, label in samples]
    return [
        (images[i : i + batch_size], labels[i : i + batch_size])
        for i in range(0, len(samples), batch_size)
    ]
