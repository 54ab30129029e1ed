"""What each check's cases have in common, and generators that draw more of them."""

from random import Random

Shape = list[int]
Profile = tuple[Shape, Shape, Shape]
Arguments = tuple[list[Profile], Shape]

LIMIT = 2**31
FULL_SIZE = 100

# For the sizes that a student is shown: most profiles, most axes, largest value.
TINY = {1: (1, 1, 9), 2: (2, 2, 9), 3: (3, 2, 15), 4: (4, 3, 19)}


def is_index_or_none(answer: object, profiles: list[Profile], shape: Shape) -> bool:
    return answer is None or (type(answer) is int and 0 <= answer < len(profiles))


# Properties


def one_accepts(profiles: list[Profile], shape: Shape) -> bool:
    return _sound(profiles, shape) and len(_accepting(profiles, shape)) == 1


def none_accepts(profiles: list[Profile], shape: Shape) -> bool:
    return _sound(profiles, shape) and not _accepting(profiles, shape)


def distance_spans_axes(profiles: list[Profile], shape: Shape) -> bool:
    if not _sound(profiles, shape):
        return False
    spans = [
        sum(value != best for value, best in zip(shape, optimal, strict=True))
        for _, optimal, _ in _accepting(profiles, shape)
    ]
    return len(spans) > 1 and max(spans) > 1


def winner_touches_bound(profiles: list[Profile], shape: Shape) -> bool:
    return _sound(profiles, shape, needs="edge") and not any(map(_has_fixed_axis, profiles))


def misses_by_one(profiles: list[Profile], shape: Shape) -> bool:
    return _sound(profiles, shape, needs="near miss")


def largest_shape_decides(profiles: list[Profile], shape: Shape) -> bool:
    if not _sound(profiles, shape, needs="tie"):
        return False
    sums = [_memory(profile) for profile in _nearest(profiles, shape)]
    return len(sums) > 1 and sums.count(min(sums)) == 1


def index_decides(profiles: list[Profile], shape: Shape) -> bool:
    # A profile that ties with a static one cannot help having the shape on its upper bound.
    traps = {"tie", "edge"} if (shape, shape, shape) in profiles else {"tie"}
    if not _valid(profiles, shape) or _traps(profiles, shape) != traps:
        return False
    sums = [_memory(profile) for profile in _nearest(profiles, shape)]
    return len(sums) > 1 and len(set(sums)) == 1


def some_axis_is_fixed(profiles: list[Profile], shape: Shape) -> bool:
    # A shape that fits a fixed axis cannot help lying on its bounds.
    sound = _sound(profiles, shape) or _sound(profiles, shape, needs="edge")
    return sound and any(map(_has_fixed_axis, profiles))


def ranks_differ(profiles: list[Profile], shape: Shape) -> bool:
    return _sound(profiles, shape, needs="mixed ranks")


def has_one_axis(profiles: list[Profile], shape: Shape) -> bool:
    return _sound(profiles, shape) and len(shape) == 1


def has_no_profiles(profiles: list[Profile], shape: Shape) -> bool:
    return _sound(profiles, shape, needs="empty")


def _sound(profiles: list[Profile], shape: Shape, needs: str | None = None) -> bool:
    """Whether the input is valid, and sets the trap that it `needs` and no other."""
    return _valid(profiles, shape) and _traps(profiles, shape) == ({needs} if needs else set())


def _valid(profiles: list[Profile], shape: Shape) -> bool:
    shapes = [shape, *(part for profile in profiles for part in profile)]
    return (
        all(shapes)
        and all(type(value) is int and 0 < value < LIMIT for part in shapes for value in part)
        and all(len(low) == len(best) == len(high) for low, best, high in profiles)
        and all(
            low <= best <= high
            for profile in profiles
            for low, best, high in zip(*profile, strict=True)
        )
    )


