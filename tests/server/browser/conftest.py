"""Chromium, a small lesson server, and another site that embeds its page."""

import contextlib
import html
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

import pytest

from tests.helpers import ROOT, write_course
from tests.server.holding import PATIENT
from tests.server.internals import SHORT_WAITS
from tests.server.quick import QuickServer
from tests.server.running import TOKEN, small_copy_of_the_course

UNWANTED_FEATURES = (
    # These start more processes for every window, which is a quarter of the cost of a visit.
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    # Our list takes the place of Playwright's, so it repeats that one.
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView",
    "ThirdPartyStoragePartitioning",
)
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    f"--disable-features={','.join(UNWANTED_FEATURES)}",
]
TASK = "{function: f, checks: [{id: a, title: {en: Same, ru: Тот же}, cases: [{args: [1]}]}]}"


@pytest.fixture(scope="package")
def browser(program):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    chromium = program("chromium")
    with (
        sync_playwright() as playwright,
        contextlib.closing(playwright.chromium.launch(executable_path=chromium, args=FLAGS)) as b,
    ):
        yield b


@pytest.fixture
def visit(browser, request):
    """Opens a page, and fails on a script's error, a breach of the policy or another host."""
    faults, contexts = [], []

    def open_page(url=None, **options):
        contexts.append(context := browser.new_context(**options))
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        local = ("127.0.0.1", "localhost")
        context.on("request", lambda r: urlsplit(r.url).hostname in local or faults.append(r.url))
        page = context.new_page()
        page.goto(url or f"{request.getfixturevalue('guest').url}/exercises/pick_profile")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="package")
def framed():
    """Gives the address, on another site, of the manual's iframe around a page."""
    frame = re.search("<iframe.*</iframe>", (ROOT / "docs/api.md").read_text(), re.DOTALL)[0]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            source = html.escape(unquote(self.path.partition("?")[2]))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(re.sub('src=".*?"', f'src="{source}"', frame).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield lambda url: f"http://localhost:{site.server_port}/?{quote(url)}"
        site.shutdown()


@pytest.fixture(scope="package")
def school(tmp_path_factory, framed):
    course = write_course(tmp_path_factory.mktemp("school") / "course", TASK)
    site = framed("").removesuffix("/?")
    # Some tests limit the attempts at its exercise, which must not shut out the others' guests.
    settings = {"embed_origins": site, "rate_limit": "off", "guests": "on"}
    with QuickServer("--course", course, api_token=TOKEN, pauses=SHORT_WAITS, **settings) as server:
        yield server


@pytest.fixture(scope="package")
def bundled():
    course = small_copy_of_the_course(("flip_in_place", "running_stats"))
    with QuickServer("--course", course, pauses=SHORT_WAITS) as server:
        yield server


@pytest.fixture
def learner(request):
    return request.node.name


@pytest.fixture
def link(school, learner):
    return school.link(learner, "task")


@pytest.fixture(scope="package")
def patient_school(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("patient") / "course", PATIENT)
    arguments = "--course", course, "--isolation", "process"
    with QuickServer(*arguments, api_token=TOKEN, pauses=SHORT_WAITS) as server:
        yield server


@pytest.fixture
def patient_link(patient_school, learner):
    """A lesson in which `hold` works."""
    return patient_school.link(learner, "task")
