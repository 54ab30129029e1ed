import argparse
import ast
import inspect
import string

import jinja2
import polib
import pytest

from grader import i18n
from tests.helpers import ROOT, cli

CATALOGUE = [
    entry for path in (ROOT / "grader/locale/ru").glob("*.po") for entry in polib.pofile(str(path))
]


def messages():
    for path in (ROOT / "grader").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "ngettext"):
                yield ast.literal_eval(node.args[0])
    for path in (ROOT / "grader/server/web/templates").iterdir():
        for call in jinja2.Environment().parse(path.read_text("utf-8")).find_all(jinja2.nodes.Call):
            if getattr(call.node, "name", "") in ("_", "ngettext"):
                yield call.args[0].value


def fields(text):
    return {part[1:] for part in string.Formatter().parse(text) if part[1]}


def test_every_message_is_translated_and_none_is_left_over():
    translated = {entry.msgid for entry in CATALOGUE if entry.translated()}
    assert len(translated) == len(CATALOGUE), "a message is empty, or stands in two files"
    used = set(messages())
    assert used - translated == set()
    argparse_source = inspect.getsource(argparse)
    assert [m for m in translated - used if m.strip()[:24] not in argparse_source] == []


def test_translations_keep_their_fields_and_have_three_plurals():
    for entry in CATALOGUE:
        forms = list(entry.msgstr_plural.values()) or [entry.msgstr]
        assert len(forms) == (3 if entry.msgid_plural else 1)
        assert [fields(form) for form in forms] == [fields(entry.msgid)] * len(forms)


@pytest.mark.parametrize(
    ("count", "word"), [(1, "строка"), (2, "строки"), (5, "строк"), (11, "строк"), (21, "строка")]
)
def test_russian_plurals(count, word):
    with i18n.language("ru"):
        text = i18n.ngettext("… and {count} more line", "… and {count} more lines", count)
    assert text.split()[-1] == word


def test_the_locale_chooses_the_language_and_pythons_text_stays():
    done = cli("check", "-", stdin="1 / 0", env={"LANG": "ru_RU.UTF-8"})
    assert "исключение: ZeroDivisionError: division by zero" in done.stdout
    assert "нужно указать: FILE" in cli("check", "--lang", "ru").stderr
    assert "FILE" in cli("check", "--lang", "en", env={"LANG": "ru_RU.UTF-8"}).stderr
