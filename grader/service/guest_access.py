"""Decides what guests may have run.

Their checks and hints use the same hidden cases as a learner's attempts. So unless the operator
says otherwise, they get neither where that would be a way round a class's limit on attempts.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

from grader.service.catalogue import Catalogue
from grader.service.errors import DatabaseOutage, GuestsOff

_OFF = "This server has no guest checks."
_LIMITED = "A class has limited the attempts at this exercise, so guests cannot check it."


class GuestAccess(NamedTuple):
    """`setting` is GRADER_GUESTS. `is_limited` tells whether a class has limited any of the ids."""

    setting: bool | None
    catalogue: Catalogue
    is_limited: Callable[[Collection[str]], bool]

    def require_runs(self) -> None:
        """Refuses a guest who may not even run their own call."""
        if self.setting is False:
            raise GuestsOff(_OFF)

    def require_hidden_cases(self, exercise_id: str) -> None:
        """Refuses a guest who may not have a verdict or a hint."""
        self.require_runs()
        if self.setting is None:
            same_cases = self.catalogue.sharing_a_task(self.catalogue.get(exercise_id))
            if self.is_limited(same_cases):
                raise GuestsOff(_LIMITED)

    def offers_checks(self, exercise_id: str) -> bool:
        """What a page tells a guest. The page must come even while the database is down."""
        try:
            with suppress(DatabaseOutage):
                self.require_hidden_cases(exercise_id)
        except GuestsOff:
            return False
        return True
