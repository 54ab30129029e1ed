"""A rerun of `batch` keeps what the teacher typed, and says whose grades changed."""

import csv
import io
import shutil
from pathlib import Path

import pytest

from grader import UsageError
from grader.classroom.reruns import Rerun
from grader.classroom.sheet import Layout
from tests.helpers import cli

EXERCISE = """function: f
checks:
  - {id: one, points: 2.5, cases: [{args: [1], public: true}]}
  - {id: two, points: 7.5, cases: [{args: [2], public: true}]}
"""
ANSWERS = {10: "x", 7.5: "2", 2.5: "1", 0: "0"}
NAMES = {1: "Анна", 2: "Bob", 3: "Cy", 4: "Di"}
BOOK = "\ufeffIdentifier,Full name,Grade,Maximum Grade,Feedback comments\n" + "".join(
    f'"Participant {number}",{name},,100.00,\n' for number, name in NAMES.items()
)


@pytest.fixture
def batch(tmp_path, make_course, monkeypatch):
    """Runs a class that earns these scores. None is work that cannot be graded."""
    course = make_course(EXERCISE)
    monkeypatch.chdir(tmp_path)
    Path("book.csv").write_text(BOOK, "utf-8")

    def run(scores, *options, status=0):
        shutil.rmtree("class", ignore_errors=True)
        for number, score in scores.items():
            folder = Path(f"class/{NAMES[number]}_{number}_assignsubmission_file")
            folder.mkdir(parents=True)
            if score is not None:
                (folder / "s.py").write_text(f"def f(x):\n    return {ANSWERS[score]}\n")
        outputs = "--output", "out.csv", "--feedback", "notes", "--gradebook", "book.csv"
        done = cli("batch", "class", "--course", course, "--jobs", 1, *outputs, *options)
        assert done.returncode == status, done.stderr
        return done.stderr

    return run


def table(name):
    return list(csv.DictReader(io.StringIO(Path(name).read_text("utf-8-sig"))))


def column(name, title):
    return [row[title] for row in table(name)]


def type_in(name, cells, delimiter=",", encoding="utf-8"):
    """Saves the table as a spreadsheet does, and sorted the other way."""
    rows = table(name)
    for (row, title), cell in cells.items():
        rows[row][title] = cell
    with Path(name).open("w", encoding=encoding, newline="") as file:
        titles = list({title: 0 for row in rows for title in row})
        writer = csv.DictWriter(file, titles, delimiter=delimiter)
        writer.writeheader()
        for row in reversed(rows):
            point = "," if delimiter == ";" else "."
            writer.writerow(
                {t: c.removesuffix(".00").replace(".5", f"{point}5") for t, c in row.items()}
            )


def append(name, text):
    Path(name).write_text(Path(name).read_text("utf-8") + text, "utf-8")


def test_typed_grades_and_comments_stand_through_four_runs(batch):
    assert "changed" not in batch({1: 2.5, 2: 2.5, 3: None, 4: 2.5})
    assert column("out.csv", "score") == ["2.5", "", "2.5", "2.5"]
    edits = {(0, "score"): "7.5", (1, "Мнение"): 'a; "b",\nc', (3, "note"): "зайдите"}
    type_in("out.csv", edits, ";")
    edits = {(0, "Grade"): "80.5", (1, "Feedback comments"): "<p>Ясно</p>"}
    type_in("book-graded.csv", edits, ";", "utf-8-sig")
    append("notes/Анна.txt", "Come and see me.\n")

    said = batch({1: 7.5, 2: 10, 3: 0})
    assert (
        "since the last run: 4\n  Bob: was 2.5/10, now 10/10\n  Cy: was not graded, now 0/10\n"
        "  Di: was 2.5/10, now no submission\n  Анна: was 2.5/10, now 7.5/10\n"
    ) in said
    assert (
        "“80.5” stays under “Grade”, but the grader's own changed from “25.00” to “75.00”" in said
    )
    assert "Bob: “7.5” stays under “score”" in said
    assert column("out.csv", "student") == ["Bob", "Cy", "Анна"]

    type_in("out.csv", {(1, "score"): "1"})
    said = batch({1: 7.5, 2: 7.5, 4: 10})  # the grader now agrees about Bob
    assert "Cy: your row stays" in said
    batch({1: 0, 2: 0, 3: 10, 4: 10})
    assert [(r["score"], r["status"], r["note"], r["Мнение"]) for r in table("out.csv")] == [
        ("7.5", "failed", "", ""),
        ("1", "passed", "", 'a; "b",\nc'),
        ("10", "passed", "", ""),
        ("0", "failed", "зайдите", ""),
    ]
    assert column("book-graded.csv", "Grade") == ["80.5", "0.00", "100.00", "100.00"]
    assert column("book-graded.csv", "Feedback comments") == ["", "<p>Ясно</p>", "", ""]
    feedback = Path("notes/Анна.txt").read_text("utf-8")
    assert feedback == Path("notes/Bob.txt").read_text("utf-8").replace("Bob", "Анна") + (
        "Come and see me.\n"
    )
    assert not list(Path().glob("*.versions"))


