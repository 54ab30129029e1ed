"""Wrong: measures samples[0], which may not exist."""


def make_batches(samples, mean, std, batch_size):
    first = samples[0][0]
    height, width, channels = len(first), len(first[0]), len(first[0][0])
    batches = []
    images, labels = [], []
    for image, label in samples:
        tensor = [[[0.0] * width for _ in range(height)] for _ in range(channels)]
        for y in range(height):
            for x in range(width):
                for c in range(channels):
                    tensor[c][y][x] = (image[y][x][c] / 255 - mean[c]) / std[c]
        images.append(tensor)
        labels.append(label)
        if len(images) == batch_size:
            batches.append((images, labels))
            images, labels = [], []
    if images:
        batches.append((images, labels))
    return batches
