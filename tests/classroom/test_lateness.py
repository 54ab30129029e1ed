"""`batch` marks late rows from what a platform gives, and guesses nothing."""

import csv
import io
import json

import pytest

from tests.helpers import cli, write_course

DUE = ("--due", "2027-03-01T23:59:00+03:00")
RIGHT = "def f(x):\n    return x\n"


@pytest.fixture
def batch(tmp_path):
    course = write_course(tmp_path, "{function: f, checks: [{id: a, cases: [{args: [1]}]}]}")

    def run(files, *options):
        for name in files:
            (path := tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(files[name] if isinstance(files, dict) else RIGHT)
        return cli("batch", tmp_path / "class", "--course", course, "--jobs", 1, *options)

    return run


def marks(done):
    rows = list(csv.DictReader(io.StringIO(done.stdout.removeprefix("\ufeff"))))
    assert {row["score"] for row in rows} == {"1"}, done.stderr
    return [row["late"] for row in rows]


def test_canvas_marks_need_no_deadline(batch):
    files = ["a_LATE_1_7_s.py", "b_2_8_not_LATE_1_2_s.py"]
    assert marks(batch(files, "--format", "csv")) == ["yes", "no"]
    done = batch(files, *DUE)
    assert done.stdout.count("(late)") == 1 and "deadline and not --due: 2" in done.stderr


def test_blackboards_times_are_read_in_the_deadlines_zone(batch):
    times = {"a": "03-01-23-59-00", "b": "03-01-23-59-01", "c": "13-01-00-00-00"}
    files = [f"HW_{name}_attempt_2027-{time}_s.py" for name, time in times.items()]
    done = batch(files, *DUE, "--format", "csv")
    assert marks(done) == ["no", "yes", "unknown"]
    assert "read as UTC+03:00" in done.stderr and "not known, for c." in done.stderr


def test_gradescopes_times_have_zones_of_their_own(batch):
    files = {f"export/submission_{number}/s.py": RIGHT for number in (1, 2, 3)}
    files["export/submission_metadata.yml"] = (
        "---\nsubmission_1:\n  :created_at: 2027-03-01 20:58:59.123456000 Z\n  :x: !binary AA==\n"
        "submission_2:\n  :created_at: 2027-03-01 13:00:00.000000000 -08:00\n"
    )
    done = batch(files, *DUE, "--format", "jsonl")
    assert [json.loads(line)["late"] for line in done.stdout.splitlines()] == [False, True, None]
    damaged = batch({"export/submission_metadata.yml": "a: ["}, *DUE)
    assert damaged.returncode == 2 and "is damaged" in damaged.stderr


def test_moodles_worksheet_has_marks_and_times(batch, tmp_path):
    rows = [
        ("Submitted for grading - 3 mins late", "Monday, 1 March 2027, 11:58 PM"),
        ("Submitted for grading", "Tuesday, March 2, 2027, 00:00"),
        ("Ответы для оценки", "вторник, 2 марта 2027, 00:00"),
        ("", "Monday, 1 March 2027, 11:59 PM"),  # the deadline falls within that minute
    ]
    lines = ["Identifier,Full name,Status,Grade,Last modified (submission)"]
    lines += [f'Participant {n},S{n},{status},,"{time}"' for n, (status, time) in enumerate(rows)]
    (tmp_path / "book.csv").write_text("\n".join(lines), "utf-8")
    files = [f"S{n}_{n}_assignsubmission_file/s.py" for n in range(4)]
    options = "--gradebook", tmp_path / "book.csv", "--format", "csv"
    assert marks(batch(files, *options)) == ["yes", "no", "unknown", "unknown"]
    assert marks(batch(files, *options, *DUE)) == ["no", "yes", "unknown", "unknown"]


def test_a_plain_folder_has_no_reliable_time(batch):
    done = batch(["a.py", "b.py"], *DUE, "--format", "csv")
    assert marks(done) == ["unknown", "unknown"] and "not known, for any row" in done.stderr


@pytest.mark.parametrize("due", ["2027-03-01T23:59:00", "2027-03-01", "2027-03-01+03:00", "Friday"])
def test_a_deadline_needs_a_time_and_a_zone(batch, due):
    done = batch(["a.py"], "--due", due)
    assert done.returncode == 2 and "zone, such as" in done.stderr
