"""Classes, modules, exceptions, iterators, judges, prints and programs."""

import json

import pytest

from grader import CourseError, Grader
from grader.render import text
from tests.helpers import check_of, slow_among, unpassed, write_course


def grading(yaml, reference, **scripts):
    @pytest.fixture(scope="module")
    def fixture(tmp_path_factory):
        course = write_course(tmp_path_factory.mktemp("course"), yaml, reference, **scripts)
        with Grader(course) as grader:
            yield lambda source, **options: grader.grade("task", source, **options)

    return fixture


STACK = """\
LIMIT = 2
class Full(Exception): pass
class Stack:
    def __init__(self, *, on_pop=None):
        self.items, self.on_pop = [], on_pop
    def push(self, item):
        if len(self.items) == LIMIT:
            raise Full("no room")
        self.items.append(item)
    def pop(self):
        if self.on_pop:
            self.on_pop(self.items[-1])
        return self.items.pop()
    def __iter__(self):
        yield from reversed(self.items)
"""
stack = grading(
    """
    names: [Stack, Full, LIMIT]
    limits: {call_seconds: 0.1}
    setup: |
      s = Stack()
      spare = [LIMIT]
    checks:
      - id: order
        cases:
          - public: true
            inputs: {a: 1}
            run: |
              s.push(a)
              s.push(2)
              s.pop()
              s.pop()
      - id: empty
        cases: [{run: "s.pop()\\ns.push('hush')\\ns.pop()", raises: LookupError}]
      - id: full
        compare: [message]
        raises: Full
        cases: [{run: "for i in range(3): s.push(i)", public: true}]
      - id: limit
        cases: [{run: LIMIT, expect: 2}]
      - id: iterates
        cases: [{run: "s.push(1)\\niter(s)", expect: [1], public: true}]
      - id: callback
        run: "log = []\\nt = Stack(on_pop=log.append)\\nt.push(item)\\n_ = t.pop()\\nlog"
        generator: draw
    mistakes: [{id: Queue, message: It takes the oldest item.}]
    """,
    STACK,
    checks="def draw(rng, size): return {'item': rng.randint(0, size) + 1000 * (size > 4)}",
    mistakes="""
        class Queue(Stack):
            def pop(self):
                self.items.reverse()
                item = super().pop()
                self.items.reverse()
                return item
    """,
)
POP, WALK = "        return self.items.pop()", "yield from reversed(self.items)"
STACKS = {
    "right": ("", "", {}),
    "another iterator": (WALK, "return iter(self.items[::-1])", {}),
    "another subclass": (POP, "        if not self.items: raise KeyError\n" + POP, {}),
    "no exception": (POP, POP + " if self.items else None", {"empty": "failed"}),
    "a namesake": (
        POP,
        "        if not self.items: raise type('LookupError', (Exception,), {})\n" + POP,
        {"empty": "error"},
    ),
    "message": ("no room", "full", {"full": "failed"}),
    "another class": ("raise Full", "raise ValueError", {"full": "error"}),
    "endless iterator": (WALK, "while True: yield 1", {"iterates": "failed"}),
    "stuck iterator": (WALK, "while True: pass\n        yield", {"iterates": "timeout"}),
    "loop": (POP, "        while not self.items: pass\n" + POP, {"empty": "timeout"}),
    "missing name": ("LIMIT", "ROOM", {"limit": "failed"}),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_class_loses_only_the_check_that_it_fails(stack, name):
    old, new, verdicts = STACKS[name]
    report = stack(STACK.replace(old, new))
    assert unpassed(report) == verdicts
    assert "hush" not in json.dumps(report.to_dict())


def test_an_example_has_the_steps_up_to_the_one_that_differs(stack):
    result = check_of(stack(STACK.replace("items.pop()", "items.pop(0)")), "order")
    example = result.example
    assert example.call == "a = 1\ns = Stack()\ns.push(a)\ns.push(2)\ns.pop()"
    assert (example.expected, example.actual, result.mistake) == ("2", "1", "Queue")


def test_a_missing_name_is_named_and_only_all_of_them_reject_the_file(stack):
    assert "LIMIT" in check_of(stack(STACK.replace("LIMIT", "ROOM")), "limit").message
    problem = stack("class stack: pass").problem
    assert (problem.kind, "It has stack" in problem.message) == ("missing_function", True)


ADDS = "a = int(input('a? '))\nprint(a)\nprint(a + int(input()))\n"
program = grading(
    """
    checks:
      - {id: shown, cases: [{stdin: "1\\n2\\n", expect: "1\\n3", public: true}]}
      - {id: drawn, generator: draw}
    mistakes: [{id: joins, message: The numbers are still text.}]
    """,
    ADDS,
    checks="def draw(rng, size): return f'{rng.randint(1, size)}\\n{size}\\n'",
    mistakes="def joins():\n    a = input()\n    print(a)\n    print(a + input())",
)
READ = "a, b = map(int, %s.split())\nprint(a, a + b, sep='\\n')\n"
RIGHT_PROGRAMS = [
    ADDS + "print(' ')\nimport os",
    "import sys\nprint('debug', file=sys.stderr)\n" + READ % "sys.stdin.read()" + "sys.exit(0)",
    READ % "open(0).read()" + "exit()",
    "import sys\n" + READ % "sys.stdin.buffer.read()" + "sys.stdin.close(); sys.stdout.close()",
    "import sys\nsys.stdout = type(sys.stdout)(sys.stdout.detach())\n" + ADDS,
    f"def main():\n    {ADDS.replace(chr(10), '; ')}\nif __name__ == '__main__':\n    main()",
    "seen = []\nseen.append(1)\nassert seen == [1]\n" + ADDS,
]


@pytest.mark.parametrize("source", RIGHT_PROGRAMS)
def test_a_right_program_passes_however_it_reads_and_ends(program, source):
    assert unpassed(program(source)) == {}


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("", "failed"),
        (ADDS + "print('x')", "failed"),
        (ADDS + "print('\\n' * 10**5 + 'x')", "failed"),
        (ADDS + "exit(1)", "error"),
        (ADDS + "input()", "error"),
    ],
)
def test_a_wrong_program_fails(program, source, verdict):
    assert unpassed(program(source)) == {"shown": verdict, "drawn": verdict}


