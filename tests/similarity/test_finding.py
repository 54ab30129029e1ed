"""Which pairs are found. The samples are our own, so they can be parsed in this process."""

import pytest
import yaml

from grader.similarity.fingerprints import describe, handed_out
from grader.similarity.pairing import matches
from grader.submission.layout import SourceFile, joined
from tests.helpers import ROOT, slow
from tests.similarity.samples import DISGUISED, ORIGINAL, OTHERS, SHORT, invented, renamed


def found(sources, names=("pick_profile",), given=()):
    shapes = handed_out(given)
    works = [describe(each, names, shapes) for each in sources]
    return {(each.first, each.second): each.similarity for each in matches(works)}


def strangers(count):
    return [invented(seed, steps=4) for seed in range(count)]


def test_a_disguise_hides_nothing_and_its_dead_lines_are_not_marked():
    works = [describe(each, ["pick_profile"], ()) for each in (ORIGINAL, DISGUISED, *OTHERS)]
    (match,) = matches(works)
    assert match[:4] == (0, 1, 1, [[5, 26]])
    lines = DISGUISED.split("\n")
    marked = " ".join(line for a, b in match.second_lines for line in lines[a - 1 : b])
    assert all(each in marked for each in ("for k in", "abs(", "return winner"))
    assert not any(each in marked for each in ("print", "log", "unused", "100", "-1", "sqrt"))


@pytest.mark.parametrize("size", [2, 30, slow(1000)])
def test_two_identical_files_are_the_only_pair(size):
    assert found([ORIGINAL, ORIGINAL, *strangers(size - 2)]) == {(0, 1): 1}


@pytest.mark.parametrize("size", [3, slow(5), 8])
def test_a_ring_is_found_in_a_class_of_thirty(size):
    pairs = found([renamed(ORIGINAL, n) for n in range(size)] + strangers(30 - size))
    assert set(pairs) == {(a, b) for b in range(size) for a in range(b)}
    assert min(pairs.values()) > 0.9


