"""Who needs the teacher: the table's filters, order and columns, and a placement's figures."""

import csv
import html
import io
import re

import pytest

from tests.server import courses
from tests.server.courses import DOUBLE_G, IDENTITY, WRONG
from tests.server.internals import schema, transaction
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import Group, Page, attempts, send

pytestmark = pytest.mark.slow

PAST = "2020-01-01T00:00:00Z"
HOMEWORK = """
title: Week one
exercises: {task: 2, double: 3}
questions: {why: {title: Why `so`, points: 4}}
"""


@pytest.fixture(scope="module")
def server(new_database, tmp_path_factory):
    course = courses.write_homework(tmp_path_factory.mktemp("course"))
    courses.write(course, {"cases/hw/homework.yaml": HOMEWORK})
    courses.write(course, courses.exercise("task", yaml=courses.WITH_EXAMPLE))
    settings = {"api_token": TOKEN, "rate_limit": "off", "database_url": new_database()}
    with QuickServer("--course", course, **settings) as server:
        yield server


@pytest.fixture
def group(server, request):
    return Group(server, request.node.name)


def hand_in(group, learner, source, exercise="task", **rules):
    send(group.link(learner, exercise=exercise, **rules), source)
    attempts(group.server, learner, **{"class": group.name})


def listed(page):
    return re.findall('<th scope="row"><bdi>(.*?)</bdi>', page.response.text)


def numbers(table):
    return [re.search(r"placements/(\d+)", each)[1] for each in table.links("/placements/")]


def address(page, words):
    found = re.search(f'href="([^"]*)">{words}', page.response.text)[1]
    return str(page.response.url.join(html.unescape(found)))


def sheet(group):
    text = group.staff().follow(".csv").response.content.decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text)))


def test_filters_order_and_search_combine(group):
    hand_in(group, "ann", IDENTITY, max_attempts=1)
    hand_in(group, "bob", WRONG, max_attempts=1)
    hand_in(group, "cid", IDENTITY, due=PAST)
    group.link("dan", exercise="task")
    hand_in(group, "ann", "def g(x): return", "double")
    hand_in(group, "eve", DOUBLE_G, "double")
    table = group.staff()
    task, double = numbers(table)
    assert "Everyone 5 Not started 4 Stuck 2 Out of attempts 1 Sent late 1" in table.text
    for query, expected in {
        "show=stuck": "ann bob",
        f"show=stuck&at={task}": "bob",
        f"show=not_started&at={task}": "dan eve",
        f"show=not_started&at={double}&sort=-name": "dan cid bob",
        "show=no_attempts": "bob",
        "show=late": "cid",
        "show=stuck&q=BO": "bob",
        f"sort={task}": "cid dan eve bob ann",
        f"sort=-{task}": "ann bob cid dan eve",
        f"sort=-{double}&show=not_started": "eve bob cid dan",
        f"at={task}&mistake=%00": "",
        "sort=%00": "ann bob cid dan eve",
    }.items():
        assert listed(table.again(f"&{query}")) == expected.split(), query
    assert table.again(f"&sort=-{task}").response.text.count('aria-sort="descending"') == 1
    assert Group(group.server, "other").staff().again(f"&at={task}").response.status_code == 404


def test_a_mistake_leads_to_those_who_have_it_now(group):
    for learner in ("ann", "bob", "cid", "dan"):
        hand_in(group, learner, f"# {learner}\ndef F(x):\n    return x\n")
    hand_in(group, "dan", IDENTITY)
    for number in range(26):
        hand_in(group, f"rare{number}", f"def f(x): return {number + 2}")
    page = group.staff().follow("/placements/")
    assert re.search("3 learners now · 4 in all .{,99} It has F: rename that", page.text)
    assert listed(Page(address(page, "3 learners now"))) == ["ann", "bob", "cid"]
    assert "not shown: 2" in page.text
    assert len(listed(Page(address(page, "Everyone who is stuck: 29")))) == 29
    assert re.search("Who passes each check.* 1 of 30", page.text)


def test_a_mistake_is_worded_in_the_teachers_language_if_any_learner_had_it_so(group):
    for lang in ("ru", "en"):
        send(group.link(lang, exercise="task") + f"&lang={lang}", "def F(x): pass\n")
        attempts(group.server, lang, **{"class": group.name})
    page = group.staff().follow("/placements/")
    assert "It has F: rename that" in page.text
    assert "Зато есть F" in page.again("&lang=ru").text


