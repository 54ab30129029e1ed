"""A teacher's way through the staff pages, at phone width and without scripts."""

import pytest

from tests.server.browser.actions import expect

pytestmark = pytest.mark.browser

DUE = "2090-01-01T00:00:00Z"


def test_a_teacher_finds_a_learner_and_gives_them_an_attempt(school, visit, learner):
    where = {"class": learner}
    school.link("other", "task", **where)
    link = school.link("one", "task", name="Long" * 40, max_attempts=1, due=DUE, **where)
    school.http.post(link, data={"source": "def f(x):\n    return 'wide' * 9  # " + "x" * 200})
    url = school.http.post("/v1/staff/links", json=where).json()["url"]
    page = visit(url, viewport={"width": 360, "height": 700}, java_script_enabled=False)

    def fits():
        return page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_role("searchbox").fill("long")
    page.keyboard.press("Enter")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    assert fits()
    page.get_by_role("link", name="Used: 1 of 1").click()
    page.get_by_label("Extra attempts").fill("1")
    page.get_by_label("deadline, in UTC").fill("2080-01-01T10:00")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be earlier")
    expect(page.get_by_label("Extra attempts")).to_have_value("1")
    expect(page.get_by_label("deadline, in UTC")).to_have_value("2080-01-01T10:00")
    page.get_by_label("deadline, in UTC").fill("2100-01-01T10:00")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Used: 1 of 2")).to_be_visible()
    assert fits()
    page.get_by_role("link", name="UTC").click()
    expect(page.get_by_role("list", name="Code")).to_contain_text("'wide' * 9")
    assert fits()
    page.get_by_role("link", name="Русский").click()
    page.get_by_role("link", name="Баллы группы").click()
    expect(page.get_by_role("searchbox")).to_have_value("long")


def test_nothing_is_granted_beyond_a_rule_that_does_not_exist(school, visit, learner):
    where = {"class": learner}
    school.link("one", "task", **where)
    page = visit(school.http.post("/v1/staff/links", json=where).json()["url"])
    page.get_by_role("link", name="Used: 0").click()
    expect(page.get_by_text("There is no deadline here")).to_be_visible()
    expect(page.locator("main :is(input, button)")).to_have_count(0)
    for form in ({"extra_attempts": 2}, {"extended_due": "2100-01-01T10:00"}):
        assert school.http.post(page.url, data=form).status_code == 422
