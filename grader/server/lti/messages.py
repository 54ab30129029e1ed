"""What a launch says: who its user is, in which course, and the custom parameters of its link."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from enum import Enum, auto
from hashlib import sha256
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from grader import i18n
from grader.escaping import one_line
from grader.i18n import _
from grader.model.exercise import Assignment
from grader.server.catalogue import Catalogue
from grader.server.errors import NotFound
from grader.server.lti.outgoing import LtiError
from grader.server.store.enrolments import MOST_ATTEMPTS, Deadline, Rules

PREFIX = "lti:"  # of the names of learners, classes and destinations
CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
VERSION = "1.3.0"
OPENING, PICKING = "LtiResourceLinkRequest", "LtiDeepLinkingRequest"
REVIEWING = "LtiSubmissionReviewRequest"
CANVAS, MOODLE = "canvas", "moodle"
_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
SCORE_SCOPE = _SCOPE + "score"
READING_SCOPES = (_SCOPE + "lineitem.readonly", _SCOPE + "lineitem")  # either lists the columns
CLASS_LIST_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
# The query of the address by which a score in Canvas leads back to its work.
REVIEW_USER, REVIEW_LINK = "review_user", "review_link"
# At each launch, a platform that knows one of these variables puts its user's deadline there.
DATE_VARIABLES = {
    "canvas_due": "$Canvas.assignment.dueAt.iso8601",
    "platform_due": "$ResourceLink.submission.endDateTime",
}

_VARIABLE = re.compile(r"\$[A-Za-z]\w*(\.\w+)+")  # a platform leaves one that has no value as it is
_DEADLINE = TypeAdapter[datetime](Deadline)
_LONGEST_NAME = 255
# Roles in the course itself, with their sub-roles. A URN and a bare word are the older ways.
_COURSE_ROLE = re.compile(
    r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/]|urn:lti:role:ims/lis/)?([\w#/]+)"
)
_LEADING_ROLES = {"Instructor", "Administrator"}
_STAFF_ROLES = {*_LEADING_ROLES, "TeachingAssistant", "ContentDeveloper"}
_ADMINISTRATOR = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Administrator"
_Id = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00-\x1f]+$")]
_Label = Annotated[str, AfterValidator(lambda text: one_line(text.strip())[:_LONGEST_NAME])]


class Role(Enum):
    """What a launch's user is to the grader. Only a learner is part of the class."""

    STAFF = auto()
    LEARNER = auto()
    TESTER = auto()  # a teacher who views the course as a student
    OBSERVER = auto()


class PlatformObject(BaseModel):
    """A JSON object from a platform. Platforms write what is absent in several ways."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value not in (None, "", [], {})}


class Titled(PlatformObject):
    """A course, or a link in one."""

    id: _Id
    title: _Label | None = None


class Gradebook(PlatformObject):
    """Where a launch's scores may go. A line item is a column of the gradebook."""

    scope: list[str] = []
    lineitem: _Id | None = None
    lineitems: _Id | None = None


class PickSettings(PlatformObject):
    """Where a teacher's choice of an exercise is to be sent."""

    deep_link_return_url: str
    accept_types: list[str] = ["ltiResourceLink"]


class Product(PlatformObject):
    """Which software a platform runs."""

    family: str = Field(default="", validation_alias="product_family_code")


class _Presentation(PlatformObject):
    locale: str = ""


class _ClassList(PlatformObject):
    address: str = Field(default="", validation_alias="context_memberships_url")


class _Reviewed(PlatformObject):
    user_id: _Id


class _Person(PlatformObject):
    name: _Label = ""
    given_name: _Label = ""
    family_name: _Label = ""
    email: _Label = ""
    roles: list[str] = []

    @property
    def role(self) -> Role:
        """Being a learner comes first, since an administrator may study in a course."""
        roles = {found[1] for found in map(_COURSE_ROLE.fullmatch, self.roles) if found}
        kinds = {re.split("[#/]", role)[0] for role in roles}
        if any(role.endswith("/system/person#TestUser") for role in self.roles):
            return Role.TESTER
        if "Learner" in kinds:  # Open edX calls a student who moderates its forum an assistant
            return Role.STAFF if roles & _LEADING_ROLES else Role.LEARNER
        if kinds & _STAFF_ROLES or _ADMINISTRATOR in self.roles:
            return Role.STAFF
        return Role.OBSERVER if self.roles else Role.LEARNER

    @property
    def full_name(self) -> str | None:
        """The user's name, if the platform shares it."""
        return self.name or f"{self.given_name} {self.family_name}".strip() or None

    @property
    def details(self) -> dict[str, Any]:
        """The columns of an enrolment that say who this is, as far as the platform shares them."""
        given = {"name": self.full_name, "email": self.email}
        return {column: text for column, text in given.items() if text}


class Member(_Person):
    """An entry of a class list."""

    user_id: _Id
    status: str = "Active"


