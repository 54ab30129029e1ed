"""The pick_profile exercise, proved without the help of its own properties."""

import runpy
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course import Course
from tests.helpers import quick_only

CHECK_IDS = [
    "answer_format",
    "inputs_unchanged",
    "examples",
    "single_match",
    "no_match",
    "multi_axis_distance",
    "on_boundary",
    "past_boundary",
    "tie_distance",
    "tie_distance_and_max",
    "fixed_axis",
    "rank_mismatch",
    "single_axis",
    "empty_profiles",
]
TOPICS = CHECK_IDS[3:]
TIES = {"tie_distance", "tie_distance_and_max"}
SEEDS = ["public", "a", "b", "spring term", "осень"]

reference = runpy.run_path(str(Course().root / "reference" / "pick_profile.py"))["pick_profile"]


def axes(profile, shape):
    """(value, smallest, optimal, largest) for each axis; nothing if the ranks differ."""
    return list(zip(shape, *profile, strict=True)) if len(profile[0]) == len(shape) else []


def excess(profile, shape):
    """For each axis, how far the value must move to come into range."""
    return [abs(v - sorted((low, v, high))[1]) for v, low, _, high in axes(profile, shape)]


def distances(profiles, shape):
    """The distance of every accepting profile, by its index."""
    return {
        index: sum(max(v, best) - min(v, best) for v, _, best, _ in axes(profile, shape))
        for index, profile in enumerate(profiles)
        if set(excess(profile, shape)) == {0}
    }


def nearest_sums(profiles, shape):
    """The sum of the largest shape for every nearest profile, by its index."""
    found = distances(profiles, shape)
    least = min(found.values(), default=None)
    return {index: sum(profiles[index][2]) for index in found if found[index] == least}


def oracle(profiles, shape):
    """Narrows the field rule by rule, where the reference compares keys."""
    sums = nearest_sums(profiles, shape)
    return next((index for index in sums if all(sums[index] <= s for s in sums.values())), None)


def bounds_touched(profiles, shape):
    """Which of the winner's bounds the shape lies on."""
    winner = oracle(profiles, shape)
    rows = [] if winner is None else axes(profiles[winner], shape)
    return {
        side
        for v, low, _, high in rows
        for side, bound in (("smallest", low), ("largest", high))
        if v == bound
    }


def topics(profiles, shape):
    """The checks on whose topic an input is."""
    accepting = distances(profiles, shape)
    sums = sorted(nearest_sums(profiles, shape).values())
    spans = [sum(v != best for v, _, best, _ in axes(profiles[i], shape)) for i in accepting]
    holds = {
        "single_match": len(accepting) == 1,
        "no_match": not accepting,
        "multi_axis_distance": len(spans) > 1 and max(spans) > 1,
        "on_boundary": bounds_touched(profiles, shape),
        "past_boundary": any(max(excess(p, shape), default=0) == 1 for p in profiles),
        "tie_distance": len(sums) > 1 and sums[0] < sums[1],
        "tie_distance_and_max": len(sums) > 1 and sums[0] == sums[-1],
        "fixed_axis": any(len(set(axis)) == 1 for p in profiles for axis in zip(*p, strict=True)),
        "rank_mismatch": any(len(p[0]) != len(shape) for p in profiles),
        "single_axis": len(shape) == 1 and profiles,
        "empty_profiles": not profiles,
    }
    return {topic for topic, value in holds.items() if value}


def integers(profiles, shape):
    return [*shape, *(value for profile in profiles for part in profile for value in part)]


def misread(profiles, shape, slack=(0, 0), key=lambda gaps, profile: (sum(gaps), sum(profile[2]))):
    """The rule with `slack` below and above a fixed axis, or with another order of preference."""
    keys = {
        index: key([abs(v - best) for v, _, best, _ in rows], profile)
        for index, profile in enumerate(profiles)
        if (rows := axes(profile, shape))
        and all(
            low - slack[0] <= v <= high + slack[1] if low == high else low <= v <= high
            for v, low, _, high in rows
        )
    }
    return min(keys, key=keys.get, default=None)


