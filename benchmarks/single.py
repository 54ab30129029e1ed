"""One submission: warm, cold, explained and peak memory, interleaved with pytest and the floor."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import common, processes
from grader import Grader
from grader.course import Course
from grader.model.case import Case

ROUNDS = 9
REPEATS = 20


def floor(cases: Sequence[Case]) -> float:
    """What every grade needs: to fork, confine and exit, and to unpickle and run the cases."""
    names: dict[str, Any] = {}
    exec(common.RIGHT, names)

    def run_cases() -> None:
        for case in cases:
            names["pick_profile"](*case.args)

    bare = subprocess.check_output([sys.executable, "-m", "benchmarks.floor"], cwd=common.ROOT)
    return float(bare) + median(common.seconds(run_cases) for _ in range(REPEATS))


def measure() -> common.Rows:
    samples = {path.stem: path.read_text("utf-8") for path in common.SAMPLES.glob("*.py")}
    cases = Course().load("pick_profile").cases
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name, Grader() as grader:
        folder = Path(name)
        common.prepare_pytest(folder)
        cold = [common.GRADER, "check", str(folder / "solution.py")]

        def grade(source: str) -> float:
            return common.seconds(lambda: grader.grade("pick_profile", common.distinct(source)))

        def run_cold(**variables: str) -> None:
            subprocess.run(cold, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)

        assert grader.grade("pick_profile", common.RIGHT).status == "passed"
        wrong = [
            n for n, s in samples.items() if grader.grade("pick_profile", s).status == "failed"
        ]
        common.run_pytest(folder)
        for _ in range(ROUNDS):
            times["pytest"].append(common.seconds(lambda: common.run_pytest(folder)))
            times["cold"].append(common.seconds(run_cold))
            times["first"].append(common.seconds(partial(run_cold, GRADER_CACHE="off")))
            times["loop"].append(grade(common.LOOP))
            times["floor"].append(floor(cases))
            times["warm"] += [grade(common.RIGHT) for _ in range(REPEATS)]
            for sample in wrong:
                times[sample].append(grade(samples[sample]))
        memory = max(processes.peak_mib(cold) for _ in range(3))
    ms = {name: 1000 * median(values) for name, values in times.items()}
    explained = sorted(ms[sample] for sample in wrong)
    yield "The baseline", f"{ms['pytest']:.0f} ms"
    yield "A warm grade", f"{ms['warm']:.1f} ms, {ms['pytest'] / ms['warm']:.0f} times as fast"
    yield "Against its floor", f"{ms['warm'] / ms['floor']:.2f} times {ms['floor']:.1f} ms"
    for key, what in (("cold", "A cold check"), ("first", "A cold check with no cache")):
        yield what, f"{ms[key]:.0f} ms, {ms[key] / ms['pytest']:.2f} of the baseline"
    yield "A cold check's peak memory", f"{memory:.0f} MiB"
    both = f"{median(explained):.0f} ms, {explained[-1]:.0f} ms"
    yield "The median and the slowest wrong sample, explained", both
    yield "The median one, against a warm grade", f"{median(explained) / ms['warm']:.2f} times"
    yield "A solution that always loops", f"{ms['loop'] / 1000:.2f} s"
