"""The addresses under /lti. Each answers a browser, so each refusal is a page."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from grader import i18n
from grader.server.catalogue import Catalogue
from grader.server.errors import Refusal
from grader.server.lti import deep_linking, keys, messages, registration
from grader.server.lti.handshake import Handshake
from grader.server.lti.launching import Entrance
from grader.server.lti.outgoing import Refused
from grader.server.settings import Settings
from grader.server.store import shared_secrets
from grader.server.store.database import Database
from grader.server.store.enrolments import MOST_ATTEMPTS
from grader.server.web import error_responses, rendering
from grader.server.web.platform_api import public_address


class _PageRoute(APIRoute):
    """Speaks the reader's language, and shows the cause of a refusal."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                with i18n.language(rendering.language_of(request)):
                    return await handle(request)
            except Refused as error:
                refusal = HTTPException(error.status, str(error))
            except Refusal as error:
                refusal = error_responses.refusal_for(error)
            request.state.logged = {"cause": refusal.detail}
            return rendering.page(request, "lti_notice.html", refusal, cause=refusal.detail)

        return explained


async def _fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0) as form:
        return {name: str(value) for name, value in {**request.query_params, **form}.items()}


def routes(
    database: Database, catalogue: Catalogue, entrance: Entrance, settings: Settings
) -> APIRouter:
    """The login, the launch, the picker, the key set and the registration."""
    router = APIRouter(prefix="/lti", include_in_schema=False, route_class=_PageRoute)
    signer = shared_secrets.timed_signer(database, str(settings.api_token))
    handshake = Handshake(database, signer)
    picker = deep_linking.Picker(database, catalogue, signer)

    def address(request: Request, path: str = "") -> str:
        return public_address(request, settings) + path

    @router.api_route("/login", methods=["GET", "POST"])
    async def login(request: Request) -> Response:
        fields, launch_url = await _fields(request), address(request, "/lti/launch")
        return RedirectResponse(await run_in_threadpool(handshake.login, fields, launch_url), 302)

    @router.api_route("/launch", methods=["GET", "POST"])
    async def launch(request: Request) -> Response:
        verified = await handshake.verify(await _fields(request))
        request.state.lang = lang = verified.launch.language or rendering.language_of(request)
        request.state.logged = {"platform": verified.platform.id}
        with i18n.language(lang):
            if verified.launch.message_type == messages.PICKING:
                page = f"/lti/pick?{urlencode(picker.begin(verified))}"
            else:
                page = await run_in_threadpool(entrance.admit, verified)
        return RedirectResponse(address(request, f"{page}&lang={lang}"), 303)

    def choices(
        request: Request,
        asked: deep_linking.Asked,
        form: Mapping[str, str],
        fault: Exception | None,
    ) -> Response:
        return rendering.page(
            request,
            "lti_pick.html",
            HTTPException(422) if fault else None,
            cause=str(fault or ""),
            form=form,
            is_warned=isinstance(fault, deep_linking.PastDeadline),
            is_canvas=asked.is_canvas,
            links=picker.links(asked),
            form_for=deep_linking.form_for,
            exercises=catalogue.all(),
            zones=deep_linking.time_zones(),
            most_attempts=MOST_ATTEMPTS,
        )

    @router.get("/pick")
    def offer(request: Request, key: str = "") -> Response:
        return choices(request, picker.asked(key), request.query_params, None)

    @router.post("/pick")
    async def pick(request: Request, key: str = "") -> Response:
        form, launch_url = await _fields(request), address(request, "/lti/launch")
        asked = await run_in_threadpool(picker.asked, key)
        try:
            message = await run_in_threadpool(picker.answer, asked, form, launch_url)
        except (Refused, Refusal) as fault:
            return await run_in_threadpool(choices, request, asked, form, fault)
        return rendering.page(
            request, "lti_picked.html", return_url=asked.return_url, message=message
        )

    @router.get("/jwks")
    def key_set() -> dict[str, Any]:
        return keys.key_set(database)

    @router.get("/register")
    async def register(request: Request) -> Response:
        platform = await registration.register(database, request.query_params, address(request))
        request.state.logged = {"platform": platform.id}
        return rendering.page(request, "lti_registered.html", issuer=platform.issuer)

    return router
