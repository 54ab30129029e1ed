"""Sending attempts and looking back at them, while the network and the server misbehave."""

import signal
from datetime import UTC, datetime, timedelta

import pytest

from tests.helpers import sample
from tests.server.browser.actions import RIGHT_F, WRONG_F, check, expect, expect_code, write

pytestmark = pytest.mark.browser


def test_an_earlier_attempt_is_mended_and_a_reload_shows_the_new_one(visit, school, learner, link):
    for source in (WRONG_F, "# second"):
        school.graded(learner, source, "task")
    page = visit(link, viewport={"width": 400, "height": 500})
    page.locator("#attempts tr a").last.click()
    expect(page.locator("#which")).to_contain_text("An earlier attempt")
    page.reload()
    expect(page.locator("#which time")).to_have_text(
        page.locator("#attempts a time").last.inner_text()
    )
    expect_code(page, "# second")
    page.get_by_text("This attempt's code").click()
    page.get_by_role("button", name="Put it in the editor").click()
    expect_code(page, WRONG_F)
    expect(page.locator(".cm-content")).to_be_focused()
    expect(page.locator(".cm-line").first).to_be_in_viewport()
    expect(check(page, RIGHT_F).locator("tr.passed")).to_be_visible()
    page.reload()
    expect(page.locator("#results tr.passed")).to_be_visible()
    expect(page.locator("#which")).to_contain_text("Your latest attempt")


def test_a_retry_after_a_lost_reply_is_the_same_attempt(visit, link):
    page = visit(link)
    page.route("**/exercises/*", lambda route: (route.fetch(), route.abort()), times=1)
    check(page, RIGHT_F)
    expect(page.locator("#notice")).to_contain_text("try again")
    page.locator("#submit").click()
    expect(page.locator("#results tr.passed")).to_be_visible()
    expect(page.locator("#attempts tr")).to_have_count(1)
    expect(page.locator("#unchanged")).to_contain_text("no new attempt")


def test_unchanged_code_leads_to_its_attempt_and_the_note_does_not_stick(visit, patient_link, hold):
    page = visit(patient_link)
    expect(check(page, hold.source()).locator("#pending")).to_be_visible()
    check(page, WRONG_F)
    expect(page.locator("#attempts tr")).to_have_count(2)
    expect(check(page, hold.source()).locator("#unchanged")).to_be_visible()
    hold.release()
    expect(page.locator("#results tr.passed")).to_be_visible()
    expect(page.locator("#which")).to_contain_text("An earlier attempt")
    expect(page.locator("#unchanged")).to_be_visible()
    assert "attempt=" in page.url and "unchanged" not in page.url
    assert page.locator("[href*=unchanged], [formaction*=unchanged]").count() == 0
    expect(check(page, "# new").locator("#which")).to_contain_text("Your latest attempt")
    expect(page.locator("#unchanged")).to_have_count(0)
    expect(page.locator("#attempts tr")).to_have_count(3)


def test_a_return_to_earlier_code_outlasts_a_reload(visit, school, learner, link):
    for source in (RIGHT_F, WRONG_F):
        school.graded(learner, source, "task")
    page = visit(link)
    expect(check(page, RIGHT_F).locator("#unchanged")).to_be_visible()
    page.reload()
    expect_code(page, RIGHT_F)


def test_keys_that_are_pressed_twice_or_held_send_once(visit, link):
    page, posts = visit(link), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    page.clock.install(time=0)
    page.clock.pause_at(60)
    expect(check(page, WRONG_F).locator("#which")).to_be_visible()
    page.keyboard.down("Control")
    page.keyboard.down("Enter")
    page.clock.resume()
    page.clock.fast_forward(5000)
    expect(page.locator("#results tr.failed")).to_be_visible()
    page.keyboard.down("Enter")  # a repeat
    page.locator("#run").click()
    expect(page.locator("#tryout")).not_to_be_empty()
    assert ["run=1" in each.post_data for each in posts] == [False, True]


def test_a_refusal_shows_the_attempts_that_another_device_has_used(visit, school, learner):
    link = school.link(learner, "task", max_attempts=1)
    page = visit(link)
    expect(check(visit(link), WRONG_F).locator("tr.failed")).to_be_visible()
    check(page, RIGHT_F)
    expect(page.locator("#notice")).to_contain_text("no attempts left")
    expect(page.locator("#attempts-left")).to_have_text("Attempts left: 0 of 1.")
    expect(page.locator("#attempts tr")).to_have_count(1)
    expect_code(page, RIGHT_F)


def test_a_page_that_wakes_after_the_deadline_asks_the_server(visit, school, learner):
    page = visit(school.link(learner, "task", due="2100-02-01T00:00:00Z"), timezone_id="Asia/Tokyo")
    expect(page.locator("#due")).to_have_text("Deadline: Feb 1, 2100, 09:00:00 GMT+9.")
    with page.expect_response("**/exercises/*"):
        page.clock.set_system_time("2101-01-01")  # the timers have not moved, as after a sleep
    write(page, "# mine")
    expect(page.locator("#terms")).not_to_contain_text("It has passed")
    school.link(learner, "task", due="2020-01-01T00:00:00Z")
    years = iter(range(2200, 9999, 100))
    while "It has passed" not in page.locator("#terms").inner_text():
        page.clock.set_system_time(f"{next(years)}-01-01")
        page.wait_for_timeout(500)
    expect(page.locator("#saving")).not_to_contain_text("counts in your course")
    expect_code(page, "# mine")


