"""`grader batch` from end to end, and when it or its workers are stopped."""

import contextlib
import csv
import io
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.classroom.test_download import zipped
from tests.helpers import (
    GRADER,
    RIGHT,
    cli,
    cli_in_new_process,
    descendants,
    eventually,
    sample,
    slow,
    solution,
    state,
)

WRONG = sample("squared_distance")


MOODLE = {
    "Иван Петров_1_assignsubmission_file/solution.py": RIGHT,
    "Иван Петров_1_assignsubmission_file/helper.py": "x = 1",
    "=1+1;@A1_2_assignsubmission_file/s.py": WRONG,
    "Loop\x1b[2J_3_assignsubmission_file/s.py": solution("while not profiles: pass"),
    "Huge_4_assignsubmission_file/s.py": "#" * 10**7,
    "Word_5_assignsubmission_file/s.docx": "",
}
WORKSHEET = (
    '\ufeffИдентификатор,"Полное имя",Оценка,"Максимальная оценка","Отзыв"\r\n'
    '"Участник1","Иван Петров",{},"100,00","a ""b"",\nc"\r\n'
    '"Участник2","=1+1;@A1",{},"100,00",\r\n'
    '"Участник5",Word,,"100,00",\r\n'
    '"Участник6",Absent,"7,00","100,00",'
)


def test_a_moodle_class_from_download_to_gradebook(tmp_path, grade):
    (tmp_path / "book.csv").write_bytes(WORKSHEET.format("", '""').encode())
    options = ["--output", "out.csv", "--feedback", "notes", "--gradebook", "book.csv", "--staff"]
    done = cli_in_new_process("batch", zipped(tmp_path / "c.zip", MOODLE), *options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert all(
        part in done.stderr for part in ("5 students", "squared_distance", "No private seed")
    )
    assert "\x1b" not in done.stderr
    written = (tmp_path / "out.csv").read_bytes().decode()
    rows = {row["student"]: row for row in csv.DictReader(io.StringIO(written[1:]))}
    score = grade(WRONG).score
    assert written[0] == "\ufeff"
    assert {name: row["score"] for name, row in rows.items()} == {
        "'=1+1;'@A1": str(score),
        "Huge": "",
        "Loop\\x1b[2J": "13",
        "Word": "",
        "Иван Петров": "14",
    }
    assert rows["Loop\\x1b[2J"]["empty_profiles"] == "timeout"
    assert "helper.py" in rows["Иван Петров"]["note"]
    scaled = f'"{100 * score / 14:.2f}"'.replace(".", ",")
    assert (tmp_path / "book-graded.csv").read_bytes().decode() == WORKSHEET.format(
        '"100,00"', scaled
    )
    notes = [path.read_text() for path in (tmp_path / "notes").iterdir()]
    assert len(notes) == 5
    assert not any("staff" in note for note in notes)


def test_a_canvas_class_as_json_lines_and_its_gradebook(tmp_path, grade):
    book = (
        "Student,ID,Section,Essay (7),pick_profile (8),Final Score\n"
        "    Points Possible,,,5.00,28.00,(read only)\n"
        '"A, B",1,s,4,{},50\n"C, D",2,s,3,EX,60\n'
    )
    (tmp_path / "book.csv").write_text(book.format(""))
    files = {"ab_1_5_s.py": RIGHT, "cd_2_6_s.py": WRONG, "ef_3_7_s.py": RIGHT}
    options = ["--format", "jsonl", "--gradebook", "book.csv"]
    done = cli("batch", zipped(tmp_path / "c.zip", files), *options, cwd=tmp_path)
    line = json.loads(done.stdout.splitlines()[1])
    assert (
        line.items() >= (grade(WRONG).to_dict() | {"student": "cd", "file": "cd_2_6_s.py"}).items()
    )
    assert (tmp_path / "book-graded.csv").read_text() == book.format("28.00")
    assert "ef: no single row matches" in done.stderr


def test_a_second_run_does_not_grade_the_first_ones_output(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(RIGHT)
    for _ in range(2):
        done = cli("batch", ".", "--feedback", "notes", "--output", "out.csv", cwd=tmp_path)
        assert "2 students" in done.stderr


def test_identical_files_get_identical_verdicts_in_rows_of_their_own(tmp_path, make_course):
    course = make_course("function: f\nchecks: [{id: a, cases: [{args: [1], public: true}]}]")
    by_chance = "import time\ndef f(x): return time.time_ns()"
    files = {f"s{n}/f{n}.py": by_chance if n % 3 else "def f(x): return x" for n in range(9)}
    options = ["--format", "jsonl", "--jobs", "2", "--feedback", tmp_path / "notes"]
    done = cli("batch", zipped(tmp_path / "c.zip", files), "--course", course, *options)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["file"], row["score"]) for row in rows] == [
        (name, int(n % 3 == 0)) for n, name in enumerate(files)
    ]
    assert len({json.dumps(row["checks"]) for row in rows}) == 2
    assert (tmp_path / "notes/s8.txt").read_text().startswith("s8\n")


@contextlib.contextmanager
def running_batch(folder, students, *wrapper):
    """A batch whose two workers have their sandboxes, and all of its processes."""
    (folder / "out.csv").write_text("old")
    zipped(folder / "c.zip", {f"s{n:04}/s.py": f"{RIGHT}# {n}" for n in range(students)})
    options = ["--output", "out.csv", "--feedback", "notes", "--jobs", "2"]
    command = [*wrapper, *GRADER, "batch", "c.zip", *options]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as batch:
        try:
            yield batch, eventually(lambda: len(found := descendants(batch.pid)) >= 6 and found)
        finally:
            batch.kill()


def kill_workers(batch):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for pid in Path(f"/proc/{batch.pid}/task/{batch.pid}/children").read_text().split():
            if descendants(int(pid)):  # a worker has a sandbox
                os.kill(int(pid), signal.SIGKILL)


def assert_nothing_is_left(folder, processes):
    assert (folder / "out.csv").read_text() == "old"
    assert {path.name for path in folder.iterdir()} == {"c.zip", "out.csv"}
    eventually(lambda: {state(pid) for pid in processes} <= {None, "Z"})


@pytest.mark.parametrize(
    "sent", [signal.SIGINT, slow(signal.SIGTERM), slow(signal.SIGHUP), slow(signal.SIGKILL)]
)
def test_a_stopped_batch_leaves_the_old_output_and_nothing_else(tmp_path, sent):
    with running_batch(tmp_path, 1000) as (batch, processes):
        batch.send_signal(sent)
        assert "Traceback" not in batch.stderr.read()
        assert batch.wait() == (-sent if sent == signal.SIGKILL else 128 + sent)
    assert_nothing_is_left(tmp_path, processes)


@pytest.mark.slow
def test_a_batch_outlives_killed_workers_and_under_nohup_a_hangup(tmp_path):
    with running_batch(tmp_path, 100, "nohup") as (batch, processes):
        kill_workers(batch)
        batch.send_signal(signal.SIGHUP)
        assert batch.wait() == 0
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [(row["student"], row["score"]) for row in rows] == [
        (f"s{n:04}", "14") for n in range(100)
    ]
    eventually(lambda: {state(pid) for pid in processes} <= {None, "Z"})


@pytest.mark.slow
def test_workers_that_keep_dying_give_an_error_and_no_grade(tmp_path):
    with running_batch(tmp_path, 1000) as (batch, processes):
        eventually(lambda: kill_workers(batch) or batch.poll() is not None)
        assert batch.returncode == 3
        assert "died each time" in batch.stderr.read()
    assert_nothing_is_left(tmp_path, processes)