def _traps(profiles: list[Profile], shape: Shape) -> set[str]:
    """The special situations in an input. Each has its own check, so that a failure points."""
    comparable = [profile for profile in profiles if len(profile[0]) == len(shape)]
    distances = [_distance(profile, shape) for profile in _accepting(profiles, shape)]
    winner = min(_nearest(profiles, shape), key=_memory, default=None)
    present = {
        "empty": not profiles,
        "mixed ranks": len(comparable) < len(profiles),
        "tie": len(set(distances)) < len(distances),
        "edge": winner is not None and _overshoot(winner, shape) == 0,
        "near miss": any(_overshoot(profile, shape) == 1 for profile in comparable),
    }
    return {trap for trap, is_set in present.items() if is_set}


def _overshoot(profile: Profile, shape: Shape) -> int:
    """How far outside the shape is on its worst axis: 0 on a bound, negative strictly inside."""
    axes = zip(shape, *profile, strict=True)
    return max(max(low - value, value - high) for value, low, _, high in axes)


def _accepting(profiles: list[Profile], shape: Shape) -> list[Profile]:
    return [p for p in profiles if len(p[0]) == len(shape) and _overshoot(p, shape) <= 0]


def _nearest(profiles: list[Profile], shape: Shape) -> list[Profile]:
    accepting = _accepting(profiles, shape)
    least = min((_distance(profile, shape) for profile in accepting), default=None)
    return [profile for profile in accepting if _distance(profile, shape) == least]


def _distance(profile: Profile, shape: Shape) -> int:
    return sum(abs(value - best) for value, best in zip(shape, profile[1], strict=True))


def _memory(profile: Profile) -> int:
    return sum(profile[2])


def _has_fixed_axis(profile: Profile) -> bool:
    return any(low == high for low, _, high in zip(*profile, strict=True))


# Generators. At full size some are long and others are wide, which keeps the whole set small.


def draw_single_match(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(1, 30), axes=(1, 2))
    return draft.finish(draft.contenders(1))


def draw_no_match(rng: Random, size: int) -> Arguments:
    return _Draft(rng, size, profiles=(1, 4), axes=(1, 16)).finish([])