@pytest.mark.parametrize("size", [2, 3, slow(300)])
@pytest.mark.parametrize("answer", SHORT)
def test_a_short_natural_answer_accuses_nobody(answer, size):
    assert found([answer, *(renamed(answer, n // 2) for n in range(size - 1))], ["f"]) == {}
    assert found([answer] * size, ["f"]) == {}


@pytest.mark.slow
def test_what_most_write_counts_only_if_even_the_text_is_the_same():
    common = [renamed(ORIGINAL, n) for n in range(20)] + strangers(10)
    assert found(common) == {}
    assert found([ORIGINAL, ORIGINAL, *common]) == {(0, 1): 1}


def test_what_was_handed_out_does_not_count():
    own = [f"def pick_profile(a, b):\n    return helper(a, b) + {n}\n" for n in range(2)]
    helper = invented(0, "helper")
    sources = [helper + own[0], renamed(helper, "x") + own[1]]
    assert found(sources)[0, 1] > 0.9
    assert found(sources, given=[helper]) == {}
    assert found([ORIGINAL, ORIGINAL], given=[ORIGINAL]) == {}


def test_dead_padding_dilutes_nothing_and_live_padding_little():
    def dead(seeds):
        return "".join(invented(seed, f"spare{seed}") for seed in seeds)

    assert found([dead(range(3)) + ORIGINAL, DISGUISED + dead(range(3, 6))]) == {(0, 1): 1}
    live = ORIGINAL.replace("    return best", "    spare(1, 2)\n    return best")
    assert 0.8 < found([ORIGINAL, live + invented(0, "spare", 30)])[0, 1] < 0.9
    assert found([OTHERS[0] + dead([0]), OTHERS[1] + dead([0])]) == {}


@pytest.mark.parametrize(
    "dead",
    [
        "while True: break",
        "for _ in shape: continue",
        "for _ in range(0): best = 1",
        "debug = False\n    if debug and shape: return 1",
        "level = 3\n    if not level > 0: raise ValueError",
        "if 2 + 2 == 5: return 1",
        "seen = set()\n    seen.add(best)",
        "if len(shape) < 0: return 1",
    ],
)
def test_code_that_never_acts_is_no_feature(dead):
    padded = ORIGINAL.replace("    return best", f"    {dead}\n    return best")
    first, second = (describe(each, ["pick_profile"], ()) for each in (ORIGINAL, padded))
    assert first.features == second.features


def test_a_forgotten_return_does_not_make_everything_dead():
    assert found([invented(0).replace("return", "result =")] * 2) == {(0, 1): 1}


def test_a_short_copy_stands_out_in_a_varied_class_unless_several_wrote_it():
    programs = yaml.safe_load((ROOT / "benchmarks/hint_course/programs/search.yaml").read_text())
    others = [each["source"].replace("def search", "def f") for each in programs.values()]
    short = SHORT[4]
    assert found([short, renamed(short, 1), *others], "f") == {(0, 1): 0.7}
    assert found([short, short, *others], "f") == {(0, 1): 1}
    assert found([*(renamed(short, n) for n in range(4)), *others], "f") == {}


def test_a_few_ways_to_write_a_short_answer_accuse_nobody():
    loop = "def f(a):\n s = 0\n for x in a:\n  if x % 2 == 0:\n   s += x\n return s\n"
    others = [
        "def f(a):\n    return sum(x for x in a if x % 2 == 0)\n",
        "def f(a):\n    return sum([i for i in a if not i % 2])\n",
        loop.replace("x in a", "i in range(len(a))").replace("x", "a[i]"),
    ]
    assert found([loop, renamed(loop, 1), *others], "f") == {}


def test_what_a_whole_class_writes_counts_for_nothing():
    assert found([ORIGINAL] * 4) == {}


def test_of_equal_pairs_the_one_that_is_spelt_alike_comes_first():
    first, second = invented(1, steps=12), invented(2)
    hinted = first.replace("):", ") -> int:", 1)
    pairs = found([first, hinted, second, renamed(second, 1)])
    assert [*pairs.items()] == [((2, 3), 1), ((0, 1), 1)]


def test_one_task_of_a_homework_ranks_below_the_whole():
    def homework(*seeds):
        return "".join(invented(seed, name) for seed, name in zip(seeds, "fgh", strict=False))

    sources = [homework(1, 2, 3), homework(4, 2), *[homework(7, 8, 9)] * 2, homework(10, 11, 12)]
    assert [*found(sources, "fgh").items()] == [((2, 3), 1), ((0, 1), 0.9)]


def test_functions_may_be_reordered_misnamed_or_moved_to_other_files_and_cells():
    first, second = invented(1, "first"), invented(2, "second")
    main = "def f(a, b):\n    return first(a, b) + second(b, a)\n"
    files = [
        SourceFile("main.py", "from tools import one as first, second\n" + main),
        SourceFile("tools.py", second + first.replace("first", "one")),
    ]
    cells = f"# %% cell 1\n!pip install x\n{main}# %% cell 2\n%%time\n{second}{first}f(1, 2)\n"
    for copy in (joined(files), cells, main.replace("def f", "def F") + second + first):
        assert found([first + second + main, copy], "f") == {(0, 1): 1}


def test_programs_are_compared_by_what_they_print():
    program = (ROOT / "reference/conv_output_size.py").read_text()
    copy = renamed(program, "x") + "\nspare = [n * n for n in range(9)]\n"
    assert found([program, copy, "print(input())"], ()) == {(0, 1): 1}


def test_code_that_does_not_parse_is_compared():
    assert found([ORIGINAL, DISGUISED.replace("if not ok:", "if not ok"), *OTHERS])[0, 1] > 0.8
    hopeless = ORIGINAL.replace(":\n", " {\n").replace(" = ", " <- ? ")
    copy = hopeless.replace("best", "top") + "# mine\n"
    assert found([hopeless, copy, *OTHERS]) == {(0, 1): 1}


@pytest.mark.slow
def test_the_list_is_bounded():
    sources = [invented(n // 20) + f"# {n}" for n in range(800)]
    pairs = found(sources)
    assert len(pairs) == 5000
    assert all(a // 20 == b // 20 for a, b in pairs)
