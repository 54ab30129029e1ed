"""One submission: warm, cold, explained, the floor and peak memory, interleaved with pytest."""

import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks import common
from grader import Grader
from grader.sandbox.launch import Forker, Profile

ROUNDS = 15
REPEATS = 20


def main() -> None:
    samples = {path.stem: path.read_text("utf-8") for path in common.SAMPLES.glob("*.py")}
    times: dict[str, list[float]] = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as name,
        Grader() as grader,
        closing(Forker(Profile())) as forker,
    ):
        folder = Path(name)
        common.prepare_pytest(folder)
        cold = [common.GRADER, "check", str(folder / "solution.py")]

        def grade(source: str) -> float:
            return common.seconds(lambda: grader.grade("pick_profile", common.distinct(source)))

        def floor() -> None:
            child = forker.launch()
            child.exit_status()
            child.channel.close()

        assert grader.grade("pick_profile", common.RIGHT).status == "passed"
        wrong = [
            n for n, s in samples.items() if grader.grade("pick_profile", s).status == "failed"
        ]
        common.run_pytest(folder)
        for _ in range(ROUNDS):
            times["pytest"].append(common.seconds(lambda: common.run_pytest(folder)))
            times["cold"].append(
                common.seconds(lambda: subprocess.run(cold, check=True, stdout=subprocess.DEVNULL))
            )
            times["warm"] += [grade(common.RIGHT) for _ in range(REPEATS)]
            times["floor"] += [common.seconds(floor) for _ in range(REPEATS)]
            for sample in wrong:
                times[sample].append(grade(samples[sample]))
            for _ in range(REPEATS // 4):
                time.sleep(0.01)
                times["rested"].append(grade(common.RIGHT))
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
    ratio = ms["cold"] / ms["pytest"]
    print(f"cold check                  {ms['cold']:7.1f} ms  {ratio:.2f} of pytest")
    print(f"floor: fork, confine, exit  {ms['floor']:7.1f} ms")
    for label, value in (("median", median(explained)), ("slowest", explained[-1])):
        print(f"wrong sample, {label:13} {value:7.1f} ms  {value / ms['warm']:.1f} passing grades")
    print("the slowest:", ", ".join(f"{name} {ms[name]:.0f} ms" for name in slowest))
    print(f"cold check, peak memory     {memory:7.1f} MiB")


if __name__ == "__main__":
    main()
