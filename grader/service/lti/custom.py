"""The custom parameters of a placed link: its exercise, its rules, and the platform's date."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from pydantic import TypeAdapter

from grader.i18n import _
from grader.model.homework import Assignment
from grader.service.catalogue import Catalogue
from grader.service.errors import NotFound
from grader.service.lti.refusals import Refused
from grader.service.platform.link_changes import OwnDate
from grader.service.platform.rules import MOST_ATTEMPTS, Deadline, Rules

# At each launch, a platform that knows one of these variables puts its user's deadline there.
DATE_VARIABLES = {
    "canvas_due": "$Canvas.assignment.dueAt.iso8601",
    "platform_due": "$ResourceLink.submission.endDateTime",
}
_VARIABLE = re.compile(r"\$[A-Za-z]\w*(\.\w+)+")  # a platform leaves one that has no value as it is
_DEADLINE = TypeAdapter[datetime](Deadline)


def _text(custom: Mapping[str, object], name: str) -> str:
    value = custom.get(name)
    text = "" if value is None else str(value).strip()
    return "" if _VARIABLE.fullmatch(text) else text


def exercise_in(custom: Mapping[str, object], catalogue: Catalogue) -> Assignment:
    """The exercise or homework that the link opens."""
    if not (wanted := _text(custom, "exercise")):
        message = _(
            "This link names no exercise. A teacher must pick one for it, or give it the custom "
            "parameter `exercise`."
        )
        raise Refused(message)
    try:
        return catalogue.get(wanted)
    except NotFound:
        message = _("The grader has no exercise `{wanted}`. A teacher must pick another one.")
        raise Refused(message, 404, wanted=wanted) from None


def rules_in(custom: Mapping[str, object]) -> Rules:
    """The link's rules. One that cannot be read is refused, since ignoring it would lift it."""
    attempts = _text(custom, "max_attempts")
    is_limited = attempts not in ("", "-1")  # which is how Canvas writes that there is no limit
    return Rules(_attempts(attempts) if is_limited else None, _moment(custom, "due"))


def own_date_in(custom: Mapping[str, object]) -> OwnDate | None:
    """The platform's deadline for the launch's user. None if the link does not ask for it."""
    if not custom.keys() & DATE_VARIABLES:
        return None
    dates = (_moment(custom, name) for name in DATE_VARIABLES)
    return OwnDate(next(filter(None, dates), None))


def has_unfilled_due(custom: Mapping[str, object]) -> bool:
    """Whether `due` is a variable that has no value for this user. It may have one for others."""
    return bool(_VARIABLE.fullmatch(str(custom.get("due"))))


def _attempts(text: str) -> int:
    if (whole := re.fullmatch(r"([0-9]{1,9})(\.0+)?", text)) and 0 < int(whole[1]) <= MOST_ATTEMPTS:
        return int(whole[1])
    message = _("`max_attempts` must be a whole number from 1 to {most}, not `{given}`.")
    raise Refused(message, most=MOST_ATTEMPTS, given=text)


def _moment(custom: Mapping[str, object], name: str) -> float | None:
    if not (text := _text(custom, name)):
        return None
    if re.fullmatch(r"[0-9]{10}(\.[0-9]+)?", text):  # Unix seconds
        return float(text)
    with suppress(ValueError):
        # Canvas may put a space before the offset.
        return _DEADLINE.validate_python(re.sub(r" (?=[+-])", "", text)).timestamp()
    message = _("`{name}` must be a time with its zone, such as `{example}`, not `{given}`.")
    raise Refused(message, name=name, example="2030-05-31T23:59:00+03:00", given=text)
