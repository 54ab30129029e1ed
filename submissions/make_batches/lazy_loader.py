"""Right: iterators, with the arithmetic folded into one scale and one shift."""

from itertools import islice


def to_tensor(image, scales, shifts):
    planes = zip(*(zip(*row) for row in image))
    return [
        [[value * scale - shift for value in row] for row in plane]
        for plane, scale, shift in zip(planes, scales, shifts)
    ]


def loader(items, size):
    while chunk := list(islice(items, size)):
        yield tuple(map(list, zip(*chunk)))


def make_batches(samples, mean, std, batch_size):
    scales = [1 / (255 * s) for s in std]
    shifts = [m / s for m, s in zip(mean, std)]
    items = ((to_tensor(image, scales, shifts), label) for image, label in samples)
    return list(loader(items, batch_size))
