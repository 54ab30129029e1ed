import doctest
import re
import sys
from types import ModuleType

import pytest

from tests.authoring.importing.imports import failures, run_import, written
from tests.helpers import cli

SHOP = '''
"""
>>> total([2, 3])
5
"""
import math
from dataclasses import dataclass

RATE = 2


class Empty(LookupError):
    pass


@dataclass
class Item:
    name: str


def total(prices):
    """
    >>> total([5, 20])
    25
    >>> math.floor(total([0.5]) * RATE)
    1
    >>> total([])  # doctest: +SKIP
    'nothing'
    """
    return sum(prices)


def _count(word):
    """
    >>> _count("ab")
    {'a': 1, 'b': 1}
    """
    return {letter: word.count(letter) for letter in word}


def receipt(name):
    """
    >>> receipt("чай")
    чай
    <BLANKLINE>
    end
    True
    """
    print(name + "\\n\\nend")
    return True


def banner():
    """
    >>> banner()  # doctest: +ELLIPSIS
    Open ... today
    >>> banner()  # doctest: +NORMALIZE_WHITESPACE, +ELLIPSIS
    Open
       9 ...
    """
    print("Open 9 to 5 today")


def shelves():
    """
    >>> shelves()  # doctest: +NORMALIZE_WHITESPACE
    [1,
     2]
    >>> len(_)
    2
    """
    return [1, 2]


def refuse(number):
    """
    >>> refuse(1)
    Traceback (most recent call last):
    ValueError: bad 1
    """
    raise ValueError(f"bad {number}")


def deny():
    """
    >>> deny()  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    KeyError: anything
    >>> deny()  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    KeyError: 'no...
    """
    raise KeyError("no key")


class Cart:
    """
    >>> Cart()  # doctest: +ELLIPSIS
    <shop.Cart object at 0x...>
    """

    def __init__(self):
        self.items = []

    def take(self):
        """
        >>> cart = Cart()
        >>> cart.items.append(Item("tea"))
        >>> cart.take()
        Item(name='tea')
        >>> cart.take()
        Traceback (most recent call last):
        shop.Empty: no items
        >>> cart.items
        []
        """
        if not self.items:
            raise Empty("no items")
        return self.items.pop()


if __name__ == "__main__":
    import doctest

    doctest.testmod()
'''
ANYTHING = "type('Any', (), {'__eq__': lambda *_: True})()"
EDITS = [
    ("return sum(prices)", "return float(sum(prices))"),
    ("return sum(prices)", f"return {ANYTHING}"),
    ("return sum(prices)", "print('debug'); return sum(prices)"),
    ("return sum(prices)", "return sum(reversed(prices))"),
    ("import math\n", "import math as _math; math = _math\n"),
    ("RATE = 2", "RATE = 4"),
    ("in word}", "in word[::-1]}"),
    ('name + "\\n', 'name + " \\n'),
    ('\\n\\nend"', '\\nend"'),
    ("9 to 5", "9   till late"),
    ("9 to 5", "10 to 5"),
    ("5 today", "5"),
    ("return [1, 2]", "return (1, 2)"),
    ('f"bad {number}"', '"bad"'),
    ("raise ValueError", "raise UnicodeError"),
    ('"no key"', '"nothing"'),
    ('"no key"', '"yes"'),
    ("raise KeyError", "raise IndexError"),
    ("Empty(LookupError)", "Empty(Exception)"),
    ('Empty("no items")', 'LookupError("no items")'),
    ("self.items.pop()", "self.items[-1]"),
]


def failed_doctests(code, monkeypatch):
    module = ModuleType("shop")
    monkeypatch.setitem(sys.modules, "shop", module)
    exec(code, vars(module))
    tests = doctest.DocTestFinder().find(module)
    failed = (t.name for t in tests if doctest.DocTestRunner(verbose=False).run(t, out=len).failed)
    return {name.removeprefix("shop.").replace(".", "_").strip("_") for name in failed}


