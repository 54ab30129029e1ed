"""The staff pages that step through a class's answers to one question, and take their marks."""

from typing import Annotated, NamedTuple
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import RedirectResponse

from grader.i18n import _
from grader.model.corrections import Correction, checked_text, read_points
from grader.model.exercise import questions_of
from grader.server.errors import NotFound
from grader.server.staff.access import RowNumber, Staff, StaffForm
from grader.server.store import corrections
from grader.server.store.breakdown import Breakdown, Points, attempt_to_mark
from grader.server.store.database import Database
from grader.server.store.schema import enrolments, submissions
from grader.submission.answers import answer_to

_OVERVIEW = "all"  # in an address, in place of an enrolment's number
router = APIRouter(
    prefix="/staff/placements/{number}/questions/{question}", include_in_schema=False
)


class Answer(NamedTuple):
    """One attempt's answer to one question."""

    attempt: str  # its id
    submitted_at: float
    late: bool
    source: str
    text: str | None


def _to_mark(database: Database, enrolment: int, question: str) -> Answer | None:
    """None if the learner has no attempt."""
    query = sa.select(*submissions.c["number", "id", "late", "answers"]).filter_by(
        enrolment=enrolment
    )
    if not (attempts := database.rows(query)):
        return None
    return _in_attempt(database, enrolment, question, attempt_to_mark(attempts, question).id)


def _in_attempt(database: Database, enrolment: int, question: str, attempt: str) -> Answer | None:
    """None if the enrolment has no attempt of this id."""
    query = sa.select(*submissions.c["submitted_at", "late", "source"]).filter_by(
        enrolment=enrolment
    )
    if not (attempt.isprintable() and (found := database.rows(query.filter_by(id=attempt)))):
        return None
    source = found[0].source.decode(errors="replace")
    return Answer(
        attempt, found[0].submitted_at, found[0].late, source, answer_to(source, question)
    )


class Turn(NamedTuple):
    """How one learner stands at the question."""

    number: int  # of the enrolment
    learner: str
    has_own_grade: bool
    is_graded: bool
    most: Points | None  # None if the work was graded without the question, so no mark would count
    mark: Points | None
    is_changed: bool

    @property
    def needs_teacher(self) -> bool:
        """Whether the answer waits for a mark, or for another look."""
        return self.most is not None and (self.mark is None or self.is_changed)


class _Marking:
    """One question, and the learners who have sent work, in the order of the class's table."""

    def __init__(self, staff: Staff, number: RowNumber, question: str) -> None:
        self.staff, self.question = staff, question
        self.placement = staff.placement(number)
        self.exercise = staff.assignment_of(self.placement)
        facts = enrolments.c["number", "learner", "has_own_grade", "best_attempt", "breakdown"]
        query = staff.select(*facts).where(enrolments.c.placement == number)
        rows = {row.learner: row for row in staff.rows(query.where(enrolments.c.attempts > 0))}
        self.turns = []
        for row in filter(None, map(rows.get, staff.people)):
            parts = Breakdown.read(row.breakdown)
            is_graded = row.best_attempt is not None
            points = parts.questions.get(question), parts.marks.get(question)
            about = row.number, row.learner, row.has_own_grade, is_graded
            self.turns.append(Turn(*about, *points, question in parts.changed))
        is_set = self.exercise and any(each.id == question for each in questions_of(self.exercise))
        if not is_set and all(each.most is None for each in self.turns):
            raise NotFound("The homework has no such question.")

    def position_of(self, enrolment: int) -> int:
        """Its index in `turns`."""
        for position, turn in enumerate(self.turns):
            if turn.number == enrolment:
                return position
        raise NotFound("This learner has sent no work here.")

    def lead_on(self, start: int, **news: int) -> Response:
        """Leads to the first from this position who needs the teacher, or else to the overview."""
        waiting = (each.number for each in self.turns[start:] if each.needs_teacher)
        request = self.staff.request
        query = urlencode({**request.query_params, **news})
        up = "../" if "enrolment" in request.path_params else ""  # right under any prefix
        return RedirectResponse(f"{up}{self.question}/{next(waiting, _OVERVIEW)}?{query}", 303)

    def page(self, name: str, refusal: HTTPException | None = None, **context: object) -> Response:
        """Renders one of the two templates."""
        context |= {"placement": self.placement, "exercise": self.exercise}
        return self.staff.page(name, refusal, question=self.question, turns=self.turns, **context)


Marking = Annotated[_Marking, Depends()]


@router.get("")
def begin(marking: Marking) -> Response:
    """Leads to the first answer that waits."""
    return marking.lead_on(0)


@router.get(f"/{_OVERVIEW}")
def overview(marking: Marking) -> Response:
    """The end of the way: every mark, and whoever still needs the teacher."""
    return marking.page("marks")


@router.get("/{enrolment}")
def answer(marking: Marking, enrolment: RowNumber) -> Response:
    """One learner's answer."""
    return _answer_page(marking, enrolment, {})


@router.post("/{enrolment}")
def mark(marking: Marking, enrolment: RowNumber, typed: StaffForm) -> Response:
    """The mark is for the attempt that the teacher saw, even if a newer one has come since."""
    staff, question, position = marking.staff, marking.question, marking.position_of(enrolment)
    seen = _in_attempt(staff.store.database, enrolment, question, typed.get("attempt", ""))
    try:
        with staff.language():
            if (most := marking.turns[position].most) is None or not seen:
                raise ValueError(_("The mark was not saved."))
            score = read_points(typed.get("score", ""), most)
            remark = checked_text(typed.get("remark", ""))
    except ValueError as error:
        return _answer_page(marking, enrolment, typed, HTTPException(422, str(error)))
    new = Correction(kind="mark", text=remark, score=score, max_score=most, question=question)
    corrections.add(staff.store, enrolment, new, staff.author, seen.attempt)
    return marking.lead_on(position + 1, done=1)


def _answer_page(
    marking: _Marking, enrolment: int, typed: dict[str, str], refusal: HTTPException | None = None
) -> Response:
    database, question = marking.staff.store.database, marking.question
    position, history = marking.position_of(enrolment), corrections.notes(database, enrolment)
    given = next((e.row for e in history if e.is_in_force and e.row.question == question), None)
    if not (newest := _to_mark(database, enrolment, question)):
        raise NotFound("The learner was deleted.")
    marked = given and _in_attempt(database, enrolment, question, given.attempt or "")
    return marking.page(
        "answer",
        refusal,
        position=position,
        answer=newest,
        given=given,
        marked=marked,
        notes=history,
        typed=typed,
    )
