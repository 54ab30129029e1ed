"""Right: debug prints, a demo call and a main guard that reads input."""

import json
import sys


def pick_profile(profiles, shape):
    print("shape:", shape)
    best, best_key = None, (sys.maxsize, sys.maxsize)
    for i, (low, opt, high) in enumerate(profiles):
        if len(low) != len(shape) or any(x < a or x > b for a, x, b in zip(low, shape, high)):
            continue
        key = (sum(abs(x - o) for x, o in zip(shape, opt)), sum(high))
        if key < best_key:
            print(f"{i=} {key=}")
            best, best_key = i, key
    print("best: {}".format(best), file=sys.stderr)
    return best


print(pick_profile([([1], [2], [4])], [3]))

if __name__ == "__main__":
    print(pick_profile(json.loads(input("profiles: ")), json.loads(input("shape: "))))
