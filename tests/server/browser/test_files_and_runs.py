"""Opening a file, and running one's own call."""

import pytest

from tests.helpers import write_course
from tests.server.browser.actions import WRONG_F, expect, expect_code, write
from tests.server.courses import WITH_EXAMPLE, notebook
from tests.server.quick import QuickServer
from tests.server.running import TOKEN

pytestmark = pytest.mark.browser

FAULTY = notebook("!pip install x", "def f(x):\n    return x / 0", picture_bytes=2_000_000)
SCRIPT = "# %% cell 1\n!pip install x\n# %% cell 2\ndef f(x):\n    return x / 0\n"


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("open") / "course", WITH_EXAMPLE)
    with QuickServer("--course", course, api_token=TOKEN) as server:
        yield server


def choose(page, name, text):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": text.encode()}
    page.get_by_label("Or open a file").set_input_files(file)


def test_a_notebook_opens_in_the_editor_and_errors_lead_to_its_cell(visit, link):
    page = visit(link)
    write(page, "# mine")
    choose(page, "hw.ipynb", "{")
    expect(page.locator("#notice")).to_contain_text("damaged")
    expect_code(page, "# mine")
    choose(page, "hw.ipynb", FAULTY)
    expect_code(page, SCRIPT)
    expect(page.locator("#draft-list")).to_contain_text("# mine")
    page.get_by_role("button", name="Check my solution").click()
    page.get_by_role("button", name="Go to line 2 of cell 2").click()
    page.keyboard.type("#")
    expect_code(page, SCRIPT.replace("    return", "#    return"))


def test_several_files_open_as_one_text_and_errors_lead_to_their_file(visit, link):
    texts = {
        "a.py": "import b\ndef f(x):\n    return b.g(x)",
        "b.py": "def g(x):\n    return x / 0",
    }
    page = visit(link)
    page.get_by_label("Or open a file").set_input_files(
        [{"name": n, "mimeType": "text/x-python", "buffer": t.encode()} for n, t in texts.items()]
    )
    whole = "\n".join(f"# [grader file] {name}\n{text}" for name, text in texts.items())
    expect_code(page, whole)
    page.get_by_role("button", name="Check my solution").click()
    page.get_by_role("button", name="Go to line 2 in b.py").click()
    page.keyboard.type("#")
    expect_code(page, whole.replace("    return x", "#    return x"))


def test_a_file_opens_without_scripts_and_the_old_text_stays(visit, link):
    page = visit(link, java_script_enabled=False)
    page.locator("[name=source]").fill("# mine")
    choose(page, "hw.ipynb", FAULTY)
    page.get_by_role("button", name="Open the file").click()
    expect(page.locator("[name=source]")).to_have_value(SCRIPT)
    expect(page.locator(".replaced")).to_contain_text("# mine")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_run_by_keyboard_on_a_phone_uses_no_attempt(visit, school, link, learner, scripts):
    page = visit(link, java_script_enabled=scripts, viewport={"width": 320, "height": 640})
    write(page, WRONG_F) if scripts else page.locator("[name=source]").fill(WRONG_F)
    call = page.get_by_label("Try your own call")
    expect(call).to_have_value("f(1)")
    call.fill("f(41)\nf('<b>')")
    call.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#tryout")).to_contain_text("-41")
    expect(page.locator("#tryout .error")).to_contain_text("f('<b>')")
    expect(call).to_have_value("f(41)\nf('<b>')")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert school.http.get("/v1/learners/" + learner + "/attempts").json()["attempts"] == []


def test_a_runs_line_is_offered_only_for_the_text_that_ran(visit, link):
    page = visit(link)
    write(page, "def f(x):\n    x = = 1")
    page.locator("#run").click()
    jump = page.get_by_role("button", name="Go to line 2")
    expect(jump).to_be_visible()
    expect(page.locator("#tryout .if-outdated")).to_be_hidden()
    write(page, "\n\ndef f(x):\n    x = = 1")
    expect(jump).to_be_hidden()
    expect(page.locator("#tryout .if-outdated")).to_be_visible()


def test_a_run_shows_none_and_the_changed_image(visit, bundled):
    pytest.importorskip("numpy")
    pytest.importorskip("PIL")
    page = visit(f"{bundled.url}/exercises/flip_in_place")
    write(page, "def flip_in_place(image):\n    image[:] = image[:, ::-1]")
    page.locator("#run").click()
    expect(page.locator("#tryout dd")).to_contain_text(["None", "[[3, 2, 1], [6, 5, 4]]"])
    expect(page.locator("#tryout figcaption")).to_have_text(["Input: image", "Got: image"])
