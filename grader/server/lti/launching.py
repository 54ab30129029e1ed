"""Leads a launch to its page: a learner to their lesson, and staff to the pages of their class."""

import time
from collections.abc import Mapping
from urllib.parse import quote

from fastapi import Request

from grader.i18n import _
from grader.server.catalogue import Catalogue
from grader.server.errors import Refusal
from grader.server.lti import link_rules, messages, scores
from grader.server.lti.handshake import Verified
from grader.server.lti.link_rules import OwnDate
from grader.server.lti.messages import CANVAS, MOODLE, Launch, Role
from grader.server.lti.outgoing import Refused
from grader.server.lti.platforms import PREFIX
from grader.server.staff.access import StaffLinks
from grader.server.store import enrolments
from grader.server.store.database import Database
from grader.server.store.enrolments import PREVIEW, Placement, Rules
from grader.server.store.lessons import Lessons
from grader.server.store.schema import placements

_VISIT_SECONDS = 12 * 3600


def _terms(launch: Launch) -> tuple[Rules, OwnDate | None]:
    """The link's rules and the user's own date, beside which the link's date means nothing."""
    rules, own = link_rules.rules_in(launch.custom), link_rules.own_date_in(launch.custom)
    return rules._replace(due=None) if own and own.due else rules, own


class Entrance:
    """Turns a launch into a signed address. No cookie is needed after that."""

    def __init__(
        self, database: Database, catalogue: Catalogue, lessons: Lessons, staff: StaffLinks
    ) -> None:
        self._database = database
        self._catalogue = catalogue
        self._lessons = lessons
        self._staff = staff

    def admit(self, verified: Verified) -> str:
        """The path and query of the page that the launch opens."""
        platform, launch = verified.platform, verified.launch
        if not (link := launch.link):
            raise Refused(_("The launch has no `resource_link`, so it belongs to no activity."))
        if not launch.sub:
            message = _(
                "The launch is anonymous: it has no `sub`. Sign in to the platform, or have its "
                "administrator let it send the user's id."
            )
            raise Refused(message, 403)
        class_id = messages.class_id(platform.id, launch, link.id)
        expires_at = int(time.time()) + _VISIT_SECONDS
        staff_page = f"/staff?key={self._staff.sign(class_id, expires_at)}"
        try:
            exercise = link_rules.exercise_in(launch.custom, self._catalogue)
        except (Refused, Refusal):
            if launch.role is Role.STAFF and self._was_placed(launch.custom, class_id, link.id):
                return staff_page  # the scores outlive their exercise
            raise
        course = launch.context or link
        placement = Placement(exercise.id, class_id, link.id, link.title, course.title)
        if launch.role is Role.STAFF:
            self._follow_teacher(launch, placement)
            return staff_page
        name = messages.learner_name(platform.id, launch.sub)
        if launch.role is Role.LEARNER:
            with self._database.transaction() as db:
                rules = link_rules.follow_learner(db, name, placement, *_terms(launch))
            recipient = scores.recipient(platform.id, launch.sub, launch, link.id)
            key = self._lessons.admit(
                name, placement, rules, expires_at, launch.full_name, recipient
            )
        else:
            key = self._preview(launch, name, placement, expires_at)
        return f"/exercises/{quote(exercise.id)}?lesson={key}"

    def _follow_teacher(self, launch: Launch, placement: Placement) -> None:
        rules, own = _terms(launch)
        # A `due` that was typed may be a variable, which a platform fills with anyone's date.
        family = launch.product.family
        is_picked = own == OwnDate(None) and not link_rules.has_unfilled_due(launch.custom)
        share_due = family == MOODLE or (is_picked and family != CANVAS)
        with self._database.transaction() as db:
            link_rules.follow_teacher(db, placement, rules, own, share_due)
            scores.send_to_new_column(db, placement, launch)

    def _preview(self, launch: Launch, name: str, placement: Placement, expires_at: int) -> str:
        """A lesson outside the class. An observer must not be a way round a limit on attempts."""
        rules, own = _terms(launch)
        if own and own.due:
            rules = rules._replace(due=own.due)
        if launch.role is Role.OBSERVER and rules.max_attempts:
            rules = rules._replace(max_attempts=0)
        aside = Placement(placement.exercise, placement.class_id + PREVIEW, placement.link)
        title = _("Preview, with no grade")
        return self._lessons.admit(PREVIEW + name, aside, rules, expires_at, title)

    def _was_placed(self, parameters: Mapping[str, object], class_id: str, link: str) -> bool:
        wanted = Placement(str(parameters.get("exercise")), class_id, link)
        query = enrolments.sharing(wanted).with_only_columns(placements.c.exercise)
        with self._database.transaction() as db:
            return wanted.exercise in db.scalars(query).all()

    def led_to(self, request: Request) -> bool:
        """Whether this is a lesson or a staff page of an LTI class, even by an expired link."""
        section, query = request.scope["path"].split("/")[1:2], request.query_params
        if section == ["exercises"] and "lesson" in query:
            return self._lessons.class_named_in(query["lesson"]).startswith(PREFIX)
        if section == ["staff"] and "key" in query:
            return self._staff.class_named_in(query["key"]).startswith(PREFIX)
        return False
