"""Follows a launch: enrols those whom it names, and leads to a lesson or to the staff pages.

Nothing but a launch tells that a link has changed. Any launch names the link's exercise. A
teacher's launch gives the rules of the class, and a learner's launch those of that learner.
The addresses to which it leads are signed, so they need no cookie.
"""

import asyncio
import time
from typing import Any
from urllib.parse import parse_qsl, quote

import httpx
import sqlalchemy as sa
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from grader.i18n import _
from grader.server.errors import Refusal
from grader.server.logs import log
from grader.server.lti import messages, outgoing, platforms, scores
from grader.server.lti.messages import (
    CANVAS,
    CLASS_LIST_SCOPE,
    MOODLE,
    REVIEW_LINK,
    REVIEW_USER,
    Gradebook,
    Launch,
    Member,
    Role,
)
from grader.server.lti.outgoing import LtiError, Services
from grader.server.store import Store, enrolments, lessons, schema
from grader.server.store.database import Database, Row
from grader.server.store.enrolments import PREVIEW, Enrolment, Placement, Rules
from grader.server.store.links import StaffLink
from grader.server.store.outbox import Undeliverable, new_client
from grader.server.store.schema import placements, submissions

_VISIT_SECONDS = 12 * 3600
_MEMBERS = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_TEACHER_WAITS_SECONDS = 2  # by the teacher. The rest of a slow list comes in the background.
_MOST_SECONDS = 300
_MOST_MEMBERS = 20_000
_MOST_PAGES = 400  # Canvas gives 50 members on each
_PAGE_SIZE = 500  # unasked, Moodle and Open edX would give more than one answer may hold
_BATCH = 100  # learners to a transaction, so that other requests get their turn
_row = schema.enrolments.c
_running: dict[int, asyncio.Task[None]] = {}  # by placement


def follow(store: Store, launch: Launch, launch_url: str) -> tuple[str, Row | None]:
    """The path and query of the page that the launch opens, and the placement of a teacher's."""
    if not (link := launch.link):
        raise LtiError(_("The launch has no `resource_link`, so it belongs to no activity."))
    launch.known_user()
    try:
        exercise = messages.exercise_in(launch.custom, store.catalogue)
    except (LtiError, Refusal):
        opened = placements.select().filter_by(class_id=launch.class_id, link=link.id)
        earlier = [each.exercise for each in store.database.rows(opened)]
        if launch.role is Role.STAFF and str(launch.custom.get("exercise")) in earlier:
            return _staff_page(store, launch), None  # the scores outlive their exercise
        raise
    course = launch.context or link
    placement = Placement(exercise.id, launch.class_id, link.id, link.title, course.title)
    if launch.role not in (Role.STAFF, Role.LEARNER):
        return _preview(store, launch, placement), None
    with store.database.transaction() as db:
        placed = _make_current(db, launch, placement, launch_url)
        if launch.role is Role.LEARNER:
            _follow_learner(db, launch, placement)
            return _lesson_page(store, db, launch.learner, placement), None
        _follow_teacher(db, launch, placed)
        scores.send_to_new_column(db, launch, placed)
    return _staff_page(store, launch), placed


def _preview(store: Store, launch: Launch, placement: Placement) -> str:
    """A lesson outside the class. An observer must not be a way round a limit on attempts."""
    most, due = launch.link_rules
    rules = Rules(0 if most and launch.role is Role.OBSERVER else most, launch.own_due or due)
    aside = Placement(placement.exercise, placement.class_id + PREVIEW, placement.link)
    guest, name = PREVIEW + launch.learner, _("Preview, with no grade")
    return _page_of(aside, lessons.admit(store, guest, aside, rules, _visit_ends(), name))


