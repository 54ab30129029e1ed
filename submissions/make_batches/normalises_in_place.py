"""Wrong: writes the results into the pixels of the argument."""


def make_batches(samples, mean, std, batch_size):
    batches = []
    images, labels = [], []
    for image, label in samples:
        height, width, channels = len(image), len(image[0]), len(image[0][0])
        tensor = [[[0.0] * width for _ in range(height)] for _ in range(channels)]
        for y in range(height):
            for x in range(width):
                for c in range(channels):
                    image[y][x][c] = (image[y][x][c] / 255 - mean[c]) / std[c]
                    tensor[c][y][x] = image[y][x][c]
        images.append(tensor)
        labels.append(label)
        if len(images) == batch_size:
            batches.append((images, labels))
            images, labels = [], []
    if images:
        batches.append((images, labels))
    return batches