# Misreadings that random cases all but never catch, and the check that must.
RARE_MISREADINGS = {
    "slack below a fixed axis": ("past_boundary", {"slack": (1, 0)}),
    "slack above a fixed axis": ("past_boundary", {"slack": (0, 1)}),
    "greatest difference breaks ties": (
        "tie_distance_and_max",
        {"key": lambda gaps, p: (sum(gaps), sum(p[2]), max(gaps))},
    ),
    "static profiles win ties": (
        "tie_distance_and_max",
        {"key": lambda gaps, p: (sum(gaps), p[0] != p[2], sum(p[2]))},
    ),
    "distance in 32 bits": (
        "multi_axis_distance",
        {"key": lambda gaps, p: (sum(gaps) % 2**32, sum(p[2]))},
    ),
    "one float for both": ("tie_distance", {"key": lambda gaps, p: sum(gaps) + sum(p[2]) / 1e12}),
    "sum in 32 bits": ("tie_distance", {"key": lambda gaps, p: (sum(gaps), sum(p[2]) % 2**32)}),
}


@st.composite
def inputs(draw):
    """Values from a narrow band, so that bounds are touched and ties are common."""
    floor = draw(st.sampled_from([1, 2**31 - 5]))
    values = st.integers(floor, floor + 4)
    shape = draw(st.lists(values, min_size=1, max_size=3))
    profiles = []
    for _ in range(draw(st.integers(0, 6))):
        rank = draw(st.sampled_from([len(shape)] * 4 + [1, 2, 3]))
        rows = [sorted(draw(st.tuples(values, values, values))) for _ in range(rank)]
        if draw(st.booleans()):
            rows = [[floor, best, max(high, floor + 3)] for _, best, high in rows]
        profiles.append(tuple(map(list, zip(*rows, strict=True))))
    return profiles, shape


@pytest.fixture(scope="module", params=quick_only(SEEDS, "public"))
def exercise(request):
    return Course().load("pick_profile", seed=request.param)


@pytest.fixture(scope="module")
def hidden(exercise):
    return {check.id: check.cases for check in exercise.checks if check.id in TOPICS}


@pytest.fixture(scope="module")
def pools(exercise):
    return {check.id: exercise.pool(check) for check in exercise.checks if check.id in TOPICS}


@pytest.fixture(scope="module")
def every_case(hidden, pools):
    return [(topic, case) for topic in TOPICS for case in (*hidden[topic], *pools[topic])]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(inputs())
def test_reference_agrees_with_the_oracle(arguments):
    before = repr(arguments)
    assert reference(*arguments) == oracle(*arguments)
    assert repr(arguments) == before


def test_only_the_two_examples_are_public(exercise):
    assert [check.id for check in exercise.checks] == CHECK_IDS
    profiles = [
        ([1, 3, 640, 640], [8, 3, 640, 640], [32, 3, 640, 640]),
        ([1, 3, 640, 640], [4, 3, 640, 640], [8, 3, 640, 640]),
    ]
    public = [case for case in exercise.cases if case.public]
    assert [(case.args, case.answer) for case in public] == [
        ((profiles, [4, 3, 640, 640]), 1),
        ((profiles, [16, 3, 640, 640]), 0),
    ]


def test_cases_are_valid(every_case):
    for _, case in every_case:
        profiles, shape = case.args
        assert shape
        assert all(type(value) is int and 0 < value < 2**31 for value in integers(profiles, shape))
        for profile in profiles:
            assert type(profile) is tuple
            assert [type(part) for part in profile] == [list, list, list]
            assert all(low <= best <= high for low, best, high in zip(*profile, strict=True))
        assert case.answer == oracle(profiles, shape)


def test_no_list_is_shared_within_a_case(every_case):
    for _, case in every_case:
        profiles, shape = case.args
        lists = [shape, *(part for profile in profiles for part in profile)]
        assert len(set(map(id, lists))) == len(lists), case.origin


def test_cases_are_on_topic(every_case):
    for topic, case in every_case:
        assert topic in topics(*case.args), case.origin


def test_cases_are_isolating(every_case):
    homes = {
        "rank_mismatch": {"rank_mismatch"},
        "empty_profiles": {"empty_profiles"},
        "past_boundary": {"past_boundary"},
        "on_boundary": {"on_boundary", "fixed_axis"},
    }
    for topic, case in every_case:
        profiles, shape = case.args
        # A tie with a static profile is possible only on a bound.
        static_tie = topic == "tie_distance_and_max" and (shape, shape, shape) in profiles
        excused = {"on_boundary"} if static_tie else set()
        for found in (topics(profiles, shape) - excused) & homes.keys():
            assert topic in homes[found], case.origin
        repeats = Counter(distances(*case.args).values()).values()
        assert (max(repeats, default=0) > 1) == (topic in TIES), case.origin


