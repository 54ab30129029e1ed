"""Gradebooks as platforms and spreadsheets save them. `{}` is a cell that must get the grade."""

import os
from dataclasses import replace

import pytest

from grader import UsageError
from grader.classroom.download import DownloadEntry
from grader.classroom.gradebook import GradebookFile
from grader.classroom.roster import Student, roster
from grader.classroom.rows import Row
from grader.report import Fingerprints, Report
from tests.classroom.test_download import WANTED

MOODLE = Student("Ann Lee", "11", "Moodle", "Ann Lee")
CANVAS = Student("leeann", "11", "Canvas", "leeann")
TEAM = Student("team1", "11", "Canvas", "team1")
HALF = Report(
    exercise="my_task",
    status="failed",
    score=7,
    max_score=14,
    isolation="kernel",
    problem=None,
    checks=(),
    fingerprints=Fingerprints("", ""),
)
WORKSHEET = "Identifier,Full name,Grade,Maximum Grade\nParticipant 11,Ann Lee,{},10.00\n"
GERMAN = "ID,Name,Bewertung,Bestwertung,Änderbar,Datum\nTeilnehmer/in11,Ann Lee,{},10.00,%s,-\n"
POINTS = "Student,ID,Task (1)\nPoints Possible,,10\n"


def fill(tmp_path, book, student, groups=None):
    (tmp_path / "book.csv").write_bytes(book.format("").encode())
    column = "Bewertung" if "Bewertung" in book else None
    gradebook = GradebookFile(tmp_path / "book.csv", column, ["my_task"], groups)
    gradebook.add(Row(student, "s.py", "", HALF))
    return gradebook.text(), "\n".join(gradebook.summary())


@pytest.mark.parametrize(
    ("book", "student", "said"),
    [
        ("\ufeffHomework 1, spring\n\n" + WORKSHEET, MOODLE, "header is on line 3"),
        ("sep=;\n" + WORKSHEET.replace(",", ";"), MOODLE, "header is on line 2"),
        ("Maximum Grade,Grade,Full name,Identifier\n1.0E+01,{},Ann Lee,Participant 11", MOODLE, ""),
        ("Hausaufgabe 1,,,\n,,,\n" + GERMAN % "Ja", MOODLE, "translated dates"),
        (
            "Identifier,Group,Grade,Maximum Grade\nParticipant 1,Default group,{0},10\n"
            "Participant 2,Default group,{0},10\nParticipant 3,Red,,10\n",
            Student("Default group", "", "Moodle", "Default group"),
            ": 2",
        ),
        ("LastName,FirstName,ID,Task\nPoints Possible,,,10\nLee,Ann,11,{}\n", CANVAS, "complete/"),
        (POINTS + '"Lee, Ann",11.0,{}\n', CANVAS, ""),
        (
            'ID, Student, A (1), My Task (2)\n, Points Possible, 4, 10\n11, "Lee, A", 3, {}',
            CANVAS,
            "",
        ),
        ('Student,ID,Task (1)\n"Lee, Ann",11,{}\nTotal,,99\nPoints Possible,,10\n', CANVAS, ""),
    ],
)
def test_the_grade_is_entered_and_nothing_else_changes(tmp_path, book, student, said):
    text, summary = fill(tmp_path, book, student)
    assert text == book.format("5.00")
    assert said in summary


@pytest.mark.parametrize(
    ("book", "student", "said"),
    [
        (WORKSHEET.replace("10.00", "\nParticipant 2,B,,10"), MOODLE, "maximum grade is missing"),
        (GERMAN % "Nein", MOODLE, "the grade is locked"),
        (GERMAN % "Hapana", MOODLE, "cannot tell from “Hapana”"),
        (GERMAN % "Freigegeben,Nein", MOODLE, "the grade is locked"),
        (POINTS + '"Lee, Ann",11\n', CANVAS, "shorter than the header"),
        (POINTS + '"Lee, Ann",11,N/A\n', CANVAS, "marked N/A"),
        (POINTS + '"Lee, Ann",11,\n', TEAM, "add --groups"),
    ],
)
def test_a_row_in_doubt_is_left(tmp_path, book, student, said):
    text, summary = fill(tmp_path, book, student)
    assert text == book.format("")
    assert said in summary


