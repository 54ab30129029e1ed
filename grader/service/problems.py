"""Refusals and faults: an RFC 9457 document for a program, a page for a browser."""

import json
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from grader.errors import GraderError, SandboxError
from grader.service import rendering
from grader.service.logs import log

_MEDIA_TYPE = "application/problem+json"


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


class Outage(GraderError):
    """The database is down or full."""


class Unavailable(HTTPException):
    def __init__(self, detail: str) -> None:
        super().__init__(503, detail, {"Retry-After": "5"})


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    content = {_MEDIA_TYPE: {"schema": ProblemDocument.model_json_schema()}}
    return {status: {"content": content} for status in statuses}


def refusal_for(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
        if (first := error.errors()[0])["type"] == "json_invalid":
            faults = [f"The body is not valid JSON, at character {first['loc'][-1]}."]
        elif isinstance(error.body, bytes):
            faults = ["Send a JSON object, with Content-Type: application/json."]
        return HTTPException(422, "; ".join(faults))
    log.error("fault", exc_info=error)
    if isinstance(error, Outage):
        return Unavailable("The database cannot be used now. Try again later.")
    if isinstance(error, SandboxError):
        return Unavailable("The sandbox failed. Nothing was graded.")
    return HTTPException(500, "The grader itself failed. Nothing was graded.")


async def respond(request: Request, error: Exception) -> Response:
    refusal = refusal_for(error)
    status = refusal.status_code
    path: str = request.scope["path"]
    if "text/html" in request.headers.get("accept", "") and not path.startswith("/v1/"):
        return rendering.page(request, "refusal.html", refusal)
    problem = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail="")
    body = json.dumps(problem.model_dump() | {"detail": refusal.detail})
    return Response(body, status, refusal.headers, _MEDIA_TYPE)
