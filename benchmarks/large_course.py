"""A server with 100 exercises, a third of them NumPy, against a server with one."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import common, processes
from tests.server import running

ROUNDS = 5
_PLAIN = ("pick_profile", "conv_output_size")
_NUMPY = ("convolve", "find_peak", "make_batches", "equalize_histogram")


def write_course(root: Path, originals: list[str]) -> dict[str, str]:
    """Copies of bundled exercises, and the original of each. No two share a cache entry."""
    (root / "reference").mkdir(parents=True)
    copies = {f"{name}_{index}": name for index, name in enumerate(originals)}
    for copy, name in copies.items():
        shutil.copytree(common.ROOT / "cases" / name, root / "cases" / copy)
        shutil.copy(common.ROOT / "reference" / f"{name}.py", root / "reference" / f"{copy}.py")
    return copies


def check(server: running.Server, copy: str, source: str, status: str) -> None:
    assert server.check(common.distinct(source), copy).json()["status"] == status


def reference(name: str) -> str:
    return (common.ROOT / "reference" / f"{name}.py").read_text("utf-8")


def first_verdict(root: Path, copies: dict[str, str]) -> float:
    started, (copy, name) = time.perf_counter(), next(iter(copies.items()))
    with running.Server("--course", root) as server:
        check(server, copy, reference(name), "passed")
        return time.perf_counter() - started


def in_use(root: Path, copies: dict[str, str]) -> tuple[float, int]:
    """MiB and processes, after a right and a wrong solution to every exercise."""
    with running.Server("--course", root) as server:
        for copy, name in copies.items():
            check(server, copy, reference(name), "passed")
            check(server, copy, common.right_and_wrong(name)[1][0], "failed")
        time.sleep(1)
        return processes.mib(server.process.pid), 1 + len(processes.descendants(server.process.pid))


def measure() -> common.Rows:
    mixed = [_NUMPY[n // 3 % 4] if n % 3 == 2 else _PLAIN[n % 3] for n in range(100)]
    originals = {"One exercise": [_PLAIN[0]], "100 exercises": mixed}
    with tempfile.TemporaryDirectory() as folder:
        roots = {label: Path(folder, label) for label in originals}
        courses = {k: (roots[k], write_course(roots[k], names)) for k, names in originals.items()}
        first = {label: first_verdict(*course) for label, course in courses.items()}
        later = [{k: first_verdict(*each) for k, each in courses.items()} for _ in range(ROUNDS)]
        for label, course in courses.items():
            second, (mib, count) = median(each[label] for each in later), in_use(*course)
            figures = f"{first[label]:.1f} s, {second:.1f} s, {mib:.0f} MiB in {count} processes"
            yield f"{label}: first start, later starts, memory", figures