class Launch(_Person):
    """The claims of a launch that the grader uses."""

    platform_id: str  # no claim, but the platform whose signature it has
    sub: _Id | None = None
    locale: str = ""
    version: str = Field(validation_alias=CLAIM + "version")
    message_type: str = Field(validation_alias=CLAIM + "message_type")
    deployment: _Id = Field(validation_alias=CLAIM + "deployment_id")
    roles: list[str] = Field([], validation_alias=CLAIM + "roles")
    context: Titled | None = Field(None, validation_alias=CLAIM + "context")
    link: Titled | None = Field(None, validation_alias=CLAIM + "resource_link")
    target: str = Field("", validation_alias=CLAIM + "target_link_uri")
    for_user: _Reviewed | None = Field(None, validation_alias=CLAIM + "for_user")
    custom: dict[str, Any] = Field({}, validation_alias=CLAIM + "custom")
    presentation: _Presentation = Field(
        _Presentation(), validation_alias=CLAIM + "launch_presentation"
    )
    product: Product = Field(Product(), validation_alias=CLAIM + "tool_platform")
    gradebook: Gradebook | None = Field(
        None, validation_alias="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
    )
    class_list: _ClassList = Field(
        _ClassList(),
        validation_alias="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice",
    )
    pick: PickSettings | None = Field(
        None, validation_alias=DEEP_LINKING_CLAIM + "deep_linking_settings"
    )
    pick_as_sent: dict[str, Any] = Field(
        {}, validation_alias=DEEP_LINKING_CLAIM + "deep_linking_settings"
    )

    @property
    def language(self) -> str | None:
        """The user's language on the platform, if the grader speaks it."""
        code = re.split("[-_]", (self.presentation.locale or self.locale).lower())[0]
        return code if code in i18n.LANGUAGES else None

    def known_user(self) -> str:
        """The platform's id for the launch's user, or else a refusal."""
        if not self.sub:
            message = _(
                "The launch is anonymous: it has no `sub`. Sign in to the platform, or have its "
                "administrator let it send the user's id."
            )
            raise LtiError(message, 403)
        return self.sub

    def name_of(self, user: str) -> str:
        """A user's name here. Two platforms may use the same id for different people."""
        return self._scoped(_quoted(user))

    @property
    def learner(self) -> str:
        """That name of the launch's own user."""
        return self.name_of(self.known_user())

    @property
    def class_id(self) -> str:
        """The launch's course. A link that stands in no course is a class of its own."""
        link = self.link.id if self.link else ""
        within = f":{_quoted(self.context.id)}" if self.context else f"={_quoted(link)}"
        return self._scoped(quote(self.deployment, safe="") + within)

    def _scoped(self, name: str) -> str:
        """Fits the API's paths. No quoted name starts with `#`, so none equals a digest."""
        whole = f"{PREFIX}{self.platform_id}:{name}"
        if len(whole) <= _LONGEST_NAME:
            return whole
        return f"{PREFIX}{self.platform_id}:#{sha256(name.encode()).hexdigest()}"

    @property
    def asks_own_due(self) -> bool:
        """Whether the link asks the platform for its user's own deadline."""
        return bool(self.custom.keys() & DATE_VARIABLES)

    @property
    def own_due(self) -> float | None:
        """The platform's deadline for this user, if it gives one."""
        return next(filter(None, (_moment(self.custom, name) for name in DATE_VARIABLES)), None)

    @property
    def has_unfilled_due(self) -> bool:
        """Whether `due` is a variable with no value for this user. It may have one for others."""
        return bool(_VARIABLE.fullmatch(str(self.custom.get("due"))))

    @property
    def link_rules(self) -> Rules:
        """The link's rules. Beside the user's own date, the link's date means nothing."""
        rules = rules_in(self.custom)
        return rules._replace(due=None) if self.own_due else rules


def _quoted(text: str) -> str:
    return quote(text, safe=":@+|=")


def _text(custom: Mapping[str, object], name: str) -> str:
    value = custom.get(name)
    text = "" if value is None else str(value).strip()
    return "" if _VARIABLE.fullmatch(text) else text


def exercise_in(custom: Mapping[str, object], catalogue: Catalogue) -> Assignment:
    """The exercise or homework that the link opens."""
    if not (wanted := _text(custom, "exercise")):
        message = _(
            "This link names no exercise. A teacher must pick one for it, or give it the custom "
            "parameter `exercise`."
        )
        raise LtiError(message)
    try:
        return catalogue.get(wanted)
    except NotFound:
        message = _("The grader has no exercise `{wanted}`. A teacher must pick another one.")
        raise LtiError(message, 404, wanted=wanted) from None


def rules_in(custom: Mapping[str, object]) -> Rules:
    """The link's rules. One that cannot be read is refused, since ignoring it would lift it."""
    attempts = _text(custom, "max_attempts")
    is_limited = attempts not in ("", "-1")  # which is how Canvas writes that there is no limit
    return Rules(_attempts(attempts) if is_limited else None, _moment(custom, "due"))


def _attempts(text: str) -> int:
    if (whole := re.fullmatch(r"([0-9]{1,9})(\.0+)?", text)) and 0 < int(whole[1]) <= MOST_ATTEMPTS:
        return int(whole[1])
    message = _("`max_attempts` must be a whole number from 1 to {most}, not `{given}`.")
    raise LtiError(message, most=MOST_ATTEMPTS, given=text)


def _moment(custom: Mapping[str, object], name: str) -> float | None:
    if not (text := _text(custom, name)):
        return None
    if re.fullmatch(r"[0-9]{10}(\.[0-9]+)?", text):  # Unix seconds
        return float(text)
    with suppress(ValueError):
        # Canvas may put a space before the offset.
        return _DEADLINE.validate_python(re.sub(r" (?=[+-])", "", text)).timestamp()
    message = _("`{name}` must be a time with its zone, such as `{example}`, not `{given}`.")
    raise LtiError(message, name=name, example="2030-05-31T23:59:00+03:00", given=text)
