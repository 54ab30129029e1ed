"""The course rules: a limit on attempts, and a deadline."""

import re
from datetime import datetime
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, AwareDatetime, BeforeValidator

MOST_ATTEMPTS = 1_000_000  # the highest limit that can be set


def _written_out(given: object) -> object:
    """Pydantic would take a number, or a text of digits, for seconds since 1970."""
    if not (isinstance(given, str) and re.match(r"\d{4}-", given)):
        raise ValueError("write it like 2026-09-01T23:59:00+03:00")
    return given


def _plausible(moment: datetime) -> datetime:
    if not 1970 < moment.year < 9999:  # the calendar's ends cannot be shown in every time zone
        raise ValueError("the year must be after 1970 and before 9999")
    return moment


Deadline = Annotated[AwareDatetime, BeforeValidator(_written_out), AfterValidator(_plausible)]


class Rules(NamedTuple):
    """How many attempts a learner has, and until when. None means no limit."""

    max_attempts: int | None = None
    due: float | None = None

    def is_late(self, moment: float) -> bool:
        """Whether work that is sent at this moment is late."""
        return self.due is not None and moment > self.due

    def attempts_left(self, used: int) -> int | None:
        """None means that there is no limit."""
        return None if self.max_attempts is None else max(0, self.max_attempts - used)