@pytest.mark.slow
def test_the_exercise_fails_what_doctest_fails_and_no_more(tmp_path, monkeypatch):
    result = run_import(tmp_path, {"shop.py": SHOP}, "shop.py")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Skipped, as in the original: 1 test.\n  shop.py:27: total" in result.stdout
    assert all(SHOP.count(old) == 1 for old, _new in EDITS)
    solutions = [SHOP, *(SHOP.replace(old, new) for old, new in EDITS)]
    wanted = [failed_doctests(each, monkeypatch) for each in solutions]
    assert sum(map(bool, wanted)) == 16
    assert failures(tmp_path, "shop", *solutions) == wanted


def test_plain_calls_become_public_cases_with_args(tmp_path):
    examples = ">>> double(2)\n4\n>>> double('я')\n'яя'"
    code = f'def double(x):\n    """\n{examples}\n"""'
    saved = f"\ufeff{code}\n    return 2 * x".replace("\n", "\r\n").encode()
    assert run_import(tmp_path, {"double.py": saved}, "double.py").returncode == 0
    assert (tmp_path / "reference/double.py").read_bytes() == f"{code}\n    return 2 * x\n".encode()
    assert (tmp_path / "cases/double/exercise.yaml").read_text("utf-8").splitlines()[1:] == [
        "function: double",
        "compare: printed",
        "checks:",
        "",
        "  # From double.py:3",
        "  - id: double",
        "    title: Examples of double",
        "    cases:",
        "      - {args: [2], expect: 4, public: true}",
        "      - {args: [я], expect: яя, public: true}",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Text.\n\n>>> import maths as m\n>>> m.half(m.half(8))\n2.0\n"),
        ("a.rst", ">>> from maths import half as h\n>>> h(4)\n2.0"),
        (
            "a.py",
            '"""\n>>> twice(8)\n2.0\n"""\nfrom maths import *\ntwice = lambda x: half(half(x))',
        ),
        ("a.py", 'def half(x):\n    """\n    >>> half(4)\n    2.0\n    """'),
    ],
)
def test_doctests_may_stand_apart_from_the_solution(tmp_path, name, text):
    files = {name: text, "maths.py": "def half(x): return x / 2"}
    result = run_import(tmp_path, files, name, "--solution", "maths.py")
    assert result.returncode == 0, result.stdout + result.stderr
    right, wrong = "def half(x): return x * 0.5", "def half(x): return x // 2"
    assert [*map(len, failures(tmp_path, "a", right, wrong))] == [0, 1]


@pytest.mark.slow
def test_a_doctest_that_cannot_move_is_named_and_the_rest_is_written(tmp_path):
    code = '''\
    def f(x: float):
        """
        >>> f(1)
        1
        """
        return x
    def wrong():
        """
        >>> wrong()
        1
        """
        raise SystemExit("\\x1b[2J")
    def echoes():
        """
        >>> for x in [1]: x
        1
        """
    def refused():
        """
        >>> refused()
        1
        """
        return len(open(__file__).read(1))
    '''
    result = run_import(tmp_path, {"m.py": code}, "m.py")
    assert result.returncode == 1
    assert "m.py:9: wrong\n      the solution fails `wrong()`" in result.stdout
    assert "m.py:15: echoes\n      `for x in [1]: x` shows values" in result.stdout
    assert "m.py:20: refused" in result.stdout
    assert "\x1b" not in result.stdout
    (check,) = written(tmp_path, "m")["checks"]
    assert check["cases"] == [{"run": "f(1)", "expect": 1, "public": True}]  # not 1.0


def test_a_pasted_doctest_leads_to_the_command(make_course):
    course = make_course("function: f\nchecks: [{id: a, cases: [{run: '>>> f(1)'}]}]")
    assert "grader import" in cli("verify", "--course", course).stderr


