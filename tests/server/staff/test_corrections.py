"""A teacher's own grades, comments and marks, on the pages of staff and of the learner."""

import re

import pytest

from grader.submission.layout import SourceFile, blocks_of, joined
from tests.helpers import eventually
from tests.server.courses import DOUBLE_G, IDENTITY, SMALL, WRONG, exercise, write, write_homework
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import Group, Page, attempts

PAST = "2020-01-01T00:00:00Z"
HOMEWORK = "{exercises: {task: 2, double: 3}, questions: {why: {title: Why so, points: 2}}}"
CELLS = "# %% cell 2\nimport math\n# %% cell 5\nx = 1\ny = '<b>'\n"
SEVERAL = joined([SourceFile("a.py", IDENTITY), SourceFile("b.ipynb", CELLS)])


@pytest.fixture(scope="module")
def server(new_database, tmp_path_factory):
    course = write_homework(tmp_path_factory.mktemp("marking") / "course")
    write(course, {"cases/essay/homework.yaml": HOMEWORK, **exercise("fleeting")})
    settings = {"api_token": TOKEN, "rate_limit": "off", "database_url": new_database()}
    with QuickServer("--course", course, **settings) as server:
        server.course = course
        yield server


@pytest.fixture
def group(server, request):
    return Group(server, request.node.name)


def learner_page(group, name="Ms Lee"):
    return group.staff(name=name).follow("/enrolments/")


def question_page(group):
    placement = group.staff().links("/placements/")[0].partition("#")[0]
    return Page(placement.replace("?", "/questions/why?"))


def undoable(page):
    return re.findall(r'name="undo" value="(\d+)"', page.response.text)


def attempt_on(page):
    return re.search('name="attempt" value="(.*?)"', page.response.text)[1]


def mark(page, score, **fields):
    return page.post(score=score, attempt=attempt_on(page), **fields)


def view(server, exercise_id):
    return server.http.get(f"/v1/exercises/{exercise_id}").text


def answering(text):
    return f'{IDENTITY}{DOUBLE_G}why = r"""{text}"""\n'


def test_blocks_leave_out_the_markers_and_keep_the_whole_texts_numbers():
    assert blocks_of("\ufeffa\r\n\rb\r\n") == [("", None, {1: "a", 2: "", 3: "b"})]
    empty = "# [grader file] a.py\n# [grader file] b.py"
    assert blocks_of(empty) == [("a.py", None, {}), ("b.py", None, {})]
    assert blocks_of(SEVERAL) == [
        ("a.py", None, {2: "def f(x):", 3: "    return x"}),
        ("b.ipynb", 2, {7: "import math"}),
        ("b.ipynb", 5, {9: "x = 1", 10: "y = '<b>'"}),
    ]


def test_a_grade_outlives_new_work_and_is_undone_once(group):
    lesson, staff = Page(group.link("a", exercise="task")), learner_page(group)
    staff.post(score="0,5", reason="By <b>mail</b>\r\nin time")
    assert "Your grade 0.5/1 By <b>mail</b> in time Ms Lee" in lesson.again().text
    assert "&lt;/b&gt;\nin time" in lesson.again().response.text
    for _ in range(2):
        staff = learner_page(group, "Mr Fox").post(score="0", reason="Copied")
    group.send("a", IDENTITY, exercise="task")
    assert "Solved ✓ Your teacher's grade: 0/1" in lesson.again().text
    assert "Ms Lee" not in lesson.again().text
    assert "Grade 0/1 The grader gives 1/1" in staff.again().text
    assert staff.text.count("Copied") == 1
    (newest,) = undoable(staff)
    for _ in range(2):
        staff = learner_page(group).post(undo=newest)
    assert re.search(r"Grade 0.5/1 .* Copied Mr Fox .* Undone: Ms Lee", staff.text)
    assert "Grade 1/1" in staff.post(undo=undoable(staff)[0]).text
    assert "teacher" not in lesson.again().text


