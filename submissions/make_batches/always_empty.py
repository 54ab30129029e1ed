"""Wrong: a constant answer."""


def make_batches(samples, mean, std, batch_size):
    return []
