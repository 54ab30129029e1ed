import contextlib
import csv
import io
import json
import os
import signal
import subprocess
import unicodedata
import zipfile
from pathlib import Path

import pytest

from grader import UsageError
from grader.classroom.download import DownloadEntry, open_download
from grader.classroom.picking import shortlist
from grader.classroom.roster import SolutionMarks, roster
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

WANTED = SolutionMarks("pick_profile", ("pick_profile",))


def zipped(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def picks_in(path):
    """What is known of each student before anything is graded, and the files of nobody."""
    with open_download(path) as entries:
        files, strays = roster(entries, WANTED, path.stem)
        return {each.label: shortlist(own, WANTED).pick for each, own in files.items()}, strays


def chosen(path):
    found, strays = picks_in(path)
    picks = {name: pick.chosen for name, pick in found.items()}
    names = {k: v.parts[-1] if isinstance(v, DownloadEntry) else v.kind for k, v in picks.items()}
    return names | ({"strays": strays} if strays else {})


LAYOUTS = {
    "moodle": (
        [
            "Иван Петров_12_assignsubmission_file/hw/solution (1).py",
            unicodedata.normalize("NFD", "Йорик Ёж_13_assignsubmission_file_/a.PY"),
            "__MACOSX/Иван Петров_12_assignsubmission_file/._a.py",
            "Иван Петров_12_assignsubmission_file/.ipynb_checkpoints/old.py",
            "Иван Петров_12_assignsubmission_onlinetext/onlinetext.html",
            "Litter Only_14_assignsubmission_file/.DS_Store",
        ],
        {"Иван Петров": "solution (1).py", "Йорик Ёж": "a.PY", "Litter Only": "no_file"},
    ),
    "blind moodle, no folders": (
        ["Participant_1_assignsubmission_file_a.py", "Participant_2_assignsubmission_file_a.zip"],
        {
            "Participant (1)": "Participant_1_assignsubmission_file_a.py",
            "Participant (2)": "no_file",
        },
    ),
    "canvas": (
        [
            "s/doe_LATE_1_9_a_1_2_b.py",
            "s/roe_2_8_s.py",
            "s/roe_2_7_s-1.py",
            "s/poe_3_text.html",
            "s/LATE_anon_aB1_5_s.py",
        ],
        {
            "doe": "doe_LATE_1_9_a_1_2_b.py",
            "roe": "ambiguous_file",
            "poe": "no_file",
            "anon": "LATE_anon_aB1_5_s.py",
        },
    ),
    "wrapped folders": (
        ["all/hw/a/src/s.py", "all/hw/b/", "all/hw/c.py", "all/hw/list.txt"],
        {"a": "s.py", "b": "no_file", "c": "c.py", "strays": ["all/hw/list.txt"]},
    ),
    "flat": (
        ["hw/a.b.py", "hw/c.py", "hw/c (1).py", "hw/d.docx"],
        {"a.b": "a.b.py", "c": "ambiguous_file", "d": "no_file"},
    ),
    "one student": (["a/src/s.py"], {"a": "s.py"}),
    "one student, two files": (["a/solution.py", "a/solution (1).py"], {"a": "ambiguous_file"}),
    "one student, wrapped": (["class/a/s.py"], {"a": "s.py"}),
    "a note beside the class": (
        ["README.txt", "hw/a/s.py", "hw/b/s.py"],
        {"a": "s.py", "b": "s.py", "strays": ["README.txt"]},
    ),
    "moodle groups": (
        ["g1/", "g1/A_1_assignsubmission_file/s.py", "g2/B_2_assignsubmission_file/s.py"],
        {"A": "s.py", "B": "s.py"},
    ),
    "named like the function": (
        ["hw/pick_profile_a.py", "hw/Mainov.py"],
        {"pick_profile_a": "pick_profile_a.py", "Mainov": "Mainov.py"},
    ),
    "the teacher's file": (
        ["hw/solution.py", "hw/a/s.py", "hw/b/s.py"],
        {"a": "s.py", "b": "s.py", "solution": "solution.py"},
    ),
    "dates are not canvas": (
        ["hw_2026_10_a.py", "hw_2026_10_b.py"],
        {"hw_2026_10_a": "hw_2026_10_a.py", "hw_2026_10_b": "hw_2026_10_b.py"},
    ),
    "an editor's history": (
        ["a/s.py", "a/.history/s_20260301101112.py", "b/s.py", "b/.#s.py"],
        {"a": "s.py", "b": "s.py"},
    ),
    "blackboard": (
        [
            "hw/HW_1_s1_attempt_2026-03-01-10-11-12_my_file.py",
            "hw/HW_1_s1_attempt_2026-03-01-10-11-12.txt",
            "hw/HW_1_j_doe_attempt_2026-03-01-10-11-13.txt",
        ],
        {"s1": "HW_1_s1_attempt_2026-03-01-10-11-12_my_file.py", "j_doe": "no_file"},
    ),
    "moodle's default group": (
        ["Default group_assignsubmission_file/s.py", "Team 2_7_assignsubmission_file/s.py"],
        {"Default group": "s.py", "Team 2": "s.py"},
    ),
    "windows and dots": (["a\\s.py", "../../b/s.py"], {"a": "s.py", "b": "s.py"}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_student_is_recognised(tmp_path, name):
    paths, expected = LAYOUTS[name]
    files = {path: f"{RIGHT}# {path}" for path in paths}
    assert chosen(zipped(tmp_path / "class.zip", files)) == expected


def test_a_link_in_a_students_folder_is_not_followed(tmp_path):
    (tmp_path / "answer.py").write_text(RIGHT)
    for student in "ab":
        (tmp_path / "class" / student).mkdir(parents=True)
    (tmp_path / "class/a/solution.py").symlink_to(tmp_path / "answer.py")
    assert chosen(tmp_path / "class") == {"a": "no_file", "b": "no_file"}


def test_a_bad_archive_is_refused_with_its_cause(tmp_path):
    whole = zipped(tmp_path / "a.zip", {"xx/s.py": RIGHT}, zipfile.ZIP_STORED).read_bytes()
    huge = whole.replace(len(RIGHT).to_bytes(4, "little") * 2, b"\xf0\xff\xff\xf0" * 2)
    for content, cause in [
        (whole[:-30], "damaged"),
        (whole.replace(b"smallest", b"sMallest"), "damaged"),
        (whole.replace(b"xx/", "Ян/".encode("cp866")), "--zip-encoding cp866"),
        (huge, "more than 2 GiB"),
        (
            zipped(tmp_path / "a.zip", {"a/s.py": RIGHT}, zipfile.ZIP_BZIP2).read_bytes(),
            "compressed",
        ),
    ]:
        (tmp_path / "b.zip").write_bytes(content)
        with pytest.raises(UsageError, match=cause):
            chosen(tmp_path / "b.zip")


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (lambda: [f"A_{n}_assignsubmission_file/{'d/' * 30_000}s.py" for n in range(20)], "4,096"),
        (lambda: ["ann/" + "d\\" * 63 + "s.py"], "64 levels.*ann/d/d"),
        slow(lambda: [f"{n}/{'d/' * 62}s.py" for n in range(16_000)], "1,000,000 names"),
        slow(lambda: map(str, range(100_001)), "100,000"),
        (lambda: [f"{n}{'x' * 65_000}" for n in range(520)], "32 MiB"),
    ],
)
def test_a_zip_of_costly_paths_is_refused(tmp_path, names, cause):
    with pytest.raises(UsageError, match=cause):
        chosen(zipped(tmp_path / "c.zip", dict.fromkeys(names(), ""), zipfile.ZIP_STORED))


def test_a_zip_whose_files_overlap_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("a/s.py", RIGHT * 10)
        archive.filelist *= 10
    with pytest.raises(UsageError, match="overlap"):
        chosen(tmp_path / "c.zip")


def test_a_folder_may_be_64_levels_deep_and_its_litter_deeper(tmp_path):
    deepest = tmp_path / ("ann/" + "d/" * 62)
    (deepest / "node_modules/a/b").mkdir(parents=True)
    (deepest / "s.py").write_text(RIGHT)
    assert chosen(tmp_path) == {"ann": "s.py"}
    (deepest / "a/b").mkdir(parents=True)
    with pytest.raises(UsageError, match="64 levels"):
        chosen(tmp_path)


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


def test_a_long_online_text_in_the_gradebook_is_kept(tmp_path):
    essay = '<p class=""a"">x,</p>\n' * 20_000
    book = f'Identifier,Full name,Online text,Grade\nParticipant 1,A,"{essay}",'
    (tmp_path / "book.csv").write_text(book)
    download = zipped(tmp_path / "c.zip", {"A_1_assignsubmission_file/s.py": RIGHT})
    cli("batch", download, "--gradebook", tmp_path / "book.csv")
    assert (tmp_path / "book-graded.csv").read_text() == book + "14.00"
    os.truncate(tmp_path / "book.csv", 101 * 1024**2)
    assert "100 MiB" in cli("batch", download, "--gradebook", tmp_path / "book.csv").stderr


def test_a_moodle_team_is_matched_by_its_name_not_its_number(tmp_path):
    book = "Identifier,Group,Grade\nParticipant 1,B,\nParticipant 2,R,{0}\nParticipant 3,R,{0}\n"
    (tmp_path / "book.csv").write_text(book.format(""))
    download = zipped(tmp_path / "c.zip", {"R_1_assignsubmission_file/s.py": RIGHT})
    cli("batch", download, "--gradebook", tmp_path / "book.csv")
    assert (tmp_path / "book-graded.csv").read_text() == book.format("14.00")


@pytest.mark.parametrize(
    ("book", "file", "note"),
    [
        (
            "Identifier,Full name,Grade\nParticipant 1,Ann Roe,\n",
            "Ann Lee_1_assignsubmission_file/s.py",
            "is of Ann Roe",
        ),
        ('Student,ID,Task (1)\n"Doe, Jane",1,\n', "ivanov_1_2_hw.py", "is of Doe, Jane"),
        (
            "Identifier,Grade,Grade can be changed\nParticipant 1,,No\n",
            "A_1_assignsubmission_file/s.py",
            "locked",
        ),
        (
            'Student,ID,Section,Task (1)\n"Doe, Jane",1,Sec A,\n',
            "Sec A/s.py",
            "as they were: Doe, Jane",
        ),
    ],
)
def test_a_doubtful_row_is_left_and_reported(tmp_path, book, file, note):
    (tmp_path / "book.csv").write_text(book)
    done = cli(
        "batch", zipped(tmp_path / "c.zip", {file: RIGHT}), "--gradebook", "book.csv", cwd=tmp_path
    )
    assert (tmp_path / "book-graded.csv").read_text() == book
    assert note in done.stderr


@pytest.mark.parametrize(
    ("row", "file"),
    [
        ('"Иванов, Иван",1,x', "ivanovivan_1_2_s.py"),
        ('"O\'Néil, Jo",1,x', "oneiljo_1_2_s.py"),
        ("Someone,1,20231", "20231/s.py"),
        ('"Ёлкин, Пётр",1,x', "Петр_Елкин/s.py"),
    ],
)
def test_a_name_spelt_another_way_is_matched_and_a_raw_score_is_owned_up(tmp_path, row, file):
    (tmp_path / "book.csv").write_text(f"Student,ID,SIS Login ID,Task (1)\n{row},\n")
    done = cli(
        "batch", zipped(tmp_path / "c.zip", {file: RIGHT}), "--gradebook", "book.csv", cwd=tmp_path
    )
    assert (tmp_path / "book-graded.csv").read_text().endswith(",14.00\n")
    assert "not scaled" in done.stderr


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
    "sent", [signal.SIGINT, slow(signal.SIGTERM), slow(signal.SIGHUP), signal.SIGKILL]
)
def test_a_stopped_batch_leaves_the_old_output_and_nothing_else(tmp_path, sent):
    with running_batch(tmp_path, 3000) as (batch, processes):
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


def test_workers_that_keep_dying_give_an_error_and_no_grade(tmp_path):
    with running_batch(tmp_path, 3000) as (batch, processes):
        eventually(lambda: kill_workers(batch) or batch.poll() is not None)
        assert batch.returncode == 3
        assert "died each time" in batch.stderr.read()
    assert_nothing_is_left(tmp_path, processes)
