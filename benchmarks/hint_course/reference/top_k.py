"""The reference solution."""


def top_k(lst, k):
    rest = list(lst)
    return [rest.pop(rest.index(max(rest))) for _ in range(k)]
