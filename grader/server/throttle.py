"""Limits how often each client may submit."""

import math
import time

import limits

from grader.server.errors import RateLimited
from grader.server.settings import Settings

_PUBLIC_RATE = "600/minute"  # a hundred students behind one address, each trying every ten seconds


class Throttle:
    """Counts submissions. Unless a limit is set, only a `public` server has one."""

    def __init__(self, settings: Settings, public: bool) -> None:
        self.rate = rate = settings.rate_limit or (_PUBLIC_RATE if public else "off")
        self._rates = [] if rate == "off" else limits.parse_many(rate)
        self._limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.MemoryStorage())

    def admit(self, client: str) -> None:
        """Counts one submission, or raises `RateLimited` if the client has used up its share."""
        for rate in self._rates:
            if not self._limiter.hit(rate, client):
                wait = self._limiter.get_window_stats(rate, client).reset_time - time.time()
                raise RateLimited(str(rate), max(1, math.ceil(wait)))