def test_output_with_no_record_loses_nothing_and_is_still_updated(batch):
    batch({1: 2.5, 2: 2.5, 3: None, 4: 2.5})
    for record in Path().glob(".*.grader-record"):
        shutil.rmtree(record)
    type_in("out.csv", {(0, "score"): "9", (1, "score"): "0", (2, "Seen"): "yes"})
    type_in("book-graded.csv", {(1, "Grade"): "90"})
    append("notes/Bob.txt", "Well tried.\n")
    append("notes/Di.txt", "See me.\n")
    before = Path("out.csv").read_bytes()

    said = batch({1: 10, 2: 7.5, 3: None, 4: 2.5})
    assert "out.csv: Bob: was “9”, now “7.5”" in said
    assert "book-graded.csv: Анна: was “25”, now “100.00”" in said
    assert "notes/Bob.txt: Written anew" in said
    batch({1: 7.5, 2: 10, 3: None, 4: 10})
    assert column("out.csv", "score") == ["10", "", "10", "7.5"]
    assert column("book-graded.csv", "Grade") == ["75.00", "100.00", "", "100.00"]
    assert Path("out.csv.versions/out-old-1.csv").read_bytes() == before
    assert ",Bob,90," in Path("book-graded.csv.versions/book-graded-old-1.csv").read_text("utf-8")
    assert Path("notes.versions/Bob-old-1.txt").read_text("utf-8").endswith("Well tried.\n")
    assert Path("notes.versions/Di-old-1.txt").read_text("utf-8").endswith("See me.\n")


def test_a_comment_in_a_page_stays_and_a_broken_gradebook_is_left(batch):
    batch({2: 2.5}, "--feedback-format", "html")
    page = Path("notes/Bob.html")
    page.write_text(page.read_text("utf-8").replace("</body>", "<p>See me.</p></body>"), "utf-8")
    Path("book-graded.csv").write_text("Bob,55\n")
    said = batch({2: 10}, "--feedback-format", "html", status=2)
    assert all(part in page.read_text("utf-8") for part in ("10/10", "<p>See me.</p></body>"))
    assert Path("book-graded.csv").read_text() == "Bob,55\n"
    assert "book-graded.csv: Not updated" in said
    assert "Wrote" not in said
    Path("book-graded.csv").rename("mine.csv")
    batch({2: 10}, "--feedback-format", "html")
    assert column("book-graded.csv", "Grade")[1] == "100.00"


LAYOUT = Layout("id", "name", "score", ".")
HEAD = "name,id,score,note\n"


def place(path, text, layout=LAYOUT, owner=""):
    rerun = Rerun("task", [path])
    rerun.place(path, path, text, layout, owner)
    return "\n".join(rerun.finish())