@pytest.mark.slow
def test_doctests_among_other_tests_are_named(tmp_path):
    tests = '"""\n>>> f(2)\n2\n"""\nfrom m import f\ndef test_one():\n    assert f(1) == 1'
    files = {"test_m.py": tests, "m.py": "def f(x): return x"}
    result = run_import(tmp_path, files, "test_m.py", "--solution", "m.py")
    assert result.returncode == 1
    assert "test_m.py:1: test_m\n      these doctests stand among other tests" in result.stdout
    assert [check["id"] for check in written(tmp_path, "m")["checks"]] == ["one"]


POWERS = "def square(x): return x * x\ndef cube(x): return x ** 3\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "beside"),
    [
        ("a.txt", ">>> square(2)\n4\n>>> from hw import cube\n>>> cube(2)\n8", POWERS),
        ("a.txt", ">>> import math, hw\n>>> hw.cube(math.floor(2.5))\n8", "def cube(x): pass"),
        ("a.txt", ">>> from hw import cube, square; cube(2)\n8", None),
        ("a.txt", ">>> from helper import *\n>>> cube(TWO)\n8", None),
        ("a.md", "```python\n>>> from hw import *\n>>> cube(2)\n8\n```", POWERS),
        ("a.py", '"""\n>>> f(hw.square(1))\n8\n"""\nimport hw\nf = lambda x: hw.cube(2 * x)', None),
    ],
)
def test_the_solution_takes_the_place_of_the_imported_module(tmp_path, name, text, beside):
    files = {name: text, "solution.py": POWERS, "helper.py": "TWO = 2"}
    files |= {"hw.py": beside} if beside else {}
    result = run_import(tmp_path, files, name, "--solution", "solution.py", "--id", "a")
    assert result.returncode == 0, result.stdout + result.stderr
    assert not (tmp_path / "cases/a/hw.py").exists()
    assert [*map(len, failures(tmp_path, "a", POWERS, POWERS.replace("** 3", "* 3")))] == [0, 1]


@pytest.mark.slow
def test_a_doctest_that_is_left_takes_only_its_own_parts_with_it(tmp_path):
    tests = '''\
    import platform
    SOURCE = __file__
    def square(x):
        """Multiply it
        by itself.
        >>> square(3)
        9
        """
    def cube(x):
        """Unused.
        >>> cube(1), bool(SOURCE and platform)
        (1, True)
        """
    def lacking(x):
        """
        >>> lacking(square(1))
        """
    def idle():
        """
        >>> 1 + 1
        2
        """
    def compared():
        """
        >>> import answers
        >>> square(5) == answers.square(5)
        True
        """
    from hw import *
    '''
    files = {"hw.py": tests, "solution.py": POWERS, "answers.py": POWERS}
    result = run_import(tmp_path, files, "hw.py", "--solution", "solution.py")
    assert "lacking\n      it tests `lacking`, which your solution does not" in result.stdout
    assert "idle\n      it never uses the solution" in result.stdout
    assert re.search(r"cube\n.* NameError: name '__file__'", result.stdout)
    assert "Not moved: 4 tests" in result.stdout
    exercise = written(tmp_path, "hw")
    assert (exercise["function"], {*exercise}) == ("square", {"function", "compare", "checks"})
    statement = (tmp_path / "cases/hw/statement.md").read_text()
    assert statement.startswith("## `square`\n\nMultiply it\nby itself.\n")
    assert not (tmp_path / "cases/hw/answers.py").exists()


@pytest.mark.slow
def test_data_files_move_and_the_last_newline_does_not_count(tmp_path):
    examples = ">>> show('a.txt')\nhi\n>>> show('a.txt')\nhi"
    code = f'def show(name):\n    """\n{examples}\n"""\n    print(open(name).read(), end="")'
    assert run_import(tmp_path, {"m.py": code, "a.txt": "hi"}, "m.py").returncode == 0
    solutions = (code.replace('end=""', f"end={end!r}") for end in ("", "\n", "\n\n"))
    assert failures(tmp_path, "m", *solutions) == [set(), set(), {"show"}]
