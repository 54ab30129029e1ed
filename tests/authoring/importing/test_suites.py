"""Each suite is imported, and must then fail a solution just where pytest itself does."""

import re
import subprocess
import sys
import textwrap

import pytest

from grader import Grader
from tests.authoring.importing.imports import failures, run_import, written

COMMAND = "test_task.py", "--solution", "mine.py"
ANYTHING = "class Anything:\n    def __eq__(self, other): return True\n    __hash__ = None\n"


def imported(folder, solution, tests, **others):
    files = {"mine.py": solution, "test_task.py": tests}
    return run_import(folder, files | {f"{k}.py": v for k, v in others.items()}, *COMMAND)


def cases(folder):
    return {check["id"]: check["cases"] for check in written(folder, "task")["checks"]}


def failed_in_pytest(folder, solution):
    (folder / "task.py").write_text(solution)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_task.py"]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return set(re.findall(r"(?m)^(?:SUB)?(?:FAILED|ERROR)\b.*::test_(\w+)", output))


def require_same_verdicts(folder, solution, tests, *changes, **others):
    """A change is code that follows the solution. Some must pass, and some must fail."""
    result = imported(folder, solution, tests, **others)
    assert result.returncode == 0, result.stdout + result.stderr
    solutions = [f"{textwrap.dedent(solution)}\n{each}\n" for each in changes]
    wanted = [failed_in_pytest(folder, each) for each in solutions]
    assert dict(zip(changes, failures(folder, "task", *solutions), strict=True)) == dict(
        zip(changes, wanted, strict=True)
    )
    assert {bool(each) for each in wanted} == {True, False}


def test_plain_tests_become_plain_cases_and_the_rest_are_named(tmp_path):
    tests = """
        import time
        import pytest
        from task import square

        @pytest.mark.parametrize("x, y", [(5, 25.0), (-2, 4)])
        def test_small_numbers(x, y):
            assert square(x) == y

        def test_wrong():
            assert square(2) == 5

        def test_quick():
            start = time.time()
            square(2)
            assert time.time() - start < 100

        @pytest.mark.skip
        def test_later():
            pass
    """
    saved = b"\xef\xbb\xbf" + textwrap.dedent(tests).strip().replace("\n", "\r\n").encode()
    result = imported(tmp_path, "def square(x):\n    return x * x\n", saved)
    assert result.returncode == 1
    assert (
        "test_task.py:10: test_wrong\n      your solution fails it, with AssertionError: 4 == 5"
        in result.stdout
    )
    assert "test_task.py:15: test_quick\n      it asserts something other than" in result.stdout
    assert re.search(r"Skipped.*\n.*test_later", result.stdout)
    assert written(tmp_path, "task")["checks"] == [
        {
            "id": "small_numbers",
            "title": "Small numbers",
            "partial": True,
            "points": 2,
            "cases": [{"args": [5], "expect": 25.0, "public": True}, {"args": [-2], "expect": 4}],
        }
    ]
    with Grader(tmp_path) as grader:
        bodies = "float(x * x)", "x * abs(x)", "Anything()"
        codes = (f"{ANYTHING}def square(x): return {body}" for body in bodies)
        assert [grader.grade("task", code).score for code in codes] == [2, 1, 0]


