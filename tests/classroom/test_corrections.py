"""`batch --corrections`: a teacher's own grades, marks and comments."""

import csv
import json

import pytest

from grader import UsageError
from grader.classroom.corrections import CorrectionsFile
from grader.classroom.download import DownloadEntry
from grader.classroom.picking import Pick
from grader.classroom.roster import Student
from grader.classroom.rows import Comment
from grader.submission.source import read_source
from tests.grading.test_homework import DOUBLE, QUAD, write
from tests.grading.test_questions import HOMEWORK
from tests.helpers import cli, load, write_files

HEADER = "student,score,comment,question,line,cell,file\n"
ANN = Student("Ann Lee", "11", "Moodle", "Ann Lee")
CLASS = {ANN: [], **{Student("Bo", n, "Moodle", f"Bo ({n})"): [] for n in ("12", "13")}}
NOTEBOOK = json.dumps(
    {"cells": [{"cell_type": kind, "source": "a = 1\nb = 2"} for kind in ("markdown", "code")]}
)
BOOK = "Identifier,Full name,Grade,Maximum Grade\n" + "".join(
    f"Participant {number},{name},,100\n"
    for number, name in enumerate(["Ann Lee", "Bob Ray", "Cy Fox", "Di Orr", "Ed Poe"], 11)
)
CORRECTIONS = (
    "\ufeffStudent;Score;Comment;Question;Line\r\n"
    "lee, ann;1,5;Nearly.;why;\r\n"
    '11;;"<b>Name</b> it\r\nbetter.";;2\r\n'
    "Cy Fox;6;Sent by mail.;;\r\n"
    "Di Orr;7;=Oral exam;;\r\n"
)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write(tmp_path_factory.mktemp("course"), HOMEWORK)


@pytest.fixture(scope="module")
def homework(course):
    return load(course, "hw")


def comments(tmp_path, homework, text):
    """Ann's, on a hand-in of a notebook and a file."""
    (tmp_path / "c.csv").write_bytes(text.encode(errors="surrogateescape"))
    corrections = CorrectionsFile(tmp_path / "c.csv", homework)
    corrections.read(CLASS)
    source = read_source({"hw.ipynb": NOTEBOOK, "lib/util.py": "x = 1\n"})
    return corrections.comments(ANN, Pick(DownloadEntry.in_memory(("a.py",), source.encode())))


def test_a_comment_finds_its_line(tmp_path, homework):
    text = HEADER + "11,,A,,2,2,hw.ipynb\n,,,\nBo (12),,,why\nAnn Lee,,B,,1.0,,util.py\n"
    assert comments(tmp_path, homework, text) == (
        Comment("A", "", 2, 2, "hw.ipynb", "b = 2"),
        Comment("B", "", 1, None, "lib/util.py", "x = 1"),
    )


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("Anne,1", "no student “Anne”"),
        (",1", "no student"),
        ("Bo,1", "fits several students.*Bo 12; Bo 13"),
        ("Bo (13),1", r"Bo \(13\) has this score in an earlier row"),
        ("11,1,,how", "no question “how”. The questions are: why"),
        ("11,11", "from 0 to 10"),
        ("11,nan", "from 0 to 10"),
        ("11,2.5,,why", "from 0 to 2"),
        ("11,1,,,1", "cannot be given to a line"),
        ("11,,A,,0", "“0” is not the number"),
        ("11,,A,,1", "name one of these: hw.ipynb, lib/util.py"),
        ("11,,A,,2,,util.py", "last line there is 1"),
        ("11,,A,,3,2,hw.ipynb", "last line there is 2"),
        ("11,,A,,1,1,hw.ipynb", "code cells: 2"),
        ("11,,A,,1,1,util.py", "not a notebook"),
        ("11,,A,,,,,more", "more cells than the header"),
        ("11,,\udce0", "not UTF-8"),
    ],
)
def test_a_faulty_row_is_refused_by_its_number(tmp_path, homework, row, said):
    with pytest.raises(UsageError, match=f"c.csv: row 4: .*{said}"):
        comments(tmp_path, homework, f'Title\n{HEADER}13,5,"Two\nlines"\n{row}\n')


def test_a_misspelt_heading_turns_no_mark_into_a_grade(tmp_path, homework):
    with pytest.raises(UsageError, match="unknown: qestion"):
        comments(tmp_path, homework, "student,score,qestion\nAnn Lee,1,why\n")