def test_a_stuck_learners_page_leads_past_their_best_attempt_to_the_newest(group):
    hand_in(group, "ann", WRONG)
    page = group.staff().follow("/enrolments/")
    assert "is stuck" not in page.text
    hand_in(group, "ann", "def F(x): pass\n")
    assert "def F(x)" in Page(address(page.again(), "See the newest attempt")).text
    hand_in(group, "ann", IDENTITY)
    assert "is stuck" not in page.again().text


def test_a_homework_has_a_column_for_each_task_and_question(server, group):
    hand_in(group, "ann", IDENTITY + 'why = "Because."\n', "hw")
    hand_in(group, "bob", DOUBLE_G + 'why = "So."\n', "hw")
    grade = {"score": 8, "class": group.name}
    server.http.put("/v1/learners/bob/grades/hw", json=grade).raise_for_status()
    table = group.staff()
    assert "ann 2/9 Used: 1 2/2 0/3 to mark bob 8/9 set by a teacher Used: 1 0/2 3/3" in table.text
    headings, ann, bob = sheet(group)
    assert headings[6:] == [f"Week one: {e}" for e in ("task task", "task double", "question why")]
    assert ann[2:] == ["2", "9", "1", "0", "2", "0", ""]
    assert bob[2:] == ["8", "9", "1", "0", "0", "3", ""]
    page = table.follow("/placements/")
    assert "Why so Waiting: 2" in page.text
    assert page.text.count("1 of 2") == 2
    answer = table.follow("/questions/")
    marked = re.search('name="attempt" value="([^"]*)"', answer.response.text)[1]
    answer.post(attempt=marked, score="3")
    assert "ann 5/9 Used: 1 2/2 0/3 3/4 bob" in table.again().text
    assert sheet(group)[1][2:] == ["5", "9", "1", "0", "2", "0", "3"]
    assert "Waiting: 1" in page.again().text
    hand_in(group, "ann", IDENTITY + 'why = "On second thoughts."\n', "hw")
    assert "3/4 to mark bob" in table.again().text and "Waiting: 2" in page.again().text


def test_namesakes_and_twin_links_are_told_apart(server, group):
    group.link("one", exercise="task", name="José")
    group.link("two", exercise="double", name="Jose")
    with transaction(server.database_url) as db:
        db.execute(schema.enrolments.update().filter_by(learner="two").values(email="j@x.org"))
        ours = schema.placements.update().filter_by(class_id=group.name)
        db.execute(ours.values(title="Lab", class_list_error="It answered 403."))
    table = group.staff()
    first, second = numbers(table)
    assert listed(table) == ["José (one)", "Jose (j@x.org)"]
    assert listed(table.again("&q=j@x")) == ["Jose (j@x.org)"]
    assert f"José (one) Lab [{first}]" in table.follow("/enrolments/").text
    assert "It answered 403." in table.follow("/placements/").text
    headings, _one, two = sheet(group)
    assert (headings[6], headings[-1], two[-1]) == (f"Lab [{second}]: score", "email", "j@x.org")


def test_a_grant_before_the_link_is_opened_holds_afterwards(server, group):
    group.link("ann", exercise="task", name="Ann")
    group.link("bob", exercise="double")
    found = re.search('value="ann" formaction="([^"]*)"', (table := group.staff()).response.text)
    cell = str(table.response.url.join(html.unescape(found[1])))
    other = Group(server, f"not {group.name}")
    other.link("stranger", exercise="task")
    foreign = f"{cell.partition('?')[0]}?{other.staff().url.partition('?')[2]}"
    for url, learner in ((cell, "stranger"), (cell, "\0"), (foreign, "stranger"), (foreign, "ann")):
        assert Page(url, {"learner": learner}).response.status_code == 404
    assert Page(cell.partition("?")[0], {"learner": "ann"}).response.status_code == 403
    page = Page(cell, {"learner": "ann"})
    assert "has not opened the link" in page.text and Page(cell, {"learner": "ann"}).url == page.url
    page.post(extra_attempts=2, extended_due="2100-01-01T09:30")
    assert "not opened has more attempts or time" in group.staff().text
    hand_in(group, "ann", DOUBLE_G, "double", max_attempts=1, due=PAST)
    assert "Ann no score Used: 0 1/1 ✓ Used: 1 of 3" in group.staff().text
