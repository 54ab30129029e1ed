"""Builds each recipe from the text of docs/cookbook.md, and grades solutions to it."""

import re
import textwrap

import pytest

from grader import Grader
from tests.helpers import ROOT, slow_among, unpassed

PAGE = (ROOT / "docs/cookbook.md").read_text(encoding="utf-8")
FILES = {path: text for text, path in re.findall(r"```\w+\n(# (\S+)\n.*?)```", PAGE, re.DOTALL)}
RECIPES = [path.split("/")[1] for path in FILES if path.endswith("exercise.yaml")]

# For each recipe: a right solution that is unlike the reference, then edits that make it wrong,
# each with the checks that it must fail.
SOLUTIONS = {
    "temperature": (
        """
        ABSOLUTE_ZERO = -273.15
        def to_kelvin(c): return (c * 100 + 27315) / 100
        """,
        ("= -273.15", "= -273.0", {"constant"}),
        ("def to_kelvin", "def later", {"kelvin"}),
    ),
    "cache": (
        """
        from collections import OrderedDict
        class BadCapacity(ValueError): pass
        class Cache:
            def __init__(self, size):
                if size <= 0: raise BadCapacity
                self.size, self.data = size, OrderedDict()
            def get(self, key):
                if key not in self.data: return None
                self.data.move_to_end(key)
                return self.data[key]
            def put(self, key, value):
                self.data[key] = value
                self.get(key)
                if len(self.data) > self.size: self.data.popitem(last=False)
        """,
        ("self.data.move_to_end(key)", "pass", {"evicts"}),
        ("BadCapacity(ValueError)", "BadCapacity(Exception)", {"refuses"}),
    ),
    "plan": (
        """
        import dataclasses, datetime, enum
        class State(enum.Enum):
            DONE, OPEN = "done", "open"
        @dataclasses.dataclass(slots=True, frozen=True)
        class Plan:
            state: State
            due: datetime.date
            left: object
        def plan(start, done):
            due = datetime.date.fromordinal(start.toordinal() + 2)
            return Plan(State.OPEN if done < 1 else State.DONE, due, 1 - done)
        """,
        ("1 - done", "str(1 - done)", {"plans"}),
        ("done < 1", "done <= 1", {"plans"}),
    ),
    "best_scores": (
        """
        def best_scores(boxes):
            return boxes.sort_values("score").drop_duplicates("label", keep="last")
        """,
        ("last", "first", {"groups"}),
    ),
    "sort_lines": (
        """
        def sort_lines(source, target):
            with open(source) as file:
                lines = sorted(file)
            with open(target, "w") as file:
                file.writelines(lines)
        """,
        ('"w"', '"a"', {"writes"}),
    ),
    "box_area": (
        """
        import math, box_tools
        def box_area(box): return math.prod(box_tools.sides(box))
        """,
        ("math.prod", "sum", {"measures"}),
    ),
    "select": (
        """
        def select(values, where, skip=0):
            return (v for at, v in enumerate(filter(where, values)) if at >= skip)
        """,
        ("at >= skip", "at >= 0", {"selects"}),
        ("filter(where, values)", "[v for v in values if where(v) and v < 99]", {"lazy"}),
    ),
    "find_pair": (
        """
        def find_pair(values, target):
            for j, value in enumerate(values):
                if target - value in values[:j]:
                    return values.index(target - value), j
        """,
        ("values[:j]", "values", {"finds"}),
    ),
    "area": (
        """
        if __name__ == "__main__":
            print(int(input("Width: ")) * int(input("Height: ")))
        """,
        (" * ", " + ", {"multiplies"}),
    ),
    "flip": (
        """
        def flip(rows):
            rows[:] = [row[::-1] for row in rows]
        """,
        ("rows[:] =", "rows =", {"mirrors"}),
    ),
    "length": (
        """
        def length(node):
            count = 0
            while isinstance(node, Node):
                count, node = count + 1, node.rest
            return count
        """,
        ("count = 0", "count = 1", {"counts"}),
    ),
    "total": (
        """
        def total(values):
            return 0 if not values else total(values[:-1]) + values[-1]
        """,
        ("total(values[:-1])", "sum(values[:-1])", {"recursive"}),
        (" + ", " - ", {"adds"}),
    ),
}


def test_every_block_is_a_file_of_a_recipe_that_has_solutions():
    assert 2 * len(FILES) == PAGE.count("```")
    assert list(SOLUTIONS) == RECIPES


@pytest.mark.parametrize("recipe", slow_among(RECIPES, "best_scores"))
def test_recipe_tells_right_solutions_from_wrong_ones(recipe, tmp_path):
    yaml = FILES[f"cases/{recipe}/exercise.yaml"]
    if "pandas" in yaml:
        pytest.importorskip("pandas")
    reference = f"reference/{[recipe, *re.findall('reference: (.+)', yaml)][-1]}.py"
    for path, text in FILES.items():
        if path == reference or path.startswith(f"cases/{recipe}/"):
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text, encoding="utf-8")
    right, *edits = SOLUTIONS[recipe]
    right = textwrap.dedent(right)
    with Grader(tmp_path) as grader:
        assert unpassed(grader.grade(recipe, FILES[reference])) == {}
        assert unpassed(grader.grade(recipe, right)) == {}
        for old, new, failed in edits:
            assert unpassed(grader.grade(recipe, right.replace(old, new))).keys() == failed
