def task(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))
