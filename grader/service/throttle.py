"""Tells clients apart, and limits how often each may submit."""

import ipaddress
import math
import time

import limits
from fastapi import HTTPException, Request

from grader.service.settings import Settings

_PUBLIC_RATE = "600/minute"  # a hundred students behind one address, each trying every ten seconds


def client_of(request: Request) -> str:
    """An address, or for IPv6 its /64, since one home or phone has all of that."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class Throttle:
    def __init__(self, settings: Settings, public: bool) -> None:
        rate = settings.rate_limit or (_PUBLIC_RATE if public else "off")
        self._rates = [] if rate == "off" else limits.parse_many(rate)
        self._limiter = limits.strategies.MovingWindowRateLimiter(limits.storage.MemoryStorage())

    def admit(self, client: str) -> None:
        for rate in self._rates:
            if not self._limiter.hit(rate, client):
                wait = self._limiter.get_window_stats(rate, client).reset_time - time.time()
                retry = {"Retry-After": str(max(1, math.ceil(wait)))}
                raise HTTPException(429, f"The limit is {rate}.", retry)
