"""A learner's code is kept, or the learner is warned first."""

import hmac
import sqlite3
from contextlib import closing

import pytest

from tests.server.browser.actions import RIGHT_F, WRONG_F, check, expect, expect_code, write
from tests.server.quick import QuickServer
from tests.server.running import TOKEN

pytestmark = pytest.mark.browser


def test_a_frame_without_storage_keeps_the_code_and_warns(visit, school, learner, link, framed):
    for source in (WRONG_F, RIGHT_F):
        school.graded(learner, source, "task")
    page = visit(framed(link))
    frame = page.frames[1]
    size = page.locator("iframe").bounding_box()
    assert size["width"] > 1000 and size["height"] >= 600
    expect(frame.locator("#unkept")).to_be_hidden()
    write(frame, "# mine")
    expect(frame.locator("#unkept")).to_contain_text("cannot keep your draft")
    expect(frame.locator("#unkept")).to_be_visible()
    frame.locator("#attempts tr a").last.click()
    expect(frame.locator("#which")).to_contain_text("An earlier attempt")
    frame.get_by_role("link", name="Русский").click()
    expect(frame.locator("#submit")).to_contain_text("Проверить")
    expect_code(frame, "# mine")

    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.type), dialog.dismiss()))
    frame.locator("#start-over").click()
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert questions == ["confirm", "beforeunload"]
    expect_code(frame, "# mine")
    check(frame, "# sent")
    expect(frame.locator("#unkept")).to_be_hidden()


def test_a_draft_outlasts_its_link_and_the_token(visit, small):
    with QuickServer("--course", small, api_token=TOKEN) as server:
        page = visit(server.link("a", "task"))
        page.locator(".cm-content").wait_for()  # the editor is fetched after the page has loaded
        server.kill()
        server.settings["GRADER_API_TOKEN"] = f"new-{TOKEN}"
        server.http.headers["Authorization"] = f"Bearer new-{TOKEN}"
        server.start()
        check(page, "# mine")
        expect(page.locator("#notice")).to_contain_text("Open the lesson again")
        page.goto(server.link("a", "task"))
        expect_code(page, "# mine")


def test_each_tab_keeps_its_own_draft(visit, link):
    first = visit(link)
    write(first, "# first")
    with first.context.expect_page() as opened:
        first.evaluate("open(location.href)")  # which copies the tab's storage
    second = opened.value
    expect_code(second, "# first")
    write(second, "# second")
    for page, source in ((first, "# first"), (second, "# second")):
        page.reload()
        expect_code(page, source)
    first.close()
    second.get_by_text("Other drafts").click()
    second.locator("#drafts button").click()
    expect_code(second, "# first")
    expect(second.locator("#drafts pre")).to_have_text(["# second"])


@pytest.mark.parametrize("unsent", [[], ["# an idea"]])
def test_the_newest_code_comes_from_another_device(visit, school, learner, link, unsent):
    laptop = visit(link)
    expect(check(laptop, WRONG_F).locator("tr.failed")).to_be_visible()
    for source in unsent:
        write(laptop, source)
    school.graded(learner, RIGHT_F, "task")
    laptop.reload()
    expect_code(laptop, RIGHT_F)
    expect(laptop.locator("#drafts pre")).to_have_text(unsent)
    write(laptop, "# newer still")
    laptop.reload()
    expect_code(laptop, "# newer still")


@pytest.mark.parametrize("script", ["late", "lost"])
def test_typing_before_the_script_comes_overwrites_no_draft(visit, link, script):
    page, held = visit(link), []
    write(page, "# saved")
    page.route("**/page.js", lambda route: held.append(route), times=1)
    page.reload(wait_until="commit")
    page.locator("[name=source]").fill("# typed")
    if script == "late":
        held[0].continue_()
    else:
        held[0].abort()
        page.locator("#submit").click()
    expect_code(page, "# typed")
    write(page, "# typed on")
    page.reload()
    expect_code(page, "# typed on")
    expect(page.locator("#drafts pre")).to_have_text(["# saved"])


