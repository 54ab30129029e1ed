"""The order of learners' names, the search, and what tells namesakes apart."""

import unicodedata

import pytest

from grader.server.staff.access import folded, sorted_people


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("José  Muñoz", "jose munoz"),
        ("Пётр", "ПЕТР"),
        ("Łukasz Søren", "lukasz soren"),
        ("Weiß", "WEISS"),
        ("İpek O’Neil", "ipek o'neil"),
        ("Андрей", "андрей"),
    ],
)
def test_case_and_accents_are_ignored(name, typed):
    assert folded(name) == folded(unicodedata.normalize("NFD", name)) == folded(typed)


def test_names_are_in_the_order_of_the_alphabet():
    ordered = ["adam", "Émile", "Eva", "Łucja", "Zoe", "Ёлкин", "Ефим", "Ия", "Йенс", "Карл"]
    found = sorted_people((name, name, None) for name in reversed(ordered))
    assert list(found) == ordered


def test_only_namesakes_are_told_apart():
    rows = [
        ("a", "José", "jose@example.org"),
        ("lti:0123456789abcdef:42", "JOSE", None),
        ("lti:0123456789abcdef:535fa085-f22b-4655-b9a3-5a1c1b2d3e4f", "Jose", None),
        ("b", "Ann", "family@example.org"),
        ("c", "Ann", "family@example.org"),
        ("d", "Bob", "bob@example.org"),
    ]
    found = sorted_people(rows)
    tags = [found[learner].tag for learner, *_rest in rows]
    assert tags == ["jose@example.org", "42", "…1b2d3e4f", "b", "c", ""]
    assert [id for id, each in found.items() if each.is_found_by(["family", "ann"])] == ["b", "c"]