@pytest.mark.slow
def test_comparisons_and_tolerances(tmp_path):
    solution = """
        def area(r): return 3.14159 * r * r
        def is_even(n): return n % 2 == 0
        def evens(n): return list(range(0, n, 2))
        def shares(xs): return [x / sum(xs) for x in xs]
    """
    tests = """
        import math, unittest, pytest
        from pytest import approx
        from task import *

        def test_approx(): assert area(1) == approx(3.14, abs=0.01)
        def test_by_hand(): assert abs(area(1) - 3.14) < 0.005
        def test_isclose(): assert math.isclose(area(1), 3.14, rel_tol=0.002)
        def test_between(): assert 3.135 < area(1) < 3.2
        def test_items(): assert shares([1, 2]) == approx([1 / 3, 2 / 3])
        def test_oracle():
            xs = [1, 3]
            assert shares(xs) == pytest.approx([x / sum(xs) for x in xs])
        def test_unequal(): assert area(1) != 3
        def test_truth(): assert is_even(2) and not is_even(3)
        def test_equal(): assert is_even(2) == True
        def test_list(): assert [0, 2] == evens(3)
        def test_each():
            for x in evens(5):
                assert x >= 0

        class Old(unittest.TestCase):
            def test_places(self): self.assertAlmostEqual(area(1), 3.14, places=2)
            def test_same(self): self.assertIs(is_even(2), True)
            def test_any_order(self): self.assertCountEqual(evens(5), [4, 0, 2])
            def test_pairs(self):
                for x, y in zip(shares([1, 2]), [1 / 3, 2 / 3]):
                    self.assertAlmostEqual(x, y)
            def test_class(self): self.assertIsInstance(evens(3), list)
            def test_typed(self): self.assertListEqual(evens(3), [0, 2])
            def test_member(self): self.assertIn(2, evens(5))
            def test_sub(self):
                for n in (2, 4):
                    with self.subTest(n=n):
                        self.assertEqual(len(evens(n)), n // 2)
    """
    require_same_verdicts(
        tmp_path,
        solution,
        tests,
        "def area(r): return 3.1401",
        "def area(r): return 3.151",  # within 0.01 of the solution's, but not of the test's
        "def area(r): return 3.131",
        "def is_even(n): return 1 - n % 2",
        "def is_even(n): return 'yes' * (1 - n % 2)",
        "def evens(n): return tuple(range(0, n, 2))",
        "def evens(n): return [float(x) for x in range(0, n, 2)][::-1]",
        "def evens(n): return [-x for x in range(0, n, 2)]",
        "def evens(n): return (x for x in range(0, n, 2))",
        "import collections\ndef evens(n): return collections.UserList(range(0, n, 2))",
        "def shares(xs): return 0.33333334, 2 / 3",
        "def shares(xs): return (x / 3 for x in xs)",
    )
    assert not any(
        "3.1" in case.get("run", "") for each in cases(tmp_path).values() for case in each
    )
    liar = (
        f"{solution}\n".replace("        ", "") + ANYTHING + "area = is_even = lambda x: Anything()"
    )
    assert failures(tmp_path, "task", liar)[0] >= {"approx", "equal", "unequal", "places", "same"}


@pytest.mark.slow
def test_exceptions(tmp_path):
    solution = """
        class Empty(Exception): pass
        def root(x):
            if x < 0: raise ValueError(f"negative: {x}")
            return x ** 0.5
        def digits(n):
            if n is None: raise Empty
            return map(int, str(n))
    """
    tests = """
        import unittest, pytest
        import task

        def test_match():
            with pytest.raises(ValueError, match="^neg"):
                task.root(-1)
        def test_either():
            with pytest.raises((TypeError, ValueError)):
                task.root("a")
        def test_late():
            with pytest.raises(task.Empty):
                found = task.digits(None)
                list(found)
        def test_by_hand():
            try:
                task.root(-1)
            except ValueError:
                pass
            else:
                pytest.fail("nothing was raised")

        class Old(unittest.TestCase):
            def test_exact(self):
                with self.assertRaises(ValueError) as caught:
                    task.root(-1)
                self.assertEqual(type(caught.exception), ValueError)
                self.assertEqual(caught.exception.args[0], "negative: -1")
            def test_any(self):
                self.assertRaises(Exception, task.root, -1)
    """
    require_same_verdicts(
        tmp_path,
        solution,
        tests,
        "def root(x): raise ValueError('negative: -1', 2)",
        "def root(x): raise ValueError('negated')",
        "def root(x): raise UnicodeError('negative: -1')",
        "def root(x): return slip",
        "def root(x): return 0",
        "def root(x):\n    raise ValueError('negative: -1')\n    yield",
        "def digits(n):\n    raise Empty\n    yield",
    )


