"""Turns any error into a response: an RFC 9457 document for a program, a page for a browser."""

import json
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from grader.errors import SandboxError
from grader.server import errors
from grader.server.logs import log
from grader.server.web import rendering

_MEDIA_TYPE = "application/problem+json"
_RETRY_SOON = {"Retry-After": "5"}


class ProblemDocument(BaseModel):
    """Why a request failed, in the format of RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describes these error statuses in OpenAPI. Pass it as a route's `responses`."""
    content = {_MEDIA_TYPE: {"schema": ProblemDocument.model_json_schema()}}
    return {status: {"content": content} for status in statuses}


def refusal_for(error: Exception) -> HTTPException:
    """The status, text and headers for an error. A fault of ours is logged, and its text hidden."""
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, errors.Refusal):
        headers = {"Retry-After": str(error.wait_seconds)} if error.wait_seconds else None
        refusal = HTTPException(error.status, str(error), headers)
        refusal.__cause__ = error  # a page words some kinds of refusal in its own way
        return refusal
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
        if (first := error.errors()[0])["type"] == "json_invalid":
            faults = [f"The body is not valid JSON, at character {first['loc'][-1]}."]
        elif isinstance(error.body, bytes):
            faults = ["Send a JSON object, with Content-Type: application/json."]
        return HTTPException(422, "; ".join(faults))
    log.error("fault", exc_info=error)
    if isinstance(error, errors.DatabaseOutage):
        return HTTPException(503, "The database cannot be used now. Try again later.", _RETRY_SOON)
    if isinstance(error, SandboxError):
        return HTTPException(503, "The sandbox failed. Nothing was graded.", _RETRY_SOON)
    return HTTPException(500, "The grader itself failed. Nothing was graded.")


async def respond(request: Request, error: Exception) -> Response:
    """The response to a request that ended in this error."""
    refusal = refusal_for(error)
    status = refusal.status_code
    path: str = request.scope["path"]
    if "text/html" in request.headers.get("accept", "") and not path.startswith("/v1/"):
        return rendering.page(request, "refusal.html", refusal)
    problem = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail="")
    body = json.dumps(problem.model_dump() | {"detail": refusal.detail})
    return Response(body, status, refusal.headers, _MEDIA_TYPE)