def test_a_programs_example_has_its_input_and_a_diff(program):
    report = program("a = input()\nprint(a)\nprint(a + input())")
    result = check_of(report, "shown")
    assert (result.example.stdin, result.example.diff) == ("1\n2\n", "  1\n- 3\n+ 12")
    assert result.mistake == "joins"
    assert "- is missing" in text.render(report)


MODULE = """
def divisor(n): return next(d for d in range(2, n + 1) if n % d == 0)
def words(text): return sorted(set(text.split()))
def mean(xs): return sum(xs) / len(xs)
def flip(xs): xs.reverse()
def greet(): print("Hello,", shout(input("Name: ")))
"""
module = grading(
    """
    given: "def shout(text): return text.upper()"
    checks:
      - {id: same, rule: inputs_unchanged}
      - {id: divisor, function: divisor, judge: divides, cases: [{args: [15]}]}
      - {id: words, function: words, ignore: [order, sequence_types], cases: [{args: [b a b]}]}
      - {id: mean, function: mean, ignore: [number_types], cases: [{args: [[1, 1]]}]}
      - {id: flip, function: flip, compare: [arguments], cases: [{args: [[1, 2]], public: true}]}
      - {id: greet, function: greet, compare: [printed], cases: [{stdin: "a\\nleft"}, {stdin: bo}]}
    """,
    MODULE,
    checks="def divides(answer, expected, n): return answer > 1 and n % answer == 0",
)


@pytest.mark.parametrize(
    ("change", "failed"),
    [
        ("divisor = lambda n: 5", ""),
        ("divisor = lambda n: 4", "divisor"),
        ("divisor = lambda n: 'x'", "divisor"),
        ("words = lambda text: iter('ba')", ""),
        ("words = lambda text: ('b', 'a', 'b')", "words"),
        ("mean = lambda xs: 1", ""),
        ("mean = lambda xs: True", "mean"),
        ("mean = lambda xs: xs.pop()", "same"),
        ("def flip(xs): xs = xs[::-1]", "flip"),
        ("def greet(): print('Hello,', input())", "greet"),
    ],
)
def test_each_check_compares_in_its_own_way(module, change, failed):
    assert unpassed(module(MODULE + change)) == dict.fromkeys(failed.split(), "failed")


CASE = "names: [f]\nchecks:\n- id: a\n  cases:\n  - "
FAULTS = {
    "syntax": (CASE + "run: |\n      f(1)\n      f(", "yaml:7: in `run`"),
    "unknown name": (CASE + "run: g(1)", "yaml:5: with the reference, the case raised NameError"),
    "undeclared": (CASE + "run: f()", "name it in `raises`"),
    "no such class": (CASE + "{run: f(), raises: Nope}", "add it to `names`"),
    "an object": (CASE + "run: f", "`_ = f()`"),
    "an import": (CASE + "run: import os", "add it to `modules`"),
    "no function": (CASE + "args: [1]", "`args` needs a `function`"),
    "endless": (CASE + "run: iter(int, 1)", "first items"),
    "not defined": (CASE.replace("[f]", "[f, g]") + "run: f(1)", "yaml:1: "),
    "given": ("given: |\n  a = 1\n  1 / 0\n" + CASE + "run: f(1)", "yaml:3: in `given`"),
    "a program's args": (CASE.replace("names: [f]", "") + "args: [1]", "only `stdin`"),
}


@pytest.mark.parametrize("name", slow_among(FAULTS, "endless"))
def test_an_authors_mistake_gets_its_place_and_remedy(make_course, name):
    yaml, words = FAULTS[name]
    with Grader(make_course(yaml)) as grader, pytest.raises(CourseError) as fault:
        grader.grade("task", "")
    assert words in str(fault.value)


OWN_ANSWERS = {
    "a generator that raises": (CASE + "{run: f(1), raises: KeyError}", "def f(x): yield {}[x]"),
    "inputs in another order": (
        CASE.replace("cases", "judge: j\n  run: f(a)\n  cases")
        + "inputs: {a: 1, b: 2}\n  - inputs: {b: 2, a: 1}",
        "def f(x): return x",
    ),
    "state": (CASE + "run: f()\n  - {run: f(), public: true}", "f = iter([1, 2]).__next__"),
    "inputs and setup": (
        "setup: x = 5\n" + CASE + "{run: f(x), inputs: {x: 1}, expect: 1}",
        "def f(x): return x",
    ),
}


@pytest.mark.parametrize("name", OWN_ANSWERS)
def test_a_reference_passes_against_itself(make_course, name):
    yaml, reference = OWN_ANSWERS[name]
    course = make_course(
        yaml, reference, checks="def j(answer, expected, a, b): return answer == a"
    )
    with Grader(course) as grader:
        assert grader.grade("task", reference).status == "passed"


def test_a_broken_judge_is_the_courses_fault(make_course):
    yaml = CASE.replace("cases", "judge: j\n  cases") + "run: f(1)"
    course = make_course(yaml, checks="def j(answer): return True")
    with Grader(course) as grader, pytest.raises(CourseError, match="`judge` refuses"):
        grader.grade("task", "def f(x): return x")