def test_an_open_page_notices_the_deadline_whatever_its_clock_says(visit, school, learner):
    page = visit(f"{school.url}/")
    page.clock.set_system_time("2001-01-01")
    due = datetime.now(UTC) + timedelta(seconds=3)
    page.goto(school.link(learner, "task", due=due.isoformat()))
    expect(page.locator("#terms")).to_contain_text("It has passed")


def test_a_link_that_ends_during_grading_ends_the_wait(visit, patient_link, hold):
    page = visit(patient_link)
    expect(check(page, hold.source()).locator("#pending")).to_be_visible()
    page.route("**/exercises/*", lambda r: r.continue_(url=r.request.url.replace("=", "=x", 1)))
    expect(page.locator("#notice")).to_contain_text("has expired")
    expect(page.get_by_text("Checking…").filter(visible=True)).to_have_count(0)
    expect(page.get_by_text("again to see its result")).to_be_visible()


def test_a_pending_attempt_does_not_hold_up_the_next(visit, patient_link, hold):
    page = visit(patient_link)
    page.clock.install(time=0)
    page.clock.pause_at(60)  # so the page never learns that the first is graded
    expect(check(page, hold.source()).locator("#pending")).to_be_visible()
    check(page, WRONG_F)
    expect(page.locator("#attempts tr")).to_have_count(2)
    hold.release()
    page.clock.resume()
    expect(page.locator("#results tr.failed")).to_be_visible()
    expect(page.locator("#attempts tr.passed")).to_have_count(1)


def test_a_frozen_server_gets_a_notice_and_a_second_try(visit, school, link):
    page = visit(link)
    page.clock.install()
    write(page, RIGHT_F)
    school.process.send_signal(signal.SIGSTOP)
    try:
        page.locator("#submit").click()
        expect(page.locator("#submit .busy")).to_be_visible()
        page.clock.fast_forward(20_000)
        expect(page.locator("#notice")).to_contain_text("send your solution again")
        with page.expect_request(lambda request: request.method == "POST"):
            page.get_by_role("button", name="Check my solution").click()
    finally:
        school.process.send_signal(signal.SIGCONT)
    expect(page.locator("#results tr.passed")).to_be_visible()
    expect(page.locator("#attempts tr")).to_have_count(1)
    expect(page.locator("#notice")).to_be_empty()


def test_a_run_a_hint_a_trace_and_a_file_tell_of_a_frozen_server(visit, guest):
    page = visit()
    page.clock.install()
    expect(check(page, sample("squared_distance")).locator("#hint")).to_be_visible()
    guest.process.send_signal(signal.SIGSTOP)
    try:
        for button in ("#run", "#hint", "[name=trace]"):
            page.locator(button).first.click()
        file = {"name": "a.py", "mimeType": "text/plain", "buffer": b"# opened"}
        page.locator("#file").set_input_files(file)
        page.clock.fast_forward(20_000)
        slow = page.get_by_text("slow to answer").filter(visible=True)
        expect(slow).to_have_count(4)
        with page.expect_request(lambda request: request.method == "POST"):
            page.locator("[name=trace]").first.click()
    finally:
        guest.process.send_signal(signal.SIGCONT)
    expect(slow).to_have_count(0)
    expect(page.locator(".listing")).to_be_visible()
    expect_code(page, "# opened")


def test_saved_feedback_follows_the_pages_language(visit, school, learner, link):
    saved = school.graded(learner, WRONG_F, "task")
    assert saved["lang"] == "en"
    page = visit(link, locale="ru")
    page.get_by_role("link", name="Русский").click()
    body = {"source": WRONG_F, "lang": "ru"}
    (russian,) = school.http.post("/v1/exercises/task/check", json=body).json()["checks"]
    expect(page.locator(".finding p")).to_have_text(russian["message"].replace("`", ""))
    assert school.finished(saved["id"]) == saved
    expect(page.locator("#attempts tr")).to_have_count(1)


def test_the_rules_are_shown_and_follow_each_attempt(visit, school, learner):
    link = school.link(learner, "task", max_attempts=1, due="2020-01-01T00:00:00Z", name="<b>")
    page = visit(link, timezone_id="Europe/Moscow", locale="en-US")
    expect(page.locator("#due")).to_contain_text("Jan 1, 2020, 03:00:00 GMT+3")
    expect(page.locator("#saving")).to_contain_text("You are working as <b>.")
    expect(check(page, "def f(").locator("#late")).to_be_visible()
    expect(page.locator("#attempts")).to_contain_text("used no attempt")
    expect(page.locator("#attempts-left")).to_have_text("Attempts left: 1 of 1.")
    expect(check(page, WRONG_F).locator("tr.failed")).to_be_visible()
    expect(page.locator("#attempts-left")).to_have_text("Attempts left: 0 of 1.")
    check(page, RIGHT_F)
    expect(page.locator("#notice")).to_contain_text("no attempts left")
    expect_code(page, RIGHT_F)