def _follow_teacher(db: sa.Connection, launch: Launch, before: Row) -> None:
    """Makes the launch's rules the link's. A learner who has a rule of their own keeps it."""
    rules, family = launch.link_rules, launch.product.family
    # A `due` that was typed may be a variable, which a platform fills with anyone's date.
    is_picked = launch.asks_own_due and not launch.own_due and not launch.has_unfilled_due
    is_due_for_all = family == MOODLE or (is_picked and family != CANVAS)
    link = rules._asdict() | {"platform_due": launch.own_due}
    db.execute(placements.update().filter_by(number=before.number), link)
    for each in _enrolled_at(db, before.number):
        changes: dict[str, Any] = {}
        if each.max_attempts == before.max_attempts != rules.max_attempts:
            changes["max_attempts"] = rules.max_attempts
        if is_due_for_all and not each.has_own_due and each.due != rules.due:
            changes["due"] = rules.due
        if changes and not each.unopened:
            _change(db, each, changes)
    unopened = schema.enrolments.update().filter_by(placement=before.number, unopened=True)
    db.execute(unopened, rules._asdict())


def _follow_learner(db: sa.Connection, launch: Launch, placement: Placement) -> None:
    """Enrols the learner. Once the platform has given them a date, no date means no deadline."""
    rules, own_due = launch.link_rules, launch.own_due
    before = enrolments.enrol(db, launch.learner, placement)
    has_own_due = launch.asks_own_due and (own_due is not None or before.has_own_due)
    recipient = scores.recipient(launch, launch.known_user(), placement.link)
    changes = {
        **recipient,
        **launch.details,
        "max_attempts": rules.max_attempts,
        "due": own_due if has_own_due else rules.due,
        "has_own_due": has_own_due,
        "superseded": False,
    }
    is_new_recipient = bool(recipient) and recipient["address"] != before.address
    _change(db, before, changes, send_score=is_new_recipient)


def _change(
    db: sa.Connection, enrolment: Enrolment, changes: dict[str, Any], send_score: bool = False
) -> None:
    """Only a teacher can remove a link's deadline, so that forgives all late work."""
    if enrolment.due is not None and changes.get("due", enrolment.due) is None:
        late = submissions.update().filter_by(enrolment=enrolment.number, late=True)
        db.execute(late.values(late=False))
    enrolments.change(db, enrolment.number, changes, send_score)


def _make_current(db: sa.Connection, launch: Launch, placement: Placement, launch_url: str) -> Row:
    """Locks the link, makes this its exercise, and gives the placement with its old rules."""
    number = enrolments.place(db, placement, launch.link_rules)
    opened = placements.select().filter_by(class_id=placement.class_id, link=placement.link)
    rows = db.execute(opened.order_by(placements.c.number).with_for_update(key_share=True)).all()
    for row in rows:
        if (is_replaced := row.number != number) != (row.replaced_at is not None):
            _set_replaced(db, row.number, is_replaced)
    addresses = {"launch_url": launch_url}
    if launch.gradebook:
        addresses["gradebook"] = launch.gradebook.model_dump_json()
    update = placements.update().filter_by(number=number).returning(placements)
    return db.execute(update.values(addresses)).one()


def _set_replaced(db: sa.Connection, placement: int, is_replaced: bool) -> None:
    """Takes the placement's scores out of the gradebook, or puts them back."""
    since = time.time() if is_replaced else None
    db.execute(placements.update().filter_by(number=placement), {"replaced_at": since})
    for each in _enrolled_at(db, placement):
        enrolments.lock(db, each.number, superseded=is_replaced)
        if each.destination and each.best_score is not None:
            enrolments.queue_score(db, each)


def _enrolled_at(db: sa.Connection, placement: int) -> list[Enrolment]:
    """Locks them all, in one order, so that two launches cannot deadlock."""
    query = schema.enrolments.select().filter_by(placement=placement)
    query = query.order_by(schema.enrolments.c.number).with_for_update(key_share=True)
    return [*db.execute(query)]


def is_review(launch: Launch) -> bool:
    """Whether the launch comes from a score, and not from the link itself."""
    return launch.message_type == messages.REVIEWING or bool(
        _query(launch).keys() & {REVIEW_USER, REVIEW_LINK}
    )