def draw_multi_axis_distance(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(2, 4), axes=(2, 40))
    # Totals that lie close together are put in another order by almost any other metric.
    window = draft.count + 1
    room = [draft.reach - 1] * draft.rank
    base = rng.randint(0, sum(room) * 2 // 3 - window + 1)
    totals = rng.sample(range(base, base + window), draft.count)
    if size == FULL_SIZE:
        totals = [base, base + 1]
        draft.count = len(totals)
    rivals = [draft.around([1 + step for step in _split(rng, total, room)]) for total in totals]
    if size == FULL_SIZE:
        # Nearer by 1 but larger by over 2**40, against a key of distance * constant + sum.
        # An axis adds under 2**31 to the sum, and many more would fail right recursive solutions.
        extra = 540
        draft.shape += [2] * extra
        for profile, top in zip(rivals, (2**31 - 1, 3), strict=True):
            for bound, value in zip(profile, (1, 2, top), strict=True):
                bound += [value] * extra
    return draft.finish(rivals)


def draw_on_boundary(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(1, 6), axes=(1, 8))
    contenders = draft.contenders(draft.several())
    smallest, optimal, largest = contenders[0]
    for axis in draft.some_axes():
        value = draft.shape[axis]
        if optimal[axis] > value or (optimal[axis] == value and rng.random() < 0.5):
            smallest[axis] = value
        else:
            largest[axis] = value
    return draft.finish(contenders)


def draw_past_boundary(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(1, 4), axes=(1, 16))
    contenders = draft.contenders(draft.several_or_none(spare=1), nearest=2)
    misses = [draft.missing(gap=1) for _ in range(draft.several(spare=len(contenders)))]
    return draft.finish(contenders + misses)


def draw_tie_distance(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(2, 12), axes=(1, 5))
    tied, farther = draft.tie()
    winner, *losers = sorted(tied, key=_memory)
    for loser in losers:
        if _memory(loser) == _memory(winner):
            loser[2][rng.randrange(draft.rank)] += 1
    return draft.finish(tied + farther)


def draw_tie_distance_and_max(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(2, 40), axes=(1, 2))
    tied, farther = draft.tie()
    target = max(map(_memory, tied))
    for _, _, largest in tied:
        room = [value + draft.reach - largest[axis] for axis, value in enumerate(draft.shape)]
        for axis, step in enumerate(_split(rng, target - sum(largest), room)):
            largest[axis] += step
    if len(tied) > 2:
        tied[-1] = _copy(tied[0])
    return draft.finish(tied + farther)


def draw_fixed_axis(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(1, 8), axes=(1, 6))
    contenders = draft.contenders(draft.several_or_none())
    if contenders and draft.rank == 1:
        contenders[0] = draft.at_distance(0)
    # Fixing only the axes that add no distance keeps the contenders in their order.
    for smallest, optimal, largest in contenders:
        exact = [axis for axis, value in enumerate(draft.shape) if optimal[axis] == value]
        for axis in rng.sample(exact, (len(exact) + 1) // 2):
            smallest[axis] = largest[axis] = optimal[axis]
    misses = [draft.missing(gap=2, fixed=True) for _ in range(draft.count - len(contenders))]
    return draft.finish(contenders + misses)


def draw_rank_mismatch(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(1, 8), axes=(1, 8))
    contenders = draft.contenders(draft.several_or_none(spare=1), nearest=1)
    strangers = [draft.of_another_rank() for _ in range(draft.count - len(contenders))]
    return draft.finish(contenders + strangers)


def draw_single_axis(rng: Random, size: int) -> Arguments:
    draft = _Draft(rng, size, profiles=(1, 320), axes=(1, 1))
    contenders = draft.contenders(draft.several_or_none())
    profiles, shape = draft.finish(contenders)
    if size == FULL_SIZE:
        # Past 256 CPython stops sharing integers, so comparing indexes with `is` goes wrong.
        profiles.remove(contenders[0])
        profiles.insert(rng.randint(257, len(profiles)), contenders[0])
    return profiles, shape


def draw_empty_profiles(rng: Random, size: int) -> Arguments:
    return [], _Draft(rng, size, profiles=(1, 1), axes=(1, 12)).shape


class _Draft:
    """A random shape, and profiles built around it so that no draw has to be thrown away.

    `profiles` and `axes` give the fewest that the topic allows, and the number at full size.
    Unless a generator changes them, profiles set no trap: the shape is strictly inside or at
    least two outside, and differs from the optimal shape on one axis at most.
    """

    def __init__(
        self, rng: Random, size: int, profiles: tuple[int, int], axes: tuple[int, int]
    ) -> None:
        self.rng = rng
        self.size = size
        if size in TINY:
            count, rank, top = TINY[size]
            self.count = max(profiles[0], count)
            self.rank = min(axes[1], max(axes[0], rng.randint(max(1, rank - 1), rank)))
        else:
            self.count = _grow(4, profiles[1], size)
            self.rank = _grow(3, axes[1], size)
            top = 2 ** (5 + 26 * size // FULL_SIZE) - 1
        # Profiles stay within `reach` of the shape, with one to spare above for breaking a tie.
        self.reach = top // 3
        self.shape = [rng.randint(self.reach + 1, top - self.reach - 1) for _ in range(self.rank)]

    def several(self, spare: int = 0) -> int:
        """A number of profiles, from one up to all but `spare`."""
        return self.rng.randint(1, self.count - spare)

    def several_or_none(self, spare: int = 0) -> int:
        """Like `several`, but sometimes zero; never at full size, where a choice tests more."""
        if self.count == spare or (self.size < FULL_SIZE and self.rng.random() < 0.35):
            return 0
        return self.several(spare)

    def some_axes(self) -> list[int]:
        return self.rng.sample(range(self.rank), self.rng.randint(1, self.rank))

    def around(self, steps: list[int]) -> Profile:
        """An accepting profile whose optimal shape is `steps` away, in random directions."""
        rng, reach = self.rng, self.reach
        smallest, optimal, largest = [], [], []
        for value, step in zip(self.shape, steps, strict=True):
            best = value + step if rng.random() < 0.5 else value - step
            smallest.append(rng.randint(value - reach, min(best, value - 1)))
            optimal.append(best)
            largest.append(rng.randint(max(best, value + 1), value + reach))
        return smallest, optimal, largest

    def at_distance(self, distance: int) -> Profile:
        steps = [0] * self.rank
        steps[self.rng.randrange(self.rank)] = distance
        return self.around(steps)

    def contenders(self, count: int, nearest: int = 0) -> list[Profile]:
        """Accepting profiles at different distances, the winner first."""
        distances = self.rng.sample(range(nearest, self.reach + 1), count)
        return [self.at_distance(distance) for distance in sorted(distances)]

    def tie(self) -> tuple[list[Profile], list[Profile]]:
        """Two or more equally distant profiles, and some that are farther away."""
        rng = self.rng
        distance = rng.randrange(self.reach)
        tied = [self.at_distance(distance) for _ in range(rng.randint(2, 2 + self.count // 3))]
        farther = [
            self.at_distance(rng.randint(distance + 1, self.reach))
            for _ in range(rng.randint(0, self.count - len(tied)))
        ]
        return tied, farther

    def missing(self, gap: int, fixed: bool = False) -> Profile:
        """A tempting profile: perfect on all axes but one, where it is `gap` from the shape."""
        smallest, optimal, largest = profile = self.at_distance(0)
        axis = self.rng.randrange(self.rank)
        side = self.rng.choice((-1, 1))
        near = self.shape[axis] + side * gap
        far = near if fixed else self.shape[axis] + side * self.rng.randint(gap + 1, self.reach)
        smallest[axis], optimal[axis], largest[axis] = min(near, far), near, max(near, far)
        return profile

    def of_another_rank(self) -> Profile:
        """A profile that is perfect on the axes it shares with the shape."""
        smallest, optimal, largest = self.at_distance(0)
        # Hidden cases leave profiles of one axis to their own check.
        fewest = 1 if self.size in TINY else 2
        if self.rank > fewest and self.rng.random() < 0.5:
            rank = self.rng.randrange(fewest, self.rank)
            return smallest[:rank], optimal[:rank], largest[:rank]
        return smallest + smallest[:1], optimal + optimal[:1], largest + largest[:1]

    def finish(self, profiles: list[Profile]) -> Arguments:
        """Fill the list up with profiles that refuse the shape, some repeated, and shuffle it."""
        rng = self.rng
        refusing: list[Profile] = []
        for _ in range(self.count - len(profiles)):
            if len(refusing) > 2 and rng.random() < 0.4:
                refusing.append(_copy(rng.choice(refusing)))
            else:
                refusing.append(self.missing(gap=rng.randint(2, max(2, self.reach // 4))))
        everything = profiles + refusing
        rng.shuffle(everything)
        return everything, self.shape


def _grow(start: int, full: int, size: int) -> int:
    """Grow as the cube of the size, so that only the last case of a check is costly."""
    return min(full, start + (full - start) * size**3 // FULL_SIZE**3)


def _split(rng: Random, total: int, room: list[int]) -> list[int]:
    """Random parts that add up to `total`, none above its `room`."""
    parts = [0] * len(room)
    rest = sum(room)
    for axis in rng.sample(range(len(room)), len(room)):
        rest -= room[axis]
        parts[axis] = rng.randint(max(0, total - rest), min(room[axis], total))
        total -= parts[axis]
    return parts


def _copy(profile: Profile) -> Profile:
    smallest, optimal, largest = profile
    return smallest.copy(), optimal.copy(), largest.copy()
