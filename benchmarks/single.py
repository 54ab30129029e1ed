"""One submission: warm, cold, explained, the floor and peak memory, interleaved with pytest."""

import os
import pickle
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from runpy import run_path
from statistics import median

from benchmarks import common, processes
from grader import Grader
from grader.course import Course
from grader.model.environment import Environment
from grader.sandbox.launchers import Sandbox

ROUNDS = 15
REPEATS = 20


def cpu_ms(work: Callable[[], object]) -> tuple[float, float]:
    """The mean CPU time of the work in this process, and in the fork server with its children."""
    own, whole = time.process_time(), processes.cpu_seconds(os.getpid())
    for _ in range(count := ROUNDS * REPEATS):
        work()
    own, whole = time.process_time() - own, processes.cpu_seconds(os.getpid()) - whole
    return 1000 * own / count, 1000 * (whole - own) / count


def main() -> None:
    samples = {path.stem: path.read_text("utf-8") for path in common.SAMPLES.glob("*.py")}
    times: dict[str, list[float]] = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as name,
        Grader() as grader,
        closing(Sandbox("kernel")) as sandbox,
    ):
        folder = Path(name)
        common.prepare_pytest(folder)
        cold = [common.GRADER, "check", str(folder / "solution.py")]

        cases, solve = Course().load("pick_profile").cases, run_path(cold[-1])["pick_profile"]

        def grade(source: str) -> float:
            return common.seconds(lambda: grader.grade("pick_profile", common.distinct(source)))

        def run_cold(**variables: str) -> None:
            subprocess.run(cold, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)

        def cases_alone() -> None:
            """What no sandbox can save: copying each input, the call, and the look for changes."""
            for case in cases:
                solve(*(values := pickle.loads(case.pickled)))
                pickle.dumps(values)

        def floor() -> None:
            child = sandbox.launch(Environment())
            child.fatal_signal()
            child.cleanup.close()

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
            times["warm"] += [grade(common.RIGHT) for _ in range(REPEATS)]
            times["alone"] += [common.seconds(cases_alone) for _ in range(REPEATS)]
            times["floor"] += [common.seconds(floor) for _ in range(REPEATS)]
            for sample in wrong:
                times[sample].append(grade(samples[sample]))
            for _ in range(REPEATS // 4):
                time.sleep(0.01)
                times["rested"].append(grade(common.RIGHT))
        cpu = {"warm grade": cpu_ms(lambda: grade(common.RIGHT)), "floor": cpu_ms(floor)}
        memory = max(common.peak_mib(cold) for _ in range(3))
    ms = {name: 1000 * median(values) for name, values in times.items()}
    explained = sorted(ms[sample] for sample in wrong)
    slowest = sorted(wrong, key=ms.__getitem__)[-3:]
    print(f"{common.machine()}; medians of {ROUNDS} rounds")
    print(f"plain pytest, 40 cases      {ms['pytest']:7.1f} ms")
    for key, label in (
        ("warm", "warm grade, back to back"),
        ("rested", "warm grade, after a pause"),
    ):
        print(f"{label:27} {ms[key]:7.1f} ms  {ms['pytest'] / ms[key]:.0f} times faster")
    for key, label in (("cold", "cold check"), ("first", "cold check, nothing cached")):
        print(f"{label:27} {ms[key]:7.1f} ms  {ms[key] / ms['pytest']:.2f} of pytest")
    print(f"a solution that always loops{ms['loop']:7.1f} ms")
    print(f"the cases, with no sandbox  {ms['alone']:7.1f} ms")
    print(f"floor: fork, confine, exit  {ms['floor']:7.1f} ms")
    for label, (own, sandboxed) in cpu.items():
        print(f"CPU time, {label:17} {own:7.1f} ms in the grader, {sandboxed:.1f} in the sandbox")
    for label, value in (("median", median(explained)), ("slowest", explained[-1])):
        print(f"wrong sample, {label:13} {value:7.1f} ms  {value / ms['warm']:.1f} passing grades")
    print("the slowest:", ", ".join(f"{name} {ms[name]:.0f} ms" for name in slowest))
    print(f"cold check, peak memory     {memory:7.1f} MiB")


if __name__ == "__main__":
    main()
