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
from grader.server.errors import Refusal
from grader.server.lti import deep_linking, handshake, launching, messages, outgoing, platforms
from grader.server.lti.deep_linking import PickRequest
from grader.server.lti.messages import PREFIX
from grader.server.lti.outgoing import LtiError
from grader.server.store.enrolments import MOST_ATTEMPTS
from grader.server.store.links import LessonLink, StaffLink
from grader.server.web import rendering, request_guard
from grader.server.web.platform_api import public_address, store_of


class _PageRoute(APIRoute):
    """Speaks the reader's language, and shows the cause of a refusal."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                with i18n.language(rendering.language_of(request)):
                    return await handle(request)
            except LtiError as error:
                refusal = HTTPException(error.status, str(error))
            except Refusal as error:
                refusal = request_guard.refusal_for(error)
            request.state.logged = {"cause": refusal.detail}
            return rendering.page(request, "lti_notice.html", refusal, cause=refusal.detail)

        return explained


router = APIRouter(prefix="/lti", include_in_schema=False, route_class=_PageRoute)


async def _fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0) as form:
        return {name: str(value) for name, value in {**request.query_params, **form}.items()}


@router.api_route("/login", methods=["GET", "POST"])
async def login(request: Request) -> Response:
    """Sends the browser back to the platform, which answers with a launch."""
    fields, launch_url = await _fields(request), public_address(request, "/lti/launch")
    address = await run_in_threadpool(handshake.login, store_of(request), fields, launch_url)
    return RedirectResponse(address, 302)


@router.api_route("/launch", methods=["GET", "POST"])
async def take_launch(request: Request) -> Response:
    """Leads to the picker, a lesson or the staff pages."""
    store = store_of(request)
    launch = await handshake.verify(store, await _fields(request))
    request.state.lang = lang = launch.language or rendering.language_of(request)
    request.state.logged = {"platform": launch.platform_id}
    with i18n.language(lang):
        if launch.message_type == messages.PICKING:
            page = f"/lti/pick?{urlencode(deep_linking.begin(store, launch))}"
        elif launching.is_review(launch):
            if not (work := await run_in_threadpool(launching.page_under_review, store, launch)):
                return rendering.page(request, "lti_no_work.html")
            page = work
        else:
            launch_url = public_address(request, "/lti/launch")
            page, taught = await run_in_threadpool(launching.follow, store, launch, launch_url)
            if taught:
                await launching.follow_class_list(store.database, launch, taught)
    return RedirectResponse(public_address(request, f"{page}&lang={lang}"), 303)


def is_launched(request: Request) -> bool:
    """Whether this is a lesson or a staff page of an LTI class, even by an expired link."""
    if not request.scope["query_string"]:
        return False
    section, query = request.scope["path"].split("/")[1:2], request.query_params
    link: LessonLink | StaffLink | None = None
    if section == ["exercises"] and "lesson" in query:
        link = store_of(request).signer.read(LessonLink, query["lesson"])
    elif section == ["staff"] and "key" in query:
        link = store_of(request).signer.read(StaffLink, query["key"])
    return link is not None and link.class_id.startswith(PREFIX)


@router.get("/pick")
def offer_exercises(request: Request, key: str = "") -> Response:
    """The picker. Its query may fill the form."""
    return _picker(request, deep_linking.resume(store_of(request), key), request.query_params)


@router.post("/pick")
async def pick_exercise(request: Request, key: str = "") -> Response:
    """A page that posts the teacher's choice to the platform."""
    form, launch_url = await _fields(request), public_address(request, "/lti/launch")
    store = store_of(request)
    pick = await run_in_threadpool(deep_linking.resume, store, key)
    try:
        message = await run_in_threadpool(deep_linking.answer, store, pick, form, launch_url)
    except (LtiError, Refusal) as fault:
        return await run_in_threadpool(_picker, request, pick, form, fault)
    return rendering.page(request, "lti_picked.html", return_url=pick.return_url, message=message)


def _picker(
    request: Request, pick: PickRequest, form: Mapping[str, str], fault: Exception | None = None
) -> Response:
    store = store_of(request)
    return rendering.page(
        request,
        "lti_pick.html",
        HTTPException(422) if fault else None,
        cause=str(fault or ""),
        form=form,
        is_warned=isinstance(fault, deep_linking.PastDeadline),
        is_canvas=pick.is_canvas,
        links=deep_linking.placed_links(store, pick),
        form_for=deep_linking.form_for,
        exercises=store.catalogue.all(),
        zones=deep_linking.time_zones(),
        most_attempts=MOST_ATTEMPTS,
    )


@router.get("/jwks")
def key_set(request: Request) -> dict[str, Any]:
    """The keys by which platforms check the grader's signature."""
    return outgoing.key_set(store_of(request).database)


@router.get("/register")
async def register(request: Request) -> Response:
    """Where an invitation leads."""
    database, base_url = store_of(request).database, public_address(request)
    platform = await platforms.register(database, request.query_params, base_url)
    request.state.logged = {"platform": platform.id}
    return rendering.page(request, "lti_registered.html", issuer=platform.issuer)
