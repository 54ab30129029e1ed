"""What every staff page begins with: the class that its key opens, and that class's people."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import groupby
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi import Depends, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from grader import i18n
from grader.escaping import visible
from grader.i18n import _
from grader.model.exercise import Assignment
from grader.server.errors import NotFound, Refusal
from grader.server.lti.messages import PREFIX
from grader.server.store import enrolments, schema
from grader.server.store.database import Query, Row
from grader.server.store.links import StaffLink, is_platform_removed
from grader.server.web import rendering
from grader.server.web.platform_api import store_of

_ACCENT = re.compile("(?!(?<=и)\u0306)[\u0300-\u036f]")  # й is a letter of its own
# Unicode does not take these apart.
_PLAIN = str.maketrans("łøđðħŧı’ʼ", "loddhti''") | str.maketrans({"æ": "ae", "œ": "oe"})
_LONGEST_ID, _ID_ENDING = 20, 8
HIGHEST_NUMBER = 2**31 - 1  # of a row
RowNumber = Annotated[int, Path(ge=1, le=HIGHEST_NUMBER)]


class Person(NamedTuple):
    """A learner of the class."""

    learner: str
    name: str | None
    email: str | None
    key: str  # the folded name, or else id
    tag: str = ""  # tells them from their namesakes, if they have any

    def is_found_by(self, words: list[str]) -> bool:
        """Whether each of these folded words is in their name, id or email."""
        known = f"{self.key} {folded(self.learner)} {folded(self.email or '')}"
        return all(word in known for word in words)


def folded(text: str) -> str:
    """Without case, accents and extra spaces. SQLite knows the case of Latin letters only."""
    if not text.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare).translate(_PLAIN)
    return " ".join(text.lower().split())


def sorted_people(rows: Iterable[Row]) -> dict[str, Person]:
    """By id, in the order of their names. Each row is an id, a name and an email."""
    everyone = [Person(id, name, email, folded(name or id)) for id, name, email in rows]
    everyone.sort(key=lambda each: (each.key, each.learner))
    namesakes = (list(group) for _key, group in groupby(everyone, lambda each: each.key))
    return {each.learner: each for group in namesakes for each in _told_apart(group)}


def _told_apart(namesakes: list[Person]) -> list[Person]:
    if len(namesakes) == 1:
        return namesakes
    tags = [each.email or _shortened(each.learner) for each in namesakes]
    repeats = Counter(tags)
    return [
        each._replace(tag=tag if repeats[tag] == 1 else each.learner)
        for each, tag in zip(namesakes, tags, strict=True)
    ]


def _shortened(learner: str) -> str:
    """Of a platform's user, only the id that they have there."""
    own = learner.rpartition(":")[2] if learner.startswith(PREFIX) else learner
    return own if len(own) <= _LONGEST_ID else f"…{own[-_ID_ENDING:]}"


class StaffRequest:
    """A request whose key opens one class. Whatever belongs to another class is not found."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.store = store_of(request)
        link = self.store.signer.verify(StaffLink, request.query_params.get("key", ""))
        with self.store.database.transaction() as db:
            if link and not is_platform_removed(db, link.class_id):
                self.class_id, self.author = link.class_id, link.name
                return
        with self.language():
            why = _("This staff link has expired or is not valid. Open it again from your course.")
        raise HTTPException(403, why)

    def select(self, *columns: Any) -> Query:
        """A query for the class's enrolments, with their placements."""
        return enrolments.numbers(class_id=self.class_id).with_only_columns(*columns)

    def rows(self, query: Query) -> list[Row]:
        """Runs a query."""
        return self.store.database.rows(query)

    def one(self, query: Query) -> Row:
        """Runs the query for what a page is about."""
        if not (rows := self.rows(query)):
            raise NotFound("This class has no such page.")
        return rows[0]

    def placement(self, number: int) -> Row:
        """One of the class's."""
        ours = schema.placements.select().filter_by(number=number, class_id=self.class_id)
        return self.one(ours)

    def assignment_of(self, placement: Row) -> Assignment | None:
        """None if the course no longer has it."""
        try:
            return self.store.catalogue.get(placement.exercise)
        except Refusal:
            return None

    @cached_property
    def people(self) -> dict[str, Person]:
        """The class's learners by id, in the order of their names."""
        row = schema.enrolments.c
        query = self.select(row.learner, sa.func.max(row.name), sa.func.max(row.email))
        return sorted_people(self.rows(query.group_by(row.learner)))

    def name_of(self, row: Row | Person) -> str:
        """The name of a row's `learner`, and what tells them from any namesakes."""
        if not (person := self.people.get(row.learner)):  # deleted this instant
            return visible(row.learner)
        name = person.name or person.learner
        return visible(name if person.tag in ("", name) else f"{name} ({person.tag})")

    def title_of(self, row: Row) -> str:
        """Of a placement, or of a row's `placement`. Titles that repeat get their number added."""
        return self._titles[row.placement if "placement" in row._fields else row.number]

    @cached_property
    def _titles(self) -> dict[int, str]:
        placed = self.rows(schema.placements.select().filter_by(class_id=self.class_id))
        with self.language():
            titles = {each.number: visible(self._title(each)) for each in placed}
        repeats = Counter(titles.values())
        return {n: f"{text} [{n}]" if repeats[text] > 1 else text for n, text in titles.items()}

    def _title(self, placement: Row) -> str:
        """The platform's, or else the exercise's."""
        if not placement.title and (assignment := self.assignment_of(placement)):
            return i18n.localised(assignment.title)
        return str(placement.title or placement.exercise)

    def language(self) -> AbstractContextManager[object]:
        """The reader's language, for what is worded outside a template."""
        return i18n.language(rendering.language_of(self.request))

    def page(self, name: str, refusal: HTTPException | None = None, **context: object) -> Response:
        """Renders the staff template of this name."""
        context |= {"title_of": self.title_of, "name_of": self.name_of}
        context["done"] = "done" in self.request.query_params
        return rendering.page(self.request, f"staff_{name}.html", refusal, **context)

    def done(self) -> Response:
        """Leads back to the page that a form was on, so that reloading it repeats nothing."""
        return RedirectResponse("?" + urlencode({**self.request.query_params, "done": 1}), 303)


Staff = Annotated[StaffRequest, Depends()]


async def _posted(request: Request, _staff: Staff) -> dict[str, str]:
    """It is read only once the key is accepted."""
    async with request.form(max_files=0) as form:
        return {name: str(value) for name, value in form.items()}


StaffForm = Annotated[dict[str, str], Depends(_posted)]
