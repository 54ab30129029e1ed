"""How often `Grader.hint` finds a repair, whether it names the faulty line, and how long it takes.

The programs are model-written, without sight of the search. Improve the search on the `tuning`
half only, so that the rate on `held_out` says how it does on programs that it has not met.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks import common, processes
from grader import Grader

COURSE = Path(__file__).with_name("hint_course")
HALVES = ("tuning", "held_out")


def measure() -> common.Rows:
    seconds: list[float] = []
    for with_sources, label in ((True, "with 60 right solutions"), (False, "with none")):
        found: dict[str, list[bool]] = {half: [] for half in HALVES}
        for program, lines in _hints("programs", with_sources, seconds):
            found[program["half"]].append(0 < len(lines) <= 4)
        yield f"Hints within four lines, {label}: tuned and held-out half", _shares(found)
    found = {half: [] for half in HALVES}
    for program, lines in _hints("spoilt", True, seconds):
        if lines:
            found[program["half"]].append({*lines} <= {*program["lines"]})
    yield "Hints that name only the spoilt line: tuned and held-out half", _shares(found)
    yield (
        "CPU time of the median and the longest search",
        f"{median(seconds):.2f} s, {max(seconds):.2f} s",
    )


def _hints(
    folder: str, with_sources: bool, seconds: list[float]
) -> Iterator[tuple[Any, tuple[int, ...]]]:
    """Each program with the lines of its hint. Some are for the example course."""
    with Grader(course=COURSE) as lists, Grader(course=common.ROOT) as examples:
        for path in sorted((COURSE / folder).glob("*.yaml")):
            right = COURSE / "right" / path.name
            grader = lists if right.exists() else examples
            solved = [*_read(right).values()] if with_sources and right.exists() else []
            for name, program in _read(path).items():
                report = grader.grade(path.stem, program["source"])
                assert report.status == "failed", f"{name} is right, or does not load"
                before = processes.cpu_seconds(os.getpid())
                hint = grader.hint(path.stem, program["source"], solved=solved)
                seconds.append(processes.cpu_seconds(os.getpid()) - before)
                yield program, hint.lines if hint else ()


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_text("utf-8"))


def _shares(found: dict[str, list[bool]]) -> str:
    return ", ".join(f"{sum(h)} of {len(h)} ({sum(h) / len(h):.0%})" for h in found.values())