def test_a_copy_of_the_results_gives_marks_and_no_unmeant_grade(tmp_path, homework):
    copy = "student,student_id,status,{}max_score,why score\nAnn Lee,11,passed,{}10,1.5\n"
    with pytest.raises(UsageError, match=r"These are results.*Delete the column score"):
        comments(tmp_path, homework, copy.format("score,", "8,"))
    (tmp_path / "c.csv").write_text(copy.format("", ""))
    corrections = CorrectionsFile(tmp_path / "c.csv", homework)
    corrections.read(CLASS)
    assert [(e.kind, e.question, e.score) for e in corrections.scores(ANN)] == [
        ("mark", "why", 1.5)
    ]


@pytest.fixture
def batch(tmp_path, course):
    """Runs on a Moodle download that holds the corrections too."""
    works = {
        "Ann Lee_11": ("hw.py", f'{DOUBLE}{QUAD}why = r"""\n=So it\'s\nfast.\n"""\n'),
        "Bob Ray_12": ("hw.py", DOUBLE),
        "Cy Fox_13": ("hw.txt", ""),
    }
    files = {f"in/{who}_assignsubmission_file_/{n}": text for who, (n, text) in works.items()}
    write_files(tmp_path, files | {"book.csv": BOOK})

    def run(corrections, *more):
        (tmp_path / "in/c.csv").write_bytes(corrections.encode())
        words = "in --exercise hw --corrections in/c.csv --gradebook book.csv --feedback back"
        return cli("batch", *words.split(), "--course", course, *more, cwd=tmp_path)

    return run


def column(path, title):
    return [row[title] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())]


@pytest.mark.slow
def test_corrections_reach_every_output_and_can_be_undone(tmp_path, batch):
    table, book = tmp_path / "out.csv", tmp_path / "book-graded.csv"
    said = batch(CORRECTIONS, "--output", table).stderr
    assert column(table, "score") == ["9.5", "3", "6", "7"]
    assert column(table, "max_score") == ["10"] * 4
    assert column(table, "grader_score") == ["8", "3", "", ""]
    assert column(table, "why score") == ["1.5", "", "", ""]
    assert column(table, "why answer") == ["'=So it's fast.", "", "", ""]
    assert column(book, "Grade") == ["95.00", "", "60.00", "70.00", ""]
    assert "Bob Ray: no mark yet for why" in said
    assert "Mean score: 6.38." in said
    ann = (tmp_path / "back/Ann Lee.txt").read_text()
    assert "questions: 9.5/10\n\nWhy? (1.5/2)\n  Nearly." in ann
    assert "line 2: return 2 * x\n  <b>Name</b> it\n  better." in ann
    assert "below: 7/10\n  =Oral exam" in (tmp_path / "back/Di Orr.txt").read_text()

    book.write_text(book.read_text().replace("60.00", "65"))
    said = batch(HEADER + "Bob Ray,0,,why", "--output", table).stderr
    assert column(table, "score") == ["8", "3", ""]
    assert column(book, "Grade") == ["", "30.00", "65", "", ""]
    assert "Di Orr: was 7/10, now no submission" in said
    assert not (tmp_path / "back/Di Orr.txt").exists()


@pytest.mark.slow
def test_json_html_and_the_plain_table(tmp_path, batch):
    done = batch(CORRECTIONS, "--format", "jsonl", "--feedback-format", "html")
    ann, bob, cy, _di = map(json.loads, done.stdout.splitlines())
    assert (ann["score"], ann["grader_score"], ann["marks"]) == (9.5, 8, {"why": 1.5})
    assert (ann["answers"], bob["unmarked"]) == ({"why": "=So it's\nfast."}, ["why"])
    assert (cy["graded"], cy["score"], cy["reason"]) == (True, 6, "Sent by mail.")
    assert "&lt;b&gt;Name&lt;/b&gt; it" in (tmp_path / "back/Ann Lee.html").read_text()
    assert "8/10  (grader: 8/8) Not marked yet: why.\n    why: =So it's" in batch(HEADER).stdout


@pytest.mark.slow
def test_a_line_past_the_end_changes_no_output(tmp_path, batch):
    done = batch(HEADER + "Bob Ray,,Hm,,3", "--output", "out.csv")
    assert (done.returncode, done.stdout) == (2, "")
    assert "row 2: The last line there is 2." in done.stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["book.csv", "in"]
