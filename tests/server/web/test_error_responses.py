"""Each of the service's own errors has its status and headers."""

import pytest

from grader.server import errors
from grader.server.web.request_guard import refusal_for

REFUSALS = [
    (errors.InvalidLink("why"), 401, None),
    (errors.HintsOff("why"), 403, None),
    (errors.GuestsOff("why"), 403, None),
    (errors.NoAttemptsLeft("why"), 403, None),
    (errors.ReadOnlyLink("why"), 403, None),
    (errors.NotFound("why"), 404, None),
    (errors.KeyReused("why"), 422, None),
    (errors.RateLimited("1 per hour", 7), 429, {"Retry-After": "7"}),
    (errors.FaultyExercise("why"), 503, None),
    (errors.Unavailable("why"), 503, {"Retry-After": "5"}),
]


@pytest.mark.parametrize(("error", "status", "headers"), REFUSALS)
def test_a_refusal_keeps_its_text(error, status, headers):
    refusal = refusal_for(error)
    assert (refusal.status_code, refusal.detail, refusal.headers) == (status, str(error), headers)


def test_no_kind_of_refusal_is_left_out():
    assert {type(error) for error, *_ in REFUSALS} == set(errors.Refusal.__subclasses__())