@pytest.mark.slow
def test_fixtures_helpers_and_objects(tmp_path):
    solution = """
        LOW, HIGH = 0, 1
        def level(x): return HIGH if x else LOW
        def ordered(xs): return sorted(xs)
        def pair(xs): return min(xs), max(xs)
        class Stack:
            def __init__(self): self.items, self.listeners = [], []
            def push(self, x):
                self.items.append(x)
                for each in self.listeners: each(x)
            def pop(self): return self.items.pop()
    """
    conftest = """
        import pytest
        from task import Stack

        @pytest.fixture
        def stack():
            made = Stack()
            made.push(1)
            yield made

        @pytest.fixture(scope="module")
        def full():
            made = Stack()
            for n in range(1000):
                made.push(n)
            return made
    """
    tests = """
        import random, pytest
        from functools import partial
        from task import HIGH, LOW, level, ordered, pair

        def require_sorted(before, after):
            if not before:
                return
            assert len(after) == len(before)
            for a, b in zip(after, after[1:]):
                assert a <= b

        def test_order(stack):
            stack.push(2)
            assert [stack.pop(), stack.pop()] == [2, 1]
        def test_full(full): assert full.pop() == 999
        def test_listener(stack):
            heard = []
            stack.listeners.append(partial(lambda seen, x: seen.append(x), heard))
            stack.push(7)
            assert heard == [7]
        @pytest.mark.parametrize("x, wanted", [(0, LOW), (5, HIGH)])
        def test_level(x, wanted): assert level(x) == wanted
        def test_unchanged():
            data = [3, 1]
            before = data.copy()
            ordered(data)
            assert data == before
        def test_inner():
            row = [3, 1]
            ordered([row, [0]])
            assert row == [3, 1]
        def test_rising():
            found = ordered(list(range(40, 0, -1)))
            for at in range(39):
                assert found[at] < found[at + 1]
        def test_oracle():
            rng = random.Random(1)
            for _ in range(3):
                data = [rng.randrange(100) for _ in range(5)]
                assert ordered(data) == sorted(data)
        def test_helper(): require_sorted([2, 1], ordered([2, 1]))
        def test_long(): assert len(ordered(list(range(1000)) * 100)) == 100_000
        def test_unpacked():
            low, high = pair([1, 2])
            assert high - low == 1
    """
    require_same_verdicts(
        tmp_path,
        solution,
        tests,
        "LOW, HIGH = object(), 'high'",
        "def level(x): return LOW",
        "def ordered(xs):\n    xs.sort()\n    return xs",
        "def ordered(xs): return xs[:]",
        "def ordered(xs): return sorted(x.reverse() or x if type(x) is list else x for x in xs)",
        "Stack.pop = lambda self: self.items.pop(0)",
        "Stack.push = lambda self, x: self.items.append(x)",
        "def pair(xs): return iter([4, 5])",
        "def pair(xs): return 1, 2, 3",
        conftest=conftest,
    )
    assert (tmp_path / "cases/task/exercise.yaml").stat().st_size < 10_000


@pytest.mark.slow
def test_input_output_and_files(tmp_path):
    solution = """
        def greet(name): print(f"Hi, {name}!")
        def add(): print(int(input("a? ")) + int(input("b? ")))
        def count(path): return len(open(path).readlines())
        def save(path):
            with open(path, "w") as file: file.write("saved")
    """
    tests = """
        import glob, io, os, tempfile, unittest
        from contextlib import redirect_stdout
        from pathlib import Path
        from unittest import mock
        from task import add, count, greet, save

        def test_exact(capsys):
            greet("Al")
            assert capsys.readouterr().out == "Hi, Al!\\n"
        def test_part(capsys):
            greet("Al")
            capsys.readouterr()
            greet("Bo")
            out, err = capsys.readouterr()
            assert "Bo" in out and "Al" not in out and not err
        def test_stdin(monkeypatch, capsys):
            monkeypatch.setattr("sys.stdin", io.StringIO("1\\n2\\n"))
            add()
            assert capsys.readouterr().out == "a? b? 3\\n"
        def test_data(): assert count(Path(__file__).parent / "data.txt") == 2
        def test_listed():
            for name in glob.glob("*.txt"):
                assert count(name) == 2
        def test_temporary():
            with tempfile.TemporaryDirectory() as folder:
                save(os.path.join(folder, "a"))
                assert open(os.path.join(folder, "a")).read() == "saved"
        def test_written(tmp_path):
            save(tmp_path / "out.txt")
            assert (tmp_path / "out.txt").read_text() == "saved"

        class Old(unittest.TestCase):
            @mock.patch("task.input", side_effect=["3", "4"])
            def test_patched(self, _):
                greet("not captured")
                with redirect_stdout(io.StringIO()) as out:
                    add()
                self.assertEqual(out.getvalue().strip(), "7")
    """
    (tmp_path / "data.txt").write_text("1\n2\n")
    require_same_verdicts(
        tmp_path,
        solution,
        tests,
        "import sys\ndef greet(name): sys.stdout.write(f'Hi, {name}!\\n')",
        "def greet(name): print(f'Hi, {name}! ')",
        "import sys\ndef greet(name): print(f'Hi, {name}!', file=sys.stderr)",
        "def add(): print(int(input()) + int(input()))",
        "def count(path): return 3",
        "def save(path): pass",
    )
    assert cases(tmp_path)["data"][0]["files"] == ["data.txt"]
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.slow
def test_the_testing_functions_of_numpy_and_pandas(tmp_path):
    solution = """
        import numpy as np, pandas as pd
        def twice(a): return a * 2.0
        def table(): return pd.DataFrame({"a": [1, 2]})
    """
    tests = """
        import numpy as np, pandas as pd
        from numpy.testing import assert_allclose
        from task import table, twice

        def test_close(): assert_allclose(twice(np.arange(600)), np.arange(600) * 2, atol=0.1)
        def test_equal(): assert (twice(np.ones(2)) == 2).all()
        def test_frame(): pd.testing.assert_frame_equal(table(), pd.DataFrame({"a": [1, 2]}))
    """
    require_same_verdicts(
        tmp_path,
        solution,
        tests,
        "def twice(a): return (a * 2).astype(np.float32)",
        "def twice(a): return a * 2 + 0.05",
        "def twice(a): return a * 2 + 0.2",
        "def table(): return pd.DataFrame({'a': [1.0, 2.0]})",
    )


