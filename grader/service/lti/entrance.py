"""Leads a launch to its page: a learner to their lesson, and staff to the pages of their class."""

import time
from collections.abc import Mapping
from urllib.parse import quote

from fastapi import Request

from grader.i18n import _
from grader.service.catalogue import Catalogue
from grader.service.errors import Refusal
from grader.service.lti import custom, line_items, messages, scores
from grader.service.lti.handshake import Verified
from grader.service.lti.platforms import PREFIX
from grader.service.lti.refusals import Refused
from grader.service.platform import enrolments, link_changes
from grader.service.platform.database import Database
from grader.service.platform.enrolments import Placement
from grader.service.platform.lessons import Lessons
from grader.service.platform.schema import placements
from grader.service.staff.links import StaffLinks

_VISIT_SECONDS = 12 * 3600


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
        class_id = messages.class_id(platform.id, launch, link)
        expires_at = int(time.time()) + _VISIT_SECONDS
        staff_page = f"/staff?key={self._staff.sign(class_id, expires_at)}"
        try:
            exercise = custom.exercise_in(launch.custom, self._catalogue)
        except (Refused, Refusal):
            if launch.is_staff and self._was_placed(launch.custom, class_id, link.id):
                return staff_page  # the scores outlive their exercise
            raise
        rules = custom.rules_in(launch.custom)  # for staff too, who can mend a malformed one
        course = launch.context or link
        placement = Placement(exercise.id, class_id, link.id, link.title, course.title)
        if launch.is_staff:
            with self._database.transaction() as db:
                link_changes.apply(db, placement, rules)
            return staff_page
        recipient = None
        if launch.gradebook:
            column = line_items.described(exercise, link.title or exercise.id)
            column["resourceLinkId"] = link.id
            recipient = scores.recipient(platform.id, launch.sub, launch.gradebook, column)
        learner = messages.learner_name(platform.id, launch.sub)
        key = self._lessons.admit(
            learner, placement, rules, expires_at, launch.full_name, recipient
        )
        return f"/exercises/{quote(exercise.id)}?lesson={key}"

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