@pytest.mark.parametrize(
    ("first", "saved", "second", "expected"),
    [
        ("A,007,14.00,\n", "A,7,14,\n,,,\n", "A,007,3,\n", "A,007,3,\n"),
        ("A,,2.095238095,\n", "A,,2.0952381,\n", "A,,3,\n", "A,,3,\n"),
        ("'=A,,1,'-x\n", "=A,,5,-x\n", "'=A,,2,'-x\n", "'=A,,5,'-x\n"),
        ("Ян,1,1,\n", "??,1,5,\n", "Ян,1,2,\n", "Ян,1,5,\n"),
        ("A,123456789012,1,\n", "A,1.23457E+11,5,\n", "A,123456789012,2,\n", "A,123456789012,5,\n"),
        ("A,,1,\n", "A,s77,,\n", "A,,2,\n", "A,s77,,\n"),
        ("A,1,1,\n", "A,1,5,\n", "A (1),1,2,\nA (2),2,3,\n", "A (1),1,5,\nA (2),2,3,\n"),
        ("A,1,1,\n", "A,1,5,\n", "A,2,3,\n", "A,2,3,\nA,1,5,\n"),
        ("A,1,1,\n", "Z,,9,ill\nA,1,1,\n", "A,1,2,", "A,1,2,\nZ,,9,ill\n"),
        ("A,1,1,\n", "Z,,9,\nA,1,1,\n", "A,1,2,\nZ,8,3,x\n", "A,1,2,\nZ,8,9,x\n"),
        ("A,1,1,\n", "A,1,1,\nA,1,6,again\n", "A,1,2,\n", "A,1,2,\nA,1,6,again\n"),
        ("A,1,1,\nB,2,1,\n", "B,2,1,\n", "A,1,2,\nB,2,2,\n", "A,1,2,\nB,2,2,\n"),
    ],
)
def test_an_edit_is_told_from_a_spreadsheets_doing(tmp_path, first, saved, second, expected):
    path = tmp_path / "out.csv"
    place(path, HEAD + first)
    path.write_text(HEAD + saved, "utf-8")
    for _ in range(2):
        place(path, HEAD + second)
        assert path.read_text("utf-8") == HEAD + expected


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("name\tid\tscore\tnote\nA\t1\t5,5\té\n".encode(), f"\ufeff{HEAD}A,1,5.5,é\n"),
        (
            b"Week 1;;\nscore;name;id\n1;A;1;odd\n",
            "\ufeffWeek 1,,\nname,id,score,note,\nA,1,2,,odd\n",
        ),
        (f"sep=;\n{HEAD}A,1,5,\n".replace(",", ";").encode(), f"\ufeff{HEAD}A,1,5,\n"),
    ],
)
def test_other_shapes(tmp_path, saved, expected):
    path = tmp_path / "out.csv"
    place(path, f"\ufeff{HEAD}A,1,1,\n")
    path.write_bytes(saved)
    for _ in range(2):
        place(path, f"\ufeff{HEAD}A,1,2,\n")
        assert path.read_text("utf-8") == expected


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_a_file_in_another_encoding_is_left_as_it_is(tmp_path, encoding):
    path, saved = tmp_path / "out.csv", f"{HEAD}Ян,1,5,зайдите\n".encode(encoding)
    place(path, f"\ufeff{HEAD}Ян,1,1,\n")
    path.write_bytes(saved)
    assert "it is not saved in UTF-8" in place(path, f"\ufeff{HEAD}Ян,1,2,\n")
    assert path.read_bytes() == saved


def test_a_gradebook_in_a_code_page_keeps_its_bytes_and_its_edits(tmp_path):
    path = tmp_path / "out.csv"
    place(path, f"{HEAD}\udcc9,1,1,\n")
    path.write_bytes(f"{HEAD}É,1,1,é\n".encode("cp1252"))
    place(path, f"{HEAD}\udcc9,1,2,\n")
    assert path.read_text("cp1252") == f"{HEAD}É,1,2,é\n"