@pytest.mark.slow
def test_a_refused_grade_keeps_what_was_typed(group):
    group.link("a", exercise="essay")
    staff = learner_page(group)
    for score in ("nan", "inf", "-1", "7.1", "", "\0"):
        refused = staff.post(score=score, reason="My words")
        assert refused.response.status_code == 422
        assert re.search("a number from 0 to 7.*My words", refused.text)
        assert f'value="{score}"' in refused.response.text
    for reason, why in ((" ", "Give a reason"), ("a\0", "cannot be saved"), ("a" * 5001, "longer")):
        refused = staff.post(score="7", reason=reason)
        assert why in refused.text
        assert f"\n{reason}</textarea>" in refused.response.text
    for number in ("\0", "9" * 5000, "²"):
        assert "History" not in staff.post(undo=number).text


def test_a_comment_stays_with_its_line_after_newer_attempts(group):
    group.send("a", SEVERAL, exercise="task")
    attempt = learner_page(group).follow("/attempts/")
    for line in ("8", "11", "0", "x"):  # the first is a cell's marker
        assert re.search("no such line.*My words", attempt.post(comment="My words", line=line).text)
    attempt.post(comment="Neat", line="")
    for _ in range(2):
        attempt = attempt.post(comment="<i>Unused</i>", line="10")
    assert "b.ipynb · Cell 5 x = 1 y = '<b>' <i>Unused</i> Ms Lee" in attempt.text
    group.send("a", WRONG, exercise="task")
    lesson = Page(group.link("a", exercise="task"))
    assert "Comment on the attempt Neat Ms Lee" in lesson.text
    assert "line 2 of cell 5 in b.ipynb y = '<b>' <i>Unused</i> Ms Lee" in lesson.text
    assert not re.search("<[bi]>", lesson.response.text + attempt.response.text)
    _, on_line = undoable(attempt)
    assert "Unused" not in attempt.post(undo=on_line).text + lesson.again().text
    assert re.search("Unused.*Undone: Ms Lee", learner_page(group).text)


@pytest.mark.slow
def test_a_comment_finds_its_line_whatever_the_line_ends(server, group):
    body = {"exercise": "task", "learner": "a", "source": "def f(x):\r\r    return x\r"}
    server.http.post("/v1/submissions", json=body | {"class": group.name}).raise_for_status()
    learner_page(group).follow("/attempts/").post(comment="Neat", line="3")
    assert "line 3 return x Neat" in Page(group.link("a", exercise="task")).text


def test_marking_steps_through_the_class(group):
    group.send("1", answering("Mine <b>"), exercise="essay", name="Émile")
    group.send("1", answering(""), exercise="essay")
    group.send("2", answering("Slow"), exercise="essay", name="Zoe", due=PAST)
    group.send("3", answering(""), exercise="essay", name="Ann")
    group.link("4", exercise="essay", name="Absent")
    lesson = Page(group.link("1", exercise="essay"))
    assert "Best score: 5/7 Waits for your teacher's mark: Why so" in lesson.text
    ann = question_page(group)
    assert re.search("0 of 3 marked Ann .* No attempt has a written answer", ann.text)
    emile = mark(ann, "0")
    assert re.search("1 of 3 marked .*Émile .* Mine <b>", emile.text)
    assert re.search("from 0 to 2.*Well put", mark(emile, "3", remark="Well put").text)
    assert emile.post(score="1", attempt=attempt_on(ann)).response.status_code == 422
    zoe = mark(emile, "1,5", remark="Well put")
    assert re.search("Zoe .* late Slow", zoe.text)
    assert "Why so 1.5/2 Well put" in lesson.again().text
    assert "Best score: 6.5/7" in lesson.again().text
    assert question_page(group).text.count("Slow") == 2  # as the answer, and in the code
    assert "All answers are marked. ✓ Marked Ann 0/2 Émile 1.5/2 Zoe 2/2" in mark(zoe, "2").text


@pytest.mark.slow
def test_a_changed_answer_comes_up_again(group):
    group.send("a", answering("First"), exercise="essay")
    mark(question_page(group), "1")
    group.send("a", answering("First") + "# tidied\n", exercise="essay")
    assert "All answers are marked" in question_page(group).text
    group.send("a", answering("Second"), exercise="essay")
    again = question_page(group)
    assert re.search(
        "Changed since the mark: 1 .* Second The answer has changed.* First", again.text
    )
    group.send("a", answering("Third"), exercise="essay")  # while the teacher reads
    assert "Changed since the mark a 2/2" in mark(again, "2").text
    group.send("a", answering("Late"), exercise="essay", due=PAST)
    assert "Third" in question_page(group).text
    assert "All answers are marked" in mark(question_page(group), "2").text


