"""The reference solution."""


def unique_day(day, dates):
    return sum(each == day for _, each in dates) == 1


def unique_month(month, dates):
    return sum(each == month for each, _ in dates) == 1


def contains_unique_day(month, dates):
    return any(each == month and unique_day(day, dates) for each, day in dates)