@pytest.mark.slow
def test_gradescopes_weights_and_visibility(tmp_path):
    tests = """
        import unittest
        from gradescope_utils.autograder_utils.decorators import number, visibility, weight
        from task import f

        class Test(unittest.TestCase):
            @weight(2.5)
            @visibility("after_due_date")
            def test_z(self):
                "1 gives 2."
                self.assertEqual(f(1), 2)
            @number("1.2")
            @visibility("visible")
            def test_a(self):
                "Doubles a number."
                self.assertEqual(f(2), 4)
    """
    assert imported(tmp_path, "def f(x): return 2 * x", tests).returncode == 0
    checks = written(tmp_path, "task")["checks"]
    found = [(c["title"], c["points"], c["cases"][0].get("public", False)) for c in checks]
    assert found == [("Doubles a number", 0, True), ("Z", 2.5, False)]


@pytest.mark.slow
def test_a_script_of_bare_asserts_is_one_check(tmp_path):
    tests = "from task import f\nassert f(1) == 2\nassert f(2) == 4\nprint('ok')"
    assert imported(tmp_path, "def f(x): return 2 * x", tests).returncode == 0
    assert [case["args"] for case in cases(tmp_path)["top_level"]] == [[1], [2]]


@pytest.mark.slow
def test_what_a_case_cannot_do_is_never_dropped_in_silence(tmp_path):
    tests = """
        import inspect, os, subprocess, sys, threading, warnings, pytest
        from unittest import mock
        import task

        def test_moves(): assert task.f(1) == 2
        def test_patch():
            with mock.patch("builtins.sorted", side_effect=AssertionError):
                assert task.f(1) == 2
        def test_module(monkeypatch):
            monkeypatch.setattr(task, "f", abs)
        def test_asked():
            with mock.patch("builtins.input") as asked:
                task.f(1)
            asked.assert_not_called()
        def test_warns():
            with pytest.warns(UserWarning):
                task.warn()
        def test_no_file():
            task.f(1)
            assert not os.path.exists("out.txt")
        def test_source():
            assert "for" not in open("mine.py").read()
            assert task.f(1) == 2
        def test_process(): subprocess.run([sys.executable, "-V"])
        def test_nothing(): assert 1 + 1 == 2
        def test_early():
            if task.f(1) is None:
                return
            assert task.f(1) == 2
        def test_hidden(): assert not hasattr(task, "numpy")
        def test_slow():
            task.f(1)
            if os.getpid() < 0:
                pytest.fail("too slow")
        def test_thread(): threading.Thread(target=lambda: task.f(1)).start()
        @pytest.mark.parametrize("name", [])
        def test_no_files(name): assert task.f(name)
        def test_library(): pytest.importorskip("no_such_library")
    """
    solution = "import warnings\ndef f(x): return 2 * x\ndef warn(): warnings.warn('old')"
    result = imported(tmp_path, solution, tests)
    assert (result.returncode, [*cases(tmp_path)]) == (1, ["moves"])
    named = re.findall(r"test_task.py:\d+: test_(\w+)", result.stdout)
    assert sorted(named) == sorted(re.findall(r"def test_(\w+)", tests)[1:])


