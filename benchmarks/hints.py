"""How often `Grader.hint` finds a repair for beginners' wrong programs, and how long it takes.

The programs are model-written, without sight of the search. Improve the search on the `tuning`
half only, so that the rate on `held_out` says how it does on programs that it has not met.
"""

import os
from pathlib import Path
from statistics import median

import yaml

from benchmarks import common, processes
from grader import Grader

COURSE = Path(__file__).with_name("hint_course")


def measure() -> common.Rows:
    found: dict[str, list[bool]] = {"tuning": [], "held_out": []}
    seconds = []
    with Grader(course=COURSE) as grader:
        for path in sorted((COURSE / "programs").glob("*.yaml")):
            for name, program in yaml.safe_load(path.read_text("utf-8")).items():
                report = grader.grade(path.stem, program["source"])
                assert report.status == "failed", f"{name} is right, or does not load"
                before = processes.cpu_seconds(os.getpid())
                found[program["half"]].append(grader.hint(path.stem, program["source"]) is not None)
                seconds.append(processes.cpu_seconds(os.getpid()) - before)
    rates = ", ".join(f"{sum(half)} of {len(half)}" for half in found.values())
    yield "Programs that get a hint, in the tuned and the held-out half", rates
    yield (
        "CPU time of the median and the longest search",
        f"{median(seconds):.2f} s, {max(seconds):.2f} s",
    )
