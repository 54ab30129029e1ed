"""What a student is told about cases that are written as steps."""

from grader import Grader
from tests.helpers import check_of, unpassed

YAML = """
names: [Box, Empty]
checks:
  - {id: builds, cases: [{run: "box = Box(1)\\nbox.size", public: true}]}
  - {id: refuses, cases: [{run: _ = Box(0), raises: Empty, public: true}]}
  - {id: large, cases: [{run: Box(99).size}]}
"""
BOX = """
class Empty(Exception): pass
class Box:
    def __init__(self, size):
        if not size: raise Empty
        self.size = size
"""


def test_messages_speak_of_what_the_steps_do(make_course):
    with Grader(make_course(YAML, BOX)) as grader:

        def check(check_id, old, new):
            return check_of(grader.grade("task", BOX.replace(old, new)), check_id)

        assert check("builds", "__init__", "init").example.expected == "(no exception)"
        assert check("refuses", "raise Empty", "pass").example.actual == "(no exception)"
        assert "does not define Empty" in check("refuses", "Empty", "Hollow").message
        assert check("large", "= size", "= 1").message == "The code fails on a hidden case."


def test_a_function_may_close_its_input(make_course):
    yaml = """
    function: f
    checks: [{id: a, cases: [{args: [], stdin: one}, {args: [], stdin: two}]}]
    """
    with Grader(make_course(yaml, "def f(): return input()")) as grader:
        for stream in ("sys.stdin", "open(0)"):
            source = f"import sys\ndef f():\n    with {stream} as text: return text.read()"
            assert unpassed(grader.grade("task", source)) == {}
