"""The rate limit."""

import time

import pytest

from grader.server.errors import RateLimited
from grader.server.settings import Settings
from grader.server.web.access import Throttle
from tests.server.quick import QuickServer


@pytest.mark.parametrize(("proxies", "other_client"), [("127.0.0.0/8", 200), ("", 429)])
def test_the_rate_limit_believes_only_a_trusted_proxy(small, proxies, other_client):
    with QuickServer("--course", small, rate_limit="2/hour", trusted_proxies=proxies) as server:
        answers = [
            server.check("", "task", X_Forwarded_For=f"192.0.2.{n}, 2001:db8::{n}")
            for n in range(3)
        ]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert 0 < int(answers[2].headers["retry-after"]) <= 3600
        assert server.check("", "task", X_Forwarded_For="192.0.2.9").status_code == other_client
        page = server.http.post("/exercises/task", data={"source": "my text"})
        assert page.status_code == 200 if proxies else "my text</textarea>" in page.text


@pytest.mark.parametrize(("proxies", "rate"), [("127.0.0.1", "600/minute"), ("", "off")])
def test_the_rate_limit_is_on_by_default_only_beyond_loopback(small, proxies, rate):
    with QuickServer("--course", small, trusted_proxies=proxies) as server:
        assert [event["rate"] for event in server.events("rate limit")] == [rate]


def test_the_default_rate_limit_refuses_the_601st_submission_of_a_minute(monkeypatch):
    monkeypatch.setattr(time, "time", lambda now=time.time(): now)  # noqa: B008
    public, private = (Throttle(Settings(), each) for each in (True, False))
    for _ in range(600):
        public.admit("a")
        private.admit("a")
    private.admit("a")
    with pytest.raises(RateLimited):
        public.admit("a")