def _query(launch: Launch) -> dict[str, str]:
    return dict(parse_qsl(launch.target.partition("?")[2], keep_blank_values=True))


def page_under_review(store: Store, launch: Launch) -> str | None:
    """The path and query of the work's page, or None if the launch's course has no such work.

    Moodle names the learner in the launch. Canvas launches an address that came with the score, as
    a link of its own and without the link's parameters. So a review only reads, and changes
    nothing. Its lesson takes no attempt, since the platform may have closed the link.
    """
    own = launch.known_user()
    user = launch.for_user.user_id if launch.for_user else _query(launch).get(REVIEW_USER, own)
    if launch.role is Role.STAFF and user == own:  # Moodle's link from the head of a column
        return _staff_page(store, launch)
    if launch.role is not Role.STAFF and (launch.role, user) != (Role.LEARNER, own):
        raise LtiError(_("Only this learner and the course's teachers can open this work."), 403)
    query = enrolments.numbers(learner=launch.name_of(user), class_id=launch.class_id)
    query = query.add_columns(*placements.c["exercise", "link", "gradebook"])
    query = query.add_columns(schema.enrolments.c.superseded)
    found = [each for each in store.database.rows(query) if _is_meant(each, launch)]
    if not (work := min(found, key=lambda each: each.superseded, default=None)):
        return None
    if launch.role is Role.STAFF:
        return _staff_page(store, launch, f"/enrolments/{work.number}")
    with store.database.transaction() as db:
        placement = Placement(work.exercise, launch.class_id, work.link)
        return _lesson_page(store, db, launch.learner, placement, is_read_only=True)


def _is_meant(placed: Row, launch: Launch) -> bool:
    """A review request is about a column, which may come without its link."""
    if launch.message_type != messages.REVIEWING:
        return bool(placed.link == _query(launch).get(REVIEW_LINK))
    column = Gradebook.model_validate_json(placed.gradebook or "{}").lineitem
    if column and launch.gradebook and launch.gradebook.lineitem == column:
        return True
    return bool(launch.link and launch.link.id == placed.link)


def _staff_page(store: Store, launch: Launch, path: str = "") -> str:
    """The path and query of a staff page of the launch's class."""
    teacher = launch.full_name or launch.email or launch.known_user()
    link = StaffLink(launch.class_id, _visit_ends(), teacher)
    return f"/staff{path}?key={store.signer.sign(link)}"


def _lesson_page(
    store: Store, db: sa.Connection, learner: str, placement: Placement, is_read_only: bool = False
) -> str:
    """The path and query of an enrolled learner's lesson."""
    lesson = lessons.signed_link(store, db, learner, placement, _visit_ends(), is_read_only)
    return _page_of(placement, lesson)


def _page_of(placement: Placement, lesson: str) -> str:
    return f"/exercises/{quote(placement.exercise)}?lesson={lesson}"


def _visit_ends() -> int:
    return int(time.time()) + _VISIT_SECONDS


class _Page(BaseModel):
    members: list[Member]


async def follow_class_list(database: Database, launch: Launch, placement: Row) -> None:
    """Enrols the class, by Names and Role Provisioning. It never fails, and waits only a moment."""
    if not (task := _running.get(placement.number)):
        task = _running[placement.number] = asyncio.create_task(
            _try_class_list(database, launch, placement)
        )
        task.add_done_callback(lambda _task: _running.pop(placement.number))
    await asyncio.wait([task], timeout=_TEACHER_WAITS_SECONDS)


async def _try_class_list(database: Database, launch: Launch, placement: Row) -> None:
    try:
        error = await _read_class_list(database, launch, placement)
        noted = placements.update().filter_by(number=placement.number).returning(placements)
        await run_in_threadpool(database.rows, noted.values(class_list_error=error))
    except Exception:
        log.exception("the class list was not stored", platform=launch.platform_id)


