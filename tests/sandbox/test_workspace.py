"""What a solution can do in its working folder, and the limits on that."""

import textwrap

import pytest

from grader import Grader
from grader.errors import CourseError
from tests.helpers import check_of, slow, unpassed, write_course, write_files

LEVELS = ["kernel", slow("process")]
LARGE = b"0123456789abcdef" * 2**18  # 4 MiB, which is linked and not copied


def course_with(root, yaml, reference, files=None, **scripts):
    write_course(root, yaml, reference, **scripts)
    for name, content in (files or {}).items():
        (path := root / "cases" / "task" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def graded(course, source, isolation="kernel"):
    with Grader(course, isolation=isolation) as grader:
        return grader.grade("task", textwrap.dedent(source))


def doing(body, top=""):
    """A solution of `anything` that runs the body, and then gives the right answer."""
    body = textwrap.indent(textwrap.dedent(body), "    ")
    imports = "import os, glob, shutil, tempfile\nfrom pathlib import Path"
    return f"{imports}\n{top}\ndef f():\n{body}\n    return 1\n"


@pytest.fixture(scope="module", params=LEVELS)
def anything(request, tmp_path_factory):
    yaml = """
        function: f
        files: [data]
        limits: {disk_mib: 8, file_count: 50, call_seconds: 5}
        checks:
          - {id: first, cases: [{args: [], public: true}]}
          - {id: second, cases: [{args: []}]}
    """
    files = {"data/a.txt": "a\n", "data/large.bin": LARGE, "data/.hidden": "", "other.txt": ""}
    root = course_with(tmp_path_factory.mktemp("course"), yaml, "def f(): return 1", files)
    with Grader(root, isolation=request.param) as grader:
        yield lambda source: grader.grade("task", source)
    assert (root / "cases/task/data/large.bin").read_bytes() == LARGE


AS_IT_STARTS = """
    assert sorted(glob.glob("**", recursive=True)) == ["data", "data/a.txt", "data/large.bin"]
    assert Path("data/a.txt").read_text() == "a\\n" and os.listdir(tempfile.gettempdir()) == []
    assert os.path.getsize("data/large.bin") == 2**22
"""


@pytest.mark.parametrize(
    "body",
    [
        'Path("x").touch(); Path("x").touch(); assert Path("x").read_bytes() == b""',
        'os.makedirs("a/b"); os.rename("data/a.txt", "a/b/c"); os.chdir("a")',
        'shutil.copy2("data/a.txt", "b"); shutil.copytree("data", "copy"); shutil.rmtree("data")',
        'open("data/a.txt", "a").write("more"); open("never closed", "w").write("x")',
        'open("data/large.bin", "ab").write(b"x"); assert os.stat("data/large.bin")[6] > 2**22',
        'Path("data/large.bin").write_text("small")',
        'os.replace("data/large.bin", "data/a.txt"); os.mkdir("data/large.bin")',
        'shutil.rmtree("data"); Path("data").write_text("a file now")',
        'with tempfile.TemporaryFile() as file: file.write(b"x"); file.flush(); os.fsync(file)',
        'tempfile.mkdtemp(); shutil.move(tempfile.mkstemp()[1], "moved")',
        'for _ in range(200): open("log", "a").write("again")',
        "for n in range(200): Path(str(n)).touch(); os.remove(str(n))",
        "for n in range(50): Path(str(n)).write_bytes(bytes(2**23 // 50))",
    ],
)
def test_files_work_as_anywhere_and_each_case_starts_afresh(anything, body):
    report = anything(doing(f"{textwrap.dedent(AS_IT_STARTS)}\n{body}"))
    assert report.status == "passed", report.checks


def test_the_files_are_there_while_the_solution_loads(anything):
    top = 'TEXT = open("data/a.txt").read(); open("data/a.txt", "w"); open("demo.txt", "w")'
    assert anything(doing(AS_IT_STARTS + '    assert TEXT == "a\\n"', top)).status == "passed"


def test_folders_that_top_level_code_makes_last_but_a_demonstrations_do_not(anything):
    top = 'os.makedirs("out/inner"); KEPT = tempfile.mkdtemp(); Path("out/note").touch()'
    body = """
        os.mkdir("once"); Path(KEPT, "x").touch(exist_ok=False); Path("out/inner/x").touch()
        shutil.rmtree("out"); os.makedirs("out/inner")
    """
    assert anything(doing(body, top) + "f()").status == "passed"
    assert anything(doing('os.rmdir("out/inner"); os.rmdir("out")', top)).status == "passed"


@pytest.mark.parametrize(
    "body",
    [
        'Path("x").write_bytes(bytes(2**23 + 1))',
        'file = open("x", "wb")\nwhile True: file.write(bytes(2**16))',
        "for n in range(10**9): Path(str(n)).write_bytes(bytes(2**20))",
        "for n in range(51): Path(str(n)).touch()",
        "for n in range(10**9): Path(str(n)).touch()",
        "while True: tempfile.mkdtemp()",
        'while True: os.mkdir("deep" * 50); os.chdir("deep" * 50)',
        'open("x", "wb").truncate(2**30)',
    ],
)
def test_writing_past_a_limit_gets_a_verdict_of_its_own(anything, body):
    report = anything(doing(body))
    assert unpassed(report) == {"first": "memory", "second": "memory"}
    assert "8 MiB" in report.checks[0].message and "50" in report.checks[0].message


@pytest.mark.parametrize(
    "write", ["os.write(fd, MIB)", "os.writev(fd, [MIB])", "os.pwrite(fd, MIB, 0)"]
)
@pytest.mark.parametrize("anything", ["kernel"], indirect=True)
def test_a_deleted_file_still_counts(anything, write):
    body = f"""
        for count in range(100):
            print(count)
            fd = os.open("x", os.O_CREAT | os.O_WRONLY)
            os.unlink("x")
            {write}
    """
    first = anything(doing(body, "MIB = bytes(2**20)")).checks[0]
    assert first.verdict == "memory"
    assert first.example.printed.split()[-1] == "8"


COPY = "def f(a, b):\n    open(b, 'w').write(open(a).read().upper())\n"


@pytest.mark.parametrize("isolation", LEVELS)
def test_a_hidden_cases_files_reach_no_example(tmp_path, isolation):
    yaml = """
        function: f
        compare: files
        checks:
          - id: shown
            cases: [{args: [in, out], files: {in: open}, public: true}]
          - id: hidden
            cases: [{args: [in, out], files: {in: secret}}, {args: [large, out], files: [large]}]
            feedback_cases: [{args: [in, out], files: {in: spare}}]
    """
    course = course_with(tmp_path, yaml, COPY, {"large": b"secret" * 2**19})
    spy = f"""
        import os, tempfile
        def f(a, b):
            for folder in ".", tempfile.gettempdir():
                print({{name: open(f"{{folder}}/{{name}}").read(9) for name in os.listdir(folder)}})
            if {isolation == "kernel"}:
                try:
                    print(open({str(course / "cases/task/large")!r}).read(9))
                except PermissionError:
                    print("refused")
            text = open(a).read()
            open(b, "w").write(text.upper() if text == "open" else "")
            open(tempfile.gettempdir() + "/kept", "w").write(text[:9])
    """
    assert graded(course, COPY, isolation).status == "passed"
    report = graded(course, spy, isolation)
    assert unpassed(report) == {"hidden": "failed"}
    assert check_of(report, "hidden").example.printed.startswith("{'in': 'spare'}\n{}\n")
    assert "secret" not in str(report.to_dict()).lower()


def test_a_generator_gives_files_and_a_program_leaves_them_unclosed(tmp_path):
    yaml = "{compare: files, checks: [{id: copies, generator: draw, count: 3}]}"
    checks = "def draw(rng, size): return {'files': {'a/in': 'x' * rng.randint(1, 10**size % 97)}}"
    program = "out = open('out', 'w')\nout.write(open('a/in').read())\n"
    course = course_with(
        tmp_path, yaml, "from shutil import copy\ncopy('a/in', 'out')", checks=checks
    )
    assert graded(course, program).status == "passed"
    assert unpassed(graded(course, program + "out.write('x')")) == {"copies": "failed"}


def test_the_reference_cannot_change_the_courses_data(tmp_path):
    yaml = "{function: f, files: [large], checks: [{id: a, cases: [{args: []}]}]}"
    reference = "import os\ndef f():\n    os.truncate('large', 0)\n"
    with pytest.raises(CourseError, match="PermissionError"):
        graded(course_with(tmp_path, yaml, reference, {"large": LARGE}), "")
    assert (tmp_path / "cases/task/large").read_bytes() == LARGE


def test_a_courses_top_level_code_leaves_the_graders_own_folder_alone(tmp_path, monkeypatch):
    yaml = "{function: f, files: [tools.py], checks: [{id: a, judge: same, cases: [{args: []}]}]}"
    tools = "import os, shutil\nshutil.rmtree('results', ignore_errors=True)\nos.mkdir('results')"
    reference = "import tools\nLOG = open('scores', 'w')\ndef f(): return 1"
    checks = "import tools\ndef same(a, b): return a == b"
    course = course_with(tmp_path / "course", yaml, reference, {"tools.py": tools}, checks=checks)
    monkeypatch.chdir(own := write_files(tmp_path / "own", {"results/a": "1", "scores": "2"}))
    for _cached in range(2):
        assert graded(course, reference).status == "passed"
    assert [(own / name).read_text() for name in ("results/a", "scores")] == ["1", "2"]


def test_a_judge_that_needs_the_working_folder_is_refused_in_any_folder(tmp_path, monkeypatch):
    yaml = "{function: f, files: [d.txt], checks: [{id: a, judge: fits, cases: [{args: [1]}]}]}"
    checks = "RIGHT = open({}).read()\ndef fits(a, b, x): return a == b or str(a) in RIGHT"
    reference, files = "def f(x): return x", {"d.txt": "7"}
    course_with(tmp_path, yaml, reference, files, checks=checks.format("'d.txt'"))
    monkeypatch.chdir(tmp_path / "cases/task")
    with pytest.raises(CourseError, match=r"checks.py:1: .*'d.txt' through `__file__`"):
        graded(tmp_path, reference)
    checks = checks.format("__file__.replace('checks.py', 'd.txt')")
    assert (
        graded(course_with(tmp_path, yaml, reference, checks=checks), "f = lambda x: 7").score == 1
    )


def test_a_courses_module_and_data_serve_the_reference_the_judge_and_the_solution(tmp_path):
    yaml = """
        function: f
        names: [TOTAL]
        files: ["*.py", tools, numbers.txt]
        checks:
          - {id: a, judge: is_close, generator: draw, count: 2}
          - {id: b, cases: [{run: TOTAL}]}
    """
    reference = """
        from helper import Number, NUMBERS
        TOTAL = sum(NUMBERS) + len(open("numbers.txt").read())
        def f(x: Number, total=TOTAL): return x + total
    """
    checks = """
        from tools.near import near
        def is_close(answer, expected, x): return near(answer, expected)
        def draw(rng, size): return (size,)
    """
    files = {
        "helper.py": "Number = float\nNUMBERS = [*map(int, open('numbers.txt'))]",
        "tools/near.py": "from .margin import MARGIN\ndef near(a, b): return abs(a - b) < MARGIN",
        "tools/margin.py": "MARGIN = 0.5",
        "numbers.txt": "1\n2\n",
    }
    course = course_with(tmp_path, yaml, reference, files, checks=checks)
    source = "import helper, os\nTOTAL = 7\ndef f(x): return x + 4.1 + sum(helper.NUMBERS)"
    for _cached in range(2):
        assert graded(course, source + " + os.path.exists('checks.py')").status == "passed"
    write_files(course, {"cases/task/numbers.txt": "1\n3\n"})
    assert unpassed(graded(course, source)) == {"b": "failed"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("[../../reference/task.py]", "outside the exercise's folder"),
        ("[link]", "leads outside"),
        ("[exercise.yaml]", "not for solutions"),
        ("['*.yaml']", "no file"),
        ("{../x: text}", "cannot be the name"),
        ("{/x: text}", "cannot be the name"),
        ("{x: 1}", "must be text"),
        ("{x: a, x/y: b}", "both a file and a folder"),
    ],
)
def test_faulty_files_are_refused_with_their_line(tmp_path, files, cause):
    yaml = f"function: f\nfiles: {files}\nchecks: [{{id: a, cases: [{{args: [1]}}]}}]"
    course = write_course(tmp_path, yaml)
    (course / "cases/task/link").symlink_to(course / "reference/task.py")
    with pytest.raises(CourseError, match=f"exercise.yaml:2: .*{cause}"):
        graded(course, "")
