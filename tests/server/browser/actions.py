"""What a learner does on the page. Each takes a Playwright page or frame."""

from tests.server.courses import IDENTITY

RIGHT_F, WRONG_F = IDENTITY, "def f(x):\n    return -x\n"  # for the exercise of `school`


def expect(locator):
    """Playwright is imported late, so that an install without it can collect these tests."""
    from playwright import sync_api

    return sync_api.expect(locator)


def write(page, source):
    page.locator(".cm-content").press("Control+a")
    getattr(page, "page", page).keyboard.insert_text(source)


def check(page, source):
    write(page, source)
    page.locator(".cm-content").press("Control+Enter")
    return page.locator("#results")


def expect_code(page, source):
    expect(page.locator("body.scripted [name=source]")).to_have_value(source)
