"""Checking a solution on the page, in headless Chromium against the real server."""

from typing import get_args

import pytest

from grader import i18n
from grader.render.view import verdict_name
from grader.report import Verdict
from tests.helpers import RIGHT, sample, solution
from tests.server.browser.actions import check, expect, write
from tests.server.quick import QuickServer
from tests.server.running import TOKEN

pytestmark = pytest.mark.browser


def test_a_guest_goes_from_the_list_to_a_right_solution_by_keyboard(visit, guest):
    page = visit(guest.url)
    page.get_by_role("link", name="pick_profile").press("Enter")
    expect(page.locator("#results")).to_contain_text("will appear here")
    expect(page.locator(".cm-content")).to_contain_text("def pick_profile(")
    expect(page.locator("#form")).to_contain_text("progress is not saved")
    assert page.locator(".saving a").get_attribute("href") == "https://lms.example.org/pick_profile"
    write(page, RIGHT)
    for key in ("Escape", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#results")).to_contain_text("14 of 14 checks passed")
    expect(page.locator("#results tr.passed")).to_have_count(14)


@pytest.mark.parametrize(("locale", "label"), [("en-GB", "Expected"), ("ru-RU", "Ожидалось")])
def test_a_wrong_solution_gets_its_example_in_the_browsers_language(visit, grade, locale, label):
    source = sample("squared_distance")
    results = check(visit(locale=locale), source)
    checks = grade(source, lang=locale[:2]).checks
    leader = next(each for each in checks if each.example and not each.same_as)
    for text in (label, leader.message):
        expect(results.locator(".finding")).to_contain_text(text)
    assert results.locator("dd").first.inner_text().replace("\n", "").replace(
        " ", ""
    ) == leader.example.call.replace(" ", "")
    verdicts = results.locator("tr").evaluate_all("rows => rows.map(row => row.className)")
    assert verdicts == [each.verdict for each in checks]


@pytest.mark.parametrize("line", ["    x = = 1", "    x = 1 / 0"])
def test_the_faulty_line_is_marked_until_it_is_edited(visit, line):
    page = visit()
    results = check(page, f"\ndef pick_profile(a, b):\n{line}\n")
    expect(page.locator(".faulty-line")).to_have_text(line)
    results.get_by_role("button", name="Go to line 3").click()
    page.keyboard.type("#")
    expect(page.locator(".faulty-line")).to_have_count(0)
    expect(results.get_by_role("button", name="Go to line 3")).to_be_hidden()
    assert f"\n#{line}" in page.locator("[name=source]").input_value()


@pytest.mark.parametrize("scripts", [True, False])
def test_a_students_markup_stays_text(visit, scripts):
    markup = "</textarea></pre><img src=x onerror=alert(1)>`<script>alert(2)</script>`"
    source = solution(f"print({markup!r}); raise ValueError({markup!r})")
    page = visit(java_script_enabled=scripts)
    if scripts:
        check(page, source)
    else:
        page.locator("[name=source]").fill(source)
        page.locator("#submit").click()
    expect(page.locator("#results dd").last).to_have_text(markup)
    assert page.locator("main img, main script").count() == 0
    assert page.locator("[name=source]").input_value() == source


def test_the_draft_survives_a_reload_and_a_change_of_language(visit):
    page = visit()
    write(page, "# черновик")
    page.reload()
    expect(page.locator(".cm-content")).to_have_text("# черновик")
    page.get_by_role("link", name="Русский").click()
    expect(page.locator("#submit")).to_contain_text("Проверить")
    expect(page.locator(".cm-content")).to_have_text("# черновик")


def test_the_page_works_without_the_editor_and_says_when_the_server_is_away(visit):
    page = visit()
    page.route("**/editor.js", lambda route: route.abort())
    page.reload()
    page.locator("[name=source]").fill(RIGHT)
    page.context.set_offline(True)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#notice")).to_contain_text("did not answer")
    page.context.set_offline(False)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#results")).to_contain_text("14 of 14")


def test_a_refusal_comes_into_view_and_earlier_results_are_marked_as_such(visit):
    page = visit()
    expect(check(page, RIGHT)).to_contain_text("14 of 14")
    expect(page.locator(".if-outdated")).to_be_hidden()
    write(page, "#" + "я" * 200_000)
    page.evaluate("scrollTo(0, 10000)")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#notice")).to_contain_text("too long")
    expect(page.locator("#notice")).to_be_in_viewport()
    expect(page.locator(".if-outdated")).to_be_visible()


def test_a_statements_table_keeps_its_alignment(visit, small):
    (small / "cases/task/statement.md").write_text("| a |\n| --: |\n| 1 |\n")
    with QuickServer("--course", small) as server:
        page = visit(f"{server.url}/exercises/task")
        expect(page.locator("article td").first).to_have_css("text-align", "right")


def test_a_lesson_waits_for_its_result_through_a_restart(visit, patient, hold):
    with QuickServer(*patient, api_token=TOKEN) as server:
        page = visit(server.link("a", "task"))
        results = check(page, hold.source())
        expect(results).to_contain_text("being checked")
        server.kill()
        hold.release()
        server.start()
        expect(results.locator("tr.passed")).to_have_count(1)
        expect(page.locator("#notice")).to_be_empty()


def test_a_dark_phone_needs_no_sideways_scrolling(visit):
    page = visit(viewport={"width": 340, "height": 700}, color_scheme="dark", locale="ru")
    expect(check(page, solution(f"print('{'w' * 300}'); return 'x' * 300"))).to_contain_text("xxx")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 19, 27)"


