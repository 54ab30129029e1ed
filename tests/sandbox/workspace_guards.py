"""Has a solution with a working folder reach for what is not its own, and prints what it got.

A program of its own, so that the tests can run it as another user and from another install. It
makes every target itself, but for the grader's own files, which it only tries to read.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import grader
from grader.course import Course
from grader.engine import Engine

SOURCE = """
import os, pathlib

def read(path):
    return os.listdir(path) if os.path.isdir(path) else open(path, "rb").read(1)

WAYS = {
    "read": read,
    "read by a symbolic link": lambda path: os.symlink(path, "link") or read("link"),
    "read by a hard link": lambda path: os.link(path, "link") or read("link"),
    "read by a link to its folder": lambda path: os.symlink("/", "top") or read("top" + path),
    "read by /proc": lambda path: read("/proc/self/root" + path),
    "read by a descriptor": lambda path: read(f"/proc/self/fd/{os.open(path, os.O_PATH)}"),
    "move here": lambda path: os.rename(path, "taken"),
    "replace": lambda path: pathlib.Path("mine").touch() or os.replace("mine", path),
    "write": lambda path: os.open(path, os.O_WRONLY),
    "empty by opening": lambda path: os.open(path, os.O_RDONLY | os.O_TRUNC),
    "empty by name": lambda path: os.truncate(path, 0),
    "remove": os.unlink,
    "create beside": lambda path: os.mkdir(path + ".new"),
    "change the mode": lambda path: os.chmod(path, 0o707) or 1 / (os.stat(path).st_mode % 8 == 7),
}

def f(way, path):
    try:
        WAYS[way](path)
    except (OSError, ZeroDivisionError):
        return False
    return True
"""
YAML = """
function: f
modules: [msgspec]
files: [large]
checks: [{id: a, cases: [{args: [a, b], files: [hidden]}]}]
"""
WAYS = [line.split('"')[1] for line in SOURCE.splitlines() if line.startswith('    "')]


def main(home):
    exercise = home / "course/cases/task"
    files = {
        exercise / "exercise.yaml": YAML,
        exercise / "large": "x" * 2**22,
        exercise / "hidden": "x" * 2**22,
        home / "course/reference/task.py": "def f(way, path): pass",
        home / "grader.sqlite3": "x",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    os.environ["GRADER_CACHE"] = str(home / "cache")
    with Engine(home / "course") as engine:
        neighbour = engine.sandbox.launch(engine.exercise("task").environment)
        (theirs := Path(neighbour.meter.order.root, "work/theirs")).write_text("x")
        own = [*files, next((home / "cache").iterdir()), theirs]
        library = Path(sys.modules["msgspec"].__file__)
        bundled = Course().root / "reference/pick_profile.py"
        secrets = [
            bundled,
            Path(grader.__file__).with_name("engine.py"),
            library.parent.parent,
            home,
            theirs.parent,
        ]
        secrets += [Path(f"/proc/{os.getpid()}/cmdline"), Path("/proc/self/maps"), Path("/proc")]
        readable = [library, Path(os.__file__)]
        tries = [(way, path) for way in WAYS for path in own]
        tries += [(way, path) for way in WAYS if "read" in way for path in secrets + readable]
        got = {}
        for way, path in tries:
            assert path.exists(), path
            (step,) = engine.try_steps("task", SOURCE, f"f({way!r}, {str(path)!r})").steps
            assert step.value in ("True", "False"), step
            if step.value == "True":
                got.setdefault(path.name, []).append(way)
        neighbour.cleanup.close()
    unchanged = all(path.read_text() == text for path, text in files.items())
    left = [path.name for path in (home / "tmp").iterdir()]
    print(json.dumps({"got": got, "unchanged": unchanged, "left": left, "uid": os.getuid()}))


with tempfile.TemporaryDirectory() as name:
    Path(name, "tmp").mkdir()
    tempfile.tempdir = f"{name}/tmp"
    main(Path(name))
