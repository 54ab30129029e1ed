"""What a launch says, and the names that its learner and its class have here."""

import re
from enum import Enum, auto
from hashlib import sha256
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from grader import i18n
from grader.escaping import one_line
from grader.server.lti.platforms import PREFIX

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
VERSION = "1.3.0"
OPENING, PICKING = "LtiResourceLinkRequest", "LtiDeepLinkingRequest"
CANVAS, MOODLE = "canvas", "moodle"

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


class Part(BaseModel):
    """An object from a platform. Platforms write what is absent in several ways."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value not in (None, "", [], {})}


class Titled(Part):
    """A course, or a link in one."""

    id: _Id
    title: _Label | None = None


class Gradebook(Part):
    """Where a launch's scores may go. A line item is a column of the gradebook."""

    scope: list[str] = []
    lineitem: _Id | None = None
    lineitems: _Id | None = None


class PickSettings(Part):
    """Where a teacher's choice of an exercise is to be sent."""

    deep_link_return_url: str
    accept_types: list[str] = ["ltiResourceLink"]


class Product(Part):
    """Which software a platform runs."""

    family: str = Field(default="", validation_alias="product_family_code")


class _Presentation(Part):
    locale: str = ""


class Launch(Part):
    """The claims of a launch that the grader uses."""

    sub: _Id | None = None
    name: _Label = ""
    given_name: _Label = ""
    family_name: _Label = ""
    locale: str = ""
    version: str = Field(validation_alias=CLAIM + "version")
    message_type: str = Field(validation_alias=CLAIM + "message_type")
    deployment: _Id = Field(validation_alias=CLAIM + "deployment_id")
    roles: list[str] = Field([], validation_alias=CLAIM + "roles")
    context: Titled | None = Field(None, validation_alias=CLAIM + "context")
    link: Titled | None = Field(None, validation_alias=CLAIM + "resource_link")
    custom: dict[str, Any] = Field({}, validation_alias=CLAIM + "custom")
    presentation: _Presentation = Field(
        _Presentation(), validation_alias=CLAIM + "launch_presentation"
    )
    product: Product = Field(Product(), validation_alias=CLAIM + "tool_platform")
    gradebook: Gradebook | None = Field(
        None, validation_alias="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
    )
    pick: PickSettings | None = Field(
        None, validation_alias=DEEP_LINKING_CLAIM + "deep_linking_settings"
    )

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
    def language(self) -> str | None:
        """The user's language on the platform, if the grader speaks it."""
        code = re.split("[-_]", (self.presentation.locale or self.locale).lower())[0]
        return code if code in i18n.LANGUAGES else None

    @property
    def full_name(self) -> str | None:
        """The user's name, if the platform shares it."""
        return self.name or f"{self.given_name} {self.family_name}".strip() or None


def _scoped(platform_id: str, name: str) -> str:
    """Short enough for the API's paths. No quoted name starts with `#`, so none equals a digest."""
    whole = f"{PREFIX}{platform_id}:{name}"
    if len(whole) <= _LONGEST_NAME:
        return whole
    return f"{PREFIX}{platform_id}:#{sha256(name.encode()).hexdigest()}"


def _quoted(text: str) -> str:
    return quote(text, safe=":@+|=")


def learner_name(platform_id: str, sub: str) -> str:
    """Two platforms may use the same `sub` for different people."""
    return _scoped(platform_id, _quoted(sub))


def class_id(platform_id: str, launch: Launch, link: str) -> str:
    """The launch's course. A link that stands in no course is a class of its own."""
    within = f":{_quoted(launch.context.id)}" if launch.context else f"={_quoted(link)}"
    return _scoped(platform_id, quote(launch.deployment, safe="") + within)
