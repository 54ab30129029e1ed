"""Right: reads all of sys.stdin, counts the positions, and leaves by sys.exit."""

import sys


def main():
    *sides, k, s, p, d = map(int, sys.stdin.read().split())
    counts = [len(range(d * (k - 1), side + 2 * p, s)) for side in sides]
    if 0 in counts:
        sys.stdout.write("impossible")
        sys.exit()
    for count in counts:
        print(count, end=" ")


if __name__ == "__main__":
    main()