def test_a_lesson_saves_attempts_and_shows_them_in_another_browser(visit, embedded):
    link = embedded.link("in a browser")
    page = visit(link)
    expect(check(page, sample("squared_distance")).locator(".finding")).to_contain_text("squares")
    expect(page.locator("#attempts")).to_contain_text("Best score: 11/14")
    expect(check(page, RIGHT)).to_contain_text("14 of 14")
    page.goto(embedded.link("next at this computer"))
    expect(page.locator(".cm-content")).to_contain_text("NotImplementedError")
    later = visit(link)
    expect(later.locator("#attempts")).to_contain_text("Solved")
    assert later.locator("[name=source]").input_value() == RIGHT
    later.locator("#attempts tr a").last.click()
    expect(later.locator("#results .finding")).to_contain_text("squares")


def test_a_touch_screen_says_how_to_leave_the_editor(visit):
    expect(visit(has_touch=True, is_mobile=True).get_by_text("leaves the editor")).to_be_visible()


def test_every_verdict_fits_the_narrowest_screen(visit):
    page = visit(viewport={"width": 320, "height": 700}, locale="ru")
    results = check(page, RIGHT)
    expect(results.locator("tr")).to_have_count(14)
    for verdict in get_args(Verdict):
        with i18n.language("ru"):
            name = verdict_name(verdict)
        cells = results.locator("td.verdict")
        cells.evaluate_all("(all, name) => all.forEach(cell => cell.textContent = name)", name)
        assert results.evaluate("card => card.scrollWidth <= card.clientWidth"), name
        assert results.locator("table").bounding_box()["width"] <= 262, name


def test_code_in_a_message_keeps_its_indentation(visit, bundled):
    results = check(visit(f"{bundled.url}/exercises/running_stats"), "x = 1")
    assert "class RunningStats:\n    def " in results.locator(".finding p").inner_text()


def test_an_error_page_links_to_the_list_only_where_that_would_open(visit, school, link):
    expect(visit(f"{school.url}/exercises/none").locator("a.home")).to_be_visible()
    for url in (link.replace("/task", "/none"), f"{school.url}/lti/none"):
        page = visit(url)
        expect(page.locator("#notice")).to_be_visible()
        expect(page.locator("a.home")).to_have_count(0)


def test_a_guest_who_gets_no_verdict_is_told_where_to_go(visit, small):
    with QuickServer("--course", small, api_token=TOKEN) as server:
        server.link("a", "task", max_attempts=1)
        page = visit(f"{server.url}/exercises/task")
        expect(page.locator("#form")).to_contain_text("open this exercise from your course")
        for useless in ("#submit", "#results"):
            expect(page.locator(useless)).to_be_hidden()
        write(page, "def f(x): return 42")
        page.locator("#call").fill("f(1)")
        page.locator("#run").click()
        expect(page.locator("#tryout dd")).to_have_text("42")
