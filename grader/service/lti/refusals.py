"""The error for an LTI exchange that cannot go on."""

from grader.errors import GraderError
from grader.escaping import one_line

MOST_QUOTED = 500


class Refused(GraderError):
    """Its text tells an administrator what to mend, and holds no token or person's name."""

    def __init__(self, message: str, status: int = 400, **values: object) -> None:
        """Fills the message's fields with `values`, which are other people's text."""
        quoted = {name: one_line(str(value)[:MOST_QUOTED]) for name, value in values.items()}
        super().__init__(message.format(**quoted))
        self.status = status
