"""What a learner does on the page. Each takes a Playwright page or frame."""

from playwright.sync_api import expect

from tests.server.conftest import IDENTITY

RIGHT_F, WRONG_F = IDENTITY, "def f(x):\n    return -x\n"  # for the exercise of `school`


def write(page, source):
    page.locator(".cm-content").press("Control+a")
    getattr(page, "page", page).keyboard.insert_text(source)


def check(page, source):
    write(page, source)
    page.locator(".cm-content").press("Control+Enter")
    return page.locator("#results")


def expect_code(page, source):
    expect(page.locator("body.scripted [name=source]")).to_have_value(source)
