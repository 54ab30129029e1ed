"""Generators of hidden cases."""

MONTHS = ["May", "June", "July", "August"]
DAYS = ["14", "15", "16", "17", "18", "19"]


def draw_dates(rng, size):
    calendar = [(month, day) for month in MONTHS for day in DAYS]
    return tuple(rng.sample(calendar, rng.randint(1, min(size + 1, 9))))


def draw_day(rng, size):
    return rng.choice(DAYS), draw_dates(rng, size)


def draw_month(rng, size):
    return rng.choice(MONTHS), draw_dates(rng, size)