def test_typing_the_graders_value_returns_the_cell(tmp_path):
    path = tmp_path / "out.csv"
    place(path, f"{HEAD}A,1,1,\n")
    place(path, f"{HEAD}A,1,2,\n")
    path.write_text(f"{HEAD}A,1,1,\n")
    assert "“1” stays under “score”. The grader gives “2”" in place(path, f"{HEAD}A,1,2,\n")
    path.write_text(f"{HEAD}A,1,2,\n")
    assert place(path, f"{HEAD}A,1,3,\n") == ""
    assert path.read_text() == f"{HEAD}A,1,3,\n"


def test_an_earlier_versions_label_keeps_another_exercise_out(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text(f"{HEAD}A,1,5,\n")
    (tmp_path / ".out.csv.grader-exercise").write_text("task")
    with pytest.raises(UsageError, match="holds the results of task"):
        Rerun("other", [path])
    assert "Written anew" in place(path, f"{HEAD}A,1,1,\n")
    assert (tmp_path / "out.csv.versions/out-old-1.csv").read_text() == f"{HEAD}A,1,5,\n"


def test_an_output_that_cannot_be_written_is_refused_before_any_grading(tmp_path):
    (tmp_path / "file").touch()
    for files, folder in [([tmp_path], None), ([tmp_path / "a/b"], None), ([], tmp_path / "file")]:
        with pytest.raises(UsageError, match="cannot write"):
            Rerun("task", files, folder)


def test_a_deleted_row_comes_back_with_a_word(tmp_path):
    path = tmp_path / "out.csv"
    place(path, f"{HEAD}A,1,1,\nB,2,1,\n")
    path.write_text(f"{HEAD}B,2,1,\n")
    assert place(path, f"{HEAD}A,1,1,\nB,2,1,\nC,3,1,\n").endswith("you deleted are back: A.")


def test_a_comment_stays_with_a_word(tmp_path):
    path = tmp_path / "out.csv"
    place(path, f"{HEAD}A,1,1,\n")
    path.write_text(f"{HEAD}A,1,1,See me\n")
    assert place(path, f"{HEAD}A,1,2,\n").endswith("stays for: A.")
    assert path.read_text().endswith("A,1,2,See me\n")


def test_an_editors_line_ends_and_spaces_are_no_edits(tmp_path):
    path = tmp_path / "A.txt"
    place(path, "Ян\nscore 1\nend\n", None)
    path.write_bytes("Ян \r\nscore 1 \r\nend\r\nЗайдите.".encode("utf-8-sig"))
    place(path, "Ян\nscore 2\nend\n", None)
    assert path.read_text("utf-8") == "Ян\nscore 2\nend\nЗайдите."


def test_a_line_that_both_changed_leaves_the_teachers_file(tmp_path):
    path = tmp_path / "A.txt"
    place(path, "A\nscore 1\n", None)
    path.write_text("A\nscore 5\n")
    for _ in range(2):
        assert "Not updated" in place(path, "A\nscore 2\n", None)
    assert path.read_text() == "A\nscore 5\n"


def test_a_namesake_does_not_inherit_a_comment(tmp_path):
    path = tmp_path / "A.txt"
    place(path, "A\nscore 1\n", None, "1")
    append(path, "Private.\n")
    place(path, "A\nscore 1\n", None, "2")
    assert path.read_text() == "A\nscore 1\n"
    assert (tmp_path / "A.txt.versions/A-old-1.txt").read_text().endswith("Private.\n")


@pytest.mark.parametrize("moves", range(2))
def test_a_run_that_dies_between_its_moves_confuses_no_later_one(tmp_path, monkeypatch, moves):
    path = tmp_path / "out.csv"
    place(path, f"{HEAD}A,1,1,\nB,2,1,\n")
    path.write_text(f"{HEAD}A,1,5,\nB,2,1,\n")
    allowed, move = iter(range(moves)), Path.replace

    def dying(source, target):
        if next(allowed, None) is None:
            raise SystemExit
        return move(source, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", dying)
        place(path, f"{HEAD}A,1,2,\nB,2,2,\n")
    place(path, f"{HEAD}A,1,3,\nB,2,3,\n")
    assert path.read_text() == f"{HEAD}A,1,5,\nB,2,3,\n"