async def _read_class_list(database: Database, launch: Launch, placement: Row) -> str | None:
    """Gives the cause of a failure. Part of a list changes nothing."""
    if not launch.class_list.address:
        return None
    try:
        async with asyncio.timeout(_MOST_SECONDS):
            members = await _fetch_members(database, launch, placement.link)
    except TimeoutError:
        return _("The platform took too long to give the class list.")
    except (LtiError, Undeliverable) as refusal:
        return str(refusal)
    learners = {
        launch.name_of(each.user_id): each
        for each in members
        # Moodle's list calls a teacher who cannot edit the course a learner.
        if each.status == "Active" and each.role is Role.LEARNER and each.user_id != launch.sub
    }
    await run_in_threadpool(_enrol_members, database, launch, placement, learners)
    return None


async def _fetch_members(database: Database, launch: Launch, link: str) -> list[Member]:
    platform = (await run_in_threadpool(platforms.registered, database))[launch.platform_id]
    services, members = Services(database, platform), list[Member]()
    # Others may refuse a list for one link, or like Moodle leave out all who cannot open it now.
    of_link = {"rlid": link} if launch.product.family == CANVAS else {}
    first = outgoing.safe_address(launch.class_list.address)
    url = first.copy_merge_params(of_link | {"limit": str(_PAGE_SIZE)})
    async with new_client() as client:
        for _page in range(_MOST_PAGES):
            request = httpx.Request("GET", url, headers={"Accept": _MEMBERS})
            answer = await services.call(client, CLASS_LIST_SCOPE, "the class list", request)
            members += outgoing.parsed(answer, _Page).members
            if len(members) > _MOST_MEMBERS:
                break
            if not (following := answer.links.get("next")):
                return members
            url = outgoing.safe_address(following["url"])
            if (url.scheme, url.netloc) != (first.scheme, first.netloc):  # it would get the token
                raise LtiError(_("The class list goes on at another host, which is not asked."))
    message = _("The class list has more than {members} members or {pages} pages.")
    raise LtiError(message, members=_MOST_MEMBERS, pages=_MOST_PAGES)


def _enrol_members(
    database: Database, launch: Launch, placement: Row, learners: dict[str, Member]
) -> None:
    people = sa.select(*_row["number", "learner", "name", "email"])
    known = {e.learner: e for e in database.rows(people.filter_by(placement=placement.number))}
    changed = [
        (name, member)
        for name, member in learners.items()
        if name not in known or not member.details.items() <= known[name]._asdict().items()
    ]
    for start in range(0, len(changed), _BATCH):
        with database.transaction() as db:
            current = _locked(db, placement)
            for name, member in changed[start : start + _BATCH]:
                columns = member.details | scores.recipient(launch, member.user_id, current.link)
                enrolment = enrolments.expect(db, name, current, **columns)
                if name in known:
                    enrolments.lock(db, enrolment.number, **member.details)
    gone = [each.number for name, each in known.items() if name not in learners]
    for start in range(0, len(gone), _BATCH):
        with database.transaction() as db:
            _locked(db, placement)
            _remove_idle(db, gone[start : start + _BATCH])


def _locked(db: sa.Connection, placement: Row) -> Row:
    """The placement as it is now. Its lock keeps launches from changing its rules meanwhile."""
    same = placements.update().filter_by(number=placement.number).values(link=placement.link)
    return db.execute(same.returning(placements)).one()


def _remove_idle(db: sa.Connection, numbers: list[int]) -> None:
    """Whoever has opened the link, or has a grant or a correction, even an undone one, stays."""
    among = _row.number.in_(numbers)
    db.execute(sa.select(_row.number).where(among).order_by(_row.number).with_for_update())
    is_corrected = sa.exists().where(schema.corrections.c.enrolment == _row.number)
    idle = schema.enrolments.delete().filter_by(unopened=True, extra_attempts=0, extended_due=None)
    db.execute(idle.where(among, ~is_corrected))
