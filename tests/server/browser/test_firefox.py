"""The main flows in the stock Firefox, which Marionette drives."""

import contextlib
import json
import subprocess

import pytest

from tests.helpers import eventually
from tests.server.browser.actions import RIGHT_F, WRONG_F
from tests.server.running import free_port

pytestmark = pytest.mark.browser

CONTROL, ENTER = "\ue009", "\ue007"  # as WebDriver numbers these keys
PREFERENCES = {
    "network.dns.disabled": True,  # it calls nobody
    "network.cookie.cookieBehavior": 1,  # no storage for another site's frame
    "focusmanager.testmode": True,
}


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def wait_for(self, selector, text=""):
        from marionette_driver.errors import StaleElementException

        def look():
            with contextlib.suppress(StaleElementException):
                found = self.driver.find_elements("css selector", selector)
                return [each for each in found if each.is_displayed() and text in each.text]

        return eventually(look)[-1]

    def keys(self):
        return self.driver.actions.sequence("key", "keyboard")

    def press_with_control(self, key):
        self.keys().key_down(CONTROL).send_keys(key).key_up(CONTROL).perform()

    def write(self, line):
        self.wait_for(".cm-content").click()
        self.press_with_control("a")
        self.keys().send_keys(line).perform()
        eventually(lambda: self.code() == line)

    def check(self, line):
        self.write(line)
        self.press_with_control(ENTER)

    def code(self):
        self.wait_for(".cm-content")
        return self.driver.find_element("css selector", "textarea").get_property("value")


@pytest.fixture(scope="module")
def firefox(program, tmp_path_factory):
    from marionette_driver.marionette import Marionette  # a light install lacks it

    profile, port = tmp_path_factory.mktemp("firefox"), free_port()
    preferences = PREFERENCES | {"marionette.port": port}
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [program("firefox-esr"), "--headless", "--marionette", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            driver = Marionette("127.0.0.1", port)
            driver.start_session(timeout=60)
            yield Firefox(driver)
            driver.delete_session()
        finally:
            process.terminate()


def test_a_lesson_keeps_drafts_and_attempts(firefox, school, learner, link):
    firefox.driver.navigate(link)
    firefox.check("def f(x): return 0")
    firefox.wait_for("#results tr.failed")
    firefox.write("# mine")
    firefox.driver.refresh()
    assert firefox.code() == "# mine"
    school.graded(learner, RIGHT_F, "task")
    firefox.driver.refresh()
    assert firefox.code() == RIGHT_F
    firefox.wait_for("#drafts summary").click()
    firefox.wait_for("#drafts button").click()
    assert firefox.code() == "# mine"


def test_a_guest_keeps_code_and_results_in_another_language(firefox, school):
    firefox.driver.navigate(f"{school.url}/exercises/task")
    firefox.check("def f(x): return x")
    firefox.wait_for("#results tr.passed", "Same")
    firefox.wait_for("#in-ru").click()
    firefox.wait_for("#results tr.passed", "Тот же")
    assert firefox.code() == "def f(x): return x"


def test_a_frame_without_storage_keeps_the_code_and_warns(firefox, school, learner, link, framed):
    for source in (WRONG_F, RIGHT_F):
        school.graded(learner, source, "task")
    firefox.driver.navigate(framed(link))
    firefox.driver.switch_to_frame(0)
    firefox.write("# mine")
    firefox.wait_for("#unkept", "cannot keep your draft")
    firefox.wait_for("#attempts tr a").click()
    firefox.wait_for("#which", "An earlier attempt")
    assert firefox.code() == "# mine"
