import pytest

from tests.helpers import write_course
from tests.server.browser.actions import check, expect, write
from tests.server.courses import WITH_EXAMPLE
from tests.server.quick import QuickServer
from tests.server.running import TOKEN

pytestmark = pytest.mark.browser

WRONG = "def f(x):\n    tag = '<img src=x>'\n    y = x + 1\n    return y\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("guided"), WITH_EXAMPLE)
    with QuickServer("--course", course, api_token=TOKEN) as running:
        yield running


def test_a_learner_gets_a_hint_and_steps_by_keyboard_on_a_phone(visit, server, learner):
    page = visit(server.link(learner, "task", lang="ru"), viewport={"width": 320, "height": 700})
    results = check(page, WRONG)
    results.locator("#hint").press("Enter")
    expect(results.locator(".advice p")).to_contain_text("3")
    write(page, "# the trace is still of the text that was checked")
    results.locator("[name=trace]").press("Enter")
    expect(results.locator("[type=range]")).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(results.locator(".listing [aria-current]")).to_have_text("y = x + 1")
    expect(results.locator(".state mark")).to_have_text(["tag = '<img src=x>'"])
    results.get_by_role("button", name="Вперёд").press("Enter")
    expect(results.locator(".state mark")).to_have_text(["y = 2"])
    results.get_by_role("button", name="Назад").press("Enter")
    expect(results.locator(".state")).to_contain_text("Шаг 2 из")
    assert results.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    progress = server.http.get(f"/v1/learners/{learner}/progress").json()
    assert progress["exercises"][0]["attempts"] == 1


def test_a_guest_without_scripts_gets_a_hint_and_a_table(visit, server):
    page = visit(f"{server.url}/exercises/task", java_script_enabled=False)
    page.fill("[name=source]", WRONG)
    page.click("#submit")
    page.fill("[name=source]", "# newer")
    page.click("#hint")
    expect(page.locator("#guidance")).to_contain_text("line 3")
    page.click("[name=trace]")
    expect(page.locator("#guidance table")).to_be_visible()
    expect(page.locator("#guidance mark")).to_have_text(["x = 1", "tag = '<img src=x>'", "y = 2"])
    expect(page.locator("[name=source]")).to_have_value("# newer")


def test_pictures_and_a_statements_image_load_under_the_policy(visit, tmp_path):
    pytest.importorskip("numpy")
    pytest.importorskip("PIL")
    case = "{args: [!uint8 [[0, 100, 200], [50, 0, 250]]], public: true}"
    task = "{function: f, modules: [numpy], checks: [{id: a, cases: [" + case + "]}]}"
    folder = write_course(tmp_path, task) / "cases/task"
    (folder / "statement.md").write_text("![A plan](plan.svg)")
    (folder / "plan.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">'
        "<script>document.documentElement.id = 'ran'</script></svg>"
    )
    with QuickServer("--course", tmp_path) as server:
        page = visit(f"{server.url}/exercises/task")
        expect(page.get_by_alt_text("A plan")).to_have_js_property("naturalWidth", 9)
        pictures = check(page, "def f(x):\n    return x // 2\n").locator(".pictures img")
        expect(pictures).to_have_count(4)
        expect(pictures.last).to_have_js_property("naturalWidth", 3)
        expect(pictures.last).to_have_css("image-rendering", "pixelated")
        opened = page.context.browser.new_page()  # its console reports the refused script
        opened.goto(f"{server.url}/exercises/task/images/plan.svg")
        assert opened.evaluate("document.documentElement.id") == ""
        opened.close()


def test_a_long_current_line_is_whole_on_the_narrowest_screen(visit, server):
    page = visit(f"{server.url}/exercises/task", viewport={"width": 320, "height": 700})
    results = check(page, "def f(x):\n    return " + " + ".join(["abs(x)"] * 12))
    results.locator("[name=trace]").click()
    expect(results.locator(".listing [aria-current]")).to_be_in_viewport(ratio=1)
    assert results.locator(".listing").evaluate("list => list.scrollWidth <= list.clientWidth")
