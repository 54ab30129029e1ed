"""What a teacher adds to the machine's result, and the score that then stands."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grader.i18n import _
from grader.report import figure, share, total

Kind = Literal["grade", "mark", "comment"]
_LONGEST_TEXT = 5000


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """A `grade` replaces the whole score, a `mark` is one question's, and a `comment` has none."""

    kind: Kind
    text: str = ""  # the reason, or the comment
    score: int | float = 0
    max_score: int | float = 0  # as it was when the score was given
    question: str = ""  # of a mark
    line: int | None = None  # of a comment, counted in the hand-in's whole text


class Standing(NamedTuple):
    """A learner's score, with the teacher's corrections."""

    score: int | float | None
    max_score: int | float | None
    marks: dict[str, int | float]  # of the questions that have one
    grade: Correction | None  # if one replaces the sum


def standing(
    score: int | float | None,
    max_score: int | float | None,
    questions: Mapping[str, int | float],
    corrections: Iterable[Correction],
) -> Standing:
    """Adds the marks to the checks' score, which is None if no work counts.

    `questions` gives each one's points. A later correction replaces an earlier one, and a mark
    keeps its share if the question's points have changed since.
    """
    grade, marks = None, {}
    for each in corrections:
        if each.kind == "grade":
            grade = each
        elif each.kind == "mark" and each.question in questions:
            marks[each.question] = share(questions[each.question], each.score, each.max_score)
    if grade:
        return Standing(grade.score, grade.max_score, marks, grade)
    if score is None and not marks:
        return Standing(None, None, marks, None)
    most = total([max_score or 0, *questions.values()])
    return Standing(total([score or 0, *marks.values()]), most, marks, None)


def read_points(text: str, most: int | float) -> int | float:
    """A score as typed, with either decimal mark. Raises `ValueError`, as the next two do."""
    is_number = re.fullmatch(r"[0-9]{1,12}([.,][0-9]{0,20})?|[.,][0-9]{1,20}", text := text.strip())
    return checked_points(float(text.replace(",", ".")) if is_number else -1, most)


def checked_points(points: float, most: int | float) -> int | float:
    """The maximum as people are shown it, which may be rounded, counts as the maximum."""
    if points == float(figure(most)):
        return most
    if not 0 <= points <= most:
        raise ValueError(
            _("The score must be a number from 0 to {most}.").format(most=figure(most))
        )
    return total([points])


def checked_text(text: str) -> str:
    """A reason or a comment, with plain line ends."""
    text = re.sub("\r\n?", "\n", text).strip()
    if len(text) > _LONGEST_TEXT:
        raise ValueError(
            _("The text is longer than {count} characters.").format(count=_LONGEST_TEXT)
        )
    if re.search("[\0\ud800-\udfff]", text):  # no database holds these
        raise ValueError(_("The text has a character that cannot be saved. Type it again."))
    return text
