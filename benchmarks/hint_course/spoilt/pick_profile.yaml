# Model-written right solutions with one mistake put in. No student wrote them.
# `lines` are the spoilt lines, or the lines on both sides of a deleted statement.
# The exercise is in the repository's own course. The first seven come from its right samples.
pick_profile_spoilt_01:
  half: tuning
  lines: [15]
  source: |
    def pick_profile(profiles, shape):
        best = None
        best_distance = 0
        best_memory = 0
        for i in range(len(profiles)):
            low, opt, high = profiles[i]
            if len(low) != len(shape):
                continue
            fits = True
            distance = 0
            for j in range(len(shape)):
                if shape[j] < low[j] or shape[j] > high[j]:
                    fits = False
                    break
                distance = abs(shape[j] - opt[j])
            if not fits:
                continue
            memory = sum(high)
            if best is None or distance < best_distance or (
                distance == best_distance and memory < best_memory
            ):
                best, best_distance, best_memory = i, distance, memory
        return best
pick_profile_spoilt_02:
  half: tuning
  lines: [15]
  source: |
    from __future__ import annotations

    from typing import Optional

    Profile = tuple[list[int], list[int], list[int]]


    def pick_profile(profiles: list[Profile], shape: list[int]) -> Optional[int]:
        def accepts(i: int) -> bool:
            low, _, high = profiles[i]
            return len(low) == len(shape) and all(a <= x <= b for a, x, b in zip(low, shape, high))

        def cost(i: int) -> tuple[int, int]:
            _, opt, high = profiles[i]
            return sum(abs(x - o) for x, o in zip(shape, opt)), max(high)

        indexes: range = range(len(profiles))
        return min(filter(accepts, indexes), key=cost, default=None)
pick_profile_spoilt_03:
  half: tuning
  lines: [11, 12]
  source: |
    from copy import deepcopy
    from functools import lru_cache


    @lru_cache(maxsize=None)
    def distance(first, second):
        return sum(max(a, b) - min(a, b) for a, b in zip(first, second))


    def pick_profile(profiles, shape):
        numbered = list(enumerate(deepcopy(profiles)))
        numbered.sort(key=lambda item: distance(tuple(shape), tuple(item[1][1])))
        for index, (low, _, high) in numbered:
            try:
                if all([a <= x <= b for a, x, b in zip(low, shape, high, strict=True)]):
                    return index
            except ValueError:
                continue
pick_profile_spoilt_04:
  half: tuning
  lines: [10]
  source: |
    from typing import NamedTuple


    class Axis(NamedTuple):
        low: int
        opt: int
        high: int

        def holds(self, value: int) -> bool:
            return value in range(self.low, self.high)


    def pick_profile(profiles, shape):
        scores = {}
        for index, profile in enumerate(profiles):
            axes = [Axis._make(values) for values in zip(*profile)]
            if len(axes) == len(shape) and all(map(Axis.holds, axes, shape)):
                distance = sum(abs(axis.opt - value) for axis, value in zip(axes, shape))
                scores[index] = distance, sum(axis.high for axis in axes)
        return min(scores, key=scores.get) if scores else None
pick_profile_spoilt_05:
  half: tuning
  lines: [29]
  source: |
    class _Range:
        def __init__(self, low, high):
            self._low = low
            self._high = high

        def __contains__(self, shape):
            if len(shape) != len(self._low):
                return False
            return all(a <= x <= b for a, x, b in zip(self._low, shape, self._high))


    class _Engine(_Range):
        def __init__(self, low, opt, high):
            super().__init__(low, high)
            self.__opt = opt

        @property
        def _memory(self):
            return sum(self._high)

        def _cost(self, shape):
            return sum(abs(x - o) for x, o in zip(shape, self.__opt)), self._memory


    def pick_profile(profiles, shape):
        engines = (_Engine(*profile) for profile in profiles)
        costs = [(engine._cost(shape), i) for i, engine in enumerate(engines) if shape in engine]
        try:
            return min(costs)[0]
        except ValueError:
            return None
pick_profile_spoilt_06:
  half: tuning
  lines: [18]
  source: |
    def pick_profile(profiles, shape):
        best = None
        best_distance = 0
        best_memory = 0
        for i in range(len(profiles)):
            low, opt, high = profiles[i]
            if len(low) != len(shape):
                continue
            fits = True
            distance = 0
            for j in range(len(shape)):
                if shape[j] < low[j] or shape[j] > high[j]:
                    fits = False
                    break
                distance += abs(shape[j] - opt[j])
            if not fits:
                continue
            memory = sum(low)
            if best is None or distance < best_distance or (
                distance == best_distance and memory < best_memory
            ):
                best, best_distance, best_memory = i, distance, memory
        return best
