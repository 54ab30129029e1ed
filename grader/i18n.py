"""The language of messages, chosen per thread or task and never for the whole process."""

import gettext
import io
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from grader.errors import UsageError

LANGUAGES = ("en", "ru")

_language = ContextVar("language", default="en")


@contextmanager
def language(code: str) -> Iterator[None]:
    """Gives the messages inside the block in this language."""
    if code not in LANGUAGES:
        raise UsageError(f"unknown language {code!r}: choose from {', '.join(LANGUAGES)}")
    token = _language.set(code)
    try:
        yield
    finally:
        _language.reset(token)


def current_language() -> str:
    """The code of the language that messages are in now."""
    return _language.get()


def locale_language() -> str:
    """The user's language, from the variables that gettext reads, in its order, or from Windows."""
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    setting = next(filter(None, map(os.environ.get, variables)), "")
    if not setting and sys.platform == "win32":
        import ctypes
        from locale import windows_locale

        setting = windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return next((each[:2] for each in setting.split(":") if each[:2] in LANGUAGES), "en")


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    import polib

    # Compiled on the fly, so that there is no built file to go stale.
    catalogue = gettext.NullTranslations()
    for path in sorted((Path(__file__).parent / "locale" / code).glob("*.po")):
        compiled = polib.pofile(str(path), encoding="utf-8").to_binary()
        catalogue.add_fallback(gettext.GNUTranslations(io.BytesIO(compiled)))
    return catalogue


def _(message: str) -> str:
    return _catalogue(_language.get()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    """The form of a message that fits a count, in the current language."""
    return _catalogue(_language.get()).ngettext(singular, plural, count)


def localised(text: str | Mapping[str, str]) -> str:
    """An author's text in the current language, or else in the one that it has."""
    if isinstance(text, str):
        return text
    return text.get(_language.get()) or next(iter(text.values()), "")
