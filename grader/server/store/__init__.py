"""The database: submissions, enrolments and the outbox, and the work that their rows cause."""

from collections.abc import Callable

from grader.server.catalogue import Catalogue
from grader.server.settings import Settings
from grader.server.store.database import Database, check_health
from grader.server.store.links import Signer


class Store:
    """What the platform's API, the lessons, the LTI tool and the staff pages all work with."""

    def __init__(
        self,
        database: Database,
        catalogue: Catalogue,
        settings: Settings,
        on_queued: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_queued` is called when submissions have come due, so that none waits for a poll."""
        self.database = database
        self.catalogue = catalogue
        self.settings = settings
        self.on_queued = on_queued
        self.signer = Signer(database, str(settings.api_token))

    def check_health(self) -> None:
        """Raises unless a submission sent now would be stored and graded."""
        check_health(self.database, self.settings.retry_seconds)