pick_profile_spoilt_07:
  half: tuning
  lines: [11]
  source: |
    from __future__ import annotations

    from typing import Optional

    Profile = tuple[list[int], list[int], list[int]]


    def pick_profile(profiles: list[Profile], shape: list[int]) -> Optional[int]:
        def accepts(i: int) -> bool:
            low, _, high = profiles[i]
            return len(low) == len(shape) and all(a <= x <= b for a, x, b in zip(shape, low, high))

        def cost(i: int) -> tuple[int, int]:
            _, opt, high = profiles[i]
            return sum(abs(x - o) for x, o in zip(shape, opt)), sum(high)

        indexes: range = range(len(profiles))
        return min(filter(accepts, indexes), key=cost, default=None)
pick_profile_spoilt_08:
  half: tuning
  lines: [6]
  source: |
    def pick_profile(profiles, shape):
        options = []
        for i, (small, opt, large) in enumerate(profiles):
            if len(small) != len(shape):
                continue
            if all(small[a] <= shape[a] < large[a] for a in range(len(shape))):
                gap = sum(abs(shape[a] - opt[a]) for a in range(len(shape)))
                options.append((gap, sum(large), i))
        if not options:
            return None
        return min(options)[2]
pick_profile_spoilt_09:
  half: tuning
  lines: [5]
  source: |
    def fits(profile, shape):
        if len(profile[0]) != len(shape):
            return False
        for lo, value, hi in zip(profile[0], shape, profile[2]):
            if value < lo and value > hi:
                return False
        return True

    def pick_profile(profiles, shape):
        answer = None
        record = None
        for n, profile in enumerate(profiles):
            if fits(profile, shape):
                key = (sum(abs(a - b) for a, b in zip(profile[1], shape)), sum(profile[2]))
                if record is None or key < record:
                    record = key
                    answer = n
        return answer
pick_profile_spoilt_10:
  half: tuning
  lines: [13, 14]
  source: |
    def pick_profile(profiles, shape):
        winner = None
        lowest = (float("inf"), 0)
        for idx in range(len(profiles)):
            mins, opts, maxs = profiles[idx]
            if len(mins) == len(shape):
                inside = True
                total = 0
                for axis, size in enumerate(shape):
                    if not mins[axis] <= size <= maxs[axis]:
                        inside = False
                    total += abs(opts[axis] - size)
                if inside and (total, sum(maxs)) < lowest:
                    winner = idx
        return winner
pick_profile_spoilt_11:
  half: tuning
  lines: [3]
  source: |
    def distance(a, b):
        d = 0
        for i in range(1, len(a)):
            d += abs(a[i] - b[i])
        return d

    def pick_profile(profiles, shape):
        good = []
        for i, p in enumerate(profiles):
            if len(p[0]) == len(shape) and all(x <= s <= y for x, s, y in zip(p[0], shape, p[2])):
                good.append(i)
        if len(good) == 0:
            return None
        good.sort(key=lambda i: (distance(profiles[i][1], shape), sum(profiles[i][2])))
        return good[0]
pick_profile_spoilt_12:
  half: tuning
  lines: [11]
  source: |
    def pick_profile(profiles, shape):
        ranked = []
        for number, profile in enumerate(profiles):
            smallest, optimal, largest = profile
            if len(optimal) != len(shape):
                continue
            outside = [s for s, a, b in zip(shape, smallest, largest) if s < a or s > b]
            if outside:
                continue
            away = sum(abs(s - o) for s, o in zip(shape, optimal))
            ranked.append([sum(largest), away, number])
        ranked.sort()
        return ranked[0][2] if ranked else None
pick_profile_spoilt_13:
  half: tuning
  lines: [9]
  source: |
    def pick_profile(profiles, shape):
        dist = {}
        for i, (lo, mid, hi) in enumerate(profiles):
            if len(lo) == len(shape):
                if all(l <= s <= h for l, s, h in zip(lo, shape, hi)):
                    dist[i] = sum(abs(m - s) for m, s in zip(mid, shape))
        if not dist:
            return None
        nearest = max(dist.values())
        tied = [i for i in dist if dist[i] == nearest]
        return min(tied, key=lambda i: sum(profiles[i][2]))
