"""The server's settings, each from an environment variable that starts with GRADER_."""

import re
from typing import Annotated, Self

import limits
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    IPvAnyNetwork,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from grader.errors import UsageError
from grader.model.environment import NOTEBOOK_BYTES, SOURCE_BYTES

BODY_BYTES = 4 * SOURCE_BYTES  # JSON and forms write Cyrillic three times as long
NOTEBOOK_BODY_BYTES = NOTEBOOK_BYTES * 5 // 4  # with room for escaped quotes and line ends

_NAME = r"[a-z0-9_-]+(\.[a-z0-9_-]+)*"


def _matching(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.IGNORECASE):
            raise ValueError(f"write it like {example}")
        return text

    return AfterValidator(check)


def _origin(text: str) -> str:
    """As a browser sends it."""
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", text.lower().rstrip("/"))


def _rate(text: str) -> str:
    if text != "off":
        limits.parse(text)
    return text


_Listed = BeforeValidator(lambda text: text.replace(",", " ").split())
_Host = Annotated[str, _matching(rf"\*|(\*\.)?{_NAME}", "grader.example.org, with no port")]
_Origin = Annotated[
    str,
    _matching(rf"\*|https?://({_NAME}|\[[0-9a-f:]+\])(:\d+)?/?", "https://lms.example.org"),
    AfterValidator(_origin),
]
_Address = Annotated[str, _matching(r"https?://\S+", "https://lms.example.org/lesson")]
_Token = Annotated[str, _matching(r"[!-~]+", "a password of ASCII characters, with no spaces")]
_Secret = Annotated[str, _matching(r"(whsec_)?[a-z0-9+/]+=*", "whsec_ and then base64")]


class Settings(BaseSettings):
    """All the settings. `queue_size`, for example, comes from GRADER_QUEUE_SIZE."""

    model_config = SettingsConfigDict(
        env_prefix="GRADER_", env_ignore_empty=True, validate_default=False, frozen=True
    )

    allowed_hosts: Annotated[tuple[_Host, ...], NoDecode, _Listed] = ()
    api_origins: Annotated[tuple[_Origin, ...], NoDecode, _Listed] = ()
    embed_origins: Annotated[tuple[_Origin, ...], NoDecode, _Listed] = ()
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode, _Listed] = ()
    rate_limit: Annotated[str, AfterValidator(_rate)] | None = None
    guests: bool | None = None  # see `GuestAccess`
    queue_size: int = Field(default=256, ge=1)
    lesson_url: _Address | None = None
    public_url: HttpUrl | None = None

    api_token: _Token | None = None
    database_url: str | None = None
    broker_url: str | None = None
    webhook_url: HttpUrl | None = None
    webhook_secret: _Secret | None = None
    retry_seconds: float = Field(default=30, gt=0, le=86400)

    @model_validator(mode="after")
    def _require_pairs(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise UsageError("GRADER_WEBHOOK_URL needs GRADER_WEBHOOK_SECRET")
        if self.broker_url and not self.database_url:
            raise UsageError("GRADER_BROKER_URL needs GRADER_DATABASE_URL, which workers share")
        return self

    @classmethod
    def read(cls) -> Self:
        """Reads them. An error names the variable but not its value, which may be secret."""
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            name = f"GRADER_{str(first['loc'][0]).upper()}: " if first["loc"] else ""
            raise UsageError(name + first["msg"].removeprefix("Value error, ")) from None
