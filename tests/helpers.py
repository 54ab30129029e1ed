import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "submissions" / "pick_profile"
RIGHT = (ROOT / "reference" / "pick_profile.py").read_text(encoding="utf-8")
GRADER = [sys.executable, "-m", "grader"]


def solution(body="", top=""):
    """A right solution that first runs `body` in each call. `right` is the reference."""
    body = textwrap.indent(textwrap.dedent(body), "    ")
    return (
        f"{textwrap.dedent(top)}\ndef pick_profile(profiles, shape):\n{body}\n"
        f"    return right(profiles, shape)\n{RIGHT.replace('pick_profile', 'right')}"
    )


def write_course(root, yaml, reference="def f(x):\n    return x\n", **scripts):
    """A course with the one exercise `task`. Other keywords are its Python files."""
    files = {"cases/task/exercise.yaml": yaml, "reference/task.py": reference}
    files |= {f"cases/task/{name}.py": text for name, text in scripts.items()}
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        as_bytes = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        (root / name).write_bytes(as_bytes)
    return root


def sample(name):
    return (SAMPLES / f"{name}.py").read_text(encoding="utf-8")


def unpassed(report):
    return {check.id: check.verdict for check in report.checks if check.verdict != "passed"}


def check_of(report, check_id):
    return next(check for check in report.checks if check.id == check_id)


def cli(*arguments, stdin="", env=None, **options):
    return subprocess.run(
        [*GRADER, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        timeout=120,
        **options,
    )


def descendants(pid):
    try:
        tasks = list(Path(f"/proc/{pid}/task").glob("*/children"))
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except OSError:
        return []
    return [each for child in children for each in (child, *descendants(child))]


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return None


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result