pick_profile_spoilt_14:
  half: tuning
  lines: [10]
  source: |
    def pick_profile(profiles, shape):
        found = []
        for i, (low, best, high) in enumerate(profiles):
            if len(shape) != len(low):
                continue
            cost = 0
            for k in range(len(shape)):
                if shape[k] > high[k] or shape[k] < low[k]:
                    break
                cost = cost + abs(best[k] + shape[k])
            else:
                found.append((cost, sum(high), i))
        if found:
            return sorted(found)[0][-1]
        return None
pick_profile_spoilt_15:
  half: held_out
  lines: [6]
  source: |
    def pick_profile(profiles, shape):
        options = []
        for n, (small, ideal, large) in enumerate(profiles):
            if len(small) != len(shape):
                continue
            if all(a <= s < b for a, s, b in zip(small, shape, large)):
                gap = sum(abs(s - o) for s, o in zip(shape, ideal))
                options.append((gap, sum(large), n))
        if not options:
            return None
        return min(options)[2]
pick_profile_spoilt_16:
  half: held_out
  lines: [5]
  source: |
    def accepts(profile, shape):
        if len(profile[0]) != len(shape):
            return False
        for axis in range(len(shape)):
            if shape[axis] < profile[0][axis] and shape[axis] > profile[2][axis]:
                return False
        return True

    def pick_profile(profiles, shape):
        winner = None
        record = None
        for n, profile in enumerate(profiles):
            if accepts(profile, shape):
                key = (sum(abs(a - b) for a, b in zip(shape, profile[1])), sum(profile[2]))
                if record is None or key < record:
                    winner, record = n, key
        return winner
pick_profile_spoilt_17:
  half: held_out
  lines: [12]
  source: |
    def pick_profile(profiles, shape):
        answer = None
        lowest = (float("inf"), 0)
        for n in range(len(profiles)):
            lo, mid, hi = profiles[n]
            if len(lo) == len(shape):
                ok = True
                far = 0
                for a in range(len(shape)):
                    if not lo[a] <= shape[a] <= hi[a]:
                        ok = False
                    far += mid[a] - shape[a]
                if ok and (far, sum(hi)) < lowest:
                    lowest = (far, sum(hi))
                    answer = n
        return answer
pick_profile_spoilt_18:
  half: held_out
  lines: [8]
  source: |
    def pick_profile(profiles, shape):
        def fits(p):
            return len(p[0]) == len(shape) and all(l <= s <= h for l, s, h in zip(p[0], shape, p[2]))

        def cost(n):
            p = profiles[n]
            away = sum(abs(s - o) for s, o in zip(shape, p[1]))
            return away, sum(p[0])

        good = [n for n in range(len(profiles)) if fits(profiles[n])]
        return min(good, key=cost) if good else None
pick_profile_spoilt_19:
  half: held_out
  lines: [11]
  source: |
    def pick_profile(profiles, shape):
        choice = None
        score = None
        for n, (lo, opt, hi) in enumerate(profiles):
            if len(opt) != len(shape):
                continue
            if any(s < l or s > h for s, l, h in zip(shape, lo, hi)):
                continue
            total = 0
            for s, o in zip(shape, opt):
                total -= abs(s - o)
            now = [total, sum(hi)]
            if choice is None or now < score:
                choice = n
                score = now
        return choice
pick_profile_spoilt_20:
  half: held_out
  lines: [5]
  source: |
    def pick_profile(profiles, shape):
        rows = []
        for n, p in enumerate(profiles):
            if len(p[1]) != len(shape):
                break
            inside = [p[0][a] <= shape[a] <= p[2][a] for a in range(len(shape))]
            if False not in inside:
                d = sum([abs(p[1][a] - shape[a]) for a in range(len(shape))])
                rows.append([d, sum(p[2]), n])
        rows.sort()
        if len(rows) == 0:
            return None
        return rows[0][2]
pick_profile_spoilt_21:
  half: held_out
  lines: [7]
  source: |
    def pick_profile(profiles, shape):
        pick = None
        least = None
        for n, (lo, opt, hi) in enumerate(profiles):
            if len(lo) == len(shape) and all(lo[a] <= v <= hi[a] for a, v in enumerate(shape)):
                rank = (sum(abs(v - opt[a]) for a, v in enumerate(shape)), sum(hi))
                if least is None or rank <= least:
                    least = rank
                    pick = n
        return pick
