"""How often `Grader.hint` finds a repair for beginners' wrong programs, and how long it takes.

The programs are model-written, without sight of the search. Improve the search on the `tuning`
half only, so that the rate on `held_out` says how it does on programs that it has not met.
"""

import argparse
import os
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.common import machine
from grader import Grader

COURSE = Path(__file__).with_name("hint_course")
HALVES = ("tuning", "held_out")


@dataclass(frozen=True)
class Search:
    """What the search for one program's hint found and cost."""

    program: str
    found: bool
    wall: float
    cpu: float


def programs(exercise: str, half: str = "both") -> dict[str, str]:
    """The sources of an exercise's wrong programs, by name."""
    listed = yaml.safe_load((COURSE / "programs" / f"{exercise}.yaml").read_text("utf-8"))
    return {name: each["source"] for name, each in listed.items() if half in ("both", each["half"])}


def tree_cpu(pid: int) -> float:
    """The CPU seconds of a process and its descendants, both living and waited for."""
    try:
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    ticks = sum(map(int, fields[11:15]))  # utime, stime, cutime and cstime
    return ticks / os.sysconf("SC_CLK_TCK") + sum(map(tree_cpu, children))


def measure(grader: Grader, exercise: str, name: str, source: str) -> Search:
    """Makes sure that the program is a fair sample, then asks for its hint."""
    report = grader.grade(exercise, source)
    assert report.problem is None, f"{name} does not load"
    assert report.status == "failed", f"{name} is right"
    cpu, started = tree_cpu(os.getpid()), time.perf_counter()
    hint = grader.hint(exercise, source)
    wall = time.perf_counter() - started
    return Search(name, hint is not None, wall, tree_cpu(os.getpid()) - cpu)


def print_row(title: str, searches: list[Search]) -> None:
    """One row of the Markdown table."""
    found = sum(each.found for each in searches)
    cells = [title, f"{found} of {len(searches)}", f"{found / len(searches):.0%}"]
    for times in ([each.wall for each in searches], [each.cpu for each in searches]):
        cells += [f"{statistics.median(times):.2f} s", f"{max(times):.2f} s"]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    """Prints the rate and the times for each exercise and in all."""
    exercises = sorted(path.stem for path in (COURSE / "programs").glob("*.yaml"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", nargs="?", choices=[*HALVES, "both"], default="both")
    parser.add_argument("--exercise", choices=exercises, help="only this exercise")
    parser.add_argument("--first", type=int, metavar="N", help="only N programs of each exercise")
    parser.add_argument("--misses", action="store_true", help="name the programs with no hint")
    options = parser.parse_args()
    if options.first is not None and options.first < 1:
        parser.error("--first must be at least 1")
    print(f"{machine()}; half: {options.half}\n")
    print("| Exercise | Hints | Rate | Median wall | Greatest wall | Median CPU | Greatest CPU |")
    print("| --- " * 7 + "|")
    everything: list[Search] = []
    with Grader(course=COURSE) as grader:
        for exercise in [options.exercise] if options.exercise else exercises:
            chosen = list(programs(exercise, options.half).items())[: options.first]
            searches = [measure(grader, exercise, name, source) for name, source in chosen]
            print_row(exercise, searches)
            everything += searches
    print_row("In all", everything)
    if options.misses:
        print("\nNo hint:", " ".join(each.program for each in everything if not each.found))


if __name__ == "__main__":
    main()