def test_canvas_teammates_get_the_grade(tmp_path):
    groups = tmp_path / "groups.csv"
    groups.write_text("name,canvas_user_id,group_name\nA,11,Team 1\nB,12,Team 1\nC,13,Team 2\n")
    book = POINTS + "Ann,11,{0}\nBob,12,{0}\nCy,13,\n"
    assert fill(tmp_path, book, TEAM, groups)[0] == book.format("5.00")
    outsider = TEAM._replace(id="13")
    assert fill(tmp_path, book, outsider, groups)[0] == book.format("")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Идентификатор,Оценка\nУчастник1,\n".encode("cp1251"), "not UTF-8"),
        (WORKSHEET.encode("utf-16"), "not CSV in UTF-8"),
        (WORKSHEET.replace("10.00", '"1,000"').encode(), "`1,000` is not a plain number"),
        (b"", "empty"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, cause):
    (tmp_path / "book.csv").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        GradebookFile(tmp_path / "book.csv", None, [])


@pytest.mark.parametrize(
    ("book", "student", "grade"),
    [
        ("ID,Name,Änderbar,Bewertung,Max\nTeilnehmer/in11,Ann Lee,Nein,{},10\n", MOODLE, ""),
        ("ID,Name,Änderbar,Bewertung,Max\nTeilnehmer/in11,Ann Lee,Ja,{},10\n", MOODLE, "5.00"),
        ("Identifier,Grade,Änderbar\nParticipant 11,{},Nein\n", MOODLE, ""),
        ("Last Name,First Name,ID,T (1)\nPoints Possible,,,10\nLee,Ann,11,{}\n", CANVAS, "5.00"),
        (POINTS + "Ann Lee,11,#N/A\n", CANVAS, ""),
        (POINTS + "Ann Lee,11,Excused\n", CANVAS, ""),
    ],
)
def test_moved_and_respelt_cells_keep_their_meaning(tmp_path, book, student, grade):
    text, summary = fill(tmp_path, book, student)
    assert text == book.format(grade)
    assert ("left for you" in summary) == (not grade)


def fill_for(tmp_path, file):
    """With full marks for whoever sent the file."""
    (student,), _strays = roster([DownloadEntry.in_memory((*file.split("/"),), b"")], WANTED, "c")
    gradebook = GradebookFile(tmp_path / "book.csv", None, ["pick_profile"])
    gradebook.add(Row(student, file, "", replace(HALF, status="passed", score=14)))
    return gradebook.text(), "\n".join(gradebook.summary())


def test_a_long_online_text_in_the_gradebook_is_kept(tmp_path):
    essay = '<p class=""a"">x,</p>\n' * 20_000
    book = f'Identifier,Full name,Online text,Grade\nParticipant 1,A,"{essay}",'
    (tmp_path / "book.csv").write_text(book)
    text, _summary = fill_for(tmp_path, "A_1_assignsubmission_file/s.py")
    assert text == book + "14.00"
    os.truncate(tmp_path / "book.csv", 101 * 1024**2)
    with pytest.raises(UsageError, match="100 MiB"):
        GradebookFile(tmp_path / "book.csv", None, [])


def test_a_moodle_team_is_matched_by_its_name_not_its_number(tmp_path):
    book = "Identifier,Group,Grade\nParticipant 1,B,\nParticipant 2,R,{0}\nParticipant 3,R,{0}\n"
    (tmp_path / "book.csv").write_text(book.format(""))
    text, _summary = fill_for(tmp_path, "R_1_assignsubmission_file/s.py")
    assert text == book.format("14.00")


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
    text, summary = fill_for(tmp_path, file)
    assert text == book
    assert note in summary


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
    text, summary = fill_for(tmp_path, file)
    assert text.endswith(",14.00\n")
    assert "not scaled" in summary