def test_a_refused_form_warns_and_leaves_no_draft_to_guests(visit, school, link):
    page = visit(link)
    page.route("**/page.js", lambda route: route.abort(), times=1)
    page.reload()
    page.locator("[name=source]").fill("# mine")
    page.locator("#submit").evaluate("b => b.formAction = b.formAction.replace('lesson=', '$&x')")
    with page.expect_navigation():
        page.locator("#submit").click()
    expect(page.get_by_text("Copy your code").filter(visible=True)).to_have_count(1)
    expect(page.locator("[name=source]")).to_have_value("# mine")
    page.goto(f"{school.url}/exercises/task")
    expect(page.locator("body.scripted [name=source]")).not_to_have_value("# mine")


def test_a_draft_of_the_first_release_is_restored(visit, school):
    page = visit(f"{school.url}/exercises/task")
    page.evaluate("localStorage.setItem('grader:task', '# old')")
    page.reload()
    expect_code(page, "# old")


@pytest.mark.parametrize("has_attempt", [False, True])
def test_a_lessons_draft_of_the_first_release_is_kept(visit, school, learner, link, has_attempt):
    with closing(sqlite3.connect(school.folder / "grader-data/grader.sqlite3")) as db:
        (secret,) = db.execute("select secret from keys where purpose = 'lesson links'").fetchone()
    owner = hmac.digest((secret + TOKEN).encode(), f"draft of {learner}".encode(), "sha256").hex()
    if has_attempt:
        school.graded(learner, WRONG_F, "task")
    page = visit(school.link("another", "task"))
    page.evaluate(f"localStorage.setItem('grader:task:{owner[:16]}', '# old')")
    page.reload()
    expect(page.locator("body.scripted [name=source]")).not_to_have_value("# old")
    page.goto(link)
    if has_attempt:
        expect_code(page, WRONG_F)
        page.locator("#drafts button").click()
    expect_code(page, "# old")
    page.reload()
    expect_code(page, "# old")


def test_without_scripts_every_link_takes_the_code_along(visit, school, learner, link):
    for source in (WRONG_F, RIGHT_F):
        school.graded(learner, source, "task")
    page = visit(link, java_script_enabled=False)
    page.locator("[name=source]").fill("# mine")
    page.locator("#attempts tr button").last.click()
    expect(page.locator("#which")).to_contain_text("An earlier attempt")
    page.get_by_role("button", name="Русский").click()
    expect(page.locator("#which")).to_contain_text("Более ранняя")
    expect(page.locator("[name=source]")).to_have_value("# mine")
    expect(page.locator("#attempts tr")).to_have_count(2)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_guest_keeps_code_and_results_in_another_language(visit, school, scripts):
    page = visit(f"{school.url}/exercises/task", java_script_enabled=scripts)
    fill = (lambda text: write(page, text)) if scripts else page.locator("[name=source]").fill
    fill(WRONG_F)
    page.locator("#submit").click()
    expect(page.locator("#results tr.failed")).to_contain_text("Same")
    fill("# mine")
    page.get_by_role("link" if scripts else "button", name="Русский").click()
    expect(page.locator("#results tr.failed")).to_contain_text("Тот же")
    expect(page.locator(".if-outdated")).to_be_visible()
    expect(page.locator("[name=source]")).to_have_value("# mine")


def test_copies_push_out_no_unsent_code(visit, link):
    page = visit(link)
    for source in ("# precious", "# again"):
        write(page, source)
        page.locator("#start-over").click()
    for _ in range(25):
        page.evaluate("document.querySelector('#drafts button').click()")
        page.evaluate("document.querySelector('#start-over').click()")
    page.reload()
    expect(page.locator("#drafts pre")).to_have_text(["# again", "# precious"])
    assert page.evaluate("localStorage.length") == 22