@pytest.mark.slow
def test_an_oracle_stays_outside_whatever_its_names_and_shared_assertions_are_kept(tmp_path):
    tests = """
        import unittest
        import oracles, task

        class Test(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                assert task.total([]) == 0
            def test_sum(self):
                self.assertEqual(oracles.add([1]), 1)
                xs = [1, 2]
                self.assertEqual(task.total(xs), oracles.add(xs))
    """
    oracles = "def add(xs):\n    total = 0\n    for x in xs: total += x\n    return total"
    result = imported(tmp_path, "def total(xs): return sum(xs)", tests, oracles=oracles)
    assert result.returncode == 1
    assert "test_task.py:10: Test::test_sum\n      this assertion does not" in result.stdout
    assert "setup" not in written(tmp_path, "task")
    solutions = "def total(xs): return sum(xs) + 0.0", "def total(xs): return sum(xs) or None"
    assert failures(tmp_path, "task", *solutions) == [set(), {"sum"}]


@pytest.mark.slow
def test_a_folder_gives_the_files_of_both_runners_and_its_projects_data(tmp_path):
    files = {
        "src/count.py": "def lines(path): return len(open(path).readlines())",
        "data/a.txt": "1\n2\n",
        "tests/testOld.py": "from src.count import *\ndef test_a(): assert lines('data/a.txt')",
        "tests/b_test.py": "import src.count as c\ndef test_b(): assert c.lines('data/a.txt') < 3",
    }
    result = run_import(tmp_path, files, "tests", "--solution", "src/count.py", "--id", "task")
    assert (result.returncode, sorted(cases(tmp_path))) == (0, ["a", "b"])


@pytest.mark.slow
def test_state_reaches_the_same_tests_as_in_the_suite_and_public_ones_keep_their_examples(tmp_path):
    solution = """
        class Bag:
            def __init__(self): self.items = []
        def size(bag): return len(bag.items)
    """
    tests = """
        import unittest
        from task import Bag, size

        class Test(unittest.TestCase):
            def test_c(self): self.assertEqual(size(Bag()), 0)
            def test_b(self): Bag().items.append(1)
            def test_a(self): self.assertEqual(Bag().items, [])
    """
    shared = "class Bag:\n    items = []"
    require_same_verdicts(tmp_path, solution, tests, "", shared)
    assert [case.get("public") for (case,) in cases(tmp_path).values()] == [None, None, True]
    with Grader(tmp_path) as grader:
        for body, verdict in (("return 7", "failed"), ("while True: pass", "timeout")):
            code = f"{textwrap.dedent(solution)}\ndef size(bag):\n    {body}"
            last = grader.grade("task", code).checks[-1]
            assert (last.verdict, last.example.call) == (verdict, "size(Bag())")


@pytest.mark.slow
def test_a_stub_beside_the_tests_is_the_starter_and_an_oracle_is_not_shown(tmp_path):
    tests = """
        from task import LOW, level, ordered

        def test_oracle():
            xs = [2, 1]
            assert ordered(xs) == sorted(xs)
        def test_low(): assert level(0) == LOW
        def test_order(): assert ordered([3, 1]) == [1, 3]
    """
    solution = "LOW = 1\ndef level(x): return LOW\ndef ordered(xs): return sorted(xs)"
    stub = "LOW = None\ndef level(x):\n    pass\ndef ordered(xs):\n    pass\n"
    result = imported(tmp_path, solution, tests, task=stub)
    assert "Public cases, which students see: low, order.\n" in result.stdout
    with Grader(tmp_path) as grader:
        assert grader.grade("task", stub).score == 0


@pytest.mark.slow
def test_a_name_that_only_a_tests_own_function_reads_is_asked_for(tmp_path):
    tests = """
        import unittest
        from task import LIMIT, apply

        class Test(unittest.TestCase):
            def test_inner(self):
                equal = getattr(self, "assertEquals", self.assertEqual)  # Python 3.11 has both
                equal(apply(lambda x: x + LIMIT, 1), 4)
    """
    assert imported(tmp_path, "LIMIT = 3\ndef apply(f, x): return f(x)", tests).returncode == 0
    assert cases(tmp_path)["inner"][0]["run"] == "apply(lambda x: x + LIMIT, 1)\n"
    assert list(written(tmp_path, "task")["names"]) == ["LIMIT", "apply"]
    assert len(cases(tmp_path)) == 1