@pytest.mark.slow
def test_a_marked_blank_comes_up_again_with_new_code_or_an_answer(group):
    for extra in ("# one\n", "# two\n"):
        group.send("a", answering("") + extra, exercise="essay")
    assert "All answers are marked" in mark(question_page(group), "0").text
    group.send("a", answering(""), exercise="essay")
    assert "The code has changed" in (again := question_page(group)).text
    assert "All answers are marked" in mark(again, "0").text
    group.send("a", answering("At last"), exercise="essay", due=PAST)
    assert "At last The answer has changed" in question_page(group).text


@pytest.mark.slow
def test_a_question_that_came_after_the_work_needs_a_regrade(server, group):
    attempt = group.send("a", answering("Early"), exercise="hw")
    assert question_page(group).response.status_code == 404
    write(server.course, {"cases/hw/homework.yaml": HOMEWORK})
    eventually(lambda: "cannot be marked until" in question_page(group).text)
    assert "Why so Waiting: 1" in group.staff().follow("/placements/").text
    page = question_page(group)
    (url,) = (each for each in page.links("") if re.search(r"/why/\d", each))
    assert "A regrade is needed" in Page(url, {"score": "1", "attempt": attempt["id"]}).text
    Page(page.links("/placements/")[0], {})
    attempts(server, "a")
    assert "Marked a 1/2" in mark(question_page(group), "1").text


@pytest.mark.slow
def test_an_answer_to_a_new_question_can_be_marked_though_the_score_is_the_same(server, group):
    for text, sign in (("{exercises: {task: 2, double: 3}}", "checks"), (HOMEWORK, "Why so")):
        write(server.course, {"cases/grown/homework.yaml": text})
        eventually(lambda sign=sign: sign in view(server, "grown"))
        group.send("a", answering(sign), exercise="grown")
    mark(question_page(group), "1")
    assert "Grade 6/7" in learner_page(group).text


@pytest.mark.slow
def test_the_best_attempt_is_one_that_passed_even_without_points(server, group):
    write(server.course, exercise("free", yaml=SMALL.replace("id: a,", "id: a, points: 0,")))
    eventually(lambda: "checks" in view(server, "free"))
    for source in (WRONG, IDENTITY):
        group.send("a", source, exercise="free")
    assert "a 1 of 1" in group.staff().follow("/placements/").text


@pytest.mark.slow
def test_an_exercise_that_has_left_the_course_keeps_its_maximum(server, group):
    group.send("a", WRONG, exercise="fleeting")
    group.link("b", exercise="fleeting")
    (server.course / "cases/fleeting/exercise.yaml").unlink()
    (server.course / "cases/fleeting").rmdir()
    eventually(lambda: server.http.get("/v1/exercises/fleeting").status_code == 404)
    tried, untried = (group.staff().follow("/enrolments/", index) for index in (0, 1))
    assert "Grade 1/1" in tried.post(score="1", reason="Fine").text
    assert "maximum is not known" in untried.post(score="1", reason="Fine").text


@pytest.mark.slow
def test_neither_a_learner_nor_another_classs_teacher_corrects_anything(server, group):
    sent = group.send("a", answering("Secret"), exercise="essay")
    own = learner_page(group).post(score="1", reason="Kept")
    other = Group(server, f"not {group.name}")
    other.link("a", exercise="essay")
    form = {"score": "2", "reason": "r", "comment": "c", "attempt": sent["id"]}
    answer = question_page(group).url.partition("?")[0]
    question = answer.rpartition("/")[0]
    lesson = re.search("lesson=([^&]*)", group.link("a", exercise="essay"))[1]
    for query, status in ((other.staff().url.partition("?")[2], 404), (f"key={lesson}", 403)):
        for url in (own.url, own.links("/attempts/")[0], answer):
            for fields in (None, form, {"undo": undoable(own)[0]}):
                assert (
                    Page(f"{url.partition('?')[0]}?{query}", fields).response.status_code == status
                )
        for url in (question, f"{question}/all"):
            assert Page(f"{url}?{query}").response.status_code == status
    learner_page(other).post(undo=undoable(own)[0])
    theirs = question_page(other).url.replace("/all?", f"/{answer.rpartition('/')[2]}?")
    assert Page(theirs, form).response.status_code == 404
    assert own.again().text == own.text
