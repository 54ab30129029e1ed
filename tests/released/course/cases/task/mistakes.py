def no_lower_bound(value: int, low: int, high: int) -> int:
    return min(value, high)
