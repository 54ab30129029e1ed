"""The errors that the server raises on purpose. `request_guard` turns them into responses."""

from grader.errors import GraderError


class Refusal(GraderError):
    """A request is turned down. The text says why, and the client may read it."""

    status: int
    wait_seconds: int | None = None  # after which another try may succeed


class NotFound(Refusal):
    """The exercise, submission or attempt that was asked for does not exist."""

    status = 404


class FaultyExercise(Refusal):
    """The exercise's files are faulty, and this server has no earlier version of them."""

    status = 503


class HintsOff(Refusal):
    """The course allows no hints for this exercise."""

    status = 403


class GuestsOff(Refusal):
    """The server does this only for those who have a lesson link or the token."""

    status = 403

    def __init__(self, why: str) -> None:
        super().__init__(f"{why} Use a lesson link or the token.")


class NoAttemptsLeft(Refusal):
    """The learner has used all the attempts that the course allows."""

    status = 403


class InvalidLink(Refusal):
    """A lesson link is forged, expired, withdrawn, or for another exercise."""

    status = 401


class ReadOnlyLink(Refusal):
    """The lesson was opened from a score, which a platform allows even where it takes no work."""

    status = 403


class KeyReused(Refusal):
    """An idempotency key came with another request than the first."""

    status = 422


class RateLimited(Refusal):
    """A client has submitted too often, and may try again in `wait_seconds`."""

    status = 429

    def __init__(self, rate: str, wait_seconds: int) -> None:
        super().__init__(f"The limit is {rate}.")
        self.wait_seconds = wait_seconds


class Unavailable(Refusal):
    """The server cannot do this now, but a later try may succeed."""

    status = 503
    wait_seconds = 5


class DatabaseOutage(GraderError):
    """The database is down or full. The text is for the log only."""