def test_one_axis_is_hidden_only_in_its_own_check(hidden):
    for topic, cases in hidden.items():
        for case in cases:
            profiles, shape = case.args
            ranks = {len(shape), *(len(profile[0]) for profile in profiles)}
            assert (1 in ranks) == (topic == "single_axis"), case.origin


def test_both_sides_of_each_clause_occur(hidden):
    touched = [bounds_touched(*case.args) for case in hidden["on_boundary"]]
    assert {"smallest"} in touched
    assert {"largest"} in touched

    def profiles_of(topic):
        return [(p, case.args[1]) for case in hidden[topic] for p in case.args[0]]

    rows = [row for pair in profiles_of("past_boundary") for row in axes(*pair)]
    assert any(v == low - 1 for v, low, _, _ in rows)
    assert any(v == high + 1 for v, _, _, high in rows)
    assert {-1, 1} <= {len(p[0]) - len(shape) for p, shape in profiles_of("rank_mismatch")}

    different_largest = {
        len({tuple(case.args[0][index][2]) for index in nearest_sums(*case.args)}) > 1
        for case in hidden["tie_distance_and_max"]
    }
    assert different_largest == {False, True}


def test_winners_stand_first_last_and_between(hidden):
    for topic in set(TOPICS) - {"no_match", "empty_profiles"}:
        places = {(case.answer, len(case.args[0]) - 1) for case in hidden[topic]}
        indexes = {(index, last) for index, last in places if index is not None}
        assert any(index == 0 for index, _ in indexes), topic
        assert any(index > 0 for index, _ in indexes), topic
        assert any(index < last for index, last in indexes), topic
        if topic != "tie_distance_and_max":  # there an equal profile always follows the winner
            assert any(0 < index == last for index, last in indexes), topic


def test_none_is_mixed_in_wherever_it_can_be(hidden):
    for topic in ("past_boundary", "fixed_axis", "rank_mismatch", "single_axis"):
        assert {case.answer is None for case in hidden[topic]} == {False, True}, topic


def test_no_constant_earns_more_than_four_points(exercise):
    answers = [{case.answer for case in check.cases} for check in exercise.case_checks]
    rules = len(exercise.checks) - len(answers)
    for constant in set().union(*answers):
        assert rules + answers.count({constant}) <= 4


def test_cases_are_wide_yet_cheap(hidden):
    cases = [case for topic in TOPICS for case in hidden[topic]]
    arguments = [case.args for case in cases]
    assert max(len(profiles) for profiles, _ in arguments) >= 300
    assert max(case.answer or 0 for case in cases) > 256
    assert max(len(shape) for _, shape in arguments) > 2**40 // 2**31
    assert max(max(integers(*pair)) for pair in arguments) == 2**31 - 1
    assert any(len(set(map(repr, profiles))) < len(profiles) - 10 for profiles, _ in arguments)
    assert sum(len(integers(*pair)) for pair in arguments) < 10_000


def test_feedback_is_tiny_and_apart_from_the_hidden_cases(hidden, pools):
    secrets = {repr(case.args) for cases in hidden.values() for case in cases}
    for pool in pools.values():
        assert len(integers(*pool[0].args)) <= 14
        for case in pool:
            assert len(integers(*case.args)) <= 50
            assert repr(case.args) not in secrets


@pytest.mark.parametrize("name", RARE_MISREADINGS)
def test_rare_misreadings_are_caught_and_shown(name, hidden, pools):
    topic, change = RARE_MISREADINGS[name]
    for cases in (hidden[topic], pools[topic]):
        assert all(misread(*case.args) == case.answer for case in cases)
        assert any(misread(*case.args, **change) != case.answer for case in cases)


@pytest.mark.slow
def test_mistakes_are_caught_shown_and_told_apart(exercise, hidden, pools):
    every = [case for topic in TOPICS for case in (*hidden[topic], *pools[topic])]
    predicted = exercise.predict(exercise.mistakes, every)

    def answer(mistake, case):
        outcome = predicted[mistake, case].last
        return outcome.text or outcome.value

    def is_wrong(mistake, cases):
        return any(answer(mistake, case) != case.answer for case in cases)

    for mistake in exercise.mistakes:
        failed = [topic for topic in TOPICS if is_wrong(mistake, hidden[topic])]
        assert failed, mistake.id
        assert all(is_wrong(mistake, pools[topic]) for topic in failed), mistake.id
        shown = [case for topic in failed for case in pools[topic]]
        alike = [
            other.id
            for other in exercise.mistakes
            if all(answer(other, case) == answer(mistake, case) for case in shown)
        ]
        assert alike == [mistake.id]
